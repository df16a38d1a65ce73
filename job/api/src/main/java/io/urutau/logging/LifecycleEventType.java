package io.urutau.logging;

import java.util.Locale;

/**
 * The types of the events that mark a normal step of a run, such as a start or a commit. Every
 * other event is a warning or an error, and has its code as its type.
 */
public enum LifecycleEventType {
  JOB_STARTED,
  RESUME,
  WORKER_CREATED,
  WORKER_RESET,
  SNAPSHOT_STARTED,
  SNAPSHOT_DONE,
  TABLE_STATE,
  SCHEMA_DRIFT,
  TRUNCATE,
  COMMIT,
  MAINTENANCE,
  ACTION,
  JOB_STOPPED,
  JOB_TERMINATED;

  public String type() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Returns whether such events happen all the time, and so are logged only at the debug level. */
  public boolean isRoutine() {
    return this == COMMIT || this == MAINTENANCE;
  }
}
