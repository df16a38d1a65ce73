package io.urutau.sink.iceberg.files;

import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.row.RowBuilder;
import java.math.BigInteger;
import java.util.Objects;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnReader;
import org.apache.iceberg.shaded.org.apache.parquet.column.impl.ColumnReaderImpl;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DataPage;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DictionaryPage;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReadStore;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReader;
import org.apache.iceberg.shaded.org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.iceberg.shaded.org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.iceberg.shaded.org.apache.parquet.schema.Type.Repetition;

/** Reads one column of a row group into its field, from pages that may leave out rows. */
final class ColumnDecoder {
  private final int field;
  private final ColumnType valueType;
  private final PrimitiveTypeName physical;
  private final int defined;
  private final boolean list;
  private final int elementLevel;
  private final Pages pages;
  private final ColumnReader column;
  private final RowBuilder builder = new RowBuilder();
  private long row = -1;

  ColumnDecoder(int field, ColumnType type, ColumnDescriptor descriptor, PageReadStore store) {
    this.field = field;
    valueType = Objects.requireNonNullElse(type.element(), type);
    physical = descriptor.getPrimitiveType().getPrimitiveTypeName();
    defined = descriptor.getMaxDefinitionLevel();
    list = type.element() != null;
    boolean optional = descriptor.getPrimitiveType().isRepetition(Repetition.OPTIONAL);
    elementLevel = optional ? defined - 1 : defined;
    pages = new Pages(store.getPageReader(descriptor));
    column = new ColumnReaderImpl(descriptor, pages, new PrimitiveConverter() {}, null);
    enterRow();
  }

  /** Reads the row with this number in the row group, which must be higher than the last one. */
  void read(long wanted, RowBuilder to) {
    while (row < wanted) {
      do {
        if (column.getCurrentDefinitionLevel() == defined) {
          column.skip();
        }
        column.consume();
      } while (column.getCurrentRepetitionLevel() > 0);
      enterRow();
    }
    if (list) {
      readList(to);
    } else {
      readValue(to, field);
    }
    enterRow();
  }

  private void enterRow() {
    row = pages.firstRow < 0 ? row + 1 : pages.firstRow;
    pages.firstRow = -1;
  }

  private void readList(RowBuilder to) {
    int level = column.getCurrentDefinitionLevel();
    if (level < elementLevel) {
      if (level == elementLevel - 1) {
        to.setList(field, builder.begin(0).row());
      }
      column.consume();
      return;
    }
    // A row is begun with its number of fields, which is known only at the end of the list.
    RowBatch elements = new RowBatch();
    do {
      readValue(builder.begin(1), 0);
      elements.add(builder.row());
    } while (column.getCurrentRepetitionLevel() > 0);
    builder.begin(elements.rows());
    int at = 0;
    for (Row element : elements) {
      builder.copy(at++, element, 0, valueType.heldAsLong());
    }
    to.setList(field, builder.row());
  }

  /** The file's type may be narrower than the field's. */
  private void readValue(RowBuilder to, int at) {
    if (column.getCurrentDefinitionLevel() == defined) {
      switch (physical) {
        case BOOLEAN -> to.setLong(at, column.getBoolean() ? 1 : 0);
        case INT32 -> setNumber(to, at, column.getInteger());
        case INT64 -> setNumber(to, at, column.getLong());
        case FLOAT ->
            to.setLong(
                at,
                valueType.kind() == Kind.FLOAT
                    ? Float.floatToRawIntBits(column.getFloat())
                    : Double.doubleToRawLongBits(column.getFloat()));
        case DOUBLE -> to.setLong(at, Double.doubleToRawLongBits(column.getDouble()));
        default -> {
          byte[] bytes = column.getBinary().getBytesUnsafe();
          if (valueType.kind() == Kind.DECIMAL) {
            to.setDecimal(at, valueType, new BigInteger(bytes));
          } else {
            to.setBytes(at, bytes);
          }
        }
      }
    }
    column.consume();
  }

  private void setNumber(RowBuilder to, int at, long value) {
    if (valueType.heldAsLong()) {
      to.setLong(at, value);
    } else {
      to.setDecimal(at, valueType, BigInteger.valueOf(value));
    }
  }

  /** Notes where each page begins. It says so only if others may have been left out. */
  private static final class Pages implements PageReader {
    private final PageReader pages;
    private long firstRow = -1;

    Pages(PageReader pages) {
      this.pages = pages;
    }

    @Override
    public DictionaryPage readDictionaryPage() {
      return pages.readDictionaryPage();
    }

    @Override
    public long getTotalValueCount() {
      return pages.getTotalValueCount();
    }

    @Override
    public DataPage readPage() {
      DataPage page = pages.readPage();
      firstRow = page.getFirstRowIndex().orElse(-1L);
      return page;
    }
  }
}
