package io.urutau.source.postgres.session;

import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.DatabaseUri;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import org.postgresql.copy.CopyOut;

/**
 * One connection to Postgres, in auto-commit mode. Every failure is thrown as a {@link
 * UrutauException} with a code.
 */
public final class PostgresSession implements AutoCloseable {
  private static final Log LOG = Log.of(PostgresSession.class);
  private static final Duration MARGIN = Duration.ofSeconds(10);
  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(2);

  private final Connection connection;
  private final DatabaseUri uri;
  private volatile @Nullable UrutauException terminationReason;

  /** Reads the current row of a result. */
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  PostgresSession(Connection connection, DatabaseUri uri) {
    this.connection = connection;
    this.uri = uri;
  }

  /** Runs SQL exactly as it is written. A question mark is not a parameter here. */
  public void execute(String sql) {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(sql);
    } catch (SQLException e) {
      throw coded(e);
    }
  }

  public <T> List<T> query(String sql, RowReader<T> reader, Object... parameters) {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setObject(i + 1, parameters[i]);
      }
      List<T> rows = new ArrayList<>();
      try (ResultSet result = statement.executeQuery()) {
        while (result.next()) {
          rows.add(reader.read(result));
        }
      }
      return rows;
    } catch (SQLException e) {
      throw coded(e);
    }
  }

  /** Runs a query that returns a single value, and gives that value as text. */
  public String text(String sql, Object... parameters) {
    return query(sql, row -> row.getString(1), parameters).get(0);
  }

  /** Runs a query that returns a single boolean. */
  public boolean test(String sql, Object... parameters) {
    return query(sql, row -> row.getBoolean(1), parameters).get(0);
  }

  /**
   * Like {@link #test}, but without parameters, for SQL that includes the user's expressions and so
   * may contain a {@code ?}.
   */
  public boolean testVerbatim(String sql) {
    return describe(sql, result -> result.next() && result.getBoolean(1));
  }

  /**
   * Runs a query exactly as it is written, and passes the reader its result, positioned before the
   * first row.
   */
  public <T> T describe(String sql, RowReader<T> reader) {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      try (ResultSet result = statement.executeQuery(sql)) {
        return reader.read(result);
      }
    } catch (SQLException e) {
      throw coded(e);
    }
  }

  /** Runs a query with COPY, and passes on each row as one line in COPY's text format. */
  public void copy(String query, Consumer<byte[]> lines) {
    try {
      String options = holdsUncheckedText() ? " (ENCODING 'SQL_ASCII')" : "";
      CopyOut copy = copies().copyOut("COPY (" + query + ") TO STDOUT" + options);
      for (byte[] line = copy.readFromCopy(); line != null; line = copy.readFromCopy()) {
        lines.accept(line);
      }
    } catch (SQLException e) {
      throw coded(e);
    } catch (RuntimeException e) {
      // The connection is stuck in the middle of the copy, and would keep its locks.
      abort();
      throw e;
    }
  }

  /**
   * Writes a <em>mark</em>, which is an empty logical message, and returns its position. That is
   * after every transaction committed so far. The mark's commit flushes the log, even if the
   * application commits asynchronously, so a log reader reaches it promptly.
   */
  public Lsn mark() {
    return positionOf(text("SELECT pg_logical_emit_message(true, 'urutau', '')::text"));
  }

  /** Parses an LSN of this server's log, and adds the current timeline to it. */
  public Lsn positionOf(String label) {
    return new Lsn(Lsn.parse(label).offset(), TimelineCheck.current(this));
  }

  /**
   * Whether the database's encoding is SQL_ASCII, in which text may hold any bytes. We then request
   * rows without conversion, because the server would fail on the first value that is not UTF-8.
   */
  public boolean holdsUncheckedText() {
    return encoding().equals("SQL_ASCII");
  }

  /** Whether the database's encoding has more than one code for some Unicode text. */
  public boolean holdsAmbiguousText() {
    return List.of("EUC_JP", "EUC_JIS_2004", "EUC_TW").contains(encoding());
  }

  /** The database's encoding, as the server names it. */
  public String encoding() {
    try {
      return String.valueOf(
          connection.unwrap(PGConnection.class).getParameterStatus("server_encoding"));
    } catch (SQLException e) {
      throw coded(e);
    }
  }

  /** The id that this cluster shares with its standbys, and with no unrelated cluster. */
  public String systemIdentifier() {
    return text("SELECT system_identifier FROM pg_control_system()");
  }

  public int majorVersion() {
    try {
      return connection.getMetaData().getDatabaseMajorVersion();
    } catch (SQLException e) {
      throw coded(e);
    }
  }

  /**
   * Sets the lock timeout for all further statements, and a slightly longer timeout for their
   * answers.
   */
  public void setLockTimeout(Duration limit) {
    execute("SET lock_timeout = " + Math.max(1, limit.toMillis()));
    setNetworkTimeout(limit.plus(MARGIN));
  }

  /**
   * Runs a statement that waits for other transactions, for as long as they take or until this
   * thread is interrupted. The session has no timeouts afterwards.
   *
   * @param action what the statement does, for the warning about a long wait
   */
  public void executeWithoutTimeout(String sql, String action) {
    execute("SET lock_timeout = 0");
    setNetworkTimeout(Duration.ZERO);
    CompletableFuture<Void> done =
        CompletableFuture.runAsync(() -> execute(sql), task -> new Thread(task, action).start());
    try {
      try {
        done.get(MARGIN.toSeconds(), TimeUnit.SECONDS);
      } catch (TimeoutException slow) {
        LOG.event(PostgresCodes.WAITING.event(action));
        done.get();
      }
    } catch (ExecutionException e) {
      throw e.getCause() instanceof UrutauException coded ? coded : new IllegalStateException(e);
    } catch (InterruptedException e) {
      cancel();
      abort();
      Thread.currentThread().interrupt();
      throw PostgresCodes.BUSY.error(uri, action + " was interrupted");
    }
  }

  /** Asks the server to end the statement that is running, if any. Any thread may call it. */
  public void cancel() {
    try {
      connection.unwrap(PGConnection.class).cancelQuery();
    } catch (SQLException e) {
      LOG.debug("Cannot cancel a statement", e);
    }
  }

  /** The JDBC driver's COPY API. Pass its exceptions through {@link #coded}. */
  public CopyManager copies() throws SQLException {
    return connection.unwrap(PGConnection.class).getCopyAPI();
  }

  public UrutauException coded(SQLException failure) {
    UrutauException reason = terminationReason;
    return reason == null ? PostgresErrorClassifier.coded(failure, uri) : reason;
  }

  /** The URI that this session is connected to. Its {@code toString} leaves out the password. */
  public DatabaseUri uri() {
    return uri;
  }

  /** Closes the socket, which also ends a call that another thread is blocked in. */
  public void abort() {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      LOG.debug("Cannot abort a connection", e);
    }
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      LOG.debug("Cannot close a connection", e);
    }
  }

  /** The id of the session's process on the server. */
  int process() {
    try {
      return connection.unwrap(PGConnection.class).getBackendPID();
    } catch (SQLException e) {
      throw coded(e);
    }
  }

  /** Whether the server still answers on this connection. */
  boolean answers() {
    try {
      return connection.isValid(Math.toIntExact(PROBE_TIMEOUT.toSeconds()));
    } catch (SQLException e) {
      return false;
    }
  }

  boolean isClosed() {
    try {
      return connection.isClosed();
    } catch (SQLException e) {
      return true;
    }
  }

  /**
   * Makes every later failure of this session throw the given error. Call it just before
   * terminating the session.
   */
  void failWith(UrutauException reason) {
    terminationReason = reason;
  }

  private void setNetworkTimeout(Duration limit) {
    try {
      connection.setNetworkTimeout(Runnable::run, Math.toIntExact(limit.toMillis()));
    } catch (SQLException e) {
      throw coded(e);
    }
  }
}
