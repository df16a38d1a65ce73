package io.urutau.sink.clickhouse;

import io.urutau.plan.TableName;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.clickhouse.ClickHouseTableLayout.ColumnSlot;
import io.urutau.sink.clickhouse.ClickHouseTableLayout.SystemColumns;
import io.urutau.sink.clickhouse.ClickHouseTargetState.BatchTable;
import io.urutau.sink.clickhouse.ClickHouseTargetState.ColumnChanges;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Carries out the steps of a stored commit: it swaps in a replacement table, alters columns, and
 * inserts the batches.
 *
 * <p>Any process may do this, any number of times. A batch whose table is gone has already been
 * inserted. If a batch is inserted again, a keyed table merges the duplicates and an append table
 * drops the second insert.
 */
record ClickHouseCommitApplier(ClickHouseTarget target, ClickHouseTargetState targetState) {
  /**
   * Inserts the whole batch as one block, so that its deduplication token stands for the same rows
   * in each attempt.
   */
  private static final String SINGLE_BLOCK_SETTINGS =
      "insert_deduplicate = 1, deduplicate_blocks_in_dependent_materialized_views = 1, max_threads = 1, max_insert_threads = 1,"
          + " min_insert_block_size_rows = 1000000000, min_insert_block_size_bytes = 100000000000, max_partitions_per_insert_block = 1000, insert_deduplication_token = ";

  /**
   * Fails with {@link SinkCodes#ROW_MISSING} for as long as the table lacks a row that a batch
   * needs values from.
   */
  void run() {
    new TableExchange(target, targetState).run();
    ColumnChanges columnChanges = targetState.steps().columnChanges();
    if (columnChanges != null) {
      alterColumns(columnChanges);
    }
    List<ColumnSlot> slots =
        columnChanges == null ? targetState.followedLayout().slots() : columnChanges.slots();
    Set<String> existing =
        targetState.steps().batches().isEmpty() ? Set.of() : Set.copyOf(target.workTables());
    for (BatchTable batch : targetState.steps().batches()) {
      if (existing.contains(batch.table())) {
        List<ColumnSlot> batchSlots =
            slots.stream().filter(slot -> batch.columns().contains(slot.column())).toList();
        if (batch.completedIn() == null) {
          insertOnce(batch, batchSlots);
        } else {
          new MovedRowsBatch(target, batch).complete(batchSlots, stored(batchSlots));
        }
        target.drop(batch.table());
      }
    }
  }

  /** Whether some of the commit's rows have yet to reach the table. */
  boolean isIncomplete() {
    List<String> workTables = target.workTables();
    return new TableExchange(target, targetState).isPending()
        || targetState.steps().batches().stream()
            .map(BatchTable::table)
            .anyMatch(workTables::contains);
  }

  private void alterColumns(ColumnChanges columnChanges) {
    Set<String> present =
        ClickHouseTableInfo.find(target.client(), followedTable())
            .orElseThrow(target::moved)
            .types()
            .keySet();
    columnChanges
        .renames()
        .forEach(
            (column, aside) -> {
              if (!present.contains(aside)) {
                execute(
                    "ALTER TABLE "
                        + table()
                        + " RENAME COLUMN "
                        + ClickHouseQuoting.name(column)
                        + " TO "
                        + ClickHouseQuoting.name(aside));
              }
            });
    columnChanges.clauses().forEach(clause -> execute("ALTER TABLE " + table() + " " + clause));
  }

  /**
   * Inserts a batch so that each of its rows counts once.
   *
   * <p>A server that crashes may keep a deduplication token and lose its rows, or the reverse. So
   * for an append table this counts the rows that have arrived. The token only decides between two
   * processes that insert at the same time.
   */
  private void insertOnce(BatchTable batch, List<ColumnSlot> slots) {
    String batchTable = ClickHouseQuoting.name(target.workTable(batch.table()));
    if (targetState.followedLayout().hasKey()) {
      new SlicedBatchStatement(
              target.client(),
              batchTable,
              key(slots),
              slice -> insert(batch, slice, slots, UUID.randomUUID().toString()))
          .run();
      return;
    }
    long rows = target.client().count("SELECT count() FROM " + batchTable);
    String countInserted =
        "SELECT count() FROM %s WHERE %s = %s"
            .formatted(
                table(),
                ClickHouseQuoting.name(targetState.followedLayout().systemColumns().seq()),
                batch.seq());
    for (int attempt = 0; ; attempt++) {
      long found = target.client().count(countInserted);
      if (found >= rows) {
        return;
      }
      // If only some rows are there, an insert with another token would duplicate them.
      if (attempt == StateRegisterTable.MAX_TOKENS || (attempt > 0 && found > 0)) {
        throw ClickHouseCodes.EXTERNALLY_MODIFIED.error(
            target.name(), "rows that were just inserted are gone");
      }
      insert(batch, batchTable, slots, batch.table() + "/" + attempt);
    }
  }

  private void insert(BatchTable batch, String rows, List<ColumnSlot> slots, String token) {
    SystemColumns systemColumns = targetState.followedLayout().systemColumns();
    String columns =
        ClickHouseQuoting.list(
            Stream.concat(slots.stream().map(ColumnSlot::name), systemColumns.names().stream()),
            ClickHouseQuoting::name);
    String values =
        ClickHouseQuoting.list(
            slots.stream(), slot -> batch.partial() ? filled(slot) : "new." + slot.id());
    String key = key(slots);
    String ofBatch =
        "SELECT * FROM %s WHERE (%s) IN (SELECT %2$s FROM %s)".formatted(stored(slots), key, rows);
    // If an earlier attempt inserted a row, that row now supplies the unchanged values, because a
    // merge may have removed the older version.
    String old =
        batch.partial()
            ? (target.route().nullsMissingValues()
                    ? " LEFT JOIN (SELECT * FROM (%s) WHERE _urutau_gone = 0) AS old USING (%s)"
                    : " JOIN (%s) AS old USING (%s) WHERE old._urutau_gone = 0")
                .formatted(
                    "%s AND _urutau_version <= %s ORDER BY _urutau_version DESC LIMIT 1 BY %s"
                        .formatted(ofBatch, batch.seq(), key),
                    key)
            : "";
    execute(
        "INSERT INTO %s (%s) SETTINGS %s SELECT %s, %s, %s, new.deleted FROM %s AS new%s"
            .formatted(
                table(),
                columns,
                asOneBlock(token),
                values,
                ClickHouseQuoting.text(targetState.state().followed().position().label()),
                batch.seq(),
                rows,
                old));
    if (batch.partial()
        && target
                .client()
                .count(
                    "SELECT count() FROM %s WHERE (%s) NOT IN (SELECT %2$s FROM (%s AND _urutau_version >= %s))"
                        .formatted(rows, key, ofBatch, batch.seq()))
            > 0) {
      throw SinkCodes.ROW_MISSING.error(target.name());
    }
  }

  /**
   * The settings of an INSERT … SELECT. Each needs a token, or the server would drop rows that
   * equal those of an earlier insert.
   */
  static String asOneBlock(String token) {
    return SINGLE_BLOCK_SETTINGS + ClickHouseQuoting.text(token);
  }

  /** The key's columns as a batch names them, separated by commas. */
  static String key(List<ColumnSlot> slots) {
    return ClickHouseQuoting.list(slots.stream().filter(ColumnSlot::key), ColumnSlot::id);
  }

  /**
   * The SQL expression for a column's value, in a query that has a partial row as {@code new} and
   * the row that it replaces as {@code old}.
   */
  static String filled(ColumnSlot slot) {
    return slot.key()
        ? "new." + slot.id()
        : "if(has(unchanged, %s), old.%2$s, new.%2$s)".formatted(slot.column(), slot.id());
  }

  /** A query for all versions of the table's rows. */
  private String stored(List<ColumnSlot> slots) {
    SystemColumns systemColumns = targetState.followedLayout().systemColumns();
    // Each column is selected under its id, so that no name from the source can clash with another
    // name in the query.
    return "(SELECT %s, stored.%s AS _urutau_version, stored.%s AS _urutau_gone FROM %s AS stored SETTINGS prefer_column_name_to_alias = 1)"
        .formatted(
            ClickHouseQuoting.list(
                slots.stream(),
                slot -> "stored." + ClickHouseQuoting.name(slot.name()) + " AS " + slot.id()),
            ClickHouseQuoting.name(systemColumns.seq()),
            ClickHouseQuoting.name(systemColumns.deleted()),
            table());
  }

  private String table() {
    return ClickHouseQuoting.name(followedTable());
  }

  private TableName followedTable() {
    return targetState.staging() == null
        ? target.name()
        : target.workTable(targetState.staging().table());
  }

  private void execute(String sql) {
    target.client().execute(sql);
  }
}
