package io.urutau.source.mysql.server;

import com.github.shyiko.mysql.binlog.network.ServerException;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import com.mysql.cj.jdbc.NonRegisteringDriver;
import io.urutau.error.UrutauException;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.Secret;
import io.urutau.source.relational.DatabasePasswords;
import java.security.cert.CertificateException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Properties;
import java.util.function.Consumer;
import javax.net.ssl.SSLHandshakeException;

/**
 * Opens sessions on one MySQL server with one account, and turns the client libraries' exceptions
 * into coded errors.
 */
public final class MySqlConnectionFactory {
  /** How long to wait for a reply that the server should send at once. */
  public static final Duration READ_TIMEOUT = Duration.ofSeconds(10);

  /** How long the server is told to wait for a reader that is held up by the destination. */
  public static final Duration SERVER_WRITE_TIMEOUT = Duration.ofDays(1);

  private static final String SESSION_SETTINGS =
      """
      SET time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', autocommit = 1,
        character_set_results = utf8mb4, transaction_isolation = 'REPEATABLE-READ',
        sql_select_limit = 18446744073709551615, sql_big_selects = 1,
        max_execution_time = 0, lock_wait_timeout = 5, information_schema_stats_expiry = 0,
        net_write_timeout = %1$d, wait_timeout = %1$d
        /*!80030 , show_gipk_in_create_table_and_information_schema = ON */
      """
          .formatted(SERVER_WRITE_TIMEOUT.toSeconds());

  static {
    // The driver's cleanup thread would outlive the job, and keep its class loader in memory.
    System.setProperty("com.mysql.cj.disableAbandonedConnectionCleanup", "true");
  }

  private final DatabaseUri uri;
  private final DatabasePasswords passwords;
  private final IdleConnections idle = new IdleConnections();

  public MySqlConnectionFactory(DatabaseUri uri) {
    this.uri = uri;
    this.passwords = new DatabasePasswords(uri);
  }

  public DatabaseUri uri() {
    return uri;
  }

  /** Returns the password for one new connection. */
  public Secret password() {
    return passwords.current();
  }

  public MySqlTlsSettings tls() {
    return new MySqlTlsSettings(uri.parameters());
  }

  /** Opens a session for short queries. */
  public MySqlSession connect() {
    return connect(READ_TIMEOUT);
  }

  /**
   * Opens a session in UTC and UTF-8, on a connection of its own. A query fails if the server is
   * silent for {@code readTimeout}.
   */
  public MySqlSession connect(Duration readTimeout) {
    return session(open(), ServerConnection::close, readTimeout);
  }

  /** Returns a session for short queries, as {@link #borrow(Duration)} does. */
  public MySqlSession borrow() {
    return borrow(READ_TIMEOUT);
  }

  /**
   * Returns a session on a connection that is used again after the session is closed. The caller
   * must leave no setting, lock or transaction behind, or else {@link MySqlSession#abort} it.
   */
  public MySqlSession borrow(Duration readTimeout) {
    return session(idle.take().orElseGet(this::open), idle::put, readTimeout);
  }

  /** Closes the connections that are kept for {@link #borrow}, and keeps none from now on. */
  public void closeIdle() {
    idle.close();
    passwords.close();
  }

  private MySqlSession session(
      ServerConnection connection, Consumer<ServerConnection> release, Duration readTimeout) {
    try {
      connection.jdbc().setNetworkTimeout(Runnable::run, Math.toIntExact(readTimeout.toMillis()));
    } catch (SQLException e) {
      connection.abort();
      throw failure(e);
    }
    return new MySqlSession(this, connection, release);
  }

  private ServerConnection open() {
    Connection jdbc;
    try {
      jdbc =
          new NonRegisteringDriver().connect("jdbc:mysql://" + uri.address() + "/", properties());
    } catch (SQLException e) {
      throw failure(e);
    }
    try (Statement statement = jdbc.createStatement()) {
      ServerConnection connection = ServerConnection.of(jdbc);
      statement.execute(SESSION_SETTINGS);
      idle.opened(connection);
      return connection;
    } catch (SQLException | UrutauException e) {
      ServerConnection.close(jdbc);
      throw failure(e);
    }
  }

  private Properties properties() {
    Properties properties = new Properties();
    properties.setProperty("user", uri.user());
    properties.setProperty("password", password().reveal());
    properties.setProperty("sslMode", tls().negotiation());
    properties.setProperty("socketFactory", TlsSocketFactory.class.getName());
    uri.parameters()
        .forEach(
            (name, value) -> {
              if (MySqlTlsSettings.PARAMETERS.contains(name)) {
                properties.setProperty(name, value);
              }
            });
    // Without TLS, caching_sha2_password encrypts the password with the server's key.
    properties.setProperty("allowPublicKeyRetrieval", "true");
    properties.setProperty("connectTimeout", Long.toString(READ_TIMEOUT.toMillis()));
    properties.setProperty("socketTimeout", Long.toString(READ_TIMEOUT.toMillis()));
    properties.setProperty("characterEncoding", "UTF-8");
    properties.setProperty("maxAllowedPacket", Integer.toString(Integer.MAX_VALUE));

    properties.setProperty("allowLoadLocalInfile", "false");
    properties.setProperty("allowMultiQueries", "false");
    properties.setProperty("tinyInt1isBit", "false");
    properties.setProperty("openTelemetry", "DISABLED");
    properties.setProperty("connectionAttributes", "program_name:urutau");
    return properties;
  }

  /** Turns an exception of the JDBC driver or of the binlog client into a coded error. */
  public UrutauException failure(Exception failure) {
    Throwable root = failure;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof UrutauException coded) {
        return coded;
      }
      String message = String.valueOf(cause.getMessage());
      // A TLS handshake that the network cut short is a temporary error. A retry cannot fix one
      // that either side refused.
      if (cause instanceof CertificateException
          || (cause instanceof SSLHandshakeException && cause.getCause() == null)
          || message.contains("SSL Connection required")) {
        return MySqlCodes.TLS_FAILED.error(uri.address(), message).because(failure);
      }
      root = cause;
    }
    int number = 0;
    if (failure instanceof SQLException sql) {
      number = sql.getErrorCode();
    } else if (failure instanceof ServerException answer) {
      number = answer.getErrorCode();
    }
    String reason = String.valueOf(failure.getMessage());
    UrutauException coded =
        switch (number) {
          case 0 -> MySqlCodes.UNREACHABLE.error(uri.address(), root);
          case MysqlErrorNumbers.ER_ACCESS_DENIED_ERROR,
              MysqlErrorNumbers.ER_HOST_NOT_PRIVILEGED,
              MysqlErrorNumbers.ER_NOT_SUPPORTED_AUTH_MODE,
              MysqlErrorNumbers.ER_PLUGIN_IS_NOT_LOADED,
              MysqlErrorNumbers.ER_MUST_CHANGE_PASSWORD,
              MysqlErrorNumbers.ER_MUST_CHANGE_PASSWORD_LOGIN,
              MysqlErrorNumbers.ER_ACCOUNT_HAS_BEEN_LOCKED,
              MysqlErrorNumbers.ER_SECURE_TRANSPORT_REQUIRED ->
              MySqlCodes.LOGIN_REFUSED.error(uri.address(), uri.user(), reason);
          case MysqlErrorNumbers.ER_SPECIFIC_ACCESS_DENIED_ERROR ->
              MySqlCodes.MISSING_GRANT.error(
                  uri.user(), reason, "REPLICATION SLAVE, REPLICATION CLIENT ON *.*");
          case MysqlErrorNumbers.ER_DBACCESS_DENIED_ERROR,
              MysqlErrorNumbers.ER_TABLEACCESS_DENIED_ERROR,
              MysqlErrorNumbers.ER_COLUMNACCESS_DENIED_ERROR ->
              MySqlCodes.MISSING_TABLE_GRANT.error(
                  uri.user(), reason, "SELECT, LOCK TABLES on the whole database");
          case MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT ->
              MySqlCodes.TABLE_LOCKED.error(uri.address());
          case MysqlErrorNumbers.ER_PARSE_ERROR,
              MysqlErrorNumbers.ER_NOT_SUPPORTED_YET,
              MysqlErrorNumbers.ER_UNKNOWN_SYSTEM_VARIABLE,
              MysqlErrorNumbers.ER_NET_PACKET_TOO_LARGE,
              MysqlErrorNumbers.ER_CANT_AGGREGATE_2COLLATIONS,
              MysqlErrorNumbers.ER_DATA_OUT_OF_RANGE,
              MysqlErrorNumbers.ER_WRONG_VALUE ->
              MySqlCodes.STATEMENT_REFUSED.error(uri.address(), number, reason);
          default -> MySqlCodes.QUERY_FAILED.error(uri.address(), number, reason);
        };
    return coded.because(failure);
  }
}
