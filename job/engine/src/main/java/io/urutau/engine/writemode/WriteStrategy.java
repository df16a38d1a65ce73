package io.urutau.engine.writemode;

import io.urutau.engine.transform.SchemaEvolutionCheck;
import io.urutau.metrics.Metric;
import io.urutau.plan.SourceDelivery;
import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.TableWriter;
import io.urutau.source.ChangeListener;
import io.urutau.source.LogReader;
import io.urutau.source.SourceTable;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TableContents;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one table's write mode means for each part of the engine: how a change becomes rows, how
 * those are written, how the table is copied, how it follows its source's schema, and how it is
 * verified. The rest of the engine asks this interface, and never tests the mode itself.
 *
 * <p>A new write mode is a new implementation, a case in {@link #of}, and a {@link SourceDelivery}
 * that tells the sources what it needs from them.
 */
public sealed interface WriteStrategy permits KeyedStrategy, AppendStrategy {
  static WriteStrategy of(TableRoute route) {
    return switch (route.writeMode()) {
      case UPSERT -> new UpsertStrategy(route);
      case APPEND -> new AppendStrategy(route);
      case APPEND_IDEMPOTENT -> new IdempotentAppendStrategy(route);
    };
  }

  /** The ways in which a table's existing rows are copied while its log is being followed. */
  enum CopyMethod {
    /**
     * Any reader reads any chunk at any time, and a key that the log touches replaces the copied
     * row. Finished chunks are kept, so an interrupted copy resumes.
     */
    INDEPENDENT_CHUNKS,
    /**
     * All chunks are read at one position, and the table takes only the log after that position. An
     * interrupted copy must begin again.
     */
    CONSISTENT_SNAPSHOT
  }

  /** The ways in which {@code verify} compares a target with its source table. */
  enum VerifyMethod {
    /** The target must have the same keys as the source, with the same values. */
    BY_KEY,
    /** The target is a log of changes, which is first reduced to the rows that they leave. */
    BY_REPLAY
  }

  /**
   * Creates the encoder that turns the table's changes into rows for the rest of an epoch.
   *
   * @param contents the table's stored state, with the columns that its changes have at first
   * @param log the reader that delivers the changes, which is asked for metadata columns' values
   */
  ChangeEncoder newEncoder(TableContents contents, LogReader log, ChangeOutput output);

  /**
   * Writes one segment.
   *
   * @param batches what the encoder gave to its {@link ChangeOutput}, in log order
   * @return what the committer needs beside the written files
   */
  SegmentChanges writeSegment(List<RowBatch> batches, TableSchema schema, TableWriter writer);

  CopyMethod copyMethod();

  /**
   * Whether a new target gets the columns {@code _op} and {@code _seq}, provided that its source
   * has updates or deletes.
   */
  boolean numbersRows();

  /**
   * Whether the target's rows can be corrected from the source's current rows without losing any
   * history. Otherwise the table is never repaired, and is copied again only when a user asks.
   */
  boolean canRepair();

  /** Whether both the write mode and the spec allow a new copy that no user has asked for. */
  boolean mayRecopyUnasked();

  /**
   * Whether the target holds just the source's present rows, so that a repair can stand in for any
   * part of the log. A table with {@code onTruncate: ignore}, for example, holds more than that.
   */
  default boolean mirrorsPresentRows() {
    return false;
  }

  /**
   * Decides what follows when the table's values may have changed without being logged, for example
   * by {@code ALTER ... USING}.
   *
   * @param what the cause, as a phrase for the user
   * @return the reason to store for a repair, or empty if the table goes on without one
   */
  Optional<TableContents.RepairReason> afterRewrite(String what);

  /**
   * Decides what follows when a foreign key has changed rows of the table, and it is not known
   * which. Throws a coded error if the target cannot be corrected.
   *
   * @param what the cause, as a phrase for the user
   */
  RecopyRequest afterUnknownCascade(String what);

  /**
   * Decides whether the target can follow a change of the source's columns in place.
   *
   * @param oldRows see {@link ChangeListener#evolved}
   * @param holdsDefaults whether the target can give a new column a default for its existing rows
   */
  SchemaEvolutionCheck evolve(
      TableContents contents, SourceTable next, @Nullable Row oldRows, boolean holdsDefaults);

  VerifyMethod verifyMethod();

  /** The label under which {@link Metric#ROWS_WRITTEN} counts the rows that come from the log. */
  String rowLabel();

  /** Every label under which {@link Metric#ROWS_WRITTEN} can count this table's rows. */
  List<String> rowLabels();
}
