package io.urutau.engine.cascade;

import io.urutau.row.Column;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.row.TableSchema;
import io.urutau.source.CascadingForeignKeys;
import io.urutau.state.TableContents;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.LocalTime;
import java.time.temporal.ChronoField;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Converts between a child table's whole rows and its <i>reference rows</i>. A reference row has
 * only the columns of the primary key and of the foreign keys ({@link
 * CascadingForeignKeys#columns}). A row that a method returns is valid until that method's next
 * call.
 */
final class ForeignKeyProjection {
  /** Marks a value that the source's collation might find equal to any other. */
  static final byte[] NOT_COMPARABLE = {};

  private final CascadingForeignKeys foreignKeys;
  private final TableSchema whole;
  private final int[] wholeFields;
  private final KeyProjection referenceColumns;
  private final KeyProjection keyOfWhole;
  private final KeyProjection keyOfReference;

  /** The fields of a reference row that are times in the source, and text in the whole rows. */
  private final List<Integer> timesAsText;

  private final RowBuilder withTimes = new RowBuilder();

  /** The schema must have all the columns of the reference rows. */
  ForeignKeyProjection(CascadingForeignKeys foreignKeys, TableSchema whole) {
    this.foreignKeys = foreignKeys;
    this.whole = whole;
    List<Integer> ids = whole.columns().stream().map(Column::id).toList();
    List<Integer> fields =
        foreignKeys.columns().stream().map(column -> ids.indexOf(column.id())).toList();
    wholeFields = fields.stream().mapToInt(Integer::intValue).toArray();
    referenceColumns = new KeyProjection(new TableSchema(whole.columns(), fields));
    timesAsText =
        IntStream.range(0, wholeFields.length)
            .filter(field -> isTimeAsText(foreignKeys.columns().get(field), whole))
            .boxed()
            .toList();
    keyOfWhole = new KeyProjection(whole);
    keyOfReference =
        new KeyProjection(
            new TableSchema(
                foreignKeys.columns(), IntStream.range(0, whole.key().size()).boxed().toList()));
  }

  /** Whether a schema has all the columns of the reference rows, in types that are packed alike. */
  static boolean fit(CascadingForeignKeys foreignKeys, TableSchema schema) {
    return foreignKeys.columns().stream().allMatch(column -> isPackedAlike(column, schema));
  }

  /**
   * Like {@link #fit}, for a target, which may also hold a time as text. Until a pending repair,
   * that text may be from before the column became a time.
   */
  static boolean fitTarget(CascadingForeignKeys foreignKeys, TableContents target) {
    return foreignKeys.columns().stream()
        .allMatch(
            column ->
                isPackedAlike(column, target.schema())
                    || (isTimeAsText(column, target.schema()) && target.repairReason() == null));
  }

  private static boolean isPackedAlike(Column column, TableSchema schema) {
    return schema
        .column(column.id())
        .map(Column::type)
        .filter(
            type ->
                type.equals(column.type())
                    || (column.type().widensTo(type)
                        && type.heldAsLong() == column.type().heldAsLong()))
        .isPresent();
  }

  private static boolean isTimeAsText(Column column, TableSchema schema) {
    return column.type().kind() == Kind.TIME
        && schema
            .column(column.id())
            .filter(stored -> stored.type().kind() == Kind.STRING)
            .isPresent();
  }

  Row toReference(Row wholeRow) {
    Row reference = referenceColumns.of(wholeRow);
    if (timesAsText.isEmpty()) {
      return reference;
    }
    withTimes.begin(wholeFields.length);
    for (int field = 0; field < wholeFields.length; field++) {
      if (timesAsText.contains(field) && !reference.isNull(field)) {
        withTimes.setLong(
            field, LocalTime.parse(reference.stringAt(field)).getLong(ChronoField.MICRO_OF_DAY));
      } else {
        withTimes.copy(field, reference, field, heldAsLong(field));
      }
    }
    return withTimes.row();
  }

  Row keyOfWhole(Row wholeRow) {
    return keyOfWhole.of(wholeRow);
  }

  Row key(Row reference) {
    return keyOfReference.of(reference);
  }

  /**
   * Makes a whole row from a reference row. The other fields come from {@code rest}, or are marked
   * unchanged if that is null.
   */
  Row toWhole(Row reference, @Nullable Row rest) {
    int[] origins = new int[whole.columns().size()];
    Arrays.fill(origins, -1);
    IntStream.range(0, wholeFields.length).forEach(field -> origins[wholeFields[field]] = field);
    RowBuilder row = new RowBuilder().begin(origins.length);
    for (int field = 0; field < origins.length; field++) {
      boolean heldAsLong = whole.columns().get(field).type().heldAsLong();
      if (origins[field] >= 0) {
        row.copy(field, reference, origins[field], heldAsLong);
      } else if (rest != null) {
        row.copy(field, rest, field, heldAsLong);
      } else {
        row.setUnchanged(field);
      }
    }
    return row.row();
  }

  /** A new reference row, with the replacement's values in the columns of one foreign key. */
  Row replace(Row reference, int foreignKey, Row replacement) {
    List<Integer> fields = foreignKeys.keys().get(foreignKey).fields();
    RowBuilder row = new RowBuilder().begin(wholeFields.length);
    for (int field = 0; field < wholeFields.length; field++) {
      int part = fields.indexOf(field);
      if (part >= 0 && !replacement.isUnchanged(part)) {
        row.copy(field, replacement, part, heldAsLong(field));
      } else {
        row.copy(field, reference, field, heldAsLong(field));
      }
    }
    return row.row();
  }

  /** Whether the second row is the first with some fields set to null. */
  boolean onlyLosesValues(Row first, Row second) {
    RowBuilder kept = new RowBuilder().begin(wholeFields.length);
    for (int field = 0; field < wholeFields.length; field++) {
      if (!second.isNull(field)) {
        kept.copy(field, first, field, heldAsLong(field));
      }
    }
    return kept.row().sameBytes(second);
  }

  /** The values of one foreign key in a reference row, in {@link #comparable} form. */
  byte @Nullable [] referencedValues(Row reference, int foreignKey) {
    return comparable(reference, foreignKey, foreignKeys.keys().get(foreignKey).fields());
  }

  /** Like {@link #referencedValues}, for a row that has only that foreign key's columns. */
  byte @Nullable [] comparableValues(Row values, int foreignKey) {
    return comparable(values, foreignKey, IntStream.range(0, values.fields()).boxed().toList());
  }

  /**
   * Encodes values so that their bytes are equal exactly when the source finds the values equal.
   * Returns null if any value is null.
   */
  private byte @Nullable [] comparable(Row row, int foreignKey, List<Integer> fields) {
    for (int field : fields) {
      if (row.isNull(field)) {
        return null;
      }
    }
    CascadingForeignKeys.CascadingKey key = foreignKeys.keys().get(foreignKey);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int part = 0; part < fields.size(); part++) {
      int field = fields.get(part);
      boolean heldAsLong = heldAsLong(key.fields().get(part));
      long number = heldAsLong ? row.longAt(field) : row.lengthAt(field);
      bytes.writeBytes(ByteBuffer.allocate(Long.BYTES).putLong(number).array());
      if (!heldAsLong) {
        byte[] value = row.bytesAt(field);
        if (!normalize(value, key.comparisons().get(part))) {
          return NOT_COMPARABLE;
        }
        bytes.writeBytes(value);
      }
    }
    return bytes.toByteArray();
  }

  /**
   * Converts the text to lower case if its collation ignores case. Returns false if only the server
   * can tell what the text equals: it ends in a space, or case is ignored and it is not printable
   * ASCII.
   */
  private static boolean normalize(byte[] value, CascadingForeignKeys.Comparison comparison) {
    if (comparison == CascadingForeignKeys.Comparison.TEXT_IGNORING_CASE) {
      for (int at = 0; at < value.length; at++) {
        if (value[at] < ' ' || value[at] > '~') {
          return false;
        }
        value[at] = (byte) Character.toLowerCase(value[at]);
      }
    }
    return comparison == CascadingForeignKeys.Comparison.EXACT
        || value.length == 0
        || value[value.length - 1] != ' ';
  }

  private boolean heldAsLong(int field) {
    return foreignKeys.columns().get(field).type().heldAsLong();
  }
}
