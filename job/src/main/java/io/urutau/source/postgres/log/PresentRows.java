package io.urutau.source.postgres.log;

import static io.urutau.source.postgres.session.Names.literal;
import static io.urutau.source.postgres.session.Names.quote;

import io.urutau.event.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.row.ColumnType;
import io.urutau.source.postgres.catalog.Definition;
import io.urutau.source.postgres.catalog.Field;
import io.urutau.source.postgres.catalog.FilterSql;
import io.urutau.source.postgres.catalog.LiveTable;
import io.urutau.source.postgres.catalog.LiveTable.Attribute;
import io.urutau.source.postgres.catalog.Obstacle;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.Session;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Reads rows from the table itself by their keys, whatever its columns are called by now. */
record PresentRows(Lookout lookout, Definition definition) {
  /** Takes the rows that exist and pass the filter, in the order of their keys, one at a time. */
  interface Receiver {
    /** The key is an index among those given, and the writer a transaction id. */
    void found(int key, Tuple row, int writer);
  }

  /** Reads the rows that have the keys of these. */
  void read(List<Tuple> keys, Receiver receiver) {
    Session session = lookout.session();
    TableName name = present().name();
    session.execute("BEGIN");
    try {
      lock(name);
      LiveTable live = present();
      if (!live.name().equals(name)) {
        throw changed();
      }
      int[] carried =
          definition.carried().stream()
              .mapToInt(field -> definition.indexOf(field.number()))
              .toArray();
      lookout.ask(
          query(live, keys),
          values -> {
            Tuple row = new Tuple(definition.fields().size());
            for (int i = 0; i < carried.length; i++) {
              row.set(carried[i], values.get(i + 2));
            }
            receiver.found(number(values.get(0)), row, number(values.get(1)));
          });
    } catch (Obstacle e) {
      session.execute("ROLLBACK");
      throw e;
    }
    session.execute("ROLLBACK");
  }

  private void lock(TableName name) {
    try {
      lookout.session().execute("LOCK TABLE " + quote(name) + " IN ACCESS SHARE MODE");
    } catch (UrutauException e) {
      throw e.is(PostgresCodes.VANISHED) ? changed() : e;
    }
  }

  private String query(LiveTable live, List<Tuple> keys) {
    FilterSql sql = new FilterSql(live);
    StringJoiner columns = new StringJoiner(", ");
    for (Field field : definition.carried()) {
      Optional<Attribute> column = live.attribute(field.number());
      if (column.isPresent()
          && !field.hasType(column.get().type(), column.get().modifier())
          && field.held().kind() != ColumnType.Kind.STRING) {
        throw changed();
      }
      // The log will come to the drop of a missing column before any of this is committed.
      columns.add(column.map(present -> "stored." + quote(present.name())).orElse("NULL"));
    }
    StringJoiner match = new StringJoiner(" AND ");
    for (int part = 0; part < definition.key().size(); part++) {
      Attribute column = sql.column(definition.key().get(part));
      match.add(
          "("
              + sql.compare(
                  "stored." + quote(column.name()),
                  column,
                  "=",
                  column.typed("given.column" + (part + 2)))
              + ")");
    }
    int[] key = definition.key().stream().mapToInt(definition::indexOf).toArray();
    StringJoiner values = new StringJoiner(", ");
    for (int i = 0; i < keys.size(); i++) {
      StringJoiner row = new StringJoiner(", ", "(", ")").add(Integer.toString(i));
      for (int field : key) {
        row.add(literal(keys.get(i).text(field)));
      }
      values.add(row.toString());
    }
    return """
        SELECT given.column1, found.* FROM (VALUES %s) AS given,
          LATERAL (SELECT stored.xmin, %s FROM %s AS stored WHERE %s AND %s LIMIT 1) AS found
        ORDER BY given.column1
        """
        .formatted(values, columns, quote(live.name()), match, sql.of(definition.choice()));
  }

  private LiveTable present() {
    return lookout.tables().byOid(definition.oid()).orElseThrow(PresentRows::changed);
  }

  private static int number(byte @Nullable [] text) {
    return Integer.parseUnsignedInt(
        new String(Objects.requireNonNull(text), StandardCharsets.UTF_8));
  }

  private static Obstacle changed() {
    return new Obstacle("it changed before a large value that the log lacks could be read from it");
  }
}
