package io.urutau.source.kafka.message;

import io.urutau.journal.Log;
import io.urutau.plan.Filter;
import io.urutau.plan.KafkaPlan;
import io.urutau.plan.KafkaPlan.Format;
import io.urutau.plan.MetadataColumn;
import io.urutau.plan.MetadataColumn.Origin;
import io.urutau.plan.Route;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.RowBatch;
import io.urutau.source.kafka.message.Change.Action;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Decodes one topic's messages. One thread uses it. */
public final class Decoder {
  private static final Log LOG = Log.of(Decoder.class);
  private static final Set<String> ENVELOPE = Set.of("before", "after", "source", "op");
  private static final Set<String> ROW_OPS = Set.of("c", "r", "u", "d");

  private final Route route;
  private final KafkaPlan plan;
  private final TableColumns columns;
  private final Documents documents;
  private final MessageFilter filter;
  private final Rows rows;
  private final List<Origin> identity;

  private final Set<String> names = new HashSet<>();

  private @Nullable Meaning lastAdmitted;

  public Decoder(Route route, KafkaPlan plan, @Nullable Registry registry, TableColumns columns) {
    this.route = route;
    this.plan = plan;
    this.columns = columns;
    documents = new Documents(registry);
    filter = new MessageFilter(route);
    rows = new Rows(route, plan.format());
    identity =
        route.metadata().stream()
            .filter(column -> route.primaryKey().contains(column.name()))
            .map(MetadataColumn::from)
            .toList();
  }

  /** Where a message is, for the user. */
  public static String place(ConsumerRecord<?, ?> message) {
    return "offset %d of partition %d of %s"
        .formatted(message.offset(), message.partition(), message.topic());
  }

  /** The names of all fields that the schemas of its messages have had. */
  public Set<String> names() {
    return names;
  }

  /** Adds the message's rows, if it has any, to the batch. */
  public Change decode(ConsumerRecord<byte[], byte[]> message, RowBatch batch) {
    try {
      return change(message, batch);
    } catch (Undecodable e) {
      if (!plan.skipUndecodable()) {
        throw MessageCodes.UNDECODABLE.error(place(message), String.valueOf(e.getMessage()));
      }
      LOG.event(
          MessageCodes.SKIPPED
              .event(message.topic())
              .with("place", place(message))
              .with("reason", String.valueOf(e.getMessage())));
      return plain(Action.SKIPPED);
    }
  }

  private Change change(ConsumerRecord<byte[], byte[]> message, RowBatch batch) {
    if ((identity.contains(Origin.MSG_KEY) && message.key() == null)
        || (identity.contains(Origin.HEADERS) && !message.headers().iterator().hasNext())) {
      throw new Undecodable("it lacks the key or the headers that are its identity");
    }
    Documents.Document document =
        message.value() == null ? new Documents.Document(null, null) : document(message.value());
    if (document.value() == null) {
      return tombstone(message.key(), batch);
    }
    Map<String, @Nullable Object> body =
        Meaning.objectOf(document.value())
            .orElseThrow(() -> new Undecodable("it is not an object"));
    Meaning schema = document.schema();
    boolean enveloped =
        plan.format() == Format.DEBEZIUM
            || (schema != null && schema.parts().keySet().containsAll(ENVELOPE));
    if (!enveloped) {
      admit(schema);
      return put(Action.INSERT, null, body, 0, batch);
    }
    String op = body.get("op") instanceof String text ? text : "";
    if (op.equals("t") || op.equals("m")) {
      return plain(op.equals("t") ? Action.TRUNCATE : Action.NONE);
    }
    if (!ROW_OPS.contains(op)) {
      throw new Undecodable("it is not a Debezium envelope with an op of c, r, u, d or t");
    }
    admit(schema == null ? null : schema.parts().get("after"));
    long committedAt =
        body.get("source") instanceof Map<?, ?> origin && origin.get("ts_ms") instanceof Long time
            ? time
            : 0;
    Optional<Map<String, @Nullable Object>> before = Meaning.objectOf(body.get("before"));
    if (op.equals("d")) {
      return delete(before.map(rows::part).orElseGet(() -> key(message.key())), committedAt, batch);
    }
    Map<String, @Nullable Object> after =
        Meaning.objectOf(body.get("after"))
            .orElseThrow(() -> new Undecodable("its after is missing, or is not an object"));
    return put(
        op.equals("u") ? Action.UPDATE : op.equals("r") ? Action.COPY : Action.INSERT,
        before.orElse(null),
        after,
        committedAt,
        batch);
  }

  private Documents.Document document(byte[] bytes) {
    return switch (plan.format()) {
      case AVRO -> documents.avro(bytes);
      case DEBEZIUM -> documents.json(bytes);
      case RAW -> new Documents.Document(rows.ofRaw(bytes), null);
    };
  }

  @SuppressWarnings("ReferenceEquality") // Most messages have the very schema of the one before.
  private void admit(@Nullable Meaning schema) {
    if (!route.intake().fields().isEmpty() || (schema != null && schema == lastAdmitted)) {
      return;
    }
    if (schema == null || schema.type().kind() != Kind.STRUCT) {
      if (columns.current().schema().columns().isEmpty()) {
        throw MessageCodes.NO_SCHEMA.error(route.source(), "a message carries no schema");
      }
      throw new Undecodable("it carries no schema, and the table declares no columns");
    }
    columns.admit(schema.type().fields());
    names.addAll(schema.parts().keySet());
    lastAdmitted = schema;
  }

  private Change put(
      Action action,
      @Nullable Map<String, @Nullable Object> old,
      Map<String, @Nullable Object> body,
      long committedAt,
      RowBatch batch) {
    Map<String, @Nullable Object> before = old == null ? null : rows.part(old);
    Map<String, @Nullable Object> after = rows.whole(body, before);
    if (!rows.hasKey(after)) {
      throw new Undecodable("its row lacks the key " + route.sourceKey());
    }
    boolean rekeyed =
        before != null
            && !route.recordsChanges()
            && rows.hasKey(before)
            && !rows.sameKey(before, after);
    if (filter.judge(after) != Filter.Truth.TRUE) {
      return route.recordsChanges()
          ? plain(Action.NONE)
          : delete(before != null && rekeyed ? before : after, committedAt, batch);
    }
    TableColumns.Version version = columns.current();
    int oldKey = before != null && rekeyed ? rows.pack(before, version.schema(), false, batch) : -1;
    boolean mayKeep = action == Action.UPDATE && !rekeyed && !route.recordsChanges();
    return new Change(
        action, version, oldKey, rows.pack(after, version.schema(), mayKeep, batch), committedAt);
  }

  private Change delete(Map<String, @Nullable Object> before, long committedAt, RowBatch batch) {
    if (!rows.hasKey(before)) {
      throw new Undecodable("it deletes a row, and does not give the key " + route.sourceKey());
    }
    if (route.recordsChanges() && filter.judge(before) == Filter.Truth.FALSE) {
      return plain(Action.NONE);
    }
    if (route.selection().skipDeletes()) {
      return plain(Action.SKIPPED_DELETE);
    }
    TableColumns.Version version = columns.current();
    return new Change(
        Action.DELETE, version, rows.pack(before, version.schema(), false, batch), -1, committedAt);
  }

  /** After an envelope's delete it says nothing new, unless compaction has taken that. */
  private Change tombstone(byte @Nullable [] key, RowBatch batch) {
    if (route.recordsChanges()) {
      return plain(plan.format() == Format.DEBEZIUM ? Action.NONE : Action.SKIPPED_DELETE);
    }
    return delete(key(key), 0, batch);
  }

  /** A message's key as a row: an object with the key's columns, or the value of its only one. */
  private Map<String, @Nullable Object> key(byte @Nullable [] key) {
    if (key == null || key.length == 0) {
      return Map.of();
    }
    Object value;
    if (plan.format() == Format.AVRO && Documents.isFramed(key)) {
      value = documents.avro(key).value();
    } else {
      value =
          key[0] == '{' || key[0] == '"'
              ? documents.json(key).value()
              : Coercion.utf8(key).filter(text -> text.indexOf(0) < 0).orElse(null);
    }
    return rows.ofKey(value);
  }

  private Change plain(Action action) {
    return new Change(action, columns.current(), -1, -1, 0);
  }
}
