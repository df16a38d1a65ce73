package io.urutau.source.postgres.catalog;

import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.source.postgres.catalog.ReplicaIdentityCheck.IdentityPolicy;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresConnectionFactory;
import io.urutau.source.postgres.session.PostgresSession;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Polls the catalog while a pipeline runs, and corrects replica identities as soon as they go
 * wrong.
 *
 * <p>Postgres rejects the application's updates of a new partition that has no key, and of a table
 * whose identity conflicts with a publication. The fix must therefore wait neither for a commit nor
 * for the log, so this class has its own thread and connection.
 *
 * <p>A table that is paused or has failed stays in the publication, so it is covered too. It is
 * checked against its last definition, or for having any identity if this run has not read it.
 */
public final class ReplicaIdentityMonitor implements AutoCloseable {
  private static final Log LOG = Log.of(ReplicaIdentityMonitor.class);

  private static final long SHORTEST_PAUSE_NANOS = Duration.ofMillis(50).toNanos();
  private static final long RETRY_NANOS = Duration.ofMillis(250).toNanos();
  private static final long LONGEST_PAUSE_NANOS = Duration.ofSeconds(1).toNanos();

  /**
   * The pause after a check is this many times as long as the check took, up to the longest pause.
   * That limits the load on a server with thousands of partitions.
   */
  private static final int PAUSE_FACTOR = 50;

  /**
   * Gives each table a summary that changes when its identities need a full check. A new partition
   * that is like the existing ones does not change it.
   */
  private static final String SUMMARIES =
      """
      WITH RECURSIVE family (root, oid) AS (
        SELECT root, root FROM unnest(?::int8[]::oid[]) AS root
        UNION ALL
        SELECT root, inhrelid FROM family JOIN pg_inherits ON inhparent = family.oid)
      SELECT root::int8, concat(
        string_agg(DISTINCT (
          SELECT concat_ws(' ', relreplident, relowner, relnatts, relnamespace, (
            SELECT max(indkey::text) FROM pg_index WHERE indrelid = c.oid AND indisvalid
              AND CASE relreplident WHEN 'd' THEN indisprimary ELSE indisreplident END))
          FROM pg_class c WHERE c.oid = family.oid AND relkind = 'r'), ','),
        ' ', sum((SELECT sum(oid::int8) FROM pg_publication_rel WHERE prrelid = family.oid)),
        ' ', (SELECT (SELECT sum(oid::int8) FROM pg_publication_rel) FROM pg_inherits WHERE inhrelid = root LIMIT 1),
        ' ', %s)
      FROM family GROUP BY root
      """;

  /**
   * Shows whether any transaction has ended, and gives the newest partition and the newest
   * published table. Its cost does not grow with the number of tables, so it runs often, and a new
   * partition is found without waiting for the next check.
   */
  private static final String ACTIVITY =
      """
      SELECT pg_current_snapshot()::text, concat_ws(' ',
        (SELECT max(inhrelid) FROM pg_inherits), (SELECT max(oid) FROM pg_publication_rel))
      """;

  private record CatalogActivity(String snapshot, String newest) {}

  private final PostgresConnectionFactory server;
  private final IdentityPolicy policy;
  private final CountDownLatch closed = new CountDownLatch(1);
  private final ReplicaIdentityCorrector corrector;

  /** The last definition of each table that this run has read, by its oid. */
  private final Map<Long, List<PostgresTableDefinition>> definitions = new ConcurrentHashMap<>();

  /** Counts the changes of {@link #definitions} that affect what a table must log. */
  private final AtomicLong definitionChanges = new AtomicLong();

  private volatile @Nullable PostgresSession connection;

  /** Each table's summary at the last check that found nothing to correct. */
  private final Map<Long, String> checkedSummaries = new HashMap<>();

  /** The version of the catalog and the definitions at which no table needed a correction. */
  private String settledVersion = "";

  private String lastSnapshot = "";
  private String lastNewest = "";
  private long nextCheckNanos = System.nanoTime();
  private String lastFailure = "";

  private ReplicaIdentityMonitor(
      PostgresConnectionFactory server,
      IdentityPolicy policy,
      List<PostgresTableDefinition> tables) {
    this.server = server;
    this.policy = policy;
    corrector = new ReplicaIdentityCorrector(policy);
    watch(tables);
  }

  /** Starts to monitor these tables, unless the policy allows no change in the source. */
  public static ReplicaIdentityMonitor start(
      PostgresConnectionFactory server,
      IdentityPolicy policy,
      List<PostgresTableDefinition> tables) {
    ReplicaIdentityMonitor monitor = new ReplicaIdentityMonitor(server, policy, tables);
    if (policy.mayAlter() || policy.ownPublication()) {
      Thread thread = new Thread(monitor::run, "urutau-replica-identities");
      thread.setDaemon(true);
      thread.start();
    }
    return monitor;
  }

  /** Takes in the latest definitions of the tables that are being read. */
  public void watch(List<PostgresTableDefinition> latest) {
    latest.stream()
        .collect(Collectors.groupingBy(PostgresTableDefinition::oid))
        .forEach(
            (oid, routes) -> {
              if (!needs(definitions.put(oid, routes)).equals(needs(routes))) {
                definitionChanges.incrementAndGet();
              }
            });
  }

  @Override
  public void close() {
    closed.countDown();
    PostgresSession open = connection;
    if (open != null) {
      open.abort();
    }
  }

  private void run() {
    try {
      do {
        try (PostgresSession session = server.open()) {
          connection = session;
          lastSnapshot = "";
          List<String> catalogs =
              new ArrayList<>(List.of("pg_class", "pg_index", "pg_publication_rel"));
          catalogs.addAll(CatalogVersionProbe.publicationCatalogs(session));
          CatalogVersionProbe probe = new CatalogVersionProbe(catalogs);
          for (long pause = 0; !closed.await(pause, TimeUnit.NANOSECONDS); ) {
            checkIfDue(session, probe);
            pause = SHORTEST_PAUSE_NANOS;
          }
        } catch (UrutauException e) {
          report(e);
        }
      } while (!closed.await(LONGEST_PAUSE_NANOS, TimeUnit.NANOSECONDS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Logs an error once, unless it is temporary. The log reader already reports outages, and a table
   * that has just been dropped needs no identity.
   */
  private void report(UrutauException failure) {
    String message = String.valueOf(failure.getMessage());
    if (!failure.retryable() && !message.equals(lastFailure) && closed.getCount() > 0) {
      LOG.event(failure.event());
    }
    lastFailure = message;
  }

  private void checkIfDue(PostgresSession session, CatalogVersionProbe probe) {
    CatalogActivity now =
        session
            .query(ACTIVITY, row -> new CatalogActivity(row.getString(1), row.getString(2)))
            .get(0);
    boolean due = System.nanoTime() - nextCheckNanos >= 0 && !now.snapshot().equals(lastSnapshot);
    if (due || !now.newest().equals(lastNewest)) {
      lastSnapshot = now.snapshot();
      lastNewest = now.newest();
      long pause = Math.min(LONGEST_PAUSE_NANOS, checkTables(session, probe));
      nextCheckNanos = System.nanoTime() + pause;
    }
  }

  /**
   * Checks the tables whose summary has changed, and returns the nanoseconds to wait until the next
   * check.
   */
  private long checkTables(PostgresSession session, CatalogVersionProbe probe) {
    long start = System.nanoTime();
    String version = definitionChanges.get() + " " + probe.read(session);
    if (version.equals(settledVersion)) {
      return PAUSE_FACTOR * (System.nanoTime() - start);
    }
    Map<Long, String> summaries = summaries(session);
    long pause = PAUSE_FACTOR * (System.nanoTime() - start);
    checkedSummaries.keySet().retainAll(summaries.keySet());
    summaries.entrySet().removeAll(checkedSummaries.entrySet());
    Set<Long> unsettled = summaries.isEmpty() ? Set.of() : correct(session, summaries.keySet());
    checkedSummaries.putAll(summaries);
    checkedSummaries.keySet().removeAll(unsettled);
    if (unsettled.isEmpty()) {
      settledVersion = version;
      corrector.forgetWaiting();
      return pause;
    }
    // Check again even if the snapshot stays the same: it does not change when a read-only
    // transaction ends and frees the table.
    lastSnapshot = "";
    return corrector.isWaiting() ? Math.max(pause, RETRY_NANOS) : pause;
  }

  /** Reads the summaries. Each also says what our definitions need the table to log. */
  private Map<Long, String> summaries(PostgresSession session) {
    Set<Long> oids = new HashSet<>(definitions.keySet());
    oids.addAll(corrector.publishedAtRisk(session));
    return session
        .query(
            SUMMARIES.formatted(
                CatalogVersionProbe.versionOf(CatalogVersionProbe.publicationCatalogs(session))),
            row ->
                Map.entry(
                    row.getLong(1), row.getString(2) + needs(definitions.get(row.getLong(1)))),
            (Object) oids.stream().mapToLong(Long::longValue).toArray())
        .stream()
        .collect(
            Collectors.toMap(
                Map.Entry::getKey, Map.Entry::getValue, (one, same) -> one, HashMap::new));
  }

  /** The parts of a table's definitions that decide what it must log. */
  private static List<?> needs(@Nullable List<PostgresTableDefinition> routes) {
    return routes == null
        ? List.of()
        : routes.stream().map(each -> List.of(each.lastNumber(), each.key())).toList();
  }

  /** Corrects these tables, and returns those that must be checked again. */
  private Set<Long> correct(PostgresSession session, Set<Long> oids) {
    Map<Long, CatalogTable> live =
        new CatalogTableReader(session, policy.publication()).byOid(oids);
    oids.stream().filter(oid -> !live.containsKey(oid)).forEach(definitions::remove);
    Set<Long> unsettled = new HashSet<>();
    for (CatalogTable table : live.values()) {
      for (PostgresTableDefinition definition :
          definitions.getOrDefault(
              table.oid(), List.of(PostgresTableDefinition.withoutColumns(table)))) {
        if (!tryCorrect(session, table, definition)) {
          unsettled.add(table.oid());
        }
      }
    }
    return unsettled;
  }

  /** An error for one table does not stop the work on the others. */
  private boolean tryCorrect(
      PostgresSession session, CatalogTable table, PostgresTableDefinition definition) {
    try {
      return corrector.correct(session, table, definition);
    } catch (UrutauException e) {
      if (e.is(PostgresCodes.UNREACHABLE)) {
        throw e;
      }
      report(e);
      return !e.retryable();
    }
  }
}
