package io.urutau.source.kafka.message;

import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import java.time.DateTimeException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a schema says of a value: its type, and the way from what the format gives to a value that
 * needs no schema to be understood.
 *
 * @param type whose structs' fields have no ids yet
 * @param way null if the format's value will do. It is not given null
 * @param parts of a struct, by name
 * @param byDefault of a struct's field, if Kafka Connect gave it one
 */
record Meaning(
    ColumnType type,
    @Nullable UnaryOperator<Object> way,
    Map<String, Meaning> parts,
    @Nullable Default byDefault) {
  /** What is nested deeper is carried as JSON. */
  static final int MAX_DEPTH = 16;

  static final Meaning TEXT = of(Kind.STRING);

  /**
   * A column's default in the source.
   *
   * @param nullable whether the column may also be null
   */
  record Default(Object value, boolean nullable) {
    boolean is(@Nullable Object other) {
      if (value instanceof Number && other instanceof Number) {
        return value.toString().equals(other.toString());
      }
      return Objects.deepEquals(value, other);
    }
  }

  Meaning(ColumnType type, @Nullable UnaryOperator<Object> way, Map<String, Meaning> parts) {
    this(type, way, parts, null);
  }

  static Meaning of(Kind kind) {
    return new Meaning(ColumnType.of(kind), null, Map.of());
  }

  static Meaning of(ColumnType type, UnaryOperator<Object> way) {
    return new Meaning(type, way, Map.of());
  }

  static Meaning listOf(Meaning element) {
    return new Meaning(
        ColumnType.listOf(element.type),
        element.way == null
            ? null
            : value ->
                value instanceof List<?> list ? list.stream().map(element::apply).toList() : value,
        Map.of());
  }

  static Meaning mapOf(Meaning element) {
    return new Meaning(
        ColumnType.mapOf(element.type),
        element.way == null
            ? null
            : value -> {
              objectOf(value)
                  .ifPresent(object -> object.replaceAll((key, each) -> element.apply(each)));
              return value;
            },
        Map.of());
  }

  /** Parquet has no struct without fields. */
  static Meaning structOf(Map<String, Meaning> parts) {
    if (parts.isEmpty()) {
      return TEXT;
    }
    List<Map.Entry<String, Meaning>> ways =
        parts.entrySet().stream().filter(part -> part.getValue().way != null).toList();
    return new Meaning(
        ColumnType.structOf(
            parts.entrySet().stream()
                .map(part -> new Column(0, part.getKey(), part.getValue().type))
                .toList()),
        ways.isEmpty()
            ? null
            : value -> {
              objectOf(value)
                  .ifPresent(
                      object ->
                          ways.forEach(
                              part ->
                                  object.computeIfPresent(
                                      part.getKey(), (name, each) -> part.getValue().apply(each))));
              return value;
            },
        parts);
  }

  @SuppressWarnings("unchecked") // The formats make no other maps.
  static Optional<Map<String, @Nullable Object>> objectOf(@Nullable Object value) {
    return value instanceof Map<?, ?> object
        ? Optional.of((Map<String, @Nullable Object>) object)
        : Optional.empty();
  }

  /** The default is given as the format has it, and may be null for none. */
  Meaning withDefault(@Nullable Object given, boolean nullable) {
    Object value = type.nests() ? null : apply(given);
    return value == null ? this : new Meaning(type, way, parts, new Default(value, nullable));
  }

  /** It may change the objects that it is given. */
  @Nullable Object apply(@Nullable Object value) {
    if (value == null || way == null || Unavailable.marks(value)) {
      return value;
    }
    try {
      return way.apply(value);
    } catch (ArithmeticException | DateTimeException | IllegalArgumentException e) {
      return new Unfit("a value that is out of range or malformed");
    }
  }
}
