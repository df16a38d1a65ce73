package io.urutau.sink.clickhouse;

import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.sink.LogSegment;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.TableCommit;
import io.urutau.sink.clickhouse.ClickHouseTableLayout.ColumnSlot;
import io.urutau.sink.clickhouse.ClickHouseTableLayout.SystemColumns;
import io.urutau.sink.clickhouse.ClickHouseTargetState.BatchTable;
import io.urutau.sink.clickhouse.ClickHouseTargetState.ColumnChanges;
import io.urutau.sink.clickhouse.ClickHouseTargetState.CommitSteps;
import io.urutau.sink.clickhouse.ClickHouseTargetState.StagingTable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Plans the steps of a commit, and returns them in the target's next stored state. It makes the
 * work tables that the steps need, and changes nothing that readers see.
 */
record ClickHouseCommitPlanner(ClickHouseTarget target) {
  ClickHouseTargetState plan(ClickHouseTargetState targetState, TableCommit commit) {
    ClickHouseTableInfo table =
        target
            .existing()
            .filter(found -> found.uuid().equals(targetState.uuid()))
            .orElseThrow(target::moved);
    StagingTable staging = targetState.staging();
    ColumnChanges columnChanges =
        staging == null
            ? planColumnChanges(targetState, commit, table)
            : planAddedColumns(targetState, commit, staging);
    List<BatchTable> batches =
        planBatches(
            commit,
            targetState.seq(),
            columnChanges == null ? targetState.followedLayout().slots() : columnChanges.slots());
    long seq = targetState.seq() + batches.size();
    String uuid = targetState.uuid();
    SystemColumns systemColumns =
        columnChanges == null
            ? targetState.systemColumns()
            : targetState.systemColumns().renamed(columnChanges.renames());
    String replacement = null;
    if (staging != null && commit.next().copy() == null) {
      replacement = staging.table();
      uuid = staging.uuid();
      systemColumns = staging.systemColumns();
      if (ClickHouseTableInfo.find(target.client(), target.workTable(replacement)).isEmpty()) {
        throw target.moved();
      }
      staging = null;
    } else if (commit.truncate()) {
      // An empty table is swapped in, because a delayed TRUNCATE statement would also remove the
      // rows of later commits.
      TableName empty = target.newWorkTable();
      target
          .client()
          .execute(
              "CREATE TABLE "
                  + ClickHouseQuoting.name(empty)
                  + " AS "
                  + ClickHouseQuoting.name(target.name()));
      replacement = empty.name();
      uuid = ClickHouseTableInfo.find(target.client(), empty).orElseThrow(target::moved).uuid();
    }
    return new ClickHouseTargetState(
        commit.next(),
        targetState.owner(),
        uuid,
        systemColumns,
        staging,
        seq,
        new CommitSteps(replacement, columnChanges, batches),
        targetState.declarations());
  }

  /**
   * Returns null unless the commit changes the columns. Fails if the changes cannot be made in
   * place.
   */
  private @Nullable ColumnChanges planColumnChanges(
      ClickHouseTargetState targetState, TableCommit commit, ClickHouseTableInfo table) {
    ClickHouseTableLayout before = targetState.followedLayout();
    table
        .mismatch(before)
        .ifPresent(
            change -> {
              throw ClickHouseCodes.EXTERNALLY_MODIFIED.error(target.name(), change);
            });
    ColumnChanges plan =
        new AlterColumnsPlanner(target.name(), table, before, commit.next().followed().schema())
            .plan(commit.segments().stream().map(LogSegment::schema));
    return plan.clauses().isEmpty()
            && plan.slots()
                .equals(ClickHouseTableLayout.of(commit.next().followed().schema()).slots())
        ? null
        : plan;
  }

  /** Returns null unless the commit adds columns to a copy. */
  private @Nullable ColumnChanges planAddedColumns(
      ClickHouseTargetState targetState, TableCommit commit, StagingTable staging) {
    if (commit.next().followed().schema().equals(targetState.state().followed().schema())) {
      return null;
    }
    ClickHouseTableInfo table =
        ClickHouseTableInfo.find(target.client(), target.workTable(staging.table()))
            .orElseThrow(target::moved);
    ColumnChanges plan = planColumnChanges(targetState, commit, table);
    // Chunks that are being written name the table's columns, so none may be renamed.
    if (plan != null && !plan.renames().isEmpty()) {
      throw SinkCodes.NEEDS_COPY.error(
          target.name(), "it has other columns named " + plan.renames().keySet());
    }
    return plan;
  }

  private List<BatchTable> planBatches(TableCommit commit, long lastSeq, List<ColumnSlot> slots) {
    List<BatchTable> batches = new ArrayList<>();
    long seq = lastSeq;
    for (LogSegment segment : commit.segments()) {
      List<Integer> columns = segment.schema().columns().stream().map(Column::id).toList();
      List<BatchTable> moved = MovedRowsBatch.prepare(target, segment, columns, slots, seq + 1);
      batches.addAll(moved);
      seq += moved.size();
      ClickHouseSegmentWriter partial = new ClickHouseSegmentWriter(target, segment.schema());
      segment.partialRows().forEach(partial::write);
      for (String table : ClickHouseSegmentWriter.tablesOf(partial.finish())) {
        batches.add(new BatchTable(table, columns, ++seq, true));
      }
      for (String table : ClickHouseSegmentWriter.tablesOf(segment.files())) {
        batches.add(new BatchTable(table, columns, ++seq, false));
      }
    }
    // Once the commit is stored, a missing batch table counts as inserted. So all of them must
    // exist now.
    if (!batches.isEmpty()
        && !target.workTables().containsAll(batches.stream().map(BatchTable::table).toList())) {
      throw target.moved();
    }
    return batches;
  }
}
