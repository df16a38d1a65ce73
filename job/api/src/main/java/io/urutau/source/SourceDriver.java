package io.urutau.source;

import io.urutau.error.ErrorCode;
import io.urutau.metrics.Metric;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.SourcePlan;
import java.util.List;
import java.util.Optional;

/**
 * The entry point of a source connector, which {@link java.util.ServiceLoader} finds. Loading a
 * driver must be cheap, because all of them are loaded to find one.
 */
public interface SourceDriver {
  /** Returns the value of {@code source.kind} that chooses this driver. */
  String kind();

  /** Returns the connector's keys in pipeline.yaml. */
  SourceSpec spec();

  /** Returns the connector's own warnings and errors, for {@code urutau explain}. */
  List<ErrorCode> codes();

  /**
   * Returns those of the {@link #codes} that mean that the server cannot be reached. They count
   * towards {@code source.maxReconnectAttempts}.
   */
  List<ErrorCode> outages();

  /**
   * Returns the connector's own metrics that have no labels. They are shown as zero until they
   * first change.
   */
  default List<Metric> metrics() {
    return List.of();
  }

  /**
   * Returns the script of {@code urutau check --sql}, with which an administrator gives the account
   * what the pipeline needs. It is made without connecting, since the account may not exist yet. It
   * holds no password.
   *
   * @param asOwner whether the account may own the tables, where that lets a run do more by itself
   */
  default Optional<String> setupScript(PipelinePlan plan, boolean asOwner) {
    return Optional.empty();
  }

  /** Returns the source. It must not open a connection yet. */
  Source open(SourcePlan plan);

  /**
   * Returns the source for a whole pipeline. Override this if the source needs the pipeline's name
   * or its routes.
   */
  default Source open(PipelinePlan plan) {
    return open(plan.source());
  }
}
