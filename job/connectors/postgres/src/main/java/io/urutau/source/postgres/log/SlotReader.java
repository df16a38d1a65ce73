package io.urutau.source.postgres.log;

import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.TransactionIdentity;
import io.urutau.source.postgres.catalog.CatalogTable;
import io.urutau.source.postgres.catalog.CatalogTableCache;
import io.urutau.source.postgres.catalog.CatalogTableReader;
import io.urutau.source.postgres.catalog.ReplicaIdentityCheck;
import io.urutau.source.postgres.catalog.ReplicaIdentityMonitor;
import io.urutau.source.postgres.catalog.ReplicationSlot;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresConnectionFactory;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.TimelineCheck;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The Postgres log reader. It streams a replication slot over one connection, and queries the
 * catalog over another.
 */
public final class SlotReader implements LogReader {
  private static final Log LOG = Log.of(SlotReader.class);

  private static final int MESSAGES_PER_READ = 256;
  private static final long IDLE_PAUSE_MILLIS = 10;
  private static final long IDLE_NANOS = Duration.ofMillis(100).toNanos();
  private static final long SILENCE_NANOS = Duration.ofSeconds(10).toNanos();
  private static final long CLOSE_TIMEOUT_NANOS = Duration.ofMillis(500).toNanos();

  /** All tables wait while the main reader waits for the lock of one. */
  static final Duration MAIN_LOCK_TIMEOUT = Duration.ofMillis(250);

  private final PostgresConnectionFactory server;
  private final ReplicationSlot slot;
  private final PostgresSession catalog;
  private final PostgresSession replication;
  private final SlotReaderContext context;
  private final @Nullable ReplicaIdentityMonitor monitor;
  private final FollowerRegistry tables;
  private final CatalogTableCache liveTables;
  private final PgoutputDispatcher dispatcher;
  private final OversizedChangeReporter oversizedChanges;
  private final int senderPid;
  private final int timeline;
  private final ReplicationStream stream;
  private final SnapshotBoundary boundary;
  private final Set<Integer> noted = new HashSet<>();
  private boolean wantsCheck;
  private final SlotConfirmationPolicy confirmations;
  private long lastHeard = System.nanoTime();
  private long lastData = lastHeard;

  private SlotReader(
      PostgresConnectionFactory server,
      PostgresSession catalog,
      PostgresSession replication,
      ReplicationSlot original,
      ReplicaIdentityCheck.IdentityPolicy identityPolicy,
      SlotUse use,
      Lsn from,
      List<FollowedTable> followed) {
    this.server = server;
    this.catalog = catalog;
    this.replication = replication;
    String publication = identityPolicy.publication();
    context =
        new SlotReaderContext(
            new CatalogClient(catalog, new CatalogTableReader(catalog, publication)),
            use == SlotUse.VERIFY);
    liveTables = new CatalogTableCache(catalog, context.catalogClient().tables());
    senderPid = Integer.parseInt(replication.text("SELECT pg_backend_pid()"));
    timeline = TimelineCheck.requireAncestors(replication, from, followed);
    Lsn start = from;
    if (use == SlotUse.MAIN) {
      slot = original;
      stream = SlotTakeover.startStreaming(catalog, replication, slot, publication, from);
      catalog.setLockTimeout(MAIN_LOCK_TIMEOUT);
    } else {
      original.checkValid(catalog);
      TemporarySlotCopy copy = TemporarySlotCopy.create(replication, original, use, from);
      slot = copy.slot();
      start = copy.start();
      stream = new ReplicationStream(replication, catalog, slot.name(), publication, start);
    }
    dispatcher = new PgoutputDispatcher(start.offset());
    tables = new FollowerRegistry(context, dispatcher, publication);
    followed.forEach(tables::add);
    oversizedChanges = new OversizedChangeReporter(replication, dispatcher);
    boundary = new SnapshotBoundary(stream, oversizedChanges, dispatcher);
    confirmations = new SlotConfirmationPolicy(server, catalog, stream::confirm);
    monitor =
        use == SlotUse.MAIN
            ? ReplicaIdentityMonitor.start(server, identityPolicy, tables.definitions())
            : null;
  }

  /** Opens the connections and starts streaming the publication that the policy names. */
  public static LogReader open(
      PostgresConnectionFactory server,
      ReplicationSlot slot,
      ReplicaIdentityCheck.IdentityPolicy identityPolicy,
      SlotUse use,
      Lsn from,
      List<FollowedTable> tables) {
    PostgresSession catalog = server.open();
    PostgresSession replication = null;
    try {
      replication = server.openForReplication();
      return new SlotReader(server, catalog, replication, slot, identityPolicy, use, from, tables);
    } catch (RuntimeException e) {
      catalog.close();
      if (replication != null) {
        replication.abort();
      }
      throw e;
    }
  }

  /**
   * Returns at the end of each transaction, so that the caller can place a commit boundary there.
   */
  @Override
  public boolean read(ChangeListener listener) throws InterruptedException {
    keepAlive();
    tables.report(listener);
    wantsCheck = false;
    if (boundary.isStopped()) {
      emitFromSnapshot(listener);
      return true;
    }
    int count = 0;
    boolean data = false;
    while (count < MESSAGES_PER_READ) {
      ByteBuffer message = boundary.receive();
      if (message == null) {
        break;
      }
      count++;
      if (message.hasRemaining()) {
        data = true;
        oversizedChanges.dispatch(message, listener);
      } else {
        dispatcher.advanceTo(stream.sent());
      }
      if (!dispatcher.isOpen()) {
        break;
      }
    }
    if (count == 0 && !boundary.isStopped()) {
      idle();
      return false;
    }
    lastHeard = System.nanoTime();
    lastData = data ? lastHeard : lastData;
    return true;
  }

  private void emitFromSnapshot(ChangeListener listener) {
    SnapshotBoundary.ReachedSnapshot reached = boundary.reach();
    if (reached != null) {
      for (TableChangeFollower table : tables.all()) {
        table.emitFrom(reached, listener);
        stream.heartbeat();
      }
      boundary.close();
      wantsCheck = true;
    }
  }

  @Override
  public boolean wantsCheck() {
    return wantsCheck;
  }

  private void idle() throws InterruptedException {
    long now = System.nanoTime();
    if (now - lastHeard > SILENCE_NANOS) {
      // Silence alone is no outage: the server's sender is also silent while it decodes a large
      // transaction of other tables.
      if (!slot.isHeldBy(catalog, senderPid)) {
        throw PostgresCodes.UNREACHABLE.error(
            catalog.uri(), "the replication stream has stopped sending");
      }
      lastHeard = now;
    }
    if (now - lastData > IDLE_NANOS) {
      // The JDBC driver waits on the socket for only a millisecond at a time, which would waste CPU
      // during long idle periods.
      Thread.sleep(IDLE_PAUSE_MILLIS);
    } else if (Thread.interrupted()) {
      throw new InterruptedException();
    }
  }

  @Override
  public void follow(List<FollowedTable> added) {
    added.forEach(tables::add);
    updateMonitor();
  }

  @Override
  public void unfollow(int table) {
    tables.remove(table);
  }

  @Override
  public boolean inTransaction() {
    return dispatcher.isOpen();
  }

  @Override
  public LogPosition position() {
    return new Lsn(dispatcher.position(), timeline);
  }

  /**
   * Asks the server, because its sender is silent while it decodes a large transaction, or log that
   * it has sent before.
   */
  @Override
  public Optional<LogPosition> head() {
    return Optional.of(Lsn.parse(catalog.text("SELECT pg_current_wal_flush_lsn()::text")));
  }

  @Override
  public String transaction() {
    return new Lsn(
            emittedTransaction().map(LoggedTransaction::position).orElse(dispatcher.position()))
        .label();
  }

  @Override
  public TransactionIdentity transactionIdentity() {
    return emittedTransaction().orElseThrow();
  }

  @Override
  public Optional<Instant> commitTime() {
    return emittedTransaction()
        .map(commit -> ReplicationStream.EPOCH.plus(commit.micros(), ChronoUnit.MICROS));
  }

  @Override
  public void noteTransaction() {
    emittedTransaction().ifPresent(commit -> noted.add(commit.id()));
  }

  @Override
  public void awaitNoted() {
    if (!noted.isEmpty()) {
      // This needs a new session, because the listener may have called it in the middle of a query
      // on the catalog session.
      try (PostgresSession session = server.open()) {
        new CatalogClient(session, context.catalogClient().tables()).awaitVisible(noted);
      }
      noted.clear();
    }
  }

  private Optional<LoggedTransaction> emittedTransaction() {
    return context.replayed().or(dispatcher::current);
  }

  @Override
  public void checkUnlogged(ChangeListener listener) {
    tables.report(listener);
    List<TableChangeFollower> all = tables.all();
    for (TableChangeFollower table : all) {
      table.applyPending(new Lsn(dispatcher.position()), boundary.isAwaited(), listener);
      stream.heartbeat();
    }
    if (!boundary.isAwaited() && all.stream().anyMatch(TableChangeFollower::needsSnapshot)) {
      boundary.await(new HeldSnapshot(server.open(), catalog));
    }

    Map<Long, CatalogTable> live =
        liveTables.byOid(
            all.stream().map(table -> table.definition().oid()).collect(Collectors.toSet()));
    all.forEach(table -> table.observe(live.get(table.definition().oid()), listener));
    updateMonitor();
    confirmations.sendWhatIsSafe();
    List<TableChangeFollower> dropped =
        all.stream().filter(TableChangeFollower::isDropped).toList();
    if (!dropped.isEmpty()) {
      Map<TableName, Long> taken =
          context
              .catalogClient()
              .tables()
              .oidsOf(dropped.stream().map(TableChangeFollower::name).toList());
      dropped.stream()
          .filter(table -> taken.containsKey(table.name()))
          .forEach(table -> table.replaced(listener));
    }
  }

  private void updateMonitor() {
    if (monitor != null) {
      monitor.watch(tables.definitions());
    }
  }

  @Override
  public boolean isExact(int table) {
    return tables.isExact(table);
  }

  @Override
  public void published(int table) {
    tables.find(table).ifPresent(TableChangeFollower::published);
  }

  @Override
  public void skipThrough(int table, LogPosition position) {
    tables.find(table).ifPresent(follower -> follower.skipThrough((Lsn) position));
  }

  @Override
  public void confirm(LogPosition position) {
    confirmations.confirm((Lsn) position);
  }

  @Override
  public void keepAlive() {
    stream.heartbeat();
    if (!boundary.isStopped()) {
      boundary.dropIfTooOld();
    }
  }

  @Override
  public void close() {
    if (monitor != null) {
      monitor.close();
    }
    try {
      awaitConfirmation();
    } catch (RuntimeException e) {
      LOG.debug("The server may have missed the last confirmation", e);
    }
    confirmations.close();
    boundary.close();
    replication.close();
    catalog.close();
  }

  /**
   * Waits briefly until the server has processed the last confirmation. Closing a socket that has
   * unread data resets the connection, and the server could then lose that message.
   */
  private void awaitConfirmation() {
    confirmations.sendWhatIsSafe();
    Lsn confirmed = confirmations.sent();
    long start = System.nanoTime();
    while (confirmed.offset() != 0
        && System.nanoTime() - start < CLOSE_TIMEOUT_NANOS
        && !slot.isConfirmedThrough(catalog, confirmed)) {
      int discarded = 0;
      while (discarded < MESSAGES_PER_READ && stream.receive() != null) {
        discarded++;
      }
    }
  }
}
