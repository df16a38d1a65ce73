package io.urutau.sink;

import java.util.function.Consumer;
import io.urutau.row.Row;
import io.urutau.plan.Route;
import io.urutau.row.TableSchema;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TableState;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One destination. Several threads may call it at once.
 *
 * <p>Every failure is a coded exception: one that can pass by itself, such as an outage, has the
 * outcome RETRY. Every write is a compare-and-set, which fails with {@link SinkCodes#MOVED}. No
 * read waits on an unreachable server for more than about fifteen seconds.
 */
public interface Sink extends AutoCloseable {
  /** The pipeline record, fresh from the destination. Changes nothing. */
  Optional<PipelineRecord> record();

  /** Stores the record if the present one is {@code expected}, which is null for none. */
  void replaceRecord(@Nullable PipelineRecord expected, PipelineRecord next);

  /**
   * A target's state, fresh from the destination; empty if it is missing, or has neither rows nor
   * state. Changes nothing. Refuses a table whose rows are not the ones that its state describes.
   */
  Optional<StoredTable> inspect(Route route);

  /** Checks, changing nothing, that the target can be made for such rows or can take them. */
  void check(Route route, TableSchema schema);

  /**
   * Opens an empty staging area in place of any earlier one, and creates the target if it is
   * missing. Readers see no difference.
   *
   * @param expected what {@link #inspect} gave, or null for empty
   * @param next has a copy
   */
  StoredTable beginCopy(Route route, @Nullable TableState expected, TableState next);

  /**
   * Prepares files for the rows of {@link TableState#followed}. Cheap after a table's first call
   * with a given state.
   */
  TableWriter openWriter(Route route, TableState state);

  /** The one committer of this table in this epoch. */
  TableCommitter openCommitter(Route route, TableState state);

  /** Gives every row of the snapshot that {@link #inspect} found, in bounded memory. */
  void scan(Route route, StoredTable stored, Consumer<Row> rows);

  /** The size of what readers see. */
  Size size(Route route);

  /** Never throws. */
  @Override
  void close();

  /** Live rows, and the data and delete files that hold them. */
  record Size(long rows, long files, long bytes) {}
}
