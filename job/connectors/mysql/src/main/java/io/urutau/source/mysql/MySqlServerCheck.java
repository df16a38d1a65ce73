package io.urutau.source.mysql;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.TableSchema;
import io.urutau.source.CheckFinding;
import io.urutau.source.CheckFinding.Severity;
import io.urutau.source.SourceAdministration;
import io.urutau.source.SourceCatalog;
import io.urutau.source.mysql.filter.MySqlRowFilter;
import io.urutau.source.mysql.log.BinlogHistoryCheck;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.server.TableNameComparison;
import io.urutau.source.mysql.table.InformationSchemaReader;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import io.urutau.source.mysql.table.SelectGrantCheck;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Checks that the server's settings, the account's grants and the spec's tables allow replication.
 * A start stops at the first problem, and {@code urutau check} lists them all.
 */
final class MySqlServerCheck implements AutoCloseable {
  private static final String SETTINGS =
      """
      SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', 'binlog_row_image',
        'binlog_row_value_options', 'gtid_mode', 'server_id', 'log_replica_updates',
        'log_slave_updates', 'binlog_expire_logs_seconds',
        'innodb_native_foreign_keys')
      """;

  private static final String GTIDS_ON =
      "run SET PERSIST enforce_gtid_consistency = ON, then SET PERSIST gtid_mode = OFF_PERMISSIVE,"
          + " ON_PERMISSIVE and ON in turn";

  private static final Duration MIN_RETENTION = Duration.ofDays(1);

  /**
   * One check, which throws a coded error if it fails.
   *
   * @param passed the line that is printed if it succeeds
   */
  private record CheckStep(String passed, Runnable check) {}

  /** The databases that the server logs, or leaves out, as lists with commas. */
  private record BinlogFilter(String only, String ignored) {}

  private final MySqlConnectionFactory server;
  private final MySqlConnectionFactory copyServer;
  private final MySqlSession session;
  private final long serverId;
  private final List<TableRoute> routes;
  private final InformationSchemaReader dictionary;
  private final Set<String> lockableDatabases = new HashSet<>();
  private final Map<String, String> settings = new HashMap<>();
  private final List<TableSchema> schemas = new ArrayList<>();
  private final Map<TableRoute, MySqlTableDefinition> definitions = new LinkedHashMap<>();
  private @Nullable List<BinlogFilter> binlogFilters;
  private @Nullable MySqlSession copySession;
  private @Nullable SelectGrantCheck copyGrants;

  MySqlServerCheck(
      MySqlConnectionFactory server,
      MySqlConnectionFactory copyServer,
      MySqlSession session,
      long serverId,
      List<TableRoute> routes) {
    this.server = server;
    this.copyServer = copyServer;
    this.session = session;
    this.serverId = serverId;
    this.routes = routes;
    this.dictionary = InformationSchemaReader.forRoutes(session, routes);
    session.stream(SETTINGS, row -> settings.put(row.getString(1), row.getString(2)));
  }

  /** Runs the checks until one fails, as {@link SourceCatalog#check} requires. */
  List<TableSchema> check() {
    steps().forEach(step -> step.check().run());
    return schemas;
  }

  /** Runs all checks and returns each result, as {@link SourceAdministration#examine} requires. */
  List<CheckFinding> examine() {
    Set<CheckFinding> findings = new LinkedHashSet<>();
    for (CheckStep step : steps()) {
      findings.add(
          finding(
              () -> {
                step.check().run();
                return step.passed();
              }));
    }
    if (!"OFF".equals(settings.get("innodb_native_foreign_keys"))) {
      UnresolvableCascadeCheck cascades = new UnresolvableCascadeCheck(routes, names());
      definitions.forEach((route, table) -> findings.addAll(cascades.warnings(route, table)));
    }
    long seconds = Long.parseLong(settings.getOrDefault("binlog_expire_logs_seconds", "0"));
    findings.add(
        seconds > 0 && seconds < MIN_RETENTION.toSeconds()
            ? new CheckFinding(Severity.WARNING, MySqlCodes.SHORT_RETENTION.line(seconds))
            : new CheckFinding(
                Severity.OK,
                "binlog_expire_logs_seconds is "
                    + seconds
                    + ": binlog is kept "
                    + (seconds == 0 ? "until it is purged" : "for " + seconds / 3600 + " hours")));
    if (logsGtids()) {
      findings.add(finding(() -> BinlogHistoryCheck.describeRetainedLog(server, session)));
    }
    return List.copyOf(findings);
  }

  private static CheckFinding finding(Supplier<String> check) {
    try {
      return new CheckFinding(Severity.OK, check.get());
    } catch (UrutauException e) {
      return CheckFinding.problem(e);
    }
  }

  private List<CheckStep> steps() {
    List<CheckStep> steps = new ArrayList<>();
    steps.add(setting("log_bin", "ON", "restart the server with --log-bin"));
    steps.add(setting("binlog_format", "ROW", "run SET PERSIST binlog_format = ROW"));
    steps.add(setting("binlog_row_image", "FULL", "run SET PERSIST binlog_row_image = FULL"));
    steps.add(
        setting("binlog_row_value_options", "", "run SET PERSIST binlog_row_value_options = ''"));
    steps.add(setting("gtid_mode", "ON", GTIDS_ON));
    steps.add(
        new CheckStep(
            "serverId " + serverId + " differs from the server's own id", this::checkServerId));
    steps.add(
        new CheckStep(
            "the server logs any changes that it gets as a replica",
            this::checkReplicaLogsUpdates));
    if (logsGtids()) {
      steps.add(
          new CheckStep(
              "the account can read the binlog",
              () -> BinlogHistoryCheck.checkAccess(server, session)));
    }
    if (!copyServer.uri().equals(server.uri())) {
      steps.add(new CheckStep("snapshotUri leads to the same data", this::checkCopyServer));
    }
    routes.stream()
        .map(route -> route.source().namespace())
        .distinct()
        .forEach(
            name ->
                steps.add(
                    new CheckStep("no binlog filter hides " + name, () -> checkLogged(name))));
    routes.forEach(
        route ->
            steps.add(new CheckStep(route.source() + " can be mirrored", () -> checkTable(route))));
    return steps;
  }

  private boolean logsGtids() {
    return "ON".equals(settings.get("log_bin")) && "ON".equals(settings.get("gtid_mode"));
  }

  private CheckStep setting(String name, String needed, String fix) {
    return new CheckStep(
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

  private void checkReplicaLogsUpdates() {
    String name = session.isAtLeast(8, 0, 26) ? "log_replica_updates" : "log_slave_updates";
    if (session.isReplica()) {
      require(name, "ON", "run SET PERSIST_ONLY " + name + " = ON and restart the server");
    }
  }

  private void checkCopyServer() {
    if (Collections.disjoint(copier().lineage(), session.lineage())) {
      throw MySqlCodes.UNRELATED_REPLICA.error(copyServer.uri().address());
    }
  }

  /** Returns a session on the server that tables are copied from. */
  private MySqlSession copier() {
    if (copyServer.uri().equals(server.uri())) {
      return session;
    }
    if (copySession == null) {
      copySession = copyServer.connect();
    }
    return copySession;
  }

  private void checkLogged(String database) {
    if (binlogFilters == null) {
      binlogFilters =
          session.query(
              session.isAtLeast(8, 2, 0) ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS",
              row ->
                  new BinlogFilter(
                      row.getString("Binlog_Do_DB"), row.getString("Binlog_Ignore_DB")));
    }
    for (BinlogFilter filter : binlogFilters) {
      if (filter.only().isEmpty()
          ? listsDatabase(filter.ignored(), database)
          : !listsDatabase(filter.only(), database)) {
        throw MySqlCodes.DATABASE_FILTERED.error(database);
      }
    }
  }

  private TableNameComparison names() {
    return TableNameComparison.of(session);
  }

  private boolean listsDatabase(String databases, String database) {
    return Arrays.stream(databases.split(",", -1)).anyMatch(name -> names().same(name, database));
  }

  private void checkTable(TableRoute route) {
    MySqlTableDefinition definition = dictionary.describe(route);
    MySqlRowFilter.check(session, route.source(), definition);
    if (!copyServer.uri().equals(server.uri())) {
      if (copyGrants == null) {
        copyGrants =
            new SelectGrantCheck(copier(), routes.stream().map(TableRoute::source).toList());
      }
      copyGrants.check(route.source());
    }
    checkLockGrant(route);
    definitions.put(route, definition);
    schemas.add(definition.toSourceTable(route.source()).schema());
  }

  /**
   * Checks for the LOCK TABLES grant, which the copy of an append table needs. It tries to lock a
   * table that does not exist, so that no real table is locked.
   */
  private void checkLockGrant(TableRoute route) {
    String database = route.source().namespace();
    if (!route.delivery().consistentCopy() || lockableDatabases.contains(database)) {
      return;
    }
    TableName absent = new TableName(database, "urutau-" + UUID.randomUUID());
    try {
      copier().execute("LOCK TABLES " + MySqlSession.quote(absent) + " READ");
    } catch (UrutauException e) {
      if (MySqlSession.hasErrorNumber(e, MysqlErrorNumbers.ER_DBACCESS_DENIED_ERROR)) {
        throw MySqlCodes.MISSING_TABLE_GRANT.error(
            copyServer.uri().user(),
            "copying the append table " + route.source() + " takes a brief lock",
            "SELECT, LOCK TABLES ON " + MySqlSession.quote(database) + ".*");
      }
      if (!MySqlSession.isMissingTable(e)) {
        throw e;
      }
    }
    lockableDatabases.add(database);
  }

  @Override
  public void close() {
    if (copySession != null) {
      copySession.close();
    }
  }
}
