package io.urutau.source.postgres.log;

import io.urutau.row.Column;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.catalog.Definition;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.value.ValueDecoder;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Decodes the changes of one followed table, until it is altered. */
final class TableLog {
  private final int index;
  private final SourceTable table;
  private final Definition definition;
  private final ValueDecoder[] decoders;
  private final List<String> neededOfOldRow;
  private final RowBuilder oldRow = new RowBuilder();
  private final RowBuilder newRow = new RowBuilder();

  /** The table, or those of its partitions, that last logged too little of old rows, by oid. */
  private final Map<Long, Relation> weakLeaves = new HashMap<>();

  private long skippedThrough;
  private @Nullable String mismatch;
  private boolean altered;

  TableLog(int index, FollowedTable followed) {
    this.index = index;
    this.table = followed.table();
    this.definition = Definition.of(table);
    this.decoders = definition.decoders(table.schema());
    this.skippedThrough = ((Lsn) followed.position()).offset();
    List<Column> key = table.schema().keyColumns();
    this.neededOfOldRow =
        (key.isEmpty() ? table.schema().columns() : key).stream().map(Column::name).toList();
  }

  long oid() {
    return definition.oid();
  }

  boolean partitioned() {
    return definition.partitioned();
  }

  boolean isAltered() {
    return altered;
  }

  void skipThrough(Lsn position) {
    skippedThrough = Math.max(skippedThrough, position.offset());
  }

  /** A mismatch matters only once a row follows that is not skipped. */
  void describe(Relation relation) {
    mismatch = compare(relation);
    if (!partitioned()) {
      describeLeaf(relation);
    }
  }

  /** A table with no identity at all is harmless: the server refuses its updates and deletes. */
  void describeLeaf(Relation leaf) {
    if (leaf.identity().isEmpty() || leaf.identity().containsAll(neededOfOldRow)) {
      weakLeaves.remove(leaf.oid());
    } else {
      weakLeaves.put(leaf.oid(), leaf);
    }
  }

  /**
   * Hands on one change.
   *
   * @param operation the type of the message, which is read from after the table's oid
   * @param commit where the commit record of its transaction starts
   */
  void change(byte operation, ByteBuffer message, long commit, ChangeListener listener) {
    if (altered || commit < skippedThrough) {
      return;
    }
    if (mismatch != null) {
      alter(mismatch, listener);
    } else if (operation == 'T') {
      listener.truncate(index);
    } else if (operation == 'I') {
      listener.insert(index, tuple(message, newRow, null));
    } else {
      Row before = message.get(message.position()) == 'N' ? null : tuple(message, oldRow, null);
      Relation weak = weakLeaves.isEmpty() ? null : possibleOrigin(before);
      if (weak != null) {
        alter("the replica identity of " + weak.name() + " logged too little", listener);
      } else if (operation == 'D') {
        listener.delete(index, Objects.requireNonNull(before));
      } else {
        listener.update(index, before, tuple(message, newRow, before));
      }
    }
  }

  /**
   * A weak leaf that may have logged this old row. A row does not name its partition, but one with
   * a value outside a leaf's identity is not that leaf's.
   */
  private @Nullable Relation possibleOrigin(@Nullable Row before) {
    for (Relation leaf : weakLeaves.values()) {
      boolean possible = true;
      for (int field = 0; before != null && possible && field < decoders.length; field++) {
        possible =
            before.isNull(field) || leaf.identity().contains(definition.fields().get(field).name());
      }
      if (possible) {
        return leaf;
      }
    }
    return null;
  }

  void alter(String what, ChangeListener listener) {
    altered = true;
    listener.altered(index, what);
  }

  @SuppressWarnings("ByteBufferBackingArray") // Every message wraps a whole array.
  private Row tuple(ByteBuffer message, RowBuilder row, @Nullable Row before) {
    byte[] bytes = message.array();
    // Skips the tuple's role and its number of columns, which the relation has settled.
    int at = message.position() + 1 + Short.BYTES;
    row.begin(decoders.length);
    for (int field = 0; field < decoders.length; field++) {
      byte form = bytes[at++];
      if (form == 't') {
        int start = at + Integer.BYTES;
        at = start + message.getInt(at);
        decoders[field].decode(bytes, start, at, row, field);
      } else if (form == 'u') {
        // A TOAST value is never null, so a null in the old row means that it was not logged.
        if (before == null || before.isNull(field)) {
          row.setUnchanged(field);
        } else {
          row.copy(field, before, field, table.schema().columns().get(field).type().heldAsLong());
        }
      } else if (form != 'n') {
        throw new IllegalStateException("Unknown form of a pgoutput value: " + form);
      }
    }
    message.position(at);
    return row.row();
  }

  private @Nullable String compare(Relation relation) {
    if (!relation.name().equals(table.name())) {
      return "it was renamed to " + relation.name();
    }
    List<Relation.Column> logged = relation.columns();
    List<Definition.Field> fields = definition.fields();
    for (int i = 0; i < fields.size(); i++) {
      Definition.Field field = fields.get(i);
      if (i == logged.size() || !logged.get(i).name().equals(field.name())) {
        return "column " + field.name() + " was dropped or renamed";
      }
      if (logged.get(i).type() != field.type() || logged.get(i).modifier() != field.modifier()) {
        return "column " + field.name() + " changed its type";
      }
    }
    return logged.size() > fields.size()
        ? "column " + logged.get(fields.size()).name() + " was added"
        : null;
  }
}
