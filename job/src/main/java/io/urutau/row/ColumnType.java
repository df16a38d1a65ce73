package io.urutau.row;

import java.io.Serializable;
import java.util.Locale;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The type of a column in the destination.
 *
 * @param precision of a decimal, otherwise 0
 * @param scale of a decimal, otherwise 0
 * @param element of a list
 */
public record ColumnType(Kind kind, int precision, int scale, @Nullable ColumnType element)
    implements Serializable {
  /** The most digits that a decimal can have. */
  public static final int MAX_PRECISION = 38;

  private static final int MAX_LONG_PRECISION = 18;

  /** Each kind, with the way a {@link Row} holds it. */
  public enum Kind {
    /** A long, 0 or 1. */
    BOOLEAN,
    /** A long. */
    INT,
    /** A long. */
    LONG,
    /** A long holding {@link Float#floatToRawIntBits}. */
    FLOAT,
    /** A long holding {@link Double#doubleToRawLongBits}. */
    DOUBLE,
    /** Unscaled: a long up to 18 digits, otherwise 16 bytes of big-endian two's complement. */
    DECIMAL,
    /** A long: days since 1970, proleptic Gregorian. */
    DATE,
    /** A long: microseconds since midnight. */
    TIME,
    /** A long: microseconds since 1970 on a wall clock. */
    TIMESTAMP,
    /** A long: microseconds since 1970 in UTC. */
    TIMESTAMPTZ,
    /** 16 bytes. */
    UUID,
    /** UTF-8 bytes. */
    STRING,
    /** Bytes. */
    BINARY,
    /** A nested row with one field for each element. */
    LIST
  }

  public static ColumnType of(Kind kind) {
    return new ColumnType(kind, 0, 0, null);
  }

  public static ColumnType decimal(int precision, int scale) {
    return new ColumnType(Kind.DECIMAL, precision, scale, null);
  }

  public static ColumnType listOf(ColumnType element) {
    return new ColumnType(Kind.LIST, 0, 0, element);
  }

  /** Whether a row holds this type as a long, and not as bytes. */
  public boolean heldAsLong() {
    return switch (kind) {
      case UUID, STRING, BINARY, LIST -> false;
      case DECIMAL -> precision <= MAX_LONG_PRECISION;
      default -> true;
    };
  }

  /** Whether stored values of this type can be read as a wider one, without rewriting them. */
  public boolean widensTo(ColumnType wider) {
    return switch (kind) {
      case INT -> wider.kind == Kind.LONG;
      case FLOAT -> wider.kind == Kind.DOUBLE;
      case DECIMAL -> wider.kind == kind && wider.scale == scale && wider.precision > precision;
      default -> false;
    };
  }

  /** Whether a value is plain enough for every reader to take it from a schema, as a default. */
  public boolean canBeDefault(Row row, int field) {
    return switch (kind) {
      case FLOAT -> Float.isFinite(Float.intBitsToFloat((int) row.longAt(field)));
      case DOUBLE -> Double.isFinite(Double.longBitsToDouble(row.longAt(field)));
      case LIST -> false;
      default -> true;
    };
  }

  @Override
  public String toString() {
    return switch (kind) {
      case DECIMAL -> "decimal(" + precision + ", " + scale + ")";
      case LIST -> "list<" + element + ">";
      default -> kind.name().toLowerCase(Locale.ROOT);
    };
  }
}
