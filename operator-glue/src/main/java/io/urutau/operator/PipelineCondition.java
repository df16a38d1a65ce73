package io.urutau.operator;

import org.jspecify.annotations.Nullable;

/**
 * The result of reconciling a pipeline: its phase, and the reason and message of its Ready
 * condition.
 *
 * @param job what the job says about itself, if it is running and could be asked
 */
record PipelineCondition(
    PipelinePhase phase, String reason, String message, @Nullable JobReport job) {
  static final String HEALTHY = "Running";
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
    this(phase, reason, message, null);
  }

  static PipelineCondition pending(String reason, String message) {
    return new PipelineCondition(PipelinePhase.PENDING, reason, message);
  }
}
