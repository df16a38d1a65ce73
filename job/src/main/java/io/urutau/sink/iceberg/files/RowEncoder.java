package io.urutau.sink.iceberg.files;

import io.urutau.row.Row;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.FieldMetrics;
import org.apache.iceberg.parquet.ParquetValueWriter;
import org.apache.iceberg.parquet.TripleWriter;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnWriteStore;
import org.apache.iceberg.shaded.org.apache.parquet.schema.MessageType;

/** Writes packed rows into Parquet's columns, with no Java value in between. */
final class RowEncoder implements ParquetValueWriter<Row> {
  private final ColumnEncoder[] columns;

  RowEncoder(Fields fields, MessageType file) {
    List<ColumnDescriptor> descriptors = file.getColumns();
    columns = new ColumnEncoder[fields.size()];
    Arrays.setAll(columns, i -> new ColumnEncoder(i, fields.fieldId(i), descriptors.get(i)));
  }

  @Override
  public void write(int repetition, Row row) {
    for (ColumnEncoder column : columns) {
      column.write(row);
    }
  }

  /** Only a writer that encloses this one would ask, to write nulls. */
  @Override
  public List<TripleWriter<?>> columns() {
    return List.of();
  }

  @Override
  public void setColumnStore(ColumnWriteStore store) {
    for (ColumnEncoder column : columns) {
      column.startRowGroup(store);
    }
  }

  @Override
  public Stream<FieldMetrics<?>> metrics() {
    return Arrays.stream(columns).flatMap(ColumnEncoder::metrics);
  }
}
