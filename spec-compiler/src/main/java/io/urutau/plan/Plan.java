package io.urutau.plan;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;

/**
 * A compiled pipeline.
 *
 * @param routes in the order of the spec; no two share a source or a target
 * @param commitInterval the time between two cuts of the log
 */
public record Plan(
    String pipeline, SourcePlan source, SinkPlan sink, List<Route> routes, Duration commitInterval)
    implements Serializable {
  public Plan {
    routes = List.copyOf(routes);
  }
}
