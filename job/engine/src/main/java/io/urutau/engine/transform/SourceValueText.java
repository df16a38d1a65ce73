package io.urutau.engine.transform;

import io.urutau.row.JavaValues;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;

/** Gives the values of a source row as text, including those that its columns cannot hold. */
public final class SourceValueText {
  private SourceValueText() {}

  /** Bytes are given as hex digits. */
  public static String of(TableSchema schema, Row row, int field) {
    if (row.isUnfit(field)) {
      return row.unfitText(field);
    }
    if (row.isUnchanged(field)) {
      return "unchanged";
    }

    Object value = JavaValues.at(row, field, schema.columns().get(field).type());
    if (value instanceof ByteBuffer) {
      return HexFormat.of().formatHex(row.bytesAt(field));
    }

    String text =
        value instanceof BigDecimal number ? number.toPlainString() : String.valueOf(value);
    return row.isReplaced(field) ? text + " (replaced)" : text;
  }

  /** The values of the row's key. */
  public static List<String> ofKey(TableSchema schema, Row row) {
    return schema.key().stream().map(field -> of(schema, row, field)).toList();
  }

  /** Whether {@link #ofKey} tells this row's key from every other. */
  public static boolean identifiesKey(TableSchema schema, Row row) {
    return schema.key().stream()
        .noneMatch(field -> row.isUnfit(field) && row.unfitKind(field).equals(row.stringAt(field)));
  }
}
