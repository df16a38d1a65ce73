package io.urutau.source.mysql.copy;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.urutau.event.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.row.ColumnType;
import io.urutau.row.Row;
import io.urutau.row.RowLimit;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.LargestRow;
import io.urutau.source.SourceCodes;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.filter.RowFilter;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.Server;
import io.urutau.source.mysql.server.Session;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.Dictionary;
import io.urutau.source.mysql.table.TableDefinition;
import io.urutau.source.mysql.table.TextParser;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Reads chunks with plain queries, which lock no row. */
public final class RangeReader implements ChunkReader {
  /** A scan can pass over many rows before it has one to send. */
  static final Duration SCAN_SILENCE = Duration.ofMinutes(1);

  private final Server server;
  private final Session session;
  private final boolean frozen;
  private volatile boolean reading;

  private RangeReader(Server server, Session session, boolean frozen) {
    this.server = server;
    this.session = session;
    this.frozen = frozen;
  }

  /** A reader that sees each chunk as it is at the time. */
  public static RangeReader open(Server server) {
    return new RangeReader(server, server.connect(SCAN_SILENCE), false);
  }

  /** A reader that stays in the transaction that the session has begun. */
  static RangeReader frozen(Server server, Session session) {
    return new RangeReader(server, session, true);
  }

  /** Keeps the table's definition as it is until the session's transaction ends. */
  static void holdDefinition(Session session, TableName table) {
    try {
      session.execute("SELECT 1 FROM " + Session.quote(table) + " LIMIT 0");
    } catch (UrutauException e) {
      if (Session.answered(e, MysqlErrorNumbers.ER_NO_SUCH_TABLE)
          || Session.answered(e, MysqlErrorNumbers.ER_BAD_DB_ERROR)) {
        throw SourceCodes.COPY_OUTDATED.error(table, "the table is gone").because(e);
      }
      throw e;
    }
  }

  @Override
  public void read(SourceTable table, ChunkPlan plan, int chunk, Consumer<Row> rows) {
    reading = true;
    if (!frozen) {
      session.execute("START TRANSACTION READ ONLY");
    }
    try {
      select(table, plan, chunk, rows);
    } catch (RuntimeException e) {
      // The open transaction would keep the table from being altered.
      session.abort();
      throw e;
    }
    if (!frozen) {
      session.execute("COMMIT");
    }
    reading = false;
  }

  private void select(SourceTable table, ChunkPlan plan, int chunk, Consumer<Row> rows) {
    TableName name = table.name();
    TableDefinition definition = TableDefinition.of(table);
    if (Collections.disjoint(session.lineage(), definition.lineage())) {
      throw MySqlCodes.OTHER_SERVER.error(definition.lineage().get(0), session.address());
    }
    holdDefinition(session, name);
    List<ColumnDefinition> columns = new Dictionary(session).columns(name);
    if (!definition.readsLike(columns)) {
      throw SourceCodes.COPY_OUTDATED.error(name, "its columns have changed");
    }
    String condition =
        plan.hasNoBounds() ? "TRUE" : KeyRanges.condition(plan, chunk, name, columns);
    String from =
        " FROM %s WHERE %s AND %s"
            .formatted(Session.quote(name), condition, RowFilter.sql(name, definition));
    try {
      TextParser.read(session, definition.carried(), definition.key(), from, rows);
    } catch (RuntimeException | OutOfMemoryError e) {
      if (RowLimit.noteOutOfMemory(e)) {
        session.abort();
        checkLargestRow(table, from);
      }
      throw e;
    }
  }

  /** Asks the server, since a row that the heap cannot even receive tells nothing of itself. */
  private void checkLargestRow(SourceTable table, String from) {
    String size =
        table.schema().columns().stream()
            .filter(column -> !column.type().heldAsLong())
            .map(column -> " + COALESCE(LENGTH(%s), 0)".formatted(Session.quote(column.name())))
            .collect(Collectors.joining());
    String keyText =
        table.schema().keyColumns().stream()
            .map(
                column ->
                    (column.type().kind() == ColumnType.Kind.BINARY ? ", HEX(%s)" : ", %s")
                        .formatted(Session.quote(column.name())))
            .collect(Collectors.joining());
    try (Session probe = server.connect(SCAN_SILENCE)) {
      probe
          .describe(
              "SELECT 0" + size + keyText + from + " ORDER BY 1 DESC LIMIT 1",
              result -> LargestRow.refusal(table, result))
          .ifPresent(
              refusal -> {
                throw refusal;
              });
    }
  }

  @Override
  public void close() {
    if (reading) {
      session.abort();
    } else {
      session.close();
    }
  }
}
