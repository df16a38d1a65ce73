package io.urutau.engine.transform;

import io.urutau.plan.ColumnCast;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.JavaValues;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the conversion from one column type to another, if there is one that loses nothing. */
final class LosslessConversions {
  private static final int LONG_DIGITS = 19;
  private static final int UUID_BYTES = 16;
  static final Pattern UUID_TEXT =
      Pattern.compile("\\p{XDigit}{8}(-?\\p{XDigit}{4}){3}-?\\p{XDigit}{12}");
  static final Pattern NUMBER_TEXT = Pattern.compile("[-+]?\\d{1,1000}(\\.\\d{1,1000})?");

  private LosslessConversions() {}

  /** Converts a field that is not null into the same field of another row. */
  interface ValueConversion {
    /** Returns false if the new type cannot hold this value exactly. */
    boolean apply(Row from, int field, RowBuilder to);
  }

  /**
   * A conversion that succeeds for every value, and that needs no cast to say what the values mean.
   */
  static Optional<ValueConversion> widening(ColumnType from, ColumnType to) {
    if (from.equals(to)) {
      boolean heldAsLong = from.heldAsLong();
      return always((row, field, out) -> out.copy(field, row, field, heldAsLong));
    }
    if ((from.kind() == Kind.TIME || from.nests()) && TextForms.isFormOf(from, to)) {
      return Optional.of(TextForms.conversion(from, to));
    }
    return switch (to.kind()) {
      case INT, LONG ->
          from.kind() == Kind.BOOLEAN || from.kind() == Kind.INT
              ? always((row, field, out) -> out.setLong(field, row.longAt(field)))
              : Optional.empty();
      case DOUBLE ->
          from.kind() == Kind.FLOAT || from.kind() == Kind.INT
              ? always(
                  (row, field, out) ->
                      out.setLong(
                          field,
                          Double.doubleToRawLongBits(number(row, field, from).doubleValue())))
              : Optional.empty();
      case DECIMAL ->
          from.scale() <= to.scale() && wholeDigits(from) <= wholeDigits(to)
              ? Optional.of(toDecimal(from, to))
              : Optional.empty();
      case STRING ->
          from.kind() == Kind.UUID || from.kind() == Kind.DECIMAL
              ? always((row, field, out) -> out.setString(field, text(row, field, from)))
              : Optional.empty();
      default -> Optional.empty();
    };
  }

  /**
   * The conversion for a cast. There is one if the cast widens the type, or says how to interpret
   * the values, as a cast of text to {@code uuid} does. Without a cast, only widening is allowed.
   */
  static Optional<ValueConversion> of(ColumnType from, ColumnType to, @Nullable ColumnCast cast) {
    if (cast == null) {
      return widening(from, to);
    }
    Kind kind = from.kind();
    boolean bytes = kind == Kind.BINARY || kind == Kind.UUID || kind == Kind.STRING;
    boolean assumeUtc = cast.kind() == ColumnCast.CastKind.TIMESTAMPTZ_ASSUME_UTC;
    if (cast.kind() == ColumnCast.CastKind.STRING_HEX
        || cast.kind() == ColumnCast.CastKind.STRING_BASE64) {
      Function<byte[], String> encoding =
          cast.kind() == ColumnCast.CastKind.STRING_HEX
              ? HexFormat.of()::formatHex
              : Base64.getEncoder()::encodeToString;
      return bytes
          ? always((row, field, out) -> out.setString(field, encoding.apply(row.bytesAt(field))))
          : Optional.empty();
    }
    Optional<ValueConversion> widening = widening(from, to);
    if (widening.isPresent()) {
      return widening;
    }
    return switch (to.kind()) {
      case BOOLEAN -> when(kind == Kind.INT, LosslessConversions::toBoolean);
      case FLOAT -> when(kind == Kind.INT, LosslessConversions::toFloat);
      case DECIMAL -> when(kind == Kind.INT || kind == Kind.STRING, toDecimal(from, to));
      case UUID ->
          when(
              bytes,
              kind == Kind.STRING
                  ? LosslessConversions::textToUuid
                  : LosslessConversions::bytesToUuid);
      case BINARY -> bytes ? widening(from, from) : Optional.empty();
      case TIMESTAMP -> when(kind == Kind.DATE, LosslessConversions::toMidnight);
      case TIMESTAMPTZ ->
          assumeUtc && kind == Kind.TIMESTAMP
              ? widening(from, from)
              : when(assumeUtc && kind == Kind.DATE, LosslessConversions::toMidnight);
      default -> Optional.empty();
    };
  }

  private interface TotalConversion {
    void apply(Row from, int field, RowBuilder to);
  }

  private static Optional<ValueConversion> always(TotalConversion conversion) {
    return Optional.of(
        (row, field, out) -> {
          conversion.apply(row, field, out);
          return true;
        });
  }

  private static Optional<ValueConversion> when(boolean possible, ValueConversion conversion) {
    return possible ? Optional.of(conversion) : Optional.empty();
  }

  private static int wholeDigits(ColumnType type) {
    return switch (type.kind()) {
      case INT -> 10;
      case LONG -> LONG_DIGITS;
      case DECIMAL -> type.precision() - type.scale();
      default -> Integer.MAX_VALUE;
    };
  }

  private static Number number(Row row, int field, ColumnType type) {
    return (Number) Objects.requireNonNull(JavaValues.at(row, field, type));
  }

  private static String text(Row row, int field, ColumnType type) {
    Object value = JavaValues.at(row, field, type);
    return value instanceof BigDecimal number ? number.toPlainString() : String.valueOf(value);
  }

  private static ValueConversion toDecimal(ColumnType from, ColumnType to) {
    return (row, field, out) -> {
      String text = text(row, field, from);
      if (!NUMBER_TEXT.matcher(text).matches()) {
        return false;
      }
      BigDecimal exact = new BigDecimal(text);
      BigDecimal scaled = exact.setScale(to.scale(), RoundingMode.DOWN);
      if (scaled.compareTo(exact) != 0 || scaled.precision() > to.precision()) {
        return false;
      }
      out.setDecimal(field, to, scaled.unscaledValue());
      return true;
    };
  }

  private static boolean toBoolean(Row row, int field, RowBuilder out) {
    return setIf(row.longAt(field) >>> 1 == 0, field, row.longAt(field), out);
  }

  private static boolean toFloat(Row row, int field, RowBuilder out) {
    float value = (float) row.longAt(field);
    return setIf((long) value == row.longAt(field), field, Float.floatToRawIntBits(value), out);
  }

  private static boolean toMidnight(Row row, int field, RowBuilder out) {
    long day = TimeUnit.DAYS.toMicros(1);
    return setIf(
        Math.abs(row.longAt(field)) <= Long.MAX_VALUE / day, field, row.longAt(field) * day, out);
  }

  private static boolean setIf(boolean fits, int field, long value, RowBuilder out) {
    if (fits) {
      out.setLong(field, value);
    }
    return fits;
  }

  private static boolean textToUuid(Row row, int field, RowBuilder out) {
    String text = row.stringAt(field);
    if (!UUID_TEXT.matcher(text).matches()) {
      return false;
    }
    out.setBytes(field, HexFormat.of().parseHex(text.replace("-", "")));
    return true;
  }

  private static boolean bytesToUuid(Row row, int field, RowBuilder out) {
    if (row.lengthAt(field) != UUID_BYTES) {
      return false;
    }
    out.copy(field, row, field, false);
    return true;
  }
}
