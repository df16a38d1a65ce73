package io.urutau.source.postgres.session;

import io.urutau.plan.DatabaseUri;
import io.urutau.source.postgres.spec.SshSettings;
import io.urutau.source.postgres.ssh.SshTunnel;
import io.urutau.source.relational.DatabasePasswords;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import java.util.Properties;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.PGProperty;

/**
 * Opens sessions on one Postgres server, directly or through an SSH tunnel. Every session gets the
 * same settings, so values are printed the same way whatever the server's or the account's defaults
 * are.
 */
public final class PostgresConnectionFactory implements AutoCloseable {
  /** A setting that this version of the server lacks is skipped. */
  private static final String PIN_SETTINGS =
      """
      SELECT pg_catalog.set_config(name, value, false)
      FROM (VALUES
        ('search_path', 'pg_catalog'), ('row_security', 'off'), ('quote_all_identifiers', 'off'),
        ('TimeZone', 'UTC'), ('DateStyle', 'ISO, MDY'), ('IntervalStyle', 'postgres'),
        ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('array_nulls', 'on'),
        ('statement_timeout', '0'), ('transaction_timeout', '0'), ('idle_session_timeout', '0'),
        ('idle_in_transaction_session_timeout', '0'), ('lock_timeout', '2s'),
        ('wal_sender_timeout', '2min'), ('tcp_keepalives_idle', '60'),
        ('default_transaction_read_only', 'off'), ('default_transaction_isolation', 'read committed'),
        ('synchronous_commit', 'local'), ('jit', 'off'), ('max_parallel_workers_per_gather', '0')
      ) AS pinned (name, value)
      WHERE pg_catalog.current_setting(name, true) IS NOT NULL
      """;

  /** A copy may wait long for its lock, because waiting behind DDL blocks nobody else. */
  public static final Duration COPY_LOCK_TIMEOUT = Duration.ofMinutes(5);

  /**
   * A sequential scan would read the whole table for each chunk. And planning the query that
   * describes a table takes longer than running it.
   */
  private static final String CHUNK_SETTINGS =
      "SET enable_seqscan = off; SET plan_cache_mode = force_generic_plan";

  private final DatabaseUri uri;
  private final DatabasePasswords passwords;
  private final @Nullable SshTunnel tunnel;
  private final BlockedWriteMonitor blockedWrites = new BlockedWriteMonitor(this::open);
  private final IdleSessionPool querySessions =
      new IdleSessionPool(this::open, Duration.ofSeconds(15));
  private final IdleSessionPool chunkSessions =
      new IdleSessionPool(this::openForChunks, Duration.ofSeconds(3));

  /** No connection is made until a session is opened. */
  public PostgresConnectionFactory(DatabaseUri uri, @Nullable SshSettings tunnel) {
    this.uri = uri;
    this.passwords = new DatabasePasswords(uri);
    this.tunnel = tunnel == null ? null : new SshTunnel(tunnel, uri);
  }

  public DatabaseUri uri() {
    return uri;
  }

  /** Closes the idle sessions, and the tunnel with all sessions that go through it. */
  @Override
  public void close() {
    querySessions.close();
    chunkSessions.close();
    passwords.close();
    if (tunnel != null) {
      tunnel.close();
    }
  }

  /**
   * Opens a session for short statements. It waits two seconds for a lock, and ten for an answer.
   */
  public PostgresSession open() {
    return open(PgJdbcProperties.of(uri));
  }

  /**
   * Runs queries on a session like that of {@link #open}, which later calls may use again. They
   * must change no setting, and leave no transaction open.
   */
  public <T> T withSession(Function<PostgresSession, T> queries) {
    PostgresSession session = querySessions.take();
    try {
      T result = queries.apply(session);
      querySessions.giveBack(session);
      return result;
    } catch (RuntimeException | Error e) {
      session.abort();
      throw e;
    }
  }

  /** Sessions like that of {@link #openForCopy}, which are set up to read ranges of pages. */
  public IdleSessionPool chunkSessions() {
    return chunkSessions;
  }

  /**
   * Like {@link #open}, for a session that holds a table's lock for a long time. The session fails
   * with {@link PostgresCodes#COPY_GAVE_WAY} as soon as that lock makes the application wait.
   */
  public PostgresSession openForCopy() {
    PostgresSession session = open();
    blockedWrites.watch(session);
    return session;
  }

  /**
   * Like {@link #open}, but the session also accepts replication commands. Its queries cannot use
   * server-side parameters.
   */
  public PostgresSession openForReplication() {
    Properties properties = PgJdbcProperties.of(uri);
    PGProperty.REPLICATION.set(properties, "database");
    PGProperty.PREFER_QUERY_MODE.set(properties, "simple");
    PGProperty.ALLOW_ENCODING_CHANGES.set(properties, true);
    PGProperty.SOCKET_FACTORY.set(properties, BatchingSocketFactory.class.getName());
    return open(properties);
  }

  private PostgresSession openForChunks() {
    PostgresSession session = openForCopy();
    try {
      session.setLockTimeout(COPY_LOCK_TIMEOUT);
      session.execute(CHUNK_SETTINGS);
      return session;
    } catch (RuntimeException e) {
      session.abort();
      throw e;
    }
  }

  private PostgresSession open(Properties properties) {
    PGProperty.PASSWORD.set(properties, passwords.current().reveal());
    String database = uri.database().isEmpty() ? uri.user() : uri.database();
    String url =
        "jdbc:postgresql://%s/%s"
            .formatted(uri.address(), URLEncoder.encode(database, StandardCharsets.UTF_8));
    PostgresSession session;
    try {
      // DriverManager does not find a driver in the class loader of a Flink job.
      Connection connection =
          tunnel == null
              ? Objects.requireNonNull(new Driver().connect(url, properties))
              : TunnelSocketFactory.connect(tunnel, url, properties);
      session = new PostgresSession(connection, uri);
    } catch (SQLException e) {
      throw PostgresErrorClassifier.coded(e, uri);
    }
    try {
      session.execute(PIN_SETTINGS);
      return session;
    } catch (RuntimeException e) {
      session.abort();
      throw e;
    }
  }
}
