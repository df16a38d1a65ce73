package io.urutau.sink.clickhouse;

import io.urutau.plan.TableName;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkCodes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Plans the changes of columns that lead from one schema to the next. An append table cannot be
 * copied again, so it keeps the columns that its source has lost, and moves them and ours out of a
 * new one's way.
 */
final class Alterations {
  private final TableName name;
  private final Existing table;
  private final Layout before;
  private final Map<String, Layout.Slot> old;
  private final Map<String, Layout.Slot> next;
  private final Set<String> taken;
  private final Map<String, String> asides = new LinkedHashMap<>();
  private final List<String> clauses = new ArrayList<>();

  Alterations(TableName name, Existing table, Layout before, TableSchema after) {
    this.name = name;
    this.table = table;
    this.before = before;
    old = byId(Stream.of(before.rows()));
    next = byId(Stream.of(after));
    taken = new HashSet<>(table.types().keySet());
    next.values().forEach(slot -> taken.add(slot.name()));
  }

  /**
   * Fails with {@link SinkCodes#NEEDS_COPY} if that cannot be done in place. Call it once.
   *
   * @param passed the schemas of the commit's rows
   */
  Standing.Reshaping plan(Stream<TableSchema> passed) {
    String place = " FIRST";
    for (Layout.Slot slot : next.values()) {
      follow(slot, place);
      place = " AFTER " + Sql.name(slot.name());
    }
    List<Layout.Slot> slots = new ArrayList<>(next.values());
    for (Layout.Slot lost : byId(Stream.concat(Stream.of(before.rows()), passed)).values()) {
      if (next.containsKey(lost.id())) {
        continue;
      }
      if (!before.keyed()) {
        slots.add(keep(lost));
      } else if (old.containsKey(lost.id())) {
        clauses.add(
            "DROP COLUMN IF EXISTS "
                + Sql.name(alterable(Objects.requireNonNull(old.get(lost.id())))));
      }
    }
    return new Standing.Reshaping(asides, clauses, slots);
  }

  private void follow(Layout.Slot slot, String place) {
    Layout.Slot was = old.get(slot.id());
    if (was == null) {
      makeWayFor(slot.name());
      add(slot, place);
      return;
    }
    if (!was.name().equals(slot.name())) {
      makeWayFor(slot.name());
      clauses.add(
          "RENAME COLUMN IF EXISTS " + Sql.name(alterable(was)) + " TO " + Sql.name(slot.name()));
    }
    retype(was, slot);
  }

  private void makeWayFor(String column) {
    if (!table.types().containsKey(column)) {
      return;
    }
    boolean inUse =
        old.values().stream()
            .anyMatch(slot -> slot.name().equals(column) && next.containsKey(slot.id()));
    if (before.keyed() || inUse || table.fixed().contains(column)) {
      throw SinkCodes.NEEDS_COPY.error(name, "it has another column named " + column);
    }
    asides.put(column, free(column));
  }

  /** A column that the source had before this commit, or only within it. */
  private Layout.Slot keep(Layout.Slot lost) {
    Layout.Slot was = old.get(lost.id());
    Layout.Slot kept =
        lost.named(was == null ? free(lost.name()) : asides.getOrDefault(was.name(), was.name()));
    if (was == null) {
      add(kept, "");
    } else {
      retype(was, kept);
    }
    return kept;
  }

  private void add(Layout.Slot slot, String place) {
    clauses.add("ADD COLUMN IF NOT EXISTS " + Sql.name(slot.name()) + " " + slot.type() + place);
  }

  private void retype(Layout.Slot was, Layout.Slot slot) {
    if (!was.type().equals(slot.type())) {
      alterable(was);
      clauses.add("MODIFY COLUMN " + Sql.name(slot.name()) + " " + slot.type());
    }
  }

  /** The column's name, unless the server would refuse to change it. */
  private String alterable(Layout.Slot was) {
    if (table.fixed().contains(was.name())) {
      throw SinkCodes.NEEDS_COPY.error(
          name, "ClickHouse cannot alter " + was.name() + ", which orders or partitions the table");
    }
    return was.name();
  }

  private String free(String column) {
    UnaryOperator<String> aside =
        before.own().names().contains(column)
            ? TableName.RECORD_PREFIX::concat
            : each -> each + "_old";
    return Stream.iterate(column, aside).filter(taken::add).findFirst().orElseThrow();
  }

  /** The last schema that has a column decides how it is. */
  private static Map<String, Layout.Slot> byId(Stream<TableSchema> schemas) {
    Map<String, Layout.Slot> slots = new LinkedHashMap<>();
    schemas
        .flatMap(rows -> Layout.of(rows).slots().stream())
        .forEach(slot -> slots.put(slot.id(), slot));
    return slots;
  }
}
