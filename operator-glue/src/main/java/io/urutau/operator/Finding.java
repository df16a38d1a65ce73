package io.urutau.operator;

import org.jspecify.annotations.Nullable;

/**
 * Where a pipeline stands: its phase, and the reason and message of its Ready condition.
 *
 * @param runId if the job has told it
 */
record Finding(Phase phase, String reason, String message, @Nullable String runId) {
  static final String HEALTHY = "Running";
  static final String SECRET_MISSING = "WaitingForSecret";

  enum Phase {
    INVALID("Invalid"),
    PENDING("Pending"),
    RUNNING("Running"),
    TERMINATED("Terminated");

    final String label;

    Phase(String label) {
      this.label = label;
    }
  }

  Finding(Phase phase, String reason, String message) {
    this(phase, reason, message, null);
  }

  static Finding pending(String reason, String message) {
    return new Finding(Phase.PENDING, reason, message);
  }
}
