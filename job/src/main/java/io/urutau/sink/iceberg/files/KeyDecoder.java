package io.urutau.sink.iceberg.files;

import io.urutau.lake.LakeCodes;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.parquet.ParquetValueReaders.PrimitiveReader;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReadStore;
import org.apache.iceberg.shaded.org.apache.parquet.schema.MessageType;

/** Reads the key columns of a data file, whoever wrote it, as packed rows. */
public final class KeyDecoder extends PrimitiveReader<Row> {
  private final RowBuilder builder = new RowBuilder();
  private final Fields key;
  private final List<Cursor> cursors = new ArrayList<>();

  /** Iceberg does not make public what a reader of several columns would have to implement. */
  private KeyDecoder(Fields key, MessageType file) {
    super(find(key, file, 0));
    this.key = key;
    for (int field = 0; field < key.size(); field++) {
      cursors.add(new Cursor(field, find(key, file, field)));
    }
  }

  /** Gives the key of every row, dead ones too, in the order of their positions. */
  public static void read(FileIO io, DataFile file, Fields key, Consumer<Row> keys) {
    if (file.format() != FileFormat.PARQUET) {
      throw LakeCodes.UNSUPPORTED_FILE.error(file.location(), file.format());
    }
    try (CloseableIterable<Row> rows =
        Parquet.read(io.newInputFile(file))
            .project(key.stored())
            .createReaderFunc(type -> new KeyDecoder(key, type))
            .build()) {
      rows.forEach(keys);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Row read(Row unused) {
    builder.begin(cursors.size());
    for (Cursor cursor : cursors) {
      cursor.read(builder);
    }
    return builder.row();
  }

  @Override
  public void setPageSource(PageReadStore pages) {
    cursors.forEach(cursor -> cursor.setPageSource(pages));
  }

  private static ColumnDescriptor find(Fields key, MessageType file, int field) {
    for (ColumnDescriptor descriptor : file.getColumns()) {
      var id = descriptor.getPrimitiveType().getId();
      if (id != null && id.intValue() == key.fieldId(field)) {
        return descriptor;
      }
    }
    throw FileCodes.MISFIT.error(
        key.table(), "a data file lacks the key column " + key.rows().columns().get(field).name());
  }

  /** Reads one column into its field. */
  private final class Cursor extends PrimitiveReader<RowBuilder> {
    private final int field;
    private final ColumnDescriptor descriptor;

    Cursor(int field, ColumnDescriptor descriptor) {
      super(descriptor);
      this.field = field;
      this.descriptor = descriptor;
    }

    @Override
    public RowBuilder read(RowBuilder row) {
      if (column.currentDefinitionLevel() < descriptor.getMaxDefinitionLevel()) {
        throw FileCodes.NULL_KEY.error(key.table(), key.rows().columns().get(field).name());
      }
      switch (descriptor.getPrimitiveType().getPrimitiveTypeName()) {
        case BOOLEAN -> row.setLong(field, column.nextBoolean() ? 1 : 0);
        case INT32 -> row.setLong(field, column.nextInteger());
        case INT64 -> row.setLong(field, column.nextLong());
        case FLOAT -> row.setLong(field, Float.floatToRawIntBits(column.nextFloat()));
        case DOUBLE -> row.setLong(field, Double.doubleToRawLongBits(column.nextDouble()));
        default -> {
          byte[] bytes = column.nextBinary().getBytesUnsafe();
          if (key.type(field).kind() == Kind.DECIMAL) {
            row.setDecimal(field, key.type(field), new BigInteger(bytes));
          } else {
            row.setBytes(field, bytes);
          }
        }
      }
      return row;
    }
  }
}
