package io.urutau.sink.iceberg;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import java.util.function.Consumer;
import java.io.IOException;
import java.util.List;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import org.jspecify.annotations.Nullable;
import java.util.Objects;
import java.time.OffsetDateTime;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import java.util.UUID;
import java.io.UncheckedIOException;
import io.urutau.sink.iceberg.files.Fields;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.UUIDUtil;

/** Reads what a table shows with Iceberg's own reader, so that a comparison checks ours too. */
final class Scan {
  private Scan() {}

  static void read(Table table, long snapshot, Fields fields, Consumer<Row> rows) {
    RowBuilder row = new RowBuilder();
    List<Column> columns = fields.rows().columns();
    try (CloseableIterable<Record> records =
        IcebergGenerics.read(table).useSnapshot(snapshot).project(fields.stored()).build()) {
      for (Record record : records) {
        row.begin(columns.size());
        for (int field = 0; field < columns.size(); field++) {
          set(row, field, columns.get(field).type(), record.getField(columns.get(field).name()));
        }
        rows.accept(row.row());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void set(RowBuilder row, int field, ColumnType type, @Nullable Object value) {
    if (value == null) {
      return;
    }
    switch (type.kind()) {
      case BOOLEAN -> row.setLong(field, (Boolean) value ? 1 : 0);
      case INT, LONG -> row.setLong(field, ((Number) value).longValue());
      case FLOAT -> row.setLong(field, Float.floatToRawIntBits((Float) value));
      case DOUBLE -> row.setLong(field, Double.doubleToRawLongBits((Double) value));
      case DECIMAL -> row.setDecimal(field, type, ((BigDecimal) value).unscaledValue());
      case DATE -> row.setLong(field, ((LocalDate) value).toEpochDay());
      case TIME -> row.setLong(field, DateTimeUtil.microsFromTime((LocalTime) value));
      case TIMESTAMP -> row.setLong(field, DateTimeUtil.microsFromTimestamp((LocalDateTime) value));
      case TIMESTAMPTZ -> row.setLong(field, DateTimeUtil.microsFromTimestamptz((OffsetDateTime) value));
      case UUID -> row.setBytes(field, UUIDUtil.convert((UUID) value));
      case STRING -> row.setString(field, value.toString());
      case BINARY -> row.setBytes(field, ByteBuffers.toByteArray((ByteBuffer) value));
      case LIST -> {
        List<?> values = (List<?>) value;
        RowBuilder elements = new RowBuilder().begin(values.size());
        for (int i = 0; i < values.size(); i++) {
          set(elements, i, Objects.requireNonNull(type.element()), values.get(i));
        }
        row.setList(field, elements.row());
      }
    }
  }
}
