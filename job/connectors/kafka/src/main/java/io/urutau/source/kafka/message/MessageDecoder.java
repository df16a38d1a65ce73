package io.urutau.source.kafka.message;

import io.urutau.error.CodedEvent;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.MetadataColumn;
import io.urutau.plan.MetadataColumn.Origin;
import io.urutau.plan.TableRoute;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.RowBatch;
import io.urutau.source.kafka.message.MessageChange.RowAction;
import io.urutau.source.kafka.message.MessageRowEvent.EventForm;
import io.urutau.source.kafka.spec.KafkaSettings;
import io.urutau.source.kafka.spec.KafkaSettings.OnDecodeError;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Decodes one topic's messages into changes with packed rows. It remembers what earlier messages
 * showed, such as which key the topic has. Only one thread may use it.
 */
public final class MessageDecoder {
  private static final Log LOG = Log.of(MessageDecoder.class);
  private static final byte[] JSON_NULL = "null".getBytes(StandardCharsets.US_ASCII);

  private final TableRoute route;
  private final KafkaSettings settings;
  private final TopicColumns columns;
  private final MessageBodyReader bodyReader;
  private final MessageChangeMapper changeMapper;
  private final MessageRowBuilder rows;
  private final MessageKeyReader keys;
  private final LostValueDetector lostValues;
  private final List<Origin> identity;

  private final Set<String> fieldNames = new HashSet<>();

  /** For each partition whose last message with a row was a delete, the key of that delete. */
  private final Map<Integer, byte[]> lastDeletes = new HashMap<>();

  private @Nullable ValueMapping lastSchema;
  private EventForm lastForm = EventForm.PLAIN;
  private boolean lacksOldRows;
  private boolean mayHaveMadeUpKey;

  public MessageDecoder(
      TableRoute route,
      KafkaSettings settings,
      @Nullable SchemaRegistryClient registry,
      TopicColumns columns) {
    this(route, settings, registry, columns, LOG::event);
  }

  /**
   * Creates a decoder that tells {@code warnings} of values that were lost before they reached the
   * topic.
   */
  public MessageDecoder(
      TableRoute route,
      KafkaSettings settings,
      @Nullable SchemaRegistryClient registry,
      TopicColumns columns,
      Consumer<CodedEvent> warnings) {
    this.route = route;
    this.settings = settings;
    this.columns = columns;
    bodyReader = new MessageBodyReader(registry);

    rows = new MessageRowBuilder(route, settings.format());
    keys = new MessageKeyReader(route, settings.format(), bodyReader, rows);
    lostValues = new LostValueDetector(route, rows, warnings);
    changeMapper =
        MessageChangeMapper.of(route, settings.format(), columns, rows, keys, lostValues);
    identity =
        route.metadata().stream()
            .filter(column -> route.primaryKey().contains(column.name()))
            .map(MetadataColumn::from)
            .toList();
  }

  /** Describes a message's topic, partition and offset, for an error message. */
  public static String location(ConsumerRecord<?, ?> message) {
    return "offset %d of partition %d of %s"
        .formatted(message.offset(), message.partition(), message.topic());
  }

  /** Whether the message has no value, or its value is JSON's {@code null}. */
  public static boolean isTombstone(ConsumerRecord<byte[], byte[]> message) {
    return message.value() == null || Arrays.equals(message.value(), JSON_NULL);
  }

  /** Returns the names of all fields in the schemas of the messages decoded so far. */
  public Set<String> fieldNames() {
    return fieldNames;
  }

  /** Whether the messages' key is known to differ from the table's key. */
  public boolean hasOtherKey() {
    return keys.differFromTableKey();
  }

  /** Whether the last update had no old row, as under Postgres's default replica identity. */
  public boolean lacksOldRows() {
    return lacksOldRows;
  }

  /**
   * Whether the last message was a delete of which {@link LostValueDetector#hasBlankKey} is true.
   */
  public boolean mayHaveMadeUpKey() {
    return mayHaveMadeUpKey;
  }

  /**
   * Returns what the message shows about the source: true if it sends the old values of the key's
   * columns, false if it does not, and empty if the message shows neither.
   */
  public Optional<Boolean> sendsOldKeys(ConsumerRecord<byte[], byte[]> message) {
    MessageRowEvent event = eventIfAny(message);
    if (event == null) {
      return Optional.empty();
    }
    if (event.form() == EventForm.ENVELOPE && event.op().equals("u") && event.before() == null) {
      return Optional.of(false);
    }
    return LostValueDetector.hasRealOldKey(event, keys.valueIfAny(message.key()))
        ? Optional.of(true)
        : Optional.empty();
  }

  /** Whether the message inserts or updates a row. */
  public boolean hasNewRow(ConsumerRecord<byte[], byte[]> message) {
    MessageRowEvent event = eventIfAny(message);
    return event != null && event.after() != null;
  }

  /** Returns the message's change, and adds its rows to the batch if it has any. */
  public MessageChange decode(ConsumerRecord<byte[], byte[]> message, RowBatch batch) {
    return decode(message, batch, null);
  }

  /**
   * Decodes a message again, after another decoder has found that it has rows.
   *
   * @param earlier where to search for the large values that a change of key left out, or null not
   *     to search
   */
  public MessageChange decodeAgain(
      ConsumerRecord<byte[], byte[]> message,
      RowBatch batch,
      @Nullable EarlierMessageSearch earlier) {
    // If this is a tombstone, the first decoder took it as a delete. Do the same, whatever this
    // decoder saw before.
    lastForm = EventForm.FLATTENED;
    lastDeletes.clear();
    return decode(message, batch, earlier);
  }

  private MessageChange decode(
      ConsumerRecord<byte[], byte[]> message,
      RowBatch batch,
      @Nullable EarlierMessageSearch earlier) {
    mayHaveMadeUpKey = false;
    try {
      return change(message, batch, earlier);
    } catch (UndecodableMessageException e) {
      UrutauException error =
          MessageCodes.UNDECODABLE.error(location(message), String.valueOf(e.getMessage()));
      if (settings.onDecodeError() == OnDecodeError.FAIL) {
        throw error;
      }
      LOG.event(
          MessageCodes.SKIPPED
              .event(message.topic())
              .with("place", location(message))
              .with("reason", String.valueOf(e.getMessage())));
      return MessageChange.skipped(
          columns.current(),
          settings.onDecodeError() == OnDecodeError.DEAD_LETTER ? error.event() : null);
    }
  }

  /**
   * Whether the message is a row with no sign of coming from Debezium. Empty if it is not a row.
   */
  public Optional<Boolean> isPlainRow(ConsumerRecord<byte[], byte[]> message) {
    return Optional.ofNullable(eventIfAny(message)).map(event -> event.form() == EventForm.PLAIN);
  }

  /** Whether the column is a decimal in the message's new row. Empty if it has no value there. */
  public Optional<Boolean> hasDecimalIn(ConsumerRecord<byte[], byte[]> message, String column) {
    MessageRowEvent event = eventIfAny(message);
    Map<String, @Nullable Object> row = event == null ? null : event.after();
    Object value = row == null ? null : rows.partialRow(row).get(column);
    return value == null ? Optional.empty() : Optional.of(value instanceof BigDecimal);
  }

  /**
   * Returns the message's {@link KeyChangeHalf#logPosition}, if its header marks it as the create
   * of a change of key.
   */
  public Optional<Object> logPositionOfKeyChange(ConsumerRecord<byte[], byte[]> message) {
    return Optional.ofNullable(message.headers().lastHeader(MessageKeyReader.OLD_KEY))
        .map(header -> eventIfAny(message))
        .map(MessageRowEvent::logPosition);
  }

  /**
   * Learns the topic's form and key from a message without making a change of it, for example from
   * one that an earlier run read. That decides what the tombstones after it mean.
   */
  public void learnFrom(ConsumerRecord<byte[], byte[]> message) {
    MessageRowEvent event = eventIfAny(message);
    Map<String, @Nullable Object> row =
        event == null ? null : event.after() == null ? event.before() : event.after();
    if (event != null && row != null) {
      lastForm = event.form();
      if (event.schema() != null) {
        keys.useSchema(event.schema());
      }
      keys.compare(message.key(), rows.partialRow(row), columns.current().schema());
      if (event.op().equals("d")) {
        lastDeletes.put(message.partition(), message.key());
      }
    }
  }

  private MessageChange change(
      ConsumerRecord<byte[], byte[]> message,
      RowBatch batch,
      @Nullable EarlierMessageSearch earlier) {
    if ((identity.contains(Origin.MSG_KEY) && message.key() == null)
        || (identity.contains(Origin.HEADERS) && !message.headers().iterator().hasNext())) {
      throw new UndecodableMessageException(
          "it lacks the key or the headers that the table's identity needs");
    }
    MessageBodyReader.MessageBody messageBody =
        message.value() == null
            ? new MessageBodyReader.MessageBody(null, null)
            : readBody(message.value());
    if (messageBody.value() == null) {
      if (messageBody.schema() != null && !MessageRowEvent.hasEnvelope(messageBody.schema())) {
        lastForm = EventForm.FLATTENED;
      }
      return tombstone(message, batch);
    }
    MessageRowEvent event = MessageRowEvent.of(messageBody, settings.format(), route);
    if (event.op().equals("t") || event.op().equals("m")) {
      return withoutRows(event.op().equals("t") ? RowAction.TRUNCATE : RowAction.NONE);
    }
    if (event.form() == EventForm.FLATTENED
        && event.after() != null
        && !rows.hasAnyColumn(event.after(), columns.current().schema())) {
      throw new UndecodableMessageException(
          "it is not a Debezium envelope, and has none of the table's columns");
    }
    useSchema(event.schema());
    lastForm = event.form();
    if (event.op().equals("d")) {
      MessageChange change = delete(message, event, batch);
      lastDeletes.put(message.partition(), message.key());
      return change;
    }
    if (!lastDeletes.isEmpty()) {
      lastDeletes.remove(message.partition());
    }
    if (earlier != null) {
      new UnavailableValueSearch(earlier, this::eventIfAny).fill(message, event);
    }
    return put(message, event, batch);
  }

  private @Nullable MessageRowEvent eventIfAny(ConsumerRecord<byte[], byte[]> message) {
    try {
      return message.value() == null
          ? null
          : MessageRowEvent.of(readBody(message.value()), settings.format(), route);
    } catch (UndecodableMessageException e) {
      return null;
    }
  }

  private MessageBodyReader.MessageBody readBody(byte[] bytes) {
    return switch (settings.format()) {
      case AVRO -> bodyReader.avro(bytes);
      case DEBEZIUM -> bodyReader.json(bytes);
      case RAW -> new MessageBodyReader.MessageBody(rows.ofRaw(bytes), null);
    };
  }

  @SuppressWarnings("ReferenceEquality") // Most messages share the previous schema object.
  private void useSchema(@Nullable ValueMapping schema) {
    if (!route.input().fields().isEmpty() || (schema != null && schema == lastSchema)) {
      return;
    }
    if (schema == null || schema.type().kind() != Kind.STRUCT) {
      if (columns.current().schema().columns().isEmpty()) {
        throw MessageCodes.NO_SCHEMA.error(route.source(), "a message has no schema");
      }
      throw new UndecodableMessageException("it has no schema, and the table declares no columns");
    }
    columns.addFields(schema.type().fields());
    fieldNames.addAll(schema.parts().keySet());
    keys.useSchema(schema);
    lastSchema = schema;
  }

  private MessageChange put(
      ConsumerRecord<byte[], byte[]> message, MessageRowEvent event, RowBatch batch) {
    Map<String, @Nullable Object> body = event.after();
    if (body == null) {
      throw new UndecodableMessageException("its field after is missing, or is not an object");
    }
    if (event.form() == EventForm.ENVELOPE && event.op().equals("u")) {
      lacksOldRows = event.before() == null;
    }
    lostValues.watchNulls(body, event.schema());
    Map<String, @Nullable Object> before =
        event.before() == null ? null : rows.partialRow(event.before());
    Map<String, @Nullable Object> after = rows.completeRow(body, before);
    return changeMapper.put(message, event, before, after, batch);
  }

  private MessageChange delete(
      ConsumerRecord<byte[], byte[]> message, MessageRowEvent event, RowBatch batch) {
    Map<String, @Nullable Object> before =
        event.before() == null ? keys.row(message.key()) : rows.partialRow(event.before());
    mayHaveMadeUpKey = changeMapper.checkDeletedKey(message, event, before);
    return changeMapper.delete(message, event, before, batch);
  }

  /** A tombstone that directly follows the delete of its key has no effect. */
  private MessageChange tombstone(ConsumerRecord<byte[], byte[]> message, RowBatch batch) {
    if (lastDeletes.containsKey(message.partition())
        && Arrays.equals(lastDeletes.remove(message.partition()), message.key())) {
      return withoutRows(RowAction.NONE);
    }
    return changeMapper.tombstone(message, lastForm, batch);
  }

  private MessageChange withoutRows(RowAction action) {
    return MessageChange.withoutRows(action, columns.current());
  }
}
