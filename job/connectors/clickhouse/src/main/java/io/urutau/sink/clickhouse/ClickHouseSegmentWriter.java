package io.urutau.sink.clickhouse;

import io.urutau.plan.TableName;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.sink.TableWriter;
import io.urutau.sink.clickhouse.ClickHouseTableLayout.ColumnSlot;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes a segment of the log in batches. Each batch goes into a new work table, which readers do
 * not know of. If no commit ever lists such a table, the next epoch drops it.
 */
final class ClickHouseSegmentWriter implements TableWriter {
  /** The size at which a batch ends. About this much is held in memory, here and by the server. */
  static final int BATCH_BYTES = 16 << 20;

  private final ClickHouseTarget target;
  private final TableSchema schema;
  private final List<ColumnSlot> slots;
  private final RowBinaryEncoder encoder;
  private final List<String> tables = new ArrayList<>();

  ClickHouseSegmentWriter(ClickHouseTarget target, TableSchema schema) {
    this(target, schema, false);
  }

  /**
   * If {@code moves} is true, the batches have further columns for the old key, and rows must be
   * written with {@link #move}.
   */
  ClickHouseSegmentWriter(ClickHouseTarget target, TableSchema schema, boolean moves) {
    this.target = target;
    this.schema = schema;
    List<ColumnSlot> current = ClickHouseTableLayout.of(schema).slots();
    Stream<ColumnSlot> old =
        current.stream()
            .filter(slot -> moves)
            .map(
                slot ->
                    new ColumnSlot(
                        MovedRowsBatch.OLD_KEY_PREFIX + slot.id(),
                        slot.column(),
                        slot.name(),
                        slot.type(),
                        false));
    slots = Stream.concat(old, current.stream()).toList();
    encoder = new RowBinaryEncoder(target, schema);
  }

  /** Creates the empty table for a batch. */
  static TableName create(ClickHouseTarget target, List<ColumnSlot> slots) {
    TableName table = target.newWorkTable();
    target
        .client()
        .execute(
            "CREATE TABLE %s (%s, deleted UInt8, unchanged Array(Int64)) ENGINE = MergeTree ORDER BY tuple() SETTINGS %s"
                .formatted(
                    ClickHouseQuoting.name(table),
                    ClickHouseQuoting.list(slots.stream(), slot -> slot.id() + " " + slot.type()),
                    ClickHouseTableLayout.DURABILITY_SETTINGS));
    return table;
  }

  /** Reads the names of the batch tables from what {@link #finish} returned. */
  static List<String> tablesOf(byte[] description) {
    return new String(description, StandardCharsets.UTF_8).lines().toList();
  }

  /** Unlike other sinks' writers, this also accepts a row with unchanged fields. */
  @Override
  public void write(Row row) {
    encoder.row(row);
    endRow(
        false,
        row.isComplete()
            ? new int[0]
            : IntStream.range(0, row.fields())
                .filter(row::isUnchanged)
                .map(field -> schema.columns().get(field).id())
                .toArray());
  }

  void move(Row oldKey, Row row) {
    encoder.key(oldKey);
    write(row);
  }

  @Override
  public void delete(Row key) {
    encoder.key(key);
    endRow(true, new int[0]);
  }

  @Override
  public byte[] finish() {
    flush();
    return String.join("\n", tables).getBytes(StandardCharsets.UTF_8);
  }

  private void endRow(boolean deleted, int[] unchanged) {
    encoder.flag(deleted);
    encoder.numbers(unchanged);
    if (encoder.length() >= BATCH_BYTES) {
      flush();
    }
  }

  private void flush() {
    if (encoder.length() == 0) {
      return;
    }
    TableName table = create(target, slots);
    List<String> columns =
        Stream.concat(slots.stream().map(ColumnSlot::id), Stream.of("deleted", "unchanged"))
            .toList();
    encoder.drain((rows, length) -> target.client().insert(table, columns, rows, length));
    tables.add(table.name());
  }
}
