package io.urutau.source.postgres.value;

import io.urutau.row.ColumnType;
import io.urutau.row.RowBuilder;
import io.urutau.source.UnfitText;
import io.urutau.source.Utf8Validator;
import io.urutau.source.postgres.session.PostgresCodes;
import java.time.DateTimeException;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Decodes one column's values from Postgres's text format, which every type has, and which is the
 * same in COPY and in pgoutput. It relies on the settings that {@code PostgresConnectionFactory}
 * gives each session. One thread uses it.
 */
public final class TextValueDecoder {
  private static final int UUID_BYTES = 16;

  private final ColumnType type;
  private final boolean booleanAsText;
  private final NumberTextParser numbers = new NumberTextParser();
  private final TemporalTextParser temporals = new TemporalTextParser();
  private final @Nullable ArrayTextParser arrays;

  /**
   * Creates a decoder for a column.
   *
   * @param delimiter the character between the elements, if the column holds arrays
   */
  public TextValueDecoder(ColumnType type, char delimiter) {
    this(type, delimiter, false);
  }

  /**
   * Creates a decoder that gives a boolean as {@code true} or {@code false}, as a cast to text
   * does, rather than as {@code t} or {@code f}.
   */
  public static TextValueDecoder ofBooleanAsText() {
    return new TextValueDecoder(ColumnType.of(ColumnType.Kind.STRING), ',', true);
  }

  private TextValueDecoder(ColumnType type, char delimiter, boolean booleanAsText) {
    this.booleanAsText = booleanAsText;
    this.type = type;
    this.arrays = type.element() == null ? null : new ArrayTextParser(type.element(), delimiter);
  }

  /** Sets a field from the bytes {@code start} to {@code end}, which it may overwrite. */
  public void decode(byte[] text, int start, int end, RowBuilder row, int field) {
    try {
      set(text, start, end, row, field);
    } catch (IndexOutOfBoundsException | NumberFormatException | DateTimeException e) {
      // The cause is dropped, because it may quote the value.
      throw PostgresCodes.MALFORMED.error("a malformed " + type);
    }
  }

  private void set(byte[] text, int start, int end, RowBuilder row, int field) {
    switch (type.kind()) {
      case STRING -> {
        if (booleanAsText) {
          row.setString(field, text[start] == 't' ? "true" : "false");
        } else if (Utf8Validator.isValid(text, start, end - start)) {
          row.setBytes(field, text, start, end - start);
        } else {
          row.setUnfit(
              field,
              "bytes that are not UTF-8 and must be corrected in the source",
              UnfitText.of(text, start, end));
        }
      }
      case BOOLEAN -> row.setLong(field, text[start] == 't' ? 1 : 0);
      case INT, LONG -> row.setLong(field, NumberTextParser.integer(text, start, end));
      case FLOAT -> row.setLong(field, numbers.floatBits(text, start, end));
      case DOUBLE -> row.setLong(field, numbers.doubleBits(text, start, end));
      case DECIMAL -> numbers.setDecimal(text, start, end, type.heldAsLong(), row, field);
      case DATE -> temporals.setDate(text, start, end, row, field);
      case TIME -> temporals.setTime(text, start, end, row, field);
      case TIMESTAMP, TIMESTAMPTZ -> temporals.setTimestamp(text, start, end, row, field);
      case UUID -> {
        unhex(text, start, end);
        row.setBytes(field, text, start, UUID_BYTES);
      }
      case BINARY -> {
        // The hex digits of a bytea follow a backslash and an x. Those of a PostGIS value have no
        // prefix.
        int digits = start < end && text[start] == '\\' ? start + 2 : start;
        row.setBytes(field, text, digits, unhex(text, digits, end));
      }
      case LIST, MAP, STRUCT -> Objects.requireNonNull(arrays).decode(text, start, end, row, field);
    }
  }

  /**
   * Converts pairs of hex digits to bytes in place, skipping hyphens, and returns the number of
   * bytes.
   */
  private static int unhex(byte[] text, int start, int end) {
    int written = start;
    int at = start;
    while (at < end) {
      if (text[at] == '-') {
        at++;
      }
      text[written++] = (byte) (digit(text[at]) << 4 | digit(text[at + 1]));
      at += 2;
    }
    return written - start;
  }

  private static int digit(byte hex) {
    return (hex & 0xF) + 9 * (hex >> 6);
  }
}
