package io.urutau.sink.clickhouse;

import io.urutau.sink.DeclarationUpdate;
import io.urutau.sink.StoredTable;
import io.urutau.sink.clickhouse.ClickHouseTableLayout.ColumnSlot;
import io.urutau.sink.clickhouse.ClickHouseTableLayout.SystemColumns;
import io.urutau.sink.writeahead.WriteAheadState;
import io.urutau.state.StoredDeclaration;
import io.urutau.state.TableState;
import io.urutau.storage.StoredAs;
import io.urutau.storage.StoredVersion;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code _urutau_state} holds for one target. A commit counts as made once this is stored.
 *
 * @param owner the run and epoch whose batches may be committed
 * @param uuid the UUID of the table that the state describes, once the {@code steps} are done
 * @param systemColumns the names of that table's system columns
 * @param staging null unless a copy is in progress
 * @param seq the highest {@code seq} that any row has been given
 * @param steps what the last commit has to do, and may not have done yet
 * @param declarations the spec's recent settings for this table, oldest first
 * @param sourceDropped since when the source table is gone; null while it exists
 */
@StoredVersion(2)
record ClickHouseTargetState(
    @StoredAs("state") TableState state,
    @StoredAs("owner") String owner,
    @StoredAs("uuid") String uuid,
    @StoredAs("own") SystemColumns systemColumns,
    @StoredAs("staging") @Nullable StagingTable staging,
    @StoredAs("seq") long seq,
    @StoredAs("steps") CommitSteps steps,
    @StoredAs("declarations") List<StoredDeclaration> declarations,
    @StoredAs(value = "sourceDropped", optional = true) @Nullable Instant sourceDropped)
    implements WriteAheadState<ClickHouseTargetState> {
  /** Creates the state of a table whose source exists. */
  ClickHouseTargetState(
      TableState state,
      String owner,
      String uuid,
      SystemColumns systemColumns,
      @Nullable StagingTable staging,
      long seq,
      CommitSteps steps,
      List<StoredDeclaration> declarations) {
    this(state, owner, uuid, systemColumns, staging, seq, steps, declarations, null);
  }

  /**
   * The table that a copy is written to.
   *
   * @param sequence the sequence number of the state with which the copy began
   */
  record StagingTable(
      @StoredAs("table") String table,
      @StoredAs("uuid") String uuid,
      @StoredAs("own") SystemColumns systemColumns,
      @StoredAs("sequence") long sequence) {}

  /**
   * A commit's work, in the order in which it is done.
   *
   * @param replacement a table that takes the target's place, after a copy or a TRUNCATE; otherwise
   *     null
   * @param columnChanges null unless the table's columns change
   */
  record CommitSteps(
      @StoredAs("incoming") @Nullable String replacement,
      @StoredAs("reshaping") @Nullable ColumnChanges columnChanges,
      @StoredAs("batches") List<BatchTable> batches) {
    static final CommitSteps NONE = new CommitSteps(null, null, List.of());
  }

  /**
   * The changes to a table's columns. Each may safely be made twice.
   *
   * @param renames new names for the columns whose old name is needed for another. A rename is done
   *     if the new name exists
   * @param clauses the ALTER TABLE clauses that run after the renames
   * @param slots the columns that the commit's rows go to
   */
  record ColumnChanges(
      @StoredAs("asides") Map<String, String> renames,
      @StoredAs("clauses") List<String> clauses,
      @StoredAs("slots") List<ColumnSlot> slots) {}

  /**
   * A work table whose rows are inserted into the target. It is dropped afterwards.
   *
   * @param columns the ids of the columns that it has
   * @param partial whether its rows lack values, which are taken from the rows that they replace
   * @param completedIn for a {@link MovedRowsBatch}, the later batch that gets its completed rows;
   *     otherwise null
   */
  record BatchTable(
      @StoredAs("table") String table,
      @StoredAs("columns") List<Integer> columns,
      @StoredAs("seq") long seq,
      @StoredAs("partial") boolean partial,
      @StoredAs(value = "completedIn", optional = true) @Nullable String completedIn) {
    BatchTable(String table, List<Integer> columns, long seq, boolean partial) {
      this(table, columns, seq, partial, null);
    }
  }

  /**
   * The layout of the table that the log is applied to: the staging table during a copy, and
   * otherwise the target.
   */
  ClickHouseTableLayout followedLayout() {
    return new ClickHouseTableLayout(
        state.followed().schema(), staging == null ? systemColumns : staging.systemColumns());
  }

  /** Also drops the steps, which are completed before a new owner takes over. */
  @Override
  public ClickHouseTargetState ownedBy(String author) {
    return new ClickHouseTargetState(
        state, author, uuid, systemColumns, staging, seq, CommitSteps.NONE, declarations);
  }

  @Override
  public Optional<StoredDeclaration> latestDeclaration() {
    return declarations.stream().reduce((earlier, later) -> later);
  }

  @Override
  public ClickHouseTargetState withDeclaration(StoredDeclaration next) {
    int surplus = Math.max(0, declarations.size() + 1 - DeclarationUpdate.HISTORY_SIZE);
    List<StoredDeclaration> history =
        Stream.concat(declarations.stream(), Stream.of(next)).skip(surplus).toList();
    return new ClickHouseTargetState(
        state, owner, uuid, systemColumns, staging, seq, steps, history, sourceDropped);
  }

  @Override
  public ClickHouseTargetState withSourceDropped(@Nullable Instant since) {
    return new ClickHouseTargetState(
        state, owner, uuid, systemColumns, staging, seq, steps, declarations, since);
  }

  StoredTable stored() {
    return StoredTable.withoutSnapshots(state).withSourceDropped(sourceDropped);
  }
}
