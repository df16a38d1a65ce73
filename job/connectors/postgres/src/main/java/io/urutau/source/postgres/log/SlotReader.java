package io.urutau.source.postgres.log;

import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.postgres.catalog.CatalogTable;
import io.urutau.source.postgres.catalog.CatalogTableReader;
import io.urutau.source.postgres.catalog.PostgresPublication;
import io.urutau.source.postgres.catalog.PostgresTableDefinition;
import io.urutau.source.postgres.catalog.ReplicaIdentityCheck;
import io.urutau.source.postgres.catalog.ReplicaIdentityMonitor;
import io.urutau.source.postgres.catalog.ReplicationSlot;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresConnectionFactory;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.ReplicationCodes;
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
import java.util.UUID;
import java.util.stream.IntStream;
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

  private final PostgresConnectionFactory server;
  private final ReplicationSlot slot;
  private final PostgresSession catalog;
  private final PostgresSession replication;
  private final SlotReaderContext context;
  private final @Nullable ReplicaIdentityMonitor monitor;
  private final List<TableChangeFollower> tables;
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

  /** With a null policy, the reader only observes, on a temporary copy of the slot. */
  private SlotReader(
      PostgresConnectionFactory server,
      PostgresSession catalog,
      PostgresSession replication,
      ReplicationSlot original,
      PostgresPublication publication,
      ReplicaIdentityCheck.@Nullable IdentityPolicy identityPolicy,
      Lsn from,
      List<FollowedTable> followed) {
    this.server = server;
    this.catalog = catalog;
    this.replication = replication;
    context =
        new SlotReaderContext(
            new CatalogClient(catalog, new CatalogTableReader(catalog, publication.name())),
            identityPolicy == null);
    tables =
        IntStream.range(0, followed.size())
            .mapToObj(i -> new TableChangeFollower(context, i, followed.get(i)))
            .toList();
    if (catalog.holdsAmbiguousText()
        && !ReplicationStream.canConvert(publication.name())
        && definitions().stream().anyMatch(table -> !table.textKey().isEmpty())) {
      throw ReplicationCodes.PUBLICATION_NOT_ASCII.error(publication.name(), catalog.encoding());
    }
    senderPid = Integer.parseInt(replication.text("SELECT pg_backend_pid()"));
    timeline = TimelineCheck.requireAncestors(replication, from, followed);
    Lsn start = from;
    if (identityPolicy == null) {
      original.checkValid(catalog);
      slot = new ReplicationSlot("urutau_verify_" + UUID.randomUUID().toString().replace("-", ""));
      start =
          (Lsn)
              from.latest(
                  Lsn.parse(
                      replication.text(
                          "SELECT lsn::text FROM pg_copy_logical_replication_slot(?::name, ?::name, true)",
                          original.name(),
                          slot.name())));
      stream = new ReplicationStream(replication, catalog, slot.name(), publication.name(), start);
    } else {
      slot = original;
      stream = SlotTakeover.startStreaming(catalog, replication, slot, publication, from);
    }
    oversizedChanges = new OversizedChangeReporter(replication, tables);
    dispatcher = new PgoutputDispatcher(tables, start.offset());
    boundary = new SnapshotBoundary(stream, oversizedChanges, dispatcher);
    confirmations = new SlotConfirmationPolicy(server, catalog, stream::confirm);
    monitor =
        identityPolicy == null
            ? null
            : ReplicaIdentityMonitor.start(server, identityPolicy, definitions());
  }

  /**
   * Opens the connections and starts streaming.
   *
   * @param identityPolicy null for an observer such as {@code urutau verify}, which reads beside
   *     the pipeline and changes neither its slot nor its tables
   */
  public static LogReader open(
      PostgresConnectionFactory server,
      ReplicationSlot slot,
      PostgresPublication publication,
      ReplicaIdentityCheck.@Nullable IdentityPolicy identityPolicy,
      Lsn from,
      List<FollowedTable> tables) {
    PostgresSession catalog = server.open();
    PostgresSession replication = null;
    try {
      replication = server.openForReplication();
      return new SlotReader(
          server, catalog, replication, slot, publication, identityPolicy, from, tables);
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
        oversizedChanges.dispatch(message, dispatcher, listener);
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
      for (TableChangeFollower table : tables) {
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
    throw new UnsupportedOperationException();
  }

  @Override
  public void unfollow(int table) {
    throw new UnsupportedOperationException();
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
    for (TableChangeFollower table : tables) {
      table.applyPending(new Lsn(dispatcher.position()), boundary.isAwaited(), listener);
      stream.heartbeat();
    }
    if (!boundary.isAwaited() && tables.stream().anyMatch(TableChangeFollower::needsSnapshot)) {
      boundary.await(new HeldSnapshot(server.open(), catalog));
    }
    CatalogTableReader catalogTables = context.catalogClient().tables();
    Map<Long, CatalogTable> live =
        catalogTables.byOid(tables.stream().map(table -> table.definition().oid()).toList());
    for (TableChangeFollower table : tables) {
      table.observe(live.get(table.definition().oid()), listener);
    }
    if (monitor != null) {
      monitor.watch(definitions());
    }
    confirmations.sendWhatIsSafe();
    List<TableChangeFollower> dropped =
        tables.stream().filter(TableChangeFollower::isDropped).toList();
    if (!dropped.isEmpty()) {
      Map<TableName, Long> taken =
          catalogTables.oidsLike(dropped.stream().map(TableChangeFollower::name).toList());
      dropped.stream()
          .filter(table -> taken.containsKey(table.name()))
          .forEach(table -> table.replaced(listener));
    }
  }

  private List<PostgresTableDefinition> definitions() {
    return tables.stream().map(TableChangeFollower::definition).toList();
  }

  @Override
  public boolean isExact(int table) {
    return tables.get(table).isExact(dispatcher.position());
  }

  @Override
  public void published(int table) {
    tables.get(table).published();
  }

  @Override
  public void skipThrough(int table, LogPosition position) {
    tables.get(table).skipThrough((Lsn) position);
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
