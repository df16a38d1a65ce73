package io.urutau.source.mysql.server;

import io.urutau.logging.Log;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * A JDBC connection, with those facts about its server that cannot change while it is open.
 *
 * @param nameCase the server's lower_case_table_names
 */
record ServerConnection(Connection jdbc, String serverUuid, int nameCase, long openedNanos) {
  private static final Log LOG = Log.of(ServerConnection.class);
  private static final int PING_SECONDS = 2;

  /** Asks the server for those facts, and refuses a server that is not supported. */
  static ServerConnection of(Connection jdbc) throws SQLException {
    String version = jdbc.getMetaData().getDatabaseProductVersion();
    if (version.contains("MariaDB") || jdbc.getMetaData().getDatabaseMajorVersion() < 8) {
      throw MySqlCodes.UNSUPPORTED_SERVER.error(version);
    }
    try (Statement statement = jdbc.createStatement();
        ResultSet row =
            statement.executeQuery(
                "SELECT @@global.server_uuid, @@global.lower_case_table_names")) {
      row.next();
      return new ServerConnection(jdbc, row.getString(1), row.getInt(2), System.nanoTime());
    }
  }

  boolean isOpen() {
    try {
      return !jdbc.isClosed();
    } catch (SQLException e) {
      return false;
    }
  }

  boolean answers() {
    try {
      jdbc.setNetworkTimeout(Runnable::run, PING_SECONDS * 1000);
      return jdbc.isValid(PING_SECONDS);
    } catch (SQLException e) {
      return false;
    }
  }

  void abort() {
    try {
      jdbc.abort(Runnable::run);
    } catch (SQLException | RuntimeException e) {
      LOG.debug("Could not drop a MySQL connection", e);
    }
  }

  void close() {
    close(jdbc);
  }

  static void close(Connection jdbc) {
    try {
      jdbc.close();
    } catch (SQLException | RuntimeException e) {
      LOG.debug("Could not close a MySQL connection", e);
    }
  }
}
