package io.urutau.source.mysql.log;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.source.CascadeAction;
import io.urutau.source.ChangeListener;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.TableNameComparison;
import io.urutau.source.mysql.table.CascadePath;
import io.urutau.source.mysql.table.MySqlColumnDefinition;
import io.urutau.source.mysql.table.MySqlForeignKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Applies the foreign key actions that one rows event of a parent table causes, since MySQL does
 * not log them. The listener finds the affected rows of each child table, and those rows are in
 * turn the parents for the next foreign key. A table whose affected rows cannot be worked out is
 * repaired.
 */
final class CascadeWalker {
  /** A followed table, and a path by which another table's changes may cascade to it. */
  record CascadeChild(FollowedMySqlTable table, CascadePath cascade) {}

  private final ResolvableForeignKeys keys;
  private final TableNameComparison names;
  private final ChangeListener listener;
  private final List<CascadeChild> reached;
  private final String what;
  private final List<ResolvableForeignKeys.ChildLink> links = new ArrayList<>();

  /** The tables for which a repair has already been requested in this transaction. */
  private final BitSet repairRequested;

  /** The tables whose affected rows the listener could not work out. */
  private final BitSet unresolved = new BitSet();

  /**
   * Creates a walker for one event.
   *
   * @param reached the tables that the event may cascade to, directly or through other tables
   */
  CascadeWalker(
      ResolvableForeignKeys keys,
      TableNameComparison names,
      ChangeListener listener,
      List<CascadeChild> reached,
      BitSet repairRequested,
      String what) {
    this.keys = keys;
    this.names = names;
    this.listener = listener;
    this.reached = reached;
    this.repairRequested = repairRequested;
    this.what = what;
  }

  /**
   * Applies the actions for each of the event's rows.
   *
   * @param images the rows; null if they lack some columns, or cannot be read
   */
  void walk(
      TableName parent, @Nullable TableMapEvent map, boolean updates, @Nullable ByteCursor images) {
    for (CascadeChild child : reached) {
      Optional<ResolvableForeignKeys.ChildLink> link =
          keys.link(child.table(), child.cascade().via());
      if (link.isEmpty()
          || images == null
          || repairRequested.get(child.table().index())
          || !seesAllParentChanges(link.get(), parent)) {
        requestRepair(child.table());
      } else if (!links.contains(link.get())) {
        links.add(link.get());
      }
    }
    for (ResolvableForeignKeys.ChildLink link : links) {
      if (images != null && map != null && names.same(link.key().parent(), parent)) {
        int start = images.at();
        try {
          walk(link, map, updates, images);
        } catch (UrutauException e) {
          if (!e.is(MySqlCodes.MALFORMED)) {
            throw e;
          }
          requestRepair(link.table());
        }
        images.returnTo(start);
      }
    }
  }

  /**
   * Returns whether the walk sees every row that changes in the link's direct parent. It does if
   * the event is of that parent and no cascade leads back to it, or if the parent's target has all
   * of its rows.
   */
  private boolean seesAllParentChanges(ResolvableForeignKeys.ChildLink link, TableName changed) {
    return (names.same(link.key().parent(), changed) && !link.key().cyclic())
        || keys.parentWithAllRows(link).isPresent();
  }

  private void walk(
      ResolvableForeignKeys.ChildLink link, TableMapEvent map, boolean updates, ByteCursor images) {
    Optional<ResolvableForeignKeys.ParentDecoders> decoders = keys.parentDecoders(link, map);
    if (decoders.isEmpty()) {
      requestRepair(link.table());
      return;
    }
    ParentKeyDecoder before = decoders.get().before();
    ParentKeyDecoder after = decoders.get().after();
    while (images.remaining() > 0) {
      Row old = before.decode(images);
      applyAction(link, before.fields(), old, updates ? after.decode(images) : null);
    }
  }

  /**
   * Applies the foreign key's action for one changed or deleted row of the link's parent.
   *
   * @param fields the positions of the referenced columns in {@code before} and {@code after}
   */
  private void applyAction(
      ResolvableForeignKeys.ChildLink link, List<Integer> fields, Row before, @Nullable Row after) {
    int table = link.table().index();
    MySqlForeignKey.ReferentialAction action =
        after == null ? link.key().onDelete() : link.key().onUpdate();
    if (action == MySqlForeignKey.ReferentialAction.NONE
        || repairRequested.get(table)
        || unresolved.get(table)
        || fields.stream().anyMatch(before::isNull)) {
      return;
    }
    Row referenced = values(link, fields, before);
    if (after != null && referenced.sameBytes(values(link, fields, after))) {
      return;
    }
    Row replacement =
        action == MySqlForeignKey.ReferentialAction.SET_NULL
            ? new RowBuilder().begin(fields.size()).row()
            : after == null ? null : changedValues(link, fields, before, after);
    if (!referenced.isComplete() || (replacement != null && !link.updatable())) {
      requestRepair(link.table());
    } else if (!listener.cascade(
        table,
        new CascadeAction(link.number(), referenced, replacement, what),
        (old, now) -> cascadeToChildren(link.table(), old, now))) {
      unresolved.set(table);
      childrenOf(link.table()).stream()
          .filter(child -> child != link.table())
          .forEach(this::requestRepair);
    }
  }

  private void cascadeToChildren(FollowedMySqlTable parent, Row before, @Nullable Row after) {
    for (ResolvableForeignKeys.ChildLink link : links) {
      if (names.same(link.key().parent(), parent.name())) {
        keys.referencedFields(parent, link)
            .ifPresentOrElse(
                fields -> applyAction(link, fields, before, after),
                () -> requestRepair(link.table()));
      }
    }
  }

  private static Row values(ResolvableForeignKeys.ChildLink link, List<Integer> fields, Row row) {
    RowBuilder values = new RowBuilder().begin(fields.size());
    for (int part = 0; part < fields.size(); part++) {
      values.copy(part, row, fields.get(part), heldAsLong(link.columns().get(part)));
    }
    return values.row();
  }

  /**
   * Returns the child's new values for an ON UPDATE CASCADE. The server writes only the columns
   * that changed in the parent. The others are marked as unchanged, because the child's value may
   * differ from the parent's in case.
   */
  private static Row changedValues(
      ResolvableForeignKeys.ChildLink link, List<Integer> fields, Row before, Row after) {
    RowBuilder values = new RowBuilder().begin(fields.size());
    for (int part = 0; part < fields.size(); part++) {
      int field = fields.get(part);
      boolean heldAsLong = heldAsLong(link.columns().get(part));
      if (!after.isNull(field)
          && (heldAsLong
              ? before.longAt(field) == after.longAt(field)
              : Arrays.equals(before.bytesAt(field), after.bytesAt(field)))) {
        values.setUnchanged(part);
      } else {
        values.copy(part, after, field, heldAsLong);
      }
    }
    return values.row();
  }

  private static boolean heldAsLong(MySqlColumnDefinition column) {
    return column.targetType().heldAsLong();
  }

  /** Requests a repair of a table, and of the tables that its rows cascade to. */
  private void requestRepair(FollowedMySqlTable table) {
    if (!repairRequested.get(table.index())) {
      repairRequested.set(table.index());
      listener.cascaded(table.index(), what);
    }
    if (!unresolved.get(table.index())) {
      unresolved.set(table.index());
      childrenOf(table).forEach(this::requestRepair);
    }
  }

  private List<FollowedMySqlTable> childrenOf(FollowedMySqlTable parent) {
    return reached.stream()
        .filter(
            child ->
                keys.link(child.table(), child.cascade().via())
                    .filter(link -> names.same(link.key().parent(), parent.name()))
                    .isPresent())
        .map(CascadeChild::table)
        .toList();
  }
}
