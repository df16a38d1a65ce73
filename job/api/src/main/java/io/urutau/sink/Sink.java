package io.urutau.sink;

import io.urutau.error.CodedEvent;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredDeclaration;
import io.urutau.state.TableState;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline's connection to its destination. Several threads may call it at once.
 *
 * <ul>
 *   <li>Every failure is an exception with a code. A temporary one, such as an outage, has the
 *       outcome RETRY.
 *   <li>Every write of state is a compare-and-set, which fails with {@link SinkCodes#MOVED} if
 *       another writer came first.
 *   <li>No read waits for an unreachable server longer than about fifteen seconds.
 * </ul>
 *
 * <p>{@link RegisterSink}, {@link StoredValue} and {@link CompareAndSetCommitter} do the
 * compare-and-set for a sink that supplies a {@link StateRegister}. A method with a default is
 * optional.
 */
public interface Sink extends AutoCloseable {
  /** Reads the pipeline record from the destination, never from a cache. Changes nothing. */
  Optional<PipelineRecord> record();

  /**
   * Stores {@code next} if the current record is {@code expected}, which is null if there is none.
   */
  void replaceRecord(@Nullable PipelineRecord expected, PipelineRecord next);

  /**
   * Looks a target up in the destination, never in a cache, and changes nothing. Fails with {@link
   * SinkCodes#OTHER_PIPELINE} if the table belongs to another pipeline.
   */
  TargetLookup find(TableRoute route);

  /**
   * Takes over a target that has no state, and keeps its rows. Creates the target if it is missing,
   * and adds the columns whose names it lacks.
   *
   * @param next the target's first state, which has published contents and no copy
   */
  default StoredTable adopt(TableRoute route, TableState next) {
    throw SinkCodes.UNSUPPORTED.error(route.target(), "start without a copy");
  }

  /**
   * Checks that rows of this schema can go into the target, and changes nothing. A missing target
   * must be one that can be created. An existing one must be fit to be copied into or adopted.
   */
  void check(TableRoute route, TableSchema schema);

  /**
   * Checks a target that is about to start against the engines that the spec names as its readers,
   * and changes nothing. It fails if the spec would make the target unreadable for one of them.
   *
   * @param schema the columns that the target has, or is to get
   * @return a warning for each thing that an existing target has already, and that one cannot read
   */
  default List<CodedEvent> checkReaders(TableRoute route, TableSchema schema) {
    return List.of();
  }

  /**
   * Opens an empty staging area for a copy, in place of any earlier one. Creates the target if it
   * is missing. Readers see no difference.
   *
   * @param expected the state that {@link #find} returned, or null if there was none
   * @param next a state with a copy, whose schema and key may differ freely from the target's
   */
  StoredTable beginCopy(TableRoute route, @Nullable TableState expected, TableState next);

  /**
   * Hands a target that needs no new copy to a new epoch, before that epoch writes any rows. A sink
   * whose commits are not atomic completes the last commit here, and removes what earlier epochs
   * prepared but did not commit.
   *
   * @param author the new run and epoch
   */
  default void resume(TableRoute route, TableState state, String author) {}

  /**
   * Stores the spec's settings for a target that has state, unless it already has the same
   * settings. The sink stores a target's first declaration together with its first state. See
   * {@link DeclarationUpdate}.
   *
   * <p>By default nothing is stored, so the log does not say which settings changed between two
   * runs.
   *
   * @return the declaration that the target had before
   */
  default Optional<StoredDeclaration> declare(TableRoute route, StoredDeclaration next) {
    return Optional.empty();
  }

  /**
   * Opens a writer for one segment of the log. Its rows have the schema of {@link
   * TableState#followed}. The table need not have that schema yet: the commit of these rows may
   * evolve the table to it, or beyond it.
   *
   * <p>Only a table's first call with a given state may be expensive.
   */
  TableWriter openWriter(TableRoute route, TableState state);

  /**
   * Whether a commit may add columns to a copy that is still staged. Chunks with the older columns
   * may be committed before and after that commit. Their rows get null in the new columns, or the
   * commit's {@link TableCommit#defaults}.
   */
  default boolean addsColumnsToCopies() {
    return false;
  }

  /**
   * Gives a target the name of another route's target, which does not exist. Its rows and its state
   * stay as they are. After a temporary error the engine looks both targets up again.
   *
   * @return false if the destination cannot rename a table
   */
  default boolean rename(TableRoute from, TableRoute to) {
    return false;
  }

  /**
   * Notes in the target, where its readers can see it, that its source table is gone. The note
   * keeps its first time if this is called again, and {@link #beginCopy} and {@link #resume} remove
   * it. {@link #find} returns it as {@link StoredTable#sourceDropped}.
   */
  default void markSourceDropped(TableRoute route, Instant since) {}

  /** Like {@link #openWriter}, but for one chunk of the table's copy. */
  default TableWriter openChunkWriter(TableRoute route, TableState state) {
    return openWriter(route, state);
  }

  /** Opens the table's committer. Each epoch has one for each table. */
  TableCommitter openCommitter(TableRoute route, TableState state);

  /** Reads every row of the snapshot that {@link #find} returned, in bounded memory. */
  default void scan(TableRoute route, StoredTable stored, Consumer<Row> rows) {
    throw SinkCodes.UNSUPPORTED.error(route.target(), "read rows back");
  }

  /**
   * Whether the engine may rewrite the target from its own rows. That needs {@link #scan} to return
   * all that the target holds, and one commit to replace rows and columns at once.
   */
  default boolean canRewrite(TableRoute route) {
    return false;
  }

  /** Whether this sink implements {@link #scanCopy}. */
  default boolean scansCopies() {
    return false;
  }

  /** Like {@link #scan}, but reads the rows that a keyed table's copy would publish now. */
  default void scanCopy(TableRoute route, StoredTable stored, Consumer<Row> rows) {
    throw new UnsupportedOperationException();
  }

  /**
   * Prepares one maintenance task of a table, without connecting yet. One thread at a time uses the
   * result.
   */
  default TableMaintenance openMaintenance(TableRoute route, MaintenanceTask task) {
    throw SinkCodes.NO_MAINTENANCE.error(route.target());
  }

  /** Suspends or resumes all maintenance of a table, in every process. */
  default void suspendMaintenance(TableRoute route, boolean suspended) {
    throw SinkCodes.NO_MAINTENANCE.error(route.target());
  }

  /** If the table's maintenance is suspended, returns since when, as text for users. */
  default Optional<String> maintenanceSuspendedSince(TableRoute route) {
    return Optional.empty();
  }

  /** Returns empty unless the spec asks for consistent tags. This does not connect. */
  default Optional<ConsistentTags> consistentTags() {
    return Optional.empty();
  }

  /** Measures the published table, which is what readers see. */
  TableSize size(TableRoute route);

  /**
   * Returns empty if {@code urutau check} cannot try this destination, because the sink cannot drop
   * a table or {@link #scan} one.
   */
  default Optional<ScratchTables> scratchTables() {
    return Optional.empty();
  }

  /** Releases the connections. Never throws. */
  @Override
  default void close() {}

  /**
   * The number of live rows, and the number and total size of the data and delete files that hold
   * them.
   */
  record TableSize(long rows, long files, long bytes) {}
}
