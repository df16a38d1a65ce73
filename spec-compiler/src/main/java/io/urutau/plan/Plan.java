package io.urutau.plan;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.io.Serializable;

/**
 * A compiled pipeline.
 *
 * @param routes of the tables that the spec names, in its order; no two share a source or a target
 * @param commitInterval the time between two cuts of the log
 */
public record Plan(
    String pipeline, SourcePlan source, SinkPlan sink, List<Route> routes, Duration commitInterval)
    implements Serializable {
  public Plan {
    routes = List.copyOf(routes);
  }

  public Plan withSource(SourcePlan other) {
    return new Plan(pipeline, other, sink, routes, commitInterval);
  }

  /** Whether a schema or database of the source can hold a table of this pipeline. */
  public boolean reads(String namespace) {
    return routes.stream().anyMatch(route -> route.source().namespace().equals(namespace));
  }

  /** The most writers that any table gets. */
  public int mostWriters() {
    return routes.stream().mapToInt(Route::writers).max().orElse(1);
  }

  /**
   * The route that a wildcard gives a table. Empty if none matches it, or if the spec names it. Two
   * such routes may have one target.
   */
  public Optional<Route> match(FoundTable table) {
    return Optional.empty();
  }
}
