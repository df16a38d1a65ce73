package io.urutau.source.mysql.log;

import io.urutau.plan.Filter;
import io.urutau.plan.TableName;
import io.urutau.row.Row;
import io.urutau.row.RowLimit;
import io.urutau.source.ChangeListener;
import io.urutau.source.mysql.filter.Arbiter;
import io.urutau.source.mysql.filter.RowFilter;
import io.urutau.source.mysql.server.Server;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.TableDefinition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Gives the listener the rows of one table that its selection lets through. */
final class Delivery {
  private final int table;
  private final TableName name;
  private final TableDefinition definition;
  private final boolean skipDeletes;
  private final RowDecoder before;
  private final RowDecoder after;
  private final RowDecoder probe;
  private final @Nullable RowFilter filter;

  Delivery(
      int table,
      TableName name,
      TableDefinition definition,
      Server server,
      CharacterSets charsets,
      Arbiter arbiter) {
    Map<Integer, Labels> shared = new HashMap<>();
    Function<ColumnDefinition, Labels> labels =
        column -> shared.computeIfAbsent(column.id(), id -> new Labels(server, name, column));
    Filter declared = definition.choice().filter();
    this.table = table;
    this.name = name;
    this.definition = definition;
    this.skipDeletes = definition.choice().skipDeletes();
    this.before = new RowDecoder(definition.columns(), definition.key(), charsets, labels);
    this.after = new RowDecoder(definition.columns(), definition.key(), charsets, labels);
    this.filter = declared == null ? null : new RowFilter(name, definition, declared, arbiter);
    this.probe =
        new RowDecoder(filter == null ? List.of() : filter.probed(), List.of(), charsets, labels);
  }

  /** Refuses a row that the heap could not receive or decode. Such a row is alone in its event. */
  void deliver(RowsEvent.Change change, Bytes images, TableMap map, ChangeListener listener) {
    int start = images.at();
    int size = images.remaining();
    try {
      if (!images.isCutShort()) {
        deliverEach(change, images, map, listener);
        return;
      }
    } catch (OutOfMemoryError e) {
      if (size <= 2 * RowLimit.BYTES) {
        throw e;
      }
    }
    images.returnTo(start);
    Row first = before.outline(images, map);
    throw RowLimit.refusal(
        name,
        definition.toSourceTable(name).schema(),
        first,
        Math.max(images.at() - start, images.remaining()));
  }

  private void deliverEach(
      RowsEvent.Change change, Bytes images, TableMap map, ChangeListener listener) {
    if (filter != null && filter.asksServer()) {
      int start = images.at();
      while (images.remaining() > 0) {
        filter.preview(probe.decode(images, map));
      }
      images.returnTo(start);
    }
    while (images.remaining() > 0) {
      Row old = change == RowsEvent.Change.INSERT ? null : next(before, images, map);
      Row now = change == RowsEvent.Change.DELETE ? null : next(after, images, map);
      if (old != null && now != null) {
        listener.update(table, old, now);
      } else if (now != null) {
        listener.insert(table, now);
      } else if (old != null && skipDeletes) {
        listener.skippedDelete(table);
      } else if (old != null) {
        listener.delete(table, old);
      }
    }
  }

  /** The next image; null if it fails the filter. */
  private @Nullable Row next(RowDecoder decoder, Bytes images, TableMap map) {
    if (filter != null) {
      int start = images.at();
      if (!filter.passes(probe.decode(images, map))) {
        return null;
      }
      images.returnTo(start);
    }
    return decoder.decode(images, map);
  }
}
