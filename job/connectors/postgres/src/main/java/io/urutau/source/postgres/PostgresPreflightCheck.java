package io.urutau.source.postgres;

import io.urutau.error.CodedEvent;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.source.CheckFinding;
import io.urutau.source.CheckFinding.Severity;
import io.urutau.source.postgres.catalog.CatalogTable;
import io.urutau.source.postgres.catalog.CatalogTableReader;
import io.urutau.source.postgres.catalog.PostgresPublication;
import io.urutau.source.postgres.catalog.PostgresPublication.TableToPublish;
import io.urutau.source.postgres.catalog.PostgresTableDefinition;
import io.urutau.source.postgres.catalog.PostgresTableRules;
import io.urutau.source.postgres.catalog.ReplicaIdentityCheck;
import io.urutau.source.postgres.catalog.ReplicaIdentityConflicts;
import io.urutau.source.postgres.catalog.ReplicationSlot;
import io.urutau.source.postgres.log.SlotConfirmationPolicy;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.ReplicationCodes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks, before anything is changed, that a database's settings, grants and tables allow a
 * pipeline to run. It either throws the first problem or collects all of them.
 */
final class PostgresPreflightCheck {
  private final PostgresSourceContext context;
  private final PostgresSession session;
  private final ReplicationSlot slot;
  private final PostgresPublication publication;
  private final boolean collectsProblems;
  private final Set<CheckFinding> findings = new LinkedHashSet<>();

  private PostgresPreflightCheck(
      PostgresSourceContext context, PostgresSession session, boolean collectsProblems) {
    this.context = context;
    this.session = session;
    this.slot = context.slot();
    this.publication = context.publication();
    this.collectsProblems = collectsProblems;
  }

  /** A check that throws the first problem, as the start of a pipeline needs. */
  static PostgresPreflightCheck stoppingAtFirstProblem(
      PostgresSourceContext context, PostgresSession session) {
    return new PostgresPreflightCheck(context, session, false);
  }

  /** A check that collects every problem in {@link #findings}, as {@code urutau check} needs. */
  static PostgresPreflightCheck collectingProblems(
      PostgresSourceContext context, PostgresSession session) {
    return new PostgresPreflightCheck(context, session, true);
  }

  List<CheckFinding> findings() {
    return List.copyOf(findings);
  }

  /** Runs rules that throw if they are broken, and returns whether all of them passed. */
  boolean passes(List<Runnable> rules) {
    boolean allPassed = true;
    for (Runnable rule : rules) {
      try {
        rule.run();
      } catch (UrutauException e) {
        report(e);
        allPassed = false;
      }
    }
    return allPassed;
  }

  /**
   * Checks the server, the account, the slot, the tables, the publication and the snapshot server.
   *
   * @return those of the tables that exist
   */
  List<TableToPublish> checkAll(List<TableRoute> routes) {
    boolean serverIsReady = passes(PostgresServerRules.of(session));
    passes(List.of(() -> slot.check(session)));
    List<TableToPublish> tables = checkTables(routes);
    if (serverIsReady && passes(List.of(() -> context.server().openForReplication().close()))) {
      addFinding(
          Severity.OK,
          "Postgres %s logs rows, and the account may read that log"
              .formatted(session.majorVersion()));
    }
    SnapshotServer snapshotServer = context.snapshotServer();
    List<CatalogTable> live = tables.stream().map(TableToPublish::table).toList();
    if (snapshotServer != null
        && passes(List.of(() -> snapshotServer.check(session, publication.name(), live)))
        && snapshotServer.isStandby()) {
      routes.stream()
          .filter(route -> route.delivery().consistentCopy())
          .forEach(route -> warn(PostgresCodes.APPEND_FROM_PRIMARY.event(route.source())));
    }
    return tables;
  }

  /** Checks the tables and the publication, and returns those of the tables that exist. */
  List<TableToPublish> checkTables(List<TableRoute> routes) {
    CatalogTableReader catalog = new CatalogTableReader(session, publication.name());
    Map<TableName, CatalogTable> found =
        catalog.existing(routes.stream().map(TableRoute::source).toList());
    List<TableRoute> present = new ArrayList<>();
    List<CatalogTable> live = new ArrayList<>();
    for (TableRoute route : routes) {
      CatalogTable table = found.get(route.source());
      if (table == null) {
        report(catalog.missing(route.source()));
      } else {
        present.add(route);
        live.add(table);
      }
    }
    String identifier = session.systemIdentifier();
    boolean started =
        session.test(
            "SELECT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = ?)", slot.name());
    List<TableToPublish> wanted = new ArrayList<>();
    Set<TableName> faulty = new HashSet<>();
    for (int i = 0; i < live.size(); i++) {
      CatalogTable table = live.get(i);
      PostgresTableDefinition definition =
          PostgresTableDefinition.of(identifier, table, present.get(i));
      List<Runnable> rules =
          new ArrayList<>(PostgresTableRules.of(session, table, present.get(i), live));
      // The spec's column names are checked only for a new table. One that is already replicated
      // may have lost or renamed such a column.
      if (!started || table.memberships().isEmpty()) {
        rules.add(0, () -> definition.checkNames(table.name()));
      }
      if (!passes(rules)) {
        faulty.add(table.name());
      }
      wanted.add(
          new TableToPublish(
              table, new ReplicaIdentityCheck(table, definition, context.identityPolicy())));
    }
    Consumer<TableToPublish> isDeliverable = publication.tableCheck(session);
    for (TableToPublish each : wanted) {
      if (passes(List.of(() -> isDeliverable.accept(each)))
          && !faulty.contains(each.table().name())) {
        addFinding(Severity.OK, each.table().name() + " can be mirrored");
      }
    }
    passes(List.of(() -> publication.check(session, wanted)));
    return wanted;
  }

  /** Adds findings on what a start would change in the source, and on the state of the slot. */
  void addStartupFindings(List<TableToPublish> tables) {
    Set<TableName> kept =
        tables.stream().map(each -> each.table().name()).collect(Collectors.toSet());
    Stream.of(
            publication.preparation(session).stream(),
            tables.stream().flatMap(each -> each.identity().statements(session).stream()),
            publication.removals(session, kept).values().stream()
                .map(table -> publication.drop(List.of(table))),
            publication.additions(session, tables).stream()
                .map(table -> publication.add(List.of(table.name()))))
        .flatMap(statements -> statements)
        .forEach(statement -> addFinding(Severity.CHANGE, "a start will run " + statement));
    passes(
        List.of(
            () -> {
              if (slot.exists(session)) {
                slot.checkValid(session);
              } else {
                addFinding(
                    Severity.CHANGE, "a start will create the replication slot " + slot.name());
              }
            }));
    for (TableToPublish each : tables) {
      each.identity().newPartitionWarning(session).ifPresent(this::warn);
      new ReplicaIdentityConflicts(session, each.identity()).warning().ifPresent(this::warn);
    }
    if (SlotConfirmationPolicy.isCountedAsStandby(session)) {
      warn(ReplicationCodes.COUNTED_AS_STANDBY.event());
    }
    findings.addAll(new SlotRetention(session, slot).findings());
  }

  private void report(UrutauException problem) {
    if (!collectsProblems || problem.is(PostgresCodes.UNREACHABLE)) {
      throw problem;
    }
    findings.add(CheckFinding.problem(problem));
  }

  private void warn(CodedEvent event) {
    addFinding(Severity.WARNING, event.line());
  }

  private void addFinding(Severity severity, String text) {
    findings.add(new CheckFinding(severity, text));
  }
}
