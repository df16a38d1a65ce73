package io.urutau.source;

import io.urutau.plan.SourcePlan;

/** A kind of source, found by {@link java.util.ServiceLoader}. Loading one must be cheap. */
public interface SourceDriver {
  /** The value of {@code source.kind}. */
  String kind();

  /** Opens no connection yet. */
  Source open(SourcePlan plan);

  /** Likewise for a named pipeline, so that it can leave alone what another one made. */
  default Source open(SourcePlan plan, String pipeline) {
    return open(plan);
  }
}
