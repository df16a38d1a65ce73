package io.urutau.sink.clickhouse;

import io.urutau.plan.TableName;
import io.urutau.row.Row;
import io.urutau.sink.TableWriter;
import io.urutau.sink.clickhouse.ClickHouseTargetState.StagingTable;
import io.urutau.state.TableState;
import java.nio.charset.StandardCharsets;
import java.util.List;

/**
 * Writes a chunk of a copy straight into the copy's staging table. Its rows get the lowest {@code
 * seq}. So rows from the log replace them, and writing a keyed table's chunk twice does no harm.
 */
final class ClickHouseChunkWriter implements TableWriter {
  private final ClickHouseClient client;
  private final TableName table;
  private final List<String> columns;
  private final byte[] position;
  private final RowBinaryEncoder encoder;

  ClickHouseChunkWriter(ClickHouseTarget target, TableState state) {
    ClickHouseTargetState targetState = target.requireState();
    StagingTable staging = targetState.staging();
    if (staging == null || staging.sequence() > state.sequence()) {
      throw target.moved();
    }
    client = target.client();
    table = target.workTable(staging.table());
    columns =
        List.copyOf(
            new ClickHouseTableLayout(state.followed().schema(), staging.systemColumns())
                .types()
                .keySet());
    position = state.followed().position().label().getBytes(StandardCharsets.UTF_8);
    encoder = new RowBinaryEncoder(target, state.followed().schema());
  }

  @Override
  public void write(Row row) {
    encoder.row(row);
    encoder.text(position, 0, position.length);
    encoder.number(0);
    encoder.flag(false);
    if (encoder.length() >= ClickHouseSegmentWriter.BATCH_BYTES) {
      flush();
    }
  }

  @Override
  public byte[] finish() {
    flush();
    return new byte[0];
  }

  private void flush() {
    if (encoder.length() > 0) {
      encoder.drain((rows, length) -> client.insert(table, columns, rows, length));
    }
  }
}
