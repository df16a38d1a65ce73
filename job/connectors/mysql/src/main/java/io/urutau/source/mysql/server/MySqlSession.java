package io.urutau.source.mysql.server;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import com.mysql.cj.jdbc.JdbcConnection;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One SQL connection to a MySQL server. Its methods throw coded errors, and never an SQLException.
 */
public final class MySqlSession implements AutoCloseable {
  private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(2);

  private static final String DDL_COUNTERS =
      """
      SHOW GLOBAL STATUS WHERE Variable_name IN ('Com_alter_table', 'Com_create_table',
        'Com_drop_table', 'Com_rename_table', 'Com_drop_db', 'Com_create_index', 'Com_drop_index',
        'Com_grant', 'Com_grant_roles', 'Com_revoke', 'Com_revoke_all', 'Com_revoke_roles')
      """;

  /** Builds a value from a result's current row. */
  public interface RowMapper<T> {
    T map(ResultSet row) throws SQLException;
  }

  /** Receives each row of a streamed result. */
  public interface RowVisitor {
    void visit(ResultSet row) throws SQLException;
  }

  private final MySqlConnectionFactory server;
  private final ServerConnection connection;
  private final Consumer<ServerConnection> release;
  private final AtomicBoolean ended = new AtomicBoolean();

  MySqlSession(
      MySqlConnectionFactory server,
      ServerConnection connection,
      Consumer<ServerConnection> release) {
    this.server = server;
    this.connection = connection;
    this.release = release;
  }

  /** Quotes a string for a session of this class, whose sql_mode always has backslash escapes. */
  public static String literal(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  public static String quote(String identifier) {
    return "`" + identifier.replace("`", "``") + "`";
  }

  public static String quote(TableName table) {
    return quote(table.namespace()) + "." + quote(table.name());
  }

  /** Returns whether the failure is the server's reply with this MySQL error number. */
  public static boolean hasErrorNumber(UrutauException failure, int number) {
    return failure.getCause() instanceof SQLException sql && sql.getErrorCode() == number;
  }

  /** Returns whether the failure says that a table, or its whole database, does not exist. */
  public static boolean isMissingTable(UrutauException failure) {
    return hasErrorNumber(failure, MysqlErrorNumbers.ER_NO_SUCH_TABLE)
        || hasErrorNumber(failure, MysqlErrorNumbers.ER_BAD_DB_ERROR);
  }

  /** Returns the server's lower_case_table_names. */
  public int nameCase() {
    return connection.nameCase();
  }

  public String address() {
    return server.uri().address();
  }

  public void execute(String sql) {
    try (Statement statement = newStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(sql);
    } catch (SQLException e) {
      throw server.failure(e);
    }
  }

  public <T> List<T> query(String sql, RowMapper<T> mapper) {
    List<T> results = new ArrayList<>();
    stream(sql, row -> results.add(mapper.map(row)));
    return results;
  }

  /** Runs a query, and gives the mapper the whole result, positioned before its first row. */
  public <T> T describe(String sql, RowMapper<T> mapper) {
    try (Statement statement = newStatement()) {
      statement.setEscapeProcessing(false);
      return mapper.map(statement.executeQuery(sql));
    } catch (SQLException e) {
      throw server.failure(e);
    }
  }

  /** Returns the first column of a query's first row. */
  public String value(String sql) {
    return query(sql, row -> row.getString(1)).get(0);
  }

  /** Reads a result one row at a time. If the visitor throws, the connection is dropped. */
  public void stream(String sql, RowVisitor visitor) {
    try (Statement statement = newStatement()) {
      statement.setEscapeProcessing(false);
      statement.setFetchSize(Integer.MIN_VALUE);
      ResultSet rows = statement.executeQuery(sql);
      try {
        while (rows.next()) {
          visitor.visit(rows);
        }
      } catch (RuntimeException | Error e) {
        // Closing the statement would first read all the rows that are left.
        abort();
        throw e;
      }
    } catch (SQLException e) {
      throw server.failure(e);
    }
  }

  /**
   * Returns the position of the server's gtid_executed. Queries can see all of those transactions.
   */
  public GtidPosition executed() {
    return query(
            "SELECT @@global.gtid_executed, UNIX_TIMESTAMP(SYSDATE()), @@global.server_uuid",
            row -> {
              GtidSet executed = GtidSet.parse(row.getString(1));
              return new GtidPosition(executed, executed, row.getLong(2), row.getString(3));
            })
        .get(0);
  }

  /** Waits until queries can see the transaction with this GTID. */
  public void awaitExecuted(String gtid) {
    while (!value("SELECT WAIT_FOR_EXECUTED_GTID_SET('" + gtid + "', 1)").equals("0")) {
      if (Thread.currentThread().isInterrupted()) {
        throw new CancellationException("the binlog reader was stopped");
      }
    }
  }

  /**
   * Returns a text that changes whenever a statement begins that may change a table's definition,
   * or the account's grants. That includes statements that are not logged.
   */
  public String ddlCounters() {
    return connection.serverUuid() + query(DDL_COUNTERS, row -> row.getString(2));
  }

  public GtidSet purged() {
    return GtidSet.parse(value("SELECT @@global.gtid_purged"));
  }

  /**
   * Returns the server_uuid of this server, and of each server whose transactions it has. Servers
   * of one replication topology have some of these in common.
   */
  public List<String> lineage() {
    GtidPosition now = executed();
    return Stream.concat(Stream.of(now.server()), now.executed().servers().stream())
        .distinct()
        .toList();
  }

  /** Returns whether the server is set up as a replica, or for group replication. */
  public boolean isReplica() {
    String channels = isAtLeast(8, 0, 22) ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS";
    return !query(channels, row -> true).isEmpty()
        || !query("SHOW GLOBAL VARIABLES LIKE 'group_replication_group_name'", row -> true)
            .isEmpty();
  }

  /**
   * Returns a position that covers every transaction that any query has seen before this call.
   *
   * <p>Queries see a commit a moment before it enters gtid_executed, and until then its GTID is in
   * gtid_owned. So this waits for the GTIDs that are owned now. It stops waiting after two seconds:
   * a transaction that owns its GTID for so long is still running, as happens on a replica.
   */
  public GtidPosition mark() {
    long deadline = System.nanoTime() + COMMIT_TIMEOUT.toNanos();
    GtidSet committing = owned();
    while (!committing.isEmpty() && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(Duration.ofMillis(1).toNanos());
      committing = committing.intersection(owned());
    }
    return executed();
  }

  private GtidSet owned() {
    return GtidSet.parse(value("SELECT @@global.gtid_owned").replaceAll("#[0-9]+", ""));
  }

  /** Returns whether the server's version is this one or later. */
  public boolean isAtLeast(int major, int minor, int patch) {
    return connection.jdbc() instanceof JdbcConnection jdbc
        && jdbc.getSession().versionMeetsMinimum(major, minor, patch);
  }

  /** Drops the connection, even while another thread is running a query on it. It never throws. */
  public void abort() {
    if (!ended.getAndSet(true)) {
      connection.abort();
    }
  }

  /**
   * Ends the session. A borrowed connection is kept for the next one. Any other is closed in an
   * orderly way, which releases its locks. It never throws.
   */
  @Override
  public void close() {
    if (!ended.getAndSet(true)) {
      release.accept(connection);
    }
  }

  private Statement newStatement() throws SQLException {
    if (ended.get()) {
      throw new SQLException("the session is closed");
    }
    return connection.jdbc().createStatement();
  }
}
