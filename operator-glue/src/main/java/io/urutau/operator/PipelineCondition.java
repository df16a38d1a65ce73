package io.urutau.operator;

import org.jspecify.annotations.Nullable;

/**
 * The result of reconciling a pipeline: its phase, and the reason and message of its Ready
 * condition.
 *
 * @param job what the job says about itself, if it is running and could be asked
 * @param maintenance how the CronJob's runs went, if the pipeline has one
 */
record PipelineCondition(
    PipelinePhase phase,
    String reason,
    String message,
    @Nullable JobReport job,
    CdcPipelineStatus.@Nullable Maintenance maintenance) {
  static final String HEALTHY = "Running";
  static final String DEGRADED = "Degraded";
  static final String SECRET_MISSING = "WaitingForSecret";

  enum PipelinePhase {
    INVALID("Invalid"),
    PENDING("Pending"),
    RUNNING("Running"),
    TERMINATED("Terminated");

    final String label;

    PipelinePhase(String label) {
      this.label = label;
    }
  }

  PipelineCondition(PipelinePhase phase, String reason, String message) {
    this(phase, reason, message, null, null);
  }

  static PipelineCondition pending(String reason, String message) {
    return new PipelineCondition(PipelinePhase.PENDING, reason, message);
  }

  /** Adds how maintenance went. While it is failing, a running pipeline is degraded. */
  PipelineCondition with(CdcPipelineStatus.Maintenance runs) {
    CdcPipelineStatus.FailedRun failure = runs.lastFailure();
    if (phase != PipelinePhase.RUNNING || !runs.failing() || failure == null) {
      return new PipelineCondition(phase, reason, message, job, runs);
    }
    String problem = "maintenance failed: " + failure.message();
    return new PipelineCondition(
        phase, DEGRADED, message.isEmpty() ? problem : message + "; " + problem, job, runs);
  }
}
