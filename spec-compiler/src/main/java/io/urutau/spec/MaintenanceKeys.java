package io.urutau.spec;

import io.urutau.plan.Durations;
import io.urutau.plan.Tick.Compaction;
import io.urutau.plan.Tick.Expiry;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Section;
import io.urutau.spec.model.Shape;
import java.time.Duration;

/** The keys under {@code maintenance}, be it the sink's or a table's. */
final class MaintenanceKeys {
  static final Key<Boolean> ENABLED =
      Key.of("enabled", Scalars.BOOLEAN, "whether there is any maintenance").byDefault("true");

  static final Key<Duration> COMPACTION_INTERVAL =
      interval(Durations.text(Compaction.USUAL.interval()));
  static final Key<Long> TARGET_FILE_SIZE =
      Key.of(
          "targetFileSize",
          Scalars.SIZE,
          "the size that small files are merged up to, by default sink.defaults.targetFileSize");
  static final Key<Long> MIN_INPUT_FILES =
      Key.of(
              "minInputFiles",
              Scalars.number(1, Integer.MAX_VALUE),
              "how many small files of a partition are worth merging")
          .byDefault(String.valueOf(Compaction.USUAL.minInputFiles()));
  static final Key<Duration> PURGE_AFTER =
      Key.of("purgeAfter", Scalars.DURATION, "the longest that a deleted row stays in a live file")
          .byDefault(Durations.text(Compaction.USUAL.purgeAfter()));
  static final Key<Section> COMPACTION =
      Key.of(
          "compaction",
          Shape.of(COMPACTION_INTERVAL, TARGET_FILE_SIZE, MIN_INPUT_FILES, PURGE_AFTER),
          "merges small files, and rewrites those with deleted rows");

  static final Key<Duration> EXPIRY_INTERVAL = interval(Durations.text(Expiry.USUAL.interval()));
  static final Key<Long> RETAIN_LAST =
      Key.of(
              "retainLast",
              Scalars.number(1, Integer.MAX_VALUE),
              "how many of the latest snapshots stay, however old")
          .byDefault(String.valueOf(Expiry.USUAL.retainLast()));
  static final Key<Duration> MAX_AGE =
      Key.of("maxAge", Scalars.DURATION, "how long a snapshot stays after the next has replaced it")
          .byDefault(Durations.text(Expiry.USUAL.maxAge()));
  static final Key<Section> EXPIRY =
      Key.of(
          "snapshotExpiry",
          Shape.of(EXPIRY_INTERVAL, RETAIN_LAST, MAX_AGE),
          "removes old snapshots, with the files that only they have");

  static final Key<Duration> CLEANUP_INTERVAL = interval("1h");
  static final Key<Duration> OLDER_THAN =
      Key.of("olderThan", Scalars.DURATION, "the age from which a file may go; 1h at least")
          .byDefault("72h");
  static final Key<Section> CLEANUP =
      Key.of(
          "orphanCleanup",
          Shape.of(CLEANUP_INTERVAL, OLDER_THAN),
          "deletes the files that no snapshot has");

  static final Key<Section> MAINTENANCE =
      Key.of(
          "maintenance",
          Shape.of(ENABLED, COMPACTION, EXPIRY, CLEANUP),
          "the upkeep of tables; where any block is given, only the given ones run");

  private MaintenanceKeys() {}

  private static Key<Duration> interval(String byDefault) {
    return Key.of("interval", Scalars.DURATION, "the time from one pass to the next")
        .byDefault(byDefault);
  }
}
