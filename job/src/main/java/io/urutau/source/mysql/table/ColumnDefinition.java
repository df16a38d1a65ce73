package io.urutau.source.mysql.table;

import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import java.util.List;

/**
 * A column as information_schema describes it.
 *
 * @param id see {@link Column#id}
 * @param dataType the bare name, such as {@code varchar}
 * @param declaredType in full, such as {@code varchar(20)}
 * @param precision the digits of a decimal or the bits of a BIT
 * @param scale the digits after the point, of a decimal or of a second
 * @param octets the most bytes of text or binary
 * @param charset empty where there is none, like {@code collation}
 * @param labels of an ENUM or a SET
 */
public record ColumnDefinition(
    int id,
    String name,
    Family family,
    String dataType,
    String declaredType,
    boolean unsigned,
    int precision,
    int scale,
    long octets,
    String charset,
    String collation,
    int collationId,
    List<String> labels,
    boolean nullable,
    boolean generated,
    boolean autoIncrement) {
  private static final ColumnType UNSIGNED_LONG = ColumnType.decimal(20, 0);

  /** The type in the destination. */
  public ColumnType type() {
    return switch (family) {
      case INTEGER -> integerType();
      case YEAR -> ColumnType.of(Kind.INT);
      case BIT ->
          precision == Long.SIZE
              ? UNSIGNED_LONG
              : ColumnType.of(precision == 1 ? Kind.BOOLEAN : Kind.LONG);
      case FLOAT -> ColumnType.of(Kind.FLOAT);
      case DOUBLE -> ColumnType.of(Kind.DOUBLE);
      case DECIMAL ->
          precision > ColumnType.MAX_PRECISION
              ? ColumnType.of(Kind.STRING)
              : ColumnType.decimal(precision, scale);
      case DATE -> ColumnType.of(Kind.DATE);
      case TIME -> ColumnType.of(Kind.TIME);
      case DATETIME -> ColumnType.of(Kind.TIMESTAMP);
      case TIMESTAMP -> ColumnType.of(Kind.TIMESTAMPTZ);
      case TEXT, ENUM, SET, JSON -> ColumnType.of(Kind.STRING);
      case BYTES, SPATIAL -> ColumnType.of(Kind.BINARY);
    };
  }

  private ColumnType integerType() {
    return switch (dataType) {
      case "bigint" -> unsigned ? UNSIGNED_LONG : ColumnType.of(Kind.LONG);
      case "int" -> ColumnType.of(unsigned ? Kind.LONG : Kind.INT);
      default -> ColumnType.of(Kind.INT);
    };
  }

  /** Whether a query gives the same values for both. */
  boolean readsLike(ColumnDefinition other) {
    return name.equals(other.name)
        && dataType.equals(other.dataType)
        && type().equals(other.type())
        && scale == other.scale
        && labels.equals(other.labels);
  }
}
