package io.urutau.source.kafka.message;

import io.urutau.row.ColumnType.Kind;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.avro.LogicalTypes.Decimal;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Says what the values of an Avro schema mean. */
final class AvroSchemas {
  private int parts;

  private AvroSchemas() {}

  static Meaning of(Schema schema) {
    return new AvroSchemas().of(schema, new ArrayDeque<>());
  }

  /** A union of several types is carried as JSON, and so is a record within itself. */
  @SuppressWarnings("ReferenceEquality") // A record within itself is the same object.
  private Meaning of(Schema schema, Deque<Schema> enclosing) {
    if (++parts > 2 * TableColumns.MOST_COLUMNS + 100) {
      throw new Undecodable("its schema has more than " + TableColumns.MOST_COLUMNS + " fields");
    }
    if (schema.getLogicalType() instanceof Decimal decimal) {
      return LogicalTypes.decimal(decimal.getPrecision(), decimal.getScale());
    }
    Optional<Meaning> logical =
        Stream.of("connect.name", "logicalType")
            .flatMap(key -> Stream.ofNullable(schema.getProp(key)))
            .flatMap(name -> LogicalTypes.named(name).stream())
            .findFirst();
    if (logical.isPresent()
        || enclosing.size() > Meaning.MAX_DEPTH
        || enclosing.stream().anyMatch(outer -> outer == schema)) {
      return logical.orElse(Meaning.TEXT);
    }
    return switch (schema.getType()) {
      case BOOLEAN -> Meaning.of(Kind.BOOLEAN);
      case INT -> Meaning.of(Kind.INT);
      case LONG -> LogicalTypes.int64(schema.getObjectProp("connect.parameters"));
      case FLOAT -> Meaning.of(Kind.FLOAT);
      case DOUBLE -> Meaning.of(Kind.DOUBLE);
      case BYTES, FIXED -> Meaning.of(Kind.BINARY);
      case STRING, ENUM, NULL -> Meaning.TEXT;
      case UNION -> {
        List<Schema> options =
            schema.getTypes().stream()
                .filter(option -> option.getType() != Schema.Type.NULL)
                .toList();
        yield options.size() == 1 ? of(options.get(0), enclosing) : Meaning.TEXT;
      }
      case ARRAY, MAP, RECORD -> {
        enclosing.push(schema);
        Meaning nested = nested(schema, enclosing);
        enclosing.pop();
        yield nested;
      }
    };
  }

  private Meaning nested(Schema schema, Deque<Schema> enclosing) {
    if (schema.getType() == Schema.Type.ARRAY) {
      return Meaning.listOf(of(schema.getElementType(), enclosing));
    }
    if (schema.getType() == Schema.Type.MAP) {
      return Meaning.mapOf(of(schema.getValueType(), enclosing));
    }
    Map<String, Meaning> fields = new LinkedHashMap<>();
    for (Schema.Field field : schema.getFields()) {
      Schema type = field.schema();
      fields.put(
          field.name(), of(type, enclosing).withDefault(connectDefault(type), type.isNullable()));
    }
    return Meaning.structOf(fields);
  }

  /** Kafka Connect's converter puts it on the type, which may be one of a union's. */
  private static @Nullable Object connectDefault(Schema schema) {
    Object value =
        (schema.isUnion() ? schema.getTypes().get(0) : schema).getObjectProp("connect.default");
    return value instanceof Integer number ? Long.valueOf(number.longValue()) : value;
  }
}
