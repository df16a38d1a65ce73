package io.urutau.row;

import io.urutau.plan.ColumnCast;
import io.urutau.storage.StoredAs;
import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The type of a column in the destination.
 *
 * @param precision of a decimal, and 0 for any other type
 * @param scale of a decimal, and 0 for any other type
 * @param element the type of a list's elements or of a map's values
 * @param fields the fields of a struct, whose ids come from the same series as the table's columns
 */
public record ColumnType(
    @StoredAs("kind") Kind kind,
    @StoredAs("precision") int precision,
    @StoredAs("scale") int scale,
    @StoredAs("element") @Nullable ColumnType element,
    @StoredAs("fields") List<Column> fields)
    implements Serializable {
  /** The most digits that a decimal can have. */
  public static final int MAX_PRECISION = 38;

  private static final int MAX_LONG_PRECISION = 18;
  private static final ColumnType MAP_KEY = of(Kind.STRING);

  /** The kinds of type. Each one's comment says how a {@link Row} holds its values. */
  public enum Kind {
    /** A long, 0 or 1. */
    @StoredAs("BOOLEAN")
    BOOLEAN,
    /** A long. */
    @StoredAs("INT")
    INT,
    /** A long. */
    @StoredAs("LONG")
    LONG,
    /** A long holding {@link Float#floatToRawIntBits}. */
    @StoredAs("FLOAT")
    FLOAT,
    /** A long holding {@link Double#doubleToRawLongBits}. */
    @StoredAs("DOUBLE")
    DOUBLE,
    /** Unscaled: a long up to 18 digits, otherwise 16 bytes of big-endian two's complement. */
    @StoredAs("DECIMAL")
    DECIMAL,
    /** A long: days since 1970, proleptic Gregorian. */
    @StoredAs("DATE")
    DATE,
    /** A long: microseconds since midnight. */
    @StoredAs("TIME")
    TIME,
    /** A long: microseconds since 1970 on a wall clock. */
    @StoredAs("TIMESTAMP")
    TIMESTAMP,
    /** A long: microseconds since 1970 in UTC. */
    @StoredAs("TIMESTAMPTZ")
    TIMESTAMPTZ,
    /** 16 bytes. */
    @StoredAs("UUID")
    UUID,
    /** UTF-8 bytes. */
    @StoredAs("STRING")
    STRING,
    /** Bytes. */
    @StoredAs("BINARY")
    BINARY,
    /** A nested row with one field for each element. */
    @StoredAs("LIST")
    LIST,
    /**
     * A nested row with two fields for each entry: its key, a string that is not null, and its
     * value.
     */
    @StoredAs("MAP")
    MAP,
    /** A nested row of its fields. */
    @StoredAs("STRUCT")
    STRUCT
  }

  public static ColumnType of(Kind kind) {
    return new ColumnType(kind, 0, 0, null, List.of());
  }

  /** The type that a cast in the spec produces. */
  public static ColumnType of(ColumnCast cast) {
    return switch (cast.kind()) {
      case BOOL -> of(Kind.BOOLEAN);
      case INT32 -> of(Kind.INT);
      case INT64 -> of(Kind.LONG);
      case UINT64 -> decimal(20, 0);
      case FLOAT32 -> of(Kind.FLOAT);
      case FLOAT64 -> of(Kind.DOUBLE);
      case DECIMAL -> decimal(cast.precision(), cast.scale());
      case STRING, STRING_HEX, STRING_BASE64, JSON -> of(Kind.STRING);
      case BINARY -> of(Kind.BINARY);
      case UUID -> of(Kind.UUID);
      case DATE -> of(Kind.DATE);
      case TIME -> of(Kind.TIME);
      case TIMESTAMP -> of(Kind.TIMESTAMP);
      case TIMESTAMPTZ, TIMESTAMPTZ_ASSUME_UTC -> of(Kind.TIMESTAMPTZ);
    };
  }

  public static ColumnType decimal(int precision, int scale) {
    return new ColumnType(Kind.DECIMAL, precision, scale, null, List.of());
  }

  public static ColumnType listOf(ColumnType element) {
    return new ColumnType(Kind.LIST, 0, 0, element, List.of());
  }

  public static ColumnType mapOf(ColumnType value) {
    return new ColumnType(Kind.MAP, 0, 0, value, List.of());
  }

  public static ColumnType structOf(List<Column> fields) {
    return new ColumnType(Kind.STRUCT, 0, 0, null, List.copyOf(fields));
  }

  /** Whether a row holds this type as a nested row. */
  public boolean nests() {
    return kind == Kind.LIST || kind == Kind.MAP || kind == Kind.STRUCT;
  }

  /** The type of one field of that nested row. */
  public ColumnType partAt(int field) {
    if (kind == Kind.STRUCT) {
      return fields.get(field).type();
    }
    return kind == Kind.MAP && field % 2 == 0 ? MAP_KEY : Objects.requireNonNull(element);
  }

  /** Whether this type, or a part of it at any depth, is of the kind. */
  public boolean contains(Kind wanted) {
    return kind == wanted
        || (element != null && element.contains(wanted))
        || fields.stream().anyMatch(field -> field.type().contains(wanted));
  }

  /** Whether its values have an equality that every reader agrees on. */
  public boolean canBeKey() {
    return kind != Kind.FLOAT && kind != Kind.DOUBLE && !nests();
  }

  /** Whether the two types are the same, apart from the ids of struct fields. */
  public boolean isLike(ColumnType other) {
    return kind == other.kind
        && precision == other.precision
        && scale == other.scale
        && fields.size() == other.fields.size()
        && partsMatch(other, ColumnType::isLike);
  }

  /** Whether a row holds this type as a long, and not as bytes. */
  public boolean heldAsLong() {
    return switch (kind) {
      case UUID, STRING, BINARY, LIST, MAP, STRUCT -> false;
      case DECIMAL -> precision <= MAX_LONG_PRECISION;
      default -> true;
    };
  }

  /**
   * Whether stored values of this type can be read as the wider type without being rewritten. A
   * struct also widens when fields are added at its end.
   */
  public boolean widensTo(ColumnType wider) {
    return switch (kind) {
      case INT -> wider.kind == Kind.LONG;
      case FLOAT -> wider.kind == Kind.DOUBLE;
      case DECIMAL -> wider.kind == kind && wider.scale == scale && wider.precision > precision;
      case LIST, MAP, STRUCT ->
          wider.kind == kind
              && !isLike(wider)
              && partsMatch(wider, (part, other) -> part.isLike(other) || part.widensTo(other));
      default -> false;
    };
  }

  /**
   * Whether every reader can take this value from a schema as a column's default. That rules out
   * nested values, NaN and infinity.
   */
  public boolean canBeDefault(Row row, int field) {
    return switch (kind) {
      case FLOAT -> Float.isFinite(Float.intBitsToFloat((int) row.longAt(field)));
      case DOUBLE -> Double.isFinite(Double.longBitsToDouble(row.longAt(field)));
      default -> !nests();
    };
  }

  @Override
  public String toString() {
    return switch (kind) {
      case DECIMAL -> "decimal(" + precision + ", " + scale + ")";
      case LIST -> "list<" + element + ">";
      case MAP -> "map<string, " + element + ">";
      case STRUCT ->
          fields.stream()
              .map(field -> field.name() + ": " + field.type())
              .collect(Collectors.joining(", ", "struct<", ">"));
      default -> kind.name().toLowerCase(Locale.ROOT);
    };
  }

  private boolean partsMatch(ColumnType other, BiPredicate<ColumnType, ColumnType> match) {
    if (element != null) {
      return match.test(element, Objects.requireNonNull(other.element));
    }
    return fields.size() <= other.fields.size()
        && IntStream.range(0, fields.size())
            .allMatch(
                at ->
                    fields.get(at).name().equals(other.fields.get(at).name())
                        && match.test(partAt(at), other.partAt(at)));
  }
}
