package io.urutau.spec;

import java.util.Set;

/** The names that are registered for {@code source.kind} and {@code sink.type}. */
public record Drivers(Set<String> sourceKinds, Set<String> sinkTypes) {
  public Drivers {
    sourceKinds = Set.copyOf(sourceKinds);
    sinkTypes = Set.copyOf(sinkTypes);
  }
}
