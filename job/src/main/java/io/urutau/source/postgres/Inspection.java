package io.urutau.source.postgres;

import io.urutau.event.Event;
import io.urutau.event.UrutauException;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.source.Finding;
import io.urutau.source.Finding.Severity;
import io.urutau.source.postgres.catalog.Definition;
import io.urutau.source.postgres.catalog.IdentityConflicts;
import io.urutau.source.postgres.catalog.LiveTable;
import io.urutau.source.postgres.catalog.Publication;
import io.urutau.source.postgres.catalog.Publication.Wanted;
import io.urutau.source.postgres.catalog.ReplicaIdentity;
import io.urutau.source.postgres.catalog.Slot;
import io.urutau.source.postgres.catalog.TableRules;
import io.urutau.source.postgres.catalog.Tables;
import io.urutau.source.postgres.log.SlotConfirmations;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.Session;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Holds a database against the rules, either up to the first problem or through all of them. */
final class Inspection {
  private final Session session;
  private final Slot slot;
  private final Publication publication;
  private final ReplicaIdentity.Policy identities;
  private final boolean goesOn;
  private final Set<Finding> findings = new LinkedHashSet<>();

  Inspection(
      Session session,
      Slot slot,
      Publication publication,
      ReplicaIdentity.Policy identities,
      boolean goesOn) {
    this.session = session;
    this.slot = slot;
    this.publication = publication;
    this.identities = identities;
    this.goesOn = goesOn;
  }

  List<Finding> findings() {
    return List.copyOf(findings);
  }

  /** Whether all of these rules hold. */
  boolean apply(List<Runnable> rules) {
    boolean held = true;
    for (Runnable rule : rules) {
      try {
        rule.run();
      } catch (UrutauException e) {
        if (!goesOn || e.is(PostgresCodes.UNREACHABLE)) {
          throw e;
        }
        findings.add(Finding.problem(e));
        held = false;
      }
    }
    return held;
  }

  void note(Severity severity, String text) {
    findings.add(new Finding(severity, text));
  }

  /** Checks the tables and the publication, and gives those tables that exist. */
  List<Wanted> tables(List<Route> routes) {
    Tables catalog = new Tables(session, publication.name());
    Map<TableName, Long> oids = catalog.oidsLike(routes.stream().map(Route::source).toList());
    List<Route> present =
        routes.stream()
            .filter(
                route ->
                    oids.containsKey(route.source())
                        || apply(List.of(() -> catalog.byName(List.of(route.source())))))
            .toList();
    List<LiveTable> live = catalog.byName(present.stream().map(Route::source).toList());
    String identifier = session.systemIdentifier();
    boolean started =
        session.test(
            "SELECT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = ?)", slot.name());
    List<Wanted> wanted = new ArrayList<>();
    Set<TableName> faulty = new HashSet<>();
    for (int i = 0; i < live.size(); i++) {
      LiveTable table = live.get(i);
      Definition definition = Definition.of(identifier, table, present.get(i));
      List<Runnable> rules = new ArrayList<>(TableRules.of(session, table, present.get(i), live));
      // A table that is being followed may have lost or renamed a column that the spec names.
      if (!started || table.memberships().isEmpty()) {
        rules.add(0, () -> definition.checkNames(table.name()));
      }
      if (!apply(rules)) {
        faulty.add(table.name());
      }
      wanted.add(new Wanted(table, new ReplicaIdentity(table, definition, identities)));
    }
    for (Wanted each : wanted) {
      if (apply(List.of(() -> publication.checkTable(session, each)))
          && !faulty.contains(each.table().name())) {
        note(Severity.OK, each.table().name() + " can be mirrored");
      }
    }
    apply(List.of(() -> publication.check(session, wanted)));
    return wanted;
  }

  /** Notes what a start would alter, and how the slot stands. */
  void outlook(List<Wanted> tables) {
    Stream.of(
            publication.preparation(session).stream(),
            tables.stream().flatMap(each -> each.identity().statements(session).stream()),
            publication.statements(session, tables).stream())
        .flatMap(statements -> statements)
        .forEach(statement -> note(Severity.CHANGE, "a start will run " + statement));
    apply(
        List.of(
            () -> {
              if (slot.exists(session)) {
                slot.checkValid(session);
              } else {
                note(Severity.CHANGE, "a start will make the replication slot " + slot.name());
              }
            }));
    for (Wanted each : tables) {
      each.identity().newPartitionWarning(session).ifPresent(this::warn);
      new IdentityConflicts(session, each.identity()).warning().ifPresent(this::warn);
    }
    if (SlotConfirmations.countAsStandby(session)) {
      warn(PostgresCodes.COUNTED_AS_STANDBY.event());
    }
    findings.addAll(new Retention(session, slot).findings());
  }

  private void warn(Event event) {
    note(Severity.WARNING, event.line());
  }
}
