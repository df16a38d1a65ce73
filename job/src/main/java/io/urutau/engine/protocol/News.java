package io.urutau.engine.protocol;

import io.urutau.event.Event;
import io.urutau.journal.LogEntry;
import io.urutau.meter.Sample;
import io.urutau.plan.TableName;
import io.urutau.plan.Tick;
import io.urutau.state.PipelineRecord;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the workers and the coordinator tell the monitor. Nothing that is committed depends on it. A
 * table is named by its target.
 */
public sealed interface News extends Serializable {
  /** A slot's sign of life, once a second. */
  record Alive(String host) implements News {}

  /** A line that was logged. */
  record Logged(LogEntry entry) implements News {}

  /** A figure that says nothing else. */
  record Counted(Sample sample) implements News {}

  /**
   * Where the log reader stands, once a second and before each cut.
   *
   * @param asOf the source's time through which the log is read, if that is known
   * @param caughtUp whether there was nothing more to read
   * @param open what each changed table has had since its last cut
   */
  record Reading(
      long epoch, @Nullable Instant asOf, boolean caughtUp, long decoded, List<Batch> open)
      implements News {}

  /**
   * Changes that are on their way.
   *
   * @param firstCut they are committed with the table's first cut from this number on
   * @param since the source's time of the first
   */
  record Batch(TableName table, long firstCut, Instant since, long bytes) implements Serializable {}

  /**
   * A commit.
   *
   * @param cut the last one that it holds, or 0
   * @param position of the rows that readers see; null before the first copy is published
   * @param figures what it wrote
   */
  record Landed(
      long epoch,
      TableName table,
      long cut,
      long sequence,
      @Nullable String position,
      Duration took,
      List<Sample> figures)
      implements News {}

  /** An attempt to write or commit has failed. */
  record CommitFailed(long epoch, TableName table, Event why) implements News {}

  /**
   * A pass of maintenance.
   *
   * @param ran false if the table had to be left alone
   * @param trouble what users have to see to, until a later pass has none
   */
  record Maintained(
      TableName table, Tick tick, boolean ran, Map<String, Long> counts, @Nullable Event trouble)
      implements News {}

  /** An epoch has opened. */
  record Opened(Epoch epoch) implements News {}

  /** The epoch has ended. */
  record Closed() implements News {}

  /** The copies that are under way. */
  record Copying(List<CopyProgress> copies) implements News {}

  /** The pipeline record holds this. */
  record Recorded(PipelineRecord.Progress progress) implements News {}

  /** What a duty is waiting out; null once it has passed. */
  record Outage(Duty duty, @Nullable Event cause) implements News {}

  /** The duties that can meet an outage. */
  enum Duty {
    EPOCH,
    HEARTBEAT,
    CATALOG_WATCH,
    COPY,
    FREEZE
  }
}
