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
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Reads rows from the table itself by their keys, whatever its columns are called by now. */
record PresentRows(Lookout lookout, Definition definition) {
  private static final int FIRST_KEYS = 32;
  private static final int GROWTH = 8;
  private static final long MOST_BYTES = 4L << 20;

  /** Takes the rows that exist and pass the filter, in the order of their keys, one at a time. */
  interface Receiver {
    /** The key is an index among those given, and the writer a transaction id. */
    void found(int key, Tuple row, int writer);
  }

  private record Found(int key, Tuple row, int writer) {}

  /** The rows of some keys, as far as they fit in memory. */
  private final class Portion {
    private final int[] carried =
        definition().carried().stream()
            .mapToInt(field -> definition().indexOf(field.number()))
            .toArray();
    private final List<Found> rows = new ArrayList<>();
    private long bytes;

    /** How many of the keys it answers for. */
    private int keys;

    Portion(int keys) {
      this.keys = keys;
    }

    void add(List<byte @Nullable []> values) {
      int key = number(values.get(0));
      if (bytes >= MOST_BYTES) {
        keys = Math.min(keys, key);
        return;
      }
      Tuple row = new Tuple(definition().fields().size());
      for (int i = 0; i < carried.length; i++) {
        byte[] value = values.get(i + 2);
        row.set(carried[i], value);
        bytes += value == null ? 0 : value.length;
      }
      rows.add(new Found(key, row, number(values.get(1))));
    }

    /** How many keys to ask for next, going by the size of these rows. */
    int nextSize() {
      return (int) Math.max(1, Math.min((long) keys * GROWTH, keys * MOST_BYTES / (bytes + 1)));
    }
  }

  /**
   * Reads the rows that have the keys of these. The receiver may block, so it is called only
   * between transactions, when the table is not locked.
   */
  void read(List<Tuple> keys, Receiver receiver) {
    int size = FIRST_KEYS;
    int done = 0;
    while (done < keys.size()) {
      Portion portion = fetch(keys.subList(done, Math.min(keys.size(), done + size)));
      for (Found found : portion.rows) {
        receiver.found(done + found.key(), found.row(), found.writer());
      }
      done += portion.keys;
      size = portion.nextSize();
    }
  }

  private Portion fetch(List<Tuple> keys) {
    Session session = lookout.session();
    TableName name = present().name();
    Portion portion = new Portion(keys.size());
    session.execute("BEGIN");
    try {
      lock(name);
      LiveTable live = present();
      if (!live.name().equals(name)) {
        throw changed();
      }
      lookout.ask(query(live, keys), portion::add);
    } catch (Obstacle e) {
      session.execute("ROLLBACK");
      throw e;
    } catch (UrutauException e) {
      if (e.is(PostgresCodes.LOCKED)) {
        session.execute("ROLLBACK");
      }
      throw e;
    }
    session.execute("ROLLBACK");
    return portion;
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
