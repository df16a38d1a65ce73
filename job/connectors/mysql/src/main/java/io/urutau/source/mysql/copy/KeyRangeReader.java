package io.urutau.source.mysql.copy;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.row.ColumnType;
import io.urutau.row.Row;
import io.urutau.row.RowLimit;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.OversizedRowCheck;
import io.urutau.source.SourceCodes;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.filter.MySqlRowFilter;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.table.InformationSchemaReader;
import io.urutau.source.mysql.table.MySqlColumnDefinition;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import io.urutau.source.mysql.table.QueryValueParser;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Reads the chunks of a table's copy with plain queries, which lock no row. */
public final class KeyRangeReader implements ChunkReader {
  /**
   * A query may stay silent for this long, because a scan can skip many rows before one passes the
   * filter.
   */
  static final Duration SCAN_TIMEOUT = Duration.ofMinutes(1);

  private final MySqlConnectionFactory server;
  private final MySqlSession session;
  private final boolean inSnapshot;
  private boolean reading;

  private KeyRangeReader(MySqlConnectionFactory server, MySqlSession session, boolean inSnapshot) {
    this.server = server;
    this.session = session;
    this.inSnapshot = inSnapshot;
  }

  /** Opens a reader that reads each chunk in a transaction of its own. */
  public static KeyRangeReader open(MySqlConnectionFactory server) {
    return new KeyRangeReader(server, server.borrow(SCAN_TIMEOUT), false);
  }

  /**
   * Creates a reader that reads all chunks in the transaction that the session has already begun.
   */
  static KeyRangeReader inSnapshot(MySqlConnectionFactory server, MySqlSession session) {
    return new KeyRangeReader(server, session, true);
  }

  /**
   * Takes a metadata lock, so that the table cannot be altered until the session's transaction
   * ends.
   */
  static void takeMetadataLock(MySqlSession session, TableName table) {
    try {
      session.execute("SELECT 1 FROM " + MySqlSession.quote(table) + " LIMIT 0");
    } catch (UrutauException e) {
      throw asOutdated(e, table);
    }
  }

  /** Returns the error of an outdated copy if the failure shows that, and otherwise the failure. */
  static UrutauException asOutdated(UrutauException failure, TableName table) {
    if (MySqlSession.isMissingTable(failure)) {
      return SourceCodes.COPY_OUTDATED.error(table, "the table is gone").because(failure);
    }
    return MySqlSession.hasErrorNumber(failure, MysqlErrorNumbers.ER_BAD_FIELD_ERROR)
        ? SourceCodes.COPY_OUTDATED.error(table, "its columns have changed").because(failure)
        : failure;
  }

  @Override
  public void read(SourceTable table, ChunkPlan plan, int chunk, Consumer<Row> rows) {
    setReading(true);
    if (!inSnapshot) {
      session.execute("START TRANSACTION READ ONLY");
    }
    try {
      select(table, plan, chunk, rows);
    } catch (RuntimeException e) {
      // The open transaction would keep the table from being altered.
      session.abort();
      throw e;
    }
    if (!inSnapshot) {
      session.execute("COMMIT");
    }
    setReading(false);
  }

  private synchronized void setReading(boolean now) {
    reading = now;
  }

  private void select(SourceTable table, ChunkPlan plan, int chunk, Consumer<Row> rows) {
    TableName name = table.name();
    MySqlTableDefinition definition = MySqlTableDefinition.of(table);
    if (Collections.disjoint(session.lineage(), definition.lineage())) {
      throw MySqlCodes.OTHER_SERVER.error(definition.lineage().get(0), session.address());
    }
    takeMetadataLock(session, name);
    List<MySqlColumnDefinition> columns = new InformationSchemaReader(session).columns(name);
    if (!definition.readsLikePartOf(columns)) {
      throw SourceCodes.COPY_OUTDATED.error(name, "its columns have changed");
    }
    String condition =
        plan.hasNoBounds() ? "TRUE" : KeyRanges.condition(plan, chunk, name, columns);
    String from =
        " FROM %s WHERE %s AND %s"
            .formatted(MySqlSession.quote(name), condition, MySqlRowFilter.sql(name, definition));
    try {
      QueryValueParser.read(session, definition.replicated(), definition.key(), from, rows);
    } catch (RuntimeException | OutOfMemoryError e) {
      if (RowLimit.noteOutOfMemory(e)) {
        session.abort();
        checkLargestRow(table, from);
      }
      throw e;
    }
  }

  /**
   * Fails with a coded error if the chunk has a row that is too large. It asks the server for the
   * largest row's size and key, because a row that did not fit in the heap was never received.
   */
  private void checkLargestRow(SourceTable table, String from) {
    String size =
        table.schema().columns().stream()
            .filter(column -> !column.type().heldAsLong())
            .map(
                column -> " + COALESCE(LENGTH(%s), 0)".formatted(MySqlSession.quote(column.name())))
            .collect(Collectors.joining());
    String keyText =
        table.schema().keyColumns().stream()
            .map(
                column ->
                    (column.type().kind() == ColumnType.Kind.BINARY ? ", HEX(%s)" : ", %s")
                        .formatted(MySqlSession.quote(column.name())))
            .collect(Collectors.joining());
    try (MySqlSession probe = server.connect(SCAN_TIMEOUT)) {
      probe
          .describe(
              "SELECT 0" + size + keyText + from + " ORDER BY 1 DESC LIMIT 1",
              result -> OversizedRowCheck.refusal(table, result))
          .ifPresent(
              refusal -> {
                throw refusal;
              });
    }
  }

  /** A connection that is in the middle of a read is dropped, so that nobody else gets it. */
  @Override
  public synchronized void close() {
    if (reading) {
      session.abort();
    } else {
      session.close();
    }
  }
}
