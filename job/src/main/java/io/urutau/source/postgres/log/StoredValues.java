package io.urutau.source.postgres.log;

import static io.urutau.source.postgres.session.Names.literal;
import static io.urutau.source.postgres.session.Names.quote;

import io.urutau.source.postgres.catalog.Definition;
import io.urutau.source.postgres.catalog.FilterSql;
import io.urutau.source.postgres.catalog.LiveTable;
import io.urutau.source.postgres.catalog.LiveTable.Attribute;
import io.urutau.source.postgres.catalog.Obstacle;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * Finds what the source has stored in a generated column, for the new rows of an append table. A
 * stored row counts if it has the same inputs and was written by the same transaction, or soon
 * after it: a subtransaction has an id of its own.
 */
record StoredValues(Lookout lookout, Definition definition) {
  /** A table without a unique key is searched only this far from its end. */
  private static final int LAST_PAGES = 1024;

  private static final int LATER_TRANSACTIONS = 1000;

  private static final String PAGES =
      """
      SELECT coalesce(sum(pg_relation_size(leaf)), 0)::int8 / current_setting('block_size')::int
      FROM unnest(?::int8[]::oid[]) AS leaf
      """;

  private static final String QUERY =
      """
      WITH given (number, age, inputs%1$s) AS (VALUES %2$s)
      SELECT DISTINCT ON (given.number) given.number, found.value
      FROM given JOIN (
        SELECT DISTINCT age(stored.xmin), ROW(%3$s)::text COLLATE "C", format('%%s', stored.%4$s) COLLATE "C",
          num_nulls(stored.%4$s)
        FROM %5$s AS stored
        WHERE %6$s AND age(stored.xmin)
          BETWEEN (SELECT min(age) FROM given) - %7$s AND (SELECT max(age) FROM given)
      ) AS seen (age, inputs, text, nulls) ON seen.inputs = given.inputs AND seen.age <= given.age,
        LATERAL (SELECT CASE WHEN seen.nulls = 0 THEN seen.text END) AS found (value)
      ORDER BY given.number, seen.age DESC
      """;

  /** Sets a field in the changes' new rows, and returns the rows for which it found none. */
  List<Tuple> fill(int number, List<Change> changes) {
    List<Tuple> rows =
        changes.stream().map(change -> Objects.requireNonNull(change.after())).toList();
    lookout.awaitVisible(changes.stream().map(change -> change.commit().id()).distinct().toList());
    Optional<LiveTable> live = lookout.tables().byOid(definition.oid());
    Optional<Attribute> column = live.flatMap(table -> table.attribute(number));
    List<Tuple> left = new ArrayList<>(rows);
    if (column.isEmpty()) {
      return left;
    }
    try {
      lookout.ask(
          query(live.orElseThrow(), column.get(), changes),
          answer -> {
            String at = new String(Objects.requireNonNull(answer.get(0)), StandardCharsets.UTF_8);
            Tuple row = rows.get(Integer.parseInt(at));
            row.set(definition.indexOf(number), answer.get(1));
            left.remove(row);
          });
    } catch (Obstacle e) {
      // The table was altered just now, which the log will come to.
      return rows;
    }
    return left;
  }

  private String query(LiveTable live, Attribute column, List<Change> changes) {
    FilterSql sql = new FilterSql(live);
    List<Attribute> key = uniqueKey(live);
    // With the key among them, a row takes its value from no other row.
    List<Attribute> inputs =
        Stream.concat(column.inputs().stream().map(sql::column), key.stream()).toList();
    StringJoiner values = new StringJoiner(", ");
    for (int i = 0; i < changes.size(); i++) {
      Change change = changes.get(i);
      StringJoiner row = new StringJoiner(", ", "(", ")").add(Integer.toString(i));
      row.add("age('" + Integer.toUnsignedString(change.commit().id()) + "'::xid)");
      StringJoiner all = new StringJoiner(", ", "ROW(", ")::text COLLATE \"C\"");
      inputs.forEach(input -> all.add(logged(change, input)));
      row.add(all.toString());
      key.forEach(part -> row.add(logged(change, part)));
      values.add(row.toString());
    }
    StringBuilder keyNames = new StringBuilder();
    StringJoiner sameKey = new StringJoiner(" AND ", "EXISTS (SELECT FROM given WHERE ", ")");
    for (Attribute part : key) {
      String name = "key" + part.number();
      keyNames.append(", ").append(name);
      sameKey.add(
          "(" + sql.compare("stored." + quote(part.name()), part, "=", "given." + name) + ")");
    }
    return QUERY.formatted(
        keyNames,
        values,
        String.join(", ", inputs.stream().map(input -> "stored." + quote(input.name())).toList()),
        quote(column.name()),
        quote(live.name()),
        key.isEmpty() ? nearTheEnd(live) : sameKey,
        LATER_TRANSACTIONS);
  }

  private String logged(Change change, Attribute column) {
    int field = definition.indexOf(column.number());
    return column.typed(
        literal(field < 0 ? null : Objects.requireNonNull(change.after()).text(field)));
  }

  /** The shortest whose columns are logged and never null; empty if there is none. */
  private List<Attribute> uniqueKey(LiveTable live) {
    return live.uniqueKeys().stream()
        .map(
            names ->
                live.attributes().stream().filter(each -> names.contains(each.name())).toList())
        .filter(
            key ->
                !key.isEmpty()
                    && key.stream()
                        .allMatch(
                            part ->
                                part.notNull()
                                    && part.formula() == 0
                                    && definition.indexOf(part.number()) >= 0))
        .min(Comparator.comparingInt(List::size))
        .orElse(List.of());
  }

  private String nearTheEnd(LiveTable live) {
    Object leaves = live.leaves().stream().mapToLong(LiveTable.Member::oid).toArray();
    long pages = Long.parseLong(lookout.session().text(PAGES, leaves));
    return "stored.ctid >= '(%s,0)'".formatted(Math.max(0, pages - LAST_PAGES));
  }
}
