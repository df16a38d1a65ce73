package io.urutau.source.mysql;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.urutau.event.UrutauException;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.row.TableSchema;
import io.urutau.source.Finding;
import io.urutau.source.Finding.Severity;
import io.urutau.source.mysql.ddl.TableNames;
import io.urutau.source.mysql.filter.RowFilter;
import io.urutau.source.mysql.log.LogHistory;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.Server;
import io.urutau.source.mysql.server.Session;
import io.urutau.source.mysql.table.Dictionary;
import io.urutau.source.mysql.table.TableDefinition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;

/** Finds the settings, missing grants and tables that would keep changes from us. */
final class ServerCheck {
  private static final String SETTINGS =
      """
      SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', 'binlog_row_image',
        'binlog_row_value_options', 'gtid_mode', 'server_id', 'log_replica_updates',
        'log_slave_updates', 'lower_case_table_names', 'binlog_expire_logs_seconds',
        'innodb_native_foreign_keys')
      """;

  private static final String GTIDS_ON =
      "run SET PERSIST enforce_gtid_consistency = ON, then SET PERSIST gtid_mode = OFF_PERMISSIVE,"
          + " ON_PERMISSIVE and ON in turn";

  private static final Duration LEAST_RETENTION = Duration.ofDays(1);

  /** A check that fails with a code, and what is true if it does not. */
  private record Step(String passed, Runnable check) {}

  private final Server server;
  private final Server copies;
  private final Session session;
  private final long serverId;
  private final Dictionary dictionary;
  private final Map<String, String> settings = new HashMap<>();
  private final List<TableSchema> schemas = new ArrayList<>();
  private final Map<Route, TableDefinition> definitions = new LinkedHashMap<>();

  ServerCheck(Server server, Server copies, Session session, long serverId) {
    this.server = server;
    this.copies = copies;
    this.session = session;
    this.serverId = serverId;
    this.dictionary = new Dictionary(session);
    session.stream(SETTINGS, row -> settings.put(row.getString(1), row.getString(2)));
  }

  /** See {@link Source#check}. */
  List<TableSchema> check(List<Route> routes) {
    steps(routes).forEach(step -> step.check().run());
    return schemas;
  }

  /** See {@link Source#examine}. */
  List<Finding> examine(List<Route> routes) {
    Set<Finding> findings = new LinkedHashSet<>();
    for (Step step : steps(routes)) {
      findings.add(
          finding(
              () -> {
                step.check().run();
                return step.passed();
              }));
    }
    if (!"OFF".equals(settings.get("innodb_native_foreign_keys"))) {
      CascadeCheck cascades = new CascadeCheck(routes, names());
      definitions.forEach((route, table) -> findings.addAll(cascades.warnings(route, table)));
    }
    long seconds = Long.parseLong(settings.getOrDefault("binlog_expire_logs_seconds", "0"));
    findings.add(
        seconds > 0 && seconds < LEAST_RETENTION.toSeconds()
            ? new Finding(Severity.WARNING, MySqlCodes.SHORT_RETENTION.line(seconds))
            : new Finding(
                Severity.OK,
                "binlog_expire_logs_seconds is "
                    + seconds
                    + ": binlog is kept "
                    + (seconds == 0 ? "until it is purged" : "for " + seconds / 3600 + " hours")));
    if (logsGtids()) {
      findings.add(finding(() -> LogHistory.extent(server, session)));
    }
    return List.copyOf(findings);
  }

  private static Finding finding(Supplier<String> check) {
    try {
      return new Finding(Severity.OK, check.get());
    } catch (UrutauException e) {
      return Finding.problem(e);
    }
  }

  private List<Step> steps(List<Route> routes) {
    List<Step> steps = new ArrayList<>();
    steps.add(setting("log_bin", "ON", "restart the server with --log-bin"));
    steps.add(setting("binlog_format", "ROW", "run SET PERSIST binlog_format = ROW"));
    steps.add(setting("binlog_row_image", "FULL", "run SET PERSIST binlog_row_image = FULL"));
    steps.add(
        setting("binlog_row_value_options", "", "run SET PERSIST binlog_row_value_options = ''"));
    steps.add(setting("gtid_mode", "ON", GTIDS_ON));
    steps.add(new Step("serverId " + serverId + " is not the server's own", this::checkServerId));
    steps.add(new Step("the server logs whatever it replicates", this::checkRelaying));
    if (logsGtids()) {
      steps.add(
          new Step(
              "the account can read the binlog", () -> LogHistory.checkAccess(server, session)));
    }
    if (!copies.uri().equals(server.uri())) {
      steps.add(new Step("snapshotUri leads to the same data", this::checkCopies));
    }
    routes.stream()
        .map(route -> route.source().namespace())
        .distinct()
        .forEach(
            name -> steps.add(new Step("no binlog filter hides " + name, () -> checkLogged(name))));
    routes.forEach(
        route -> steps.add(new Step(route.source() + " can be mirrored", () -> checkTable(route))));
    return steps;
  }

  private boolean logsGtids() {
    return "ON".equals(settings.get("log_bin")) && "ON".equals(settings.get("gtid_mode"));
  }

  private Step setting(String name, String needed, String fix) {
    return new Step(
        name + " is " + (needed.isEmpty() ? "empty" : needed), () -> require(name, needed, fix));
  }

  private void require(String name, String needed, String fix) {
    String value = settings.getOrDefault(name, "");
    if (!value.equalsIgnoreCase(needed)) {
      throw MySqlCodes.WRONG_SETTING.error(name, value, fix);
    }
  }

  private void checkServerId() {
    if (Long.toString(serverId).equals(settings.get("server_id"))) {
      throw MySqlCodes.SERVER_ID_TAKEN.error(serverId);
    }
  }

  private void checkRelaying() {
    String name = session.isAtLeast(8, 0, 26) ? "log_replica_updates" : "log_slave_updates";
    if (session.replicates()) {
      require(name, "ON", "run SET PERSIST_ONLY " + name + " = ON and restart the server");
    }
  }

  private void checkCopies() {
    try (Session other = copies.connect()) {
      if (Collections.disjoint(other.lineage(), session.lineage())) {
        throw MySqlCodes.UNRELATED_REPLICA.error(copies.uri().address());
      }
    }
  }

  private void checkLogged(String database) {
    List<Boolean> hidden =
        session.query(
            session.isAtLeast(8, 2, 0) ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS",
            status -> {
              String only = status.getString("Binlog_Do_DB");
              return only.isEmpty()
                  ? lists(status.getString("Binlog_Ignore_DB"), database)
                  : !lists(only, database);
            });
    if (hidden.contains(true)) {
      throw MySqlCodes.DATABASE_FILTERED.error(database);
    }
  }

  private TableNames names() {
    return new TableNames("0".equals(settings.get("lower_case_table_names")));
  }

  private boolean lists(String databases, String database) {
    return Arrays.stream(databases.split(",", -1)).anyMatch(name -> names().same(name, database));
  }

  private void checkTable(Route route) {
    TableDefinition definition = dictionary.describe(route);
    RowFilter.check(session, route.source(), definition);
    if (copies.uri().equals(server.uri())) {
      checkLockGrant(session, route);
    } else {
      try (Session other = copies.connect()) {
        // A replica may not have the table yet.
        tryOnAbsent(other, "SELECT * FROM " + Session.quote(route.source()) + " LIMIT 0");
        checkLockGrant(other, route);
      }
    }
    definitions.put(route, definition);
    schemas.add(definition.toSourceTable(route.source()).schema());
  }

  /**
   * Tries the grant that append tables need on a table that is not there, so as to lock nothing.
   */
  private void checkLockGrant(Session copier, Route route) {
    if (route.keyed()) {
      return;
    }
    String database = route.source().namespace();
    TableName absent = new TableName(database, "urutau-" + UUID.randomUUID());
    try {
      tryOnAbsent(copier, "LOCK TABLES " + Session.quote(absent) + " READ");
    } catch (UrutauException e) {
      if (Session.answered(e, MysqlErrorNumbers.ER_DBACCESS_DENIED_ERROR)) {
        throw MySqlCodes.MISSING_GRANT.error(
            copies.uri().user(),
            "copying the append table " + route.source() + " takes a brief lock",
            "SELECT, LOCK TABLES ON " + Session.quote(database) + ".*");
      }
      throw e;
    }
  }

  private static void tryOnAbsent(Session copier, String sql) {
    try {
      copier.execute(sql);
    } catch (UrutauException e) {
      if (!Session.answered(e, MysqlErrorNumbers.ER_NO_SUCH_TABLE)
          && !Session.answered(e, MysqlErrorNumbers.ER_BAD_DB_ERROR)) {
        throw e;
      }
    }
  }
}
