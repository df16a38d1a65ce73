package io.urutau.spec;

import java.util.Collection;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The names that are registered for {@code source.kind} and {@code sink.type}. */
public record Drivers(Set<String> sourceKinds, Set<String> sinkTypes) {
  public Drivers {
    sourceKinds = Set.copyOf(sourceKinds);
    sinkTypes = Set.copyOf(sinkTypes);
  }

  /** Those that come with Urutau, and these. */
  public static Drivers builtInAnd(Collection<String> sourceKinds, Collection<String> sinkTypes) {
    return new Drivers(
        union(SourceKeys.KINDS.builtIn(), sourceKinds), union(SinkKeys.TYPES.builtIn(), sinkTypes));
  }

  private static Set<String> union(Collection<String> some, Collection<String> others) {
    return Stream.concat(some.stream(), others.stream()).collect(Collectors.toSet());
  }
}
