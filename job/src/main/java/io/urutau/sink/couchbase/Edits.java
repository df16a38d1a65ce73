package io.urutau.sink.couchbase;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.row.Column;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.couchbase.Standing.Batch;
import io.urutau.sink.couchbase.Store.Document;
import io.urutau.state.TableState;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns the batches of one commit into edits of documents. */
record Edits(Target target, TableState next) {
  /** How many documents are read and written side by side. */
  static final int AT_A_TIME = 1024;

  static final int BYTES_AT_A_TIME = 8 << 20;

  static String documentOf(Batch batch) {
    return Target.OWN_IDS + "work::" + batch.id();
  }

  /** Gives each document's id with its edit. No id comes twice. */
  void of(Batch batch, BiConsumer<String, Target.Edit> edits) {
    byte[] packed = target.store().get(Store.DEFAULT, List.of(documentOf(batch))).get(0).content();
    if (packed == null) {
      throw SinkCodes.NEEDS_COPY.error(
          target.name(), "changes that waited for their commit have expired or were removed");
    }
    TableSchema last = next.followed().schema();
    TableSchema schema = Objects.requireNonNullElse(batch.schema(), last);
    Documents documents = target.documents(schema);
    KeyProjection keys = new KeyProjection(schema);
    long number = 0;
    for (Row row : new RowBatch(packed, batch.rows())) {
      if (batch.content() == Standing.Content.DELETED_KEYS) {
        edits.accept(documents.id(row), old -> null);
        continue;
      }
      String id =
          schema.key().isEmpty() ? Documents.id(batch.id(), number++) : documents.id(keys.of(row));
      ObjectNode document =
          schema.equals(last)
              ? documents.of(row)
              : new Reshaping(schema, last).apply(documents.of(row));
      if (row.isComplete()) {
        byte[] content = documents.content(id, document, next.sequence());
        edits.accept(id, old -> content);
      } else {
        List<Column> untouched =
            IntStream.range(0, row.fields())
                .filter(row::isUnchanged)
                .boxed()
                .flatMap(field -> last.column(schema.columns().get(field).id()).stream())
                .toList();
        edits.accept(
            id, old -> documents.content(id, fill(document, untouched, old), next.sequence()));
      }
    }
  }

  /** Removes batches whose commit is complete. */
  void discard(List<Batch> batches) {
    target
        .store()
        .write(
            Store.DEFAULT,
            batches.stream().map(batch -> Document.absent(documentOf(batch))).toList());
  }

  private ObjectNode fill(ObjectNode document, List<Column> untouched, byte @Nullable [] old) {
    if (old == null && !target.route().nullsMissingValues()) {
      throw SinkCodes.ROW_MISSING.error(target.name());
    }
    ObjectNode before = Documents.parse(old);
    untouched.forEach(column -> document.set(column.name(), before.get(column.name())));
    return document;
  }
}
