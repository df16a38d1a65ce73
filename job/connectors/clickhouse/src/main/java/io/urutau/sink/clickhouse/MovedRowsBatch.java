package io.urutau.sink.clickhouse;

import io.urutau.plan.TableName;
import io.urutau.sink.LogSegment;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.clickhouse.ClickHouseTableLayout.ColumnSlot;
import io.urutau.sink.clickhouse.ClickHouseTargetState.BatchTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;

/**
 * Fills in the unchanged values of a batch of {@link LogSegment#movedRows}, from the rows that have
 * their old keys.
 *
 * <p>The batch is not inserted into the target directly. Its rows may replace each other's old
 * rows, so a second attempt would read wrong values. The completed rows go into an ordinary batch
 * instead, which is inserted once all of the segment's moved rows are complete.
 */
record MovedRowsBatch(ClickHouseTarget target, BatchTable batch) {
  /** The prefix of the columns that hold the old key. */
  static final String OLD_KEY_PREFIX = "old_";

  /**
   * Writes a segment's moved rows, and returns their batches in the order in which they must be
   * applied.
   *
   * @param slots the table's columns in this commit
   * @param seq the {@code seq} that the rows get
   */
  static List<BatchTable> prepare(
      ClickHouseTarget target,
      LogSegment segment,
      List<Integer> columns,
      List<ColumnSlot> slots,
      long seq) {
    ClickHouseSegmentWriter writer = new ClickHouseSegmentWriter(target, segment.schema(), true);
    segment.movedRows().forEach(writer::move);
    List<BatchTable> moved = new ArrayList<>();
    List<BatchTable> completed = new ArrayList<>();
    for (String table : ClickHouseSegmentWriter.tablesOf(writer.finish())) {
      TableName into = ClickHouseSegmentWriter.create(target, slots);
      moved.add(new BatchTable(table, columns, seq, true, into.name()));
      completed.add(new BatchTable(into.name(), columns, seq, false));
    }
    moved.addAll(completed);
    return moved;
  }

  /**
   * Writes the completed rows. Doing so twice gives duplicate rows, which the target merges.
   *
   * @param stored a query for all versions of the target's rows
   */
  void complete(List<ColumnSlot> slots, String stored) {
    String all = ClickHouseQuoting.name(target.workTable(batch.table()));
    new SlicedBatchStatement(
            target.client(),
            all,
            ClickHouseCommitApplier.key(slots),
            slice -> complete(slice, slots, stored))
        .run();
  }

  private void complete(String rows, List<ColumnSlot> slots, String stored) {
    String into =
        ClickHouseQuoting.name(target.workTable(Objects.requireNonNull(batch.completedIn())));
    List<String> key = slots.stream().filter(ColumnSlot::key).map(ColumnSlot::id).toList();
    String keys = String.join(", ", key);
    // A delayed attempt may find that a later batch has replaced the old row. The version check
    // then gives it no row, and not a wrong one.
    String old =
        "SELECT * FROM (SELECT * FROM %s WHERE (%s) IN (SELECT %s FROM %s) ORDER BY _urutau_version DESC LIMIT 1 BY %2$s) WHERE _urutau_gone = 0 AND _urutau_version < %s"
            .formatted(
                stored,
                keys,
                ClickHouseQuoting.list(key.stream(), OLD_KEY_PREFIX::concat),
                rows,
                batch.seq());
    target
        .client()
        .execute(
            "INSERT INTO %s (%s) SETTINGS %s SELECT %s FROM %s AS new %s JOIN (%s) AS old ON %s"
                .formatted(
                    into,
                    ClickHouseQuoting.list(slots.stream(), ColumnSlot::id),
                    ClickHouseCommitApplier.asOneBlock(UUID.randomUUID().toString()),
                    ClickHouseQuoting.list(slots.stream(), ClickHouseCommitApplier::filled),
                    rows,
                    target.route().nullsMissingValues() ? "LEFT" : "INNER",
                    old,
                    String.join(
                        " AND ",
                        key.stream()
                            .map(id -> "new." + OLD_KEY_PREFIX + id + " = old." + id)
                            .toList())));
    String missing = "SELECT count() FROM %s WHERE (%s) NOT IN (SELECT %2$s FROM %s)";
    if (target.client().count(missing.formatted(rows, keys, into)) > 0) {
      throw SinkCodes.ROW_MISSING.error(target.name());
    }
  }
}
