package io.urutau.sink.iceberg.files;

import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Iceberg's type for each of a row's, and back. */
public final class FieldTypes {
  private FieldTypes() {}

  /** The type of a field; {@code elementId} counts only for a list. */
  public static Type of(ColumnType type, int elementId) {
    return switch (type.kind()) {
      case BOOLEAN -> Types.BooleanType.get();
      case INT -> Types.IntegerType.get();
      case LONG -> Types.LongType.get();
      case FLOAT -> Types.FloatType.get();
      case DOUBLE -> Types.DoubleType.get();
      case DECIMAL -> Types.DecimalType.of(type.precision(), type.scale());
      case DATE -> Types.DateType.get();
      case TIME -> Types.TimeType.get();
      case TIMESTAMP -> Types.TimestampType.withoutZone();
      case TIMESTAMPTZ -> Types.TimestampType.withZone();
      case UUID -> Types.UUIDType.get();
      case STRING -> Types.StringType.get();
      case BINARY -> Types.BinaryType.get();
      case LIST ->
          Types.ListType.ofOptional(
              elementId, of(Objects.requireNonNull(type.element()), elementId));
    };
  }

  /** Empty for a type that no row can hold. */
  public static Optional<ColumnType> columnType(Type type) {
    if (type instanceof Types.DecimalType decimal) {
      return Optional.of(ColumnType.decimal(decimal.precision(), decimal.scale()));
    }
    if (type instanceof Types.ListType list && list.elementType().isPrimitiveType()) {
      return columnType(list.elementType()).map(ColumnType::listOf);
    }
    return Arrays.stream(Kind.values())
        .filter(kind -> kind != Kind.DECIMAL && kind != Kind.LIST)
        .map(ColumnType::of)
        .filter(plain -> of(plain, 0).equals(type))
        .findFirst();
  }

  /** Whether a field has the column's type. */
  public static boolean holds(Type type, ColumnType column) {
    return columnType(type).equals(Optional.of(column));
  }

  /** Whether a field has the column's type, or can be given it without rewriting a file. */
  public static boolean reaches(Type type, ColumnType column) {
    return columnType(type).filter(old -> old.equals(column) || old.widensTo(column)).isPresent();
  }
}
