package io.urutau.source.mysql;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.urutau.event.UrutauException;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.Server;
import io.urutau.source.mysql.server.Session;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Finds the settings and missing grants that would keep changes from us. */
final class ServerCheck {
  private static final String SETTINGS =
      """
      SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', 'binlog_row_image',
        'binlog_row_value_options', 'gtid_mode', 'server_id', 'log_replica_updates',
        'log_slave_updates', 'lower_case_table_names')
      """;

  private final Server server;
  private final Session session;
  private final Map<String, String> settings = new HashMap<>();

  ServerCheck(Server server, Session session) {
    this.server = server;
    this.session = session;
    session.stream(SETTINGS, row -> settings.put(row.getString(1), row.getString(2)));
  }

  void settings(long serverId) {
    require("log_bin", "ON");
    require("binlog_format", "ROW");
    require("binlog_row_image", "FULL");
    require("binlog_row_value_options", "");
    require("gtid_mode", "ON");
    if (Long.toString(serverId).equals(settings.get("server_id"))) {
      throw MySqlCodes.SERVER_ID_TAKEN.error(serverId);
    }
    String channels = session.isAtLeast(8, 0, 22) ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS";
    if (!session.query(channels, row -> true).isEmpty()) {
      require(session.isAtLeast(8, 0, 26) ? "log_replica_updates" : "log_slave_updates", "ON");
    }
  }

  private void require(String setting, String needed) {
    String value = settings.getOrDefault(setting, "");
    if (!value.equalsIgnoreCase(needed)) {
      throw MySqlCodes.WRONG_SETTING.error(setting, value, needed.isEmpty() ? "''" : needed);
    }
  }

  /** Checks that no binlog filter hides a route's database. */
  void logs(List<Route> routes) {
    session.stream(
        session.isAtLeast(8, 2, 0) ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS",
        status -> {
          String only = status.getString("Binlog_Do_DB");
          String ignored = status.getString("Binlog_Ignore_DB");
          for (Route route : routes) {
            String database = route.source().namespace();
            if (only.isEmpty() ? lists(ignored, database) : !lists(only, database)) {
              throw MySqlCodes.DATABASE_FILTERED.error(database);
            }
          }
        });
  }

  private boolean lists(String databases, String database) {
    boolean exact = "0".equals(settings.get("lower_case_table_names"));
    return Arrays.stream(databases.split(",", -1))
        .anyMatch(exact ? database::equals : database::equalsIgnoreCase);
  }

  /**
   * Tries the grant that append tables need on a table that is not there, so as to lock nothing.
   */
  void canLock(List<Route> routes) {
    for (Route route : routes) {
      if (route.keyed()) {
        continue;
      }
      String database = route.source().namespace();
      try {
        TableName absent = new TableName(database, "urutau-" + UUID.randomUUID());
        session.execute("LOCK TABLES " + Session.quote(absent) + " READ");
      } catch (UrutauException e) {
        if (Session.answered(e, MysqlErrorNumbers.ER_DBACCESS_DENIED_ERROR)) {
          throw MySqlCodes.MISSING_GRANT.error(
              server.uri().user(),
              "copying the append table " + route.source() + " takes a brief lock",
              "SELECT, LOCK TABLES ON " + Session.quote(database) + ".*");
        }
        if (!Session.answered(e, MysqlErrorNumbers.ER_NO_SUCH_TABLE)) {
          throw e;
        }
      }
    }
  }
}
