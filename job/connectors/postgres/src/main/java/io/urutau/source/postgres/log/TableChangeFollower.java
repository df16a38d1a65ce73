package io.urutau.source.postgres.log;

import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.postgres.catalog.CatalogChangeWatcher;
import io.urutau.source.postgres.catalog.CatalogTable;
import io.urutau.source.postgres.catalog.ObservedColumn;
import io.urutau.source.postgres.catalog.PostgresColumnDefinition;
import io.urutau.source.postgres.catalog.PostgresTableDefinition;
import io.urutau.source.postgres.catalog.ResyncRequiredException;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresTableCodes;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Follows one table in the log: it passes on the table's row changes, and applies its schema
 * changes at the right position. It stops when the table is dropped, fails or needs a new copy.
 */
final class TableChangeFollower {
  private static final Log LOG = Log.of(TableChangeFollower.class);

  private enum FollowState {
    FOLLOWED,
    DROPPED,
    ALTERED,
    FAILED
  }

  private final SlotReaderContext context;
  private final int index;
  private final CatalogChangeWatcher watcher;
  private final TargetRowTracker target;
  private final RowsAwaitingSourceRead pending;
  private final CommitHoldTimer holdTimer = new CommitHoldTimer();
  private final LoggedIdentityCheck identities = new LoggedIdentityCheck();

  private FollowState state = FollowState.FOLLOWED;
  private Lsn skipped;
  private @Nullable RelationMessage relation;
  private @Nullable CatalogTable live;
  private @Nullable OrderedChangeQueue queue;

  /** The leaf that the log has just described, which the next change belongs to. */
  private @Nullable RelationMessage nextLeaf;

  /** The columns and layout that {@link #queue} was made for. */
  private List<Object> queueBasis = List.of();

  /** Whether {@link #queue} is known to match the latest Relation message. */
  private boolean relationApplied;

  TableChangeFollower(SlotReaderContext context, int index, FollowedTable followed) {
    this.context = context;
    this.index = index;
    watcher = new CatalogChangeWatcher(index, followed.table(), context.catalogClient().session());
    target = new TargetRowTracker(followed.whole());
    pending = new RowsAwaitingSourceRead(context, index, target, watcher::definition);
    skipped = (Lsn) followed.position();
  }

  PostgresTableDefinition definition() {
    return watcher.definition();
  }

  TableName name() {
    return watcher.name();
  }

  boolean isDropped() {
    return state == FollowState.DROPPED;
  }

  boolean isExact(long position) {
    return state == FollowState.FOLLOWED
        ? watcher.isUpToDate() && !isHeldByRows(position)
        : state != FollowState.FAILED;
  }

  private boolean isHeldByRows(long position) {
    return !target.isExactAt(position) || !pending.isEmpty() || (queue != null && !queue.isEmpty());
  }

  /** Whether some rows are waiting that can only be read from a {@link HeldSnapshot}. */
  boolean needsSnapshot() {
    return state == FollowState.FOLLOWED && pending.needsSnapshot();
  }

  void published() {
    target.published();
  }

  void skipThrough(Lsn position) {
    skipped = (Lsn) position.latest(skipped);
    target.forgetAll();
    if (queue != null) {
      queue.skipThrough(skipped);
    }
  }

  /** Stores a Relation message. It takes effect only when a change follows that is not skipped. */
  void describe(RelationMessage described) {
    if (relation != null && !relation.columns().equals(described.columns())) {
      // Each partition is described again before its next row.
      identities.forgetLeaves();
    }
    relation = described;
    relationApplied = false;
    if (!definition().partitioned()) {
      describeLeaf(described);
    }
  }

  /** Takes in what the log said about the table before it was followed. */
  void recall(DescribedRelations relations) {
    relations.of(definition().oid()).ifPresent(this::describe);
    for (DescribedRelations.DescribedLeaf leaf : relations.leavesOf(definition().oid())) {
      long oid = leaf.relation().oid();
      if (definition().baseline().files().containsKey(oid)) {
        identities.addLeaf(leaf.relation());
      } else if (!leaf.writer().isInCopyAt(skipped)) {
        // It is newer than the definition. Any other unknown partition is gone.
        identities.addLeaf(leaf.relation());
        watcher.loggedRowsOf(oid);
      }
    }
  }

  void describeLeaf(RelationMessage leaf) {
    identities.addLeaf(leaf);
    nextLeaf = leaf;
  }

  /**
   * Handles one insert, update, delete or truncate. The message is positioned after the table's
   * oid.
   */
  void change(
      byte operation, ByteBuffer message, LoggedTransaction commit, ChangeListener listener) {
    RelationMessage leaf = operation == 'T' ? null : nextLeaf;
    nextLeaf = null;
    try {
      if (leaf != null && queue != null) {
        // This is needed even if the change is skipped, because the log does not describe the leaf
        // again.
        queue.expectLeaves(List.of(leaf.oid()));
      }
      if (!wants(commit)) {
        return;
      }
      if (!relationApplied) {
        applyRelation(commit, listener);
      }
      if (leaf != null) {
        watcher.loggedRowsOf(leaf.oid());
      }
      if (operation != 'T') {
        watcher.loggedChange(commit.id(), operation);
      }
      if (queue == null) {
        watcher.skippedUnderOtherName();
      } else if (operation == 'T') {
        queue.flush(listener);
        target.forgetAll();
        pending.clear();
        watcher.truncated(commit.id());
        listener.truncate(index);
      } else if (operation != 'D'
          || !definition().key().isEmpty()
          || !definition().selection().skipDeletes()) {
        LoggedChange change = queue.read(operation, message, commit);
        if (operation == 'D' || (operation == 'U' && !definition().key().isEmpty())) {
          identities.checkOldRow(change.before(), definition(), live);
        }
        TupleData after = change.after();
        checkKey(change.before());
        checkKey(after);
        if (after != null) {
          watcher.loggedRow(after::text);
        }
        queue.accept(change, message.limit(), listener);
      } else {
        listener.skippedDelete(index);
      }
    } catch (ResyncRequiredException | UrutauException e) {
      stopFor(e, listener);
    }
  }

  /**
   * Emits the queued changes, and reads the waiting rows from a snapshot whose boundary the log has
   * reached.
   */
  void emitFrom(SnapshotBoundary.ReachedSnapshot reached, ChangeListener listener) {
    if (state != FollowState.FOLLOWED) {
      return;
    }
    try {
      flush(listener);
      pending.emitFrom(reached, listener);
    } catch (ResyncRequiredException | UrutauException e) {
      if (!isBriefWait(e)) {
        stopFor(e, listener);
      }
    }
  }

  /**
   * Emits the queued changes and the waiting rows, and applies a pending schema change if the log
   * has passed it.
   *
   * @param snapshotAwaited whether {@link #emitFrom} is going to be called
   */
  void applyPending(Lsn position, boolean snapshotAwaited, ChangeListener listener) {
    if (state != FollowState.FOLLOWED) {
      return;
    }
    try {
      List<PostgresColumnDefinition> fields = definition().fields();
      if (!applyPendingUnlessLocked(position, snapshotAwaited, listener)) {
        handleLostName(listener);
      }
      relationApplied &= fields.equals(definition().fields());
      if (holdTimer.becomesOverdue(isHeldByRows(position.offset()), System.nanoTime())) {
        LOG.event(PostgresTableCodes.LONG_HOLD.event(name()));
      }
    } catch (ResyncRequiredException | UrutauException e) {
      stopFor(e, listener);
    }
  }

  /**
   * Compares the table with a fresh read of the catalog. {@code now} is null if the table was
   * dropped.
   */
  void observe(@Nullable CatalogTable now, ChangeListener listener) {
    if (state == FollowState.FOLLOWED) {
      try {
        live = now;
        watcher.observe(now, listener);
      } catch (ResyncRequiredException | UrutauException e) {
        stopFor(e, listener);
      }
    }
  }

  /**
   * Asks for a new copy, because a change of this table was logged under a partitioned table that
   * it was attached to.
   */
  void publishedAsPartition(LoggedTransaction commit, ChangeListener listener) {
    if (wants(commit)) {
      requireNewCopy("it was a partition of another published table for a while", listener);
    }
  }

  /** Asks for a new copy, because another table has taken this dropped or renamed one's name. */
  void replaced(ChangeListener listener) {
    requireNewCopy("another table has taken its name", listener);
  }

  /** Fails the table for a change that cannot be decoded, unless that change is skipped. */
  void refuseChange(LoggedTransaction commit, UrutauException error, ChangeListener listener) {
    if (wants(commit)) {
      stopFor(error, listener);
    }
  }

  /** Reports nothing more, and drops the changes that are held back. */
  void stop() {
    state = FollowState.FAILED;
    queue = null;
    pending.clear();
  }

  private boolean wants(LoggedTransaction commit) {
    return state == FollowState.FOLLOWED && !skipped.includes(commit.position(), commit.id());
  }

  private void flush(ChangeListener listener) {
    if (queue != null) {
      queue.flush(listener);
    }
  }

  private boolean applyPendingUnlessLocked(
      Lsn position, boolean snapshotAwaited, ChangeListener listener) {
    try {
      flush(listener);
      if (!pending.isEmpty() && !(snapshotAwaited && pending.needsSnapshot())) {
        pending.emitUnchanged(listener);
      }
      watcher.dueAt(position).ifPresent(due -> followRename(due, listener));
      return watcher.applyPendingChange(position, listener);
    } catch (UrutauException e) {
      if (isBriefWait(e)) {
        return true;
      }
      throw e;
    }
  }

  /** Whether a lock or a standby held up a query that the next check can try again. */
  private static boolean isBriefWait(RuntimeException failure) {
    return failure instanceof UrutauException e
        && (e.is(PostgresCodes.LOCKED) || e.is(PostgresTableCodes.COMMIT_INVISIBLE));
  }

  private void followRename(CatalogTable now, ChangeListener listener) {
    if (!now.name().equals(name()) && !isNameTaken()) {
      watcher.offerRename(now, listener);
    }
  }

  private boolean isNameTaken() {
    return !context.catalogClient().tables().oidsOf(List.of(name())).isEmpty();
  }

  private void handleLostName(ChangeListener listener) {
    if (isNameTaken()) {
      replaced(listener);
    } else {
      state = FollowState.DROPPED;
      listener.dropped(index);
    }
  }

  /**
   * Updates the definition and {@link #queue} to the latest Relation message. The queue becomes
   * null if the change was made under another name and the table has not got its own name back.
   */
  private void applyRelation(LoggedTransaction commit, ChangeListener listener) {
    RelationMessage described = relation;
    if (described == null) {
      throw PostgresCodes.MALFORMED.error("a change of " + name() + " before its description");
    }
    flush(listener);
    long[] types = described.columns().stream().mapToLong(ObservedColumn::type).toArray();
    live = context.catalogClient().tableAfter(commit, definition().oid(), types, live);
    watcher.observe(live, listener);
    identities.columnsChanged();
    relationApplied = true;
    if (live != null && !described.name().equals(name())) {
      followRename(live, listener);
    }
    if (!described.name().equals(name()) && (live == null || !live.name().equals(name()))) {
      queue = null;
      return;
    }
    int[] layout =
        watcher.follow(described.columns(), live, commit.id(), commit.position(), listener);
    if (live != null && definition().key().isEmpty()) {
      listener.primaryKey(index, live.primaryKey());
    }
    List<Object> basis =
        List.of(
            definition().fields(),
            Arrays.stream(layout).boxed().toList(),
            live == null ? List.of() : live.attributes());
    if (queue == null || !basis.equals(queueBasis)) {
      queue = new OrderedChangeQueue(context, index, definition(), layout, live, target, pending);
      queue.expectLeaves(identities.leafOids());
      queueBasis = basis;
      if (live != null) {
        watcher.watchRows(live);
      }
    }
  }

  private void checkKey(@Nullable TupleData row) {
    if (row != null && row.hasAmbiguous()) {
      new AmbiguousKeyCheck(name(), definition(), relation, live).check(row);
    }
  }

  /** Reports why the table cannot go on. A failure of the server or the stream is thrown. */
  private void stopFor(RuntimeException failure, ChangeListener listener) {
    if (failure instanceof ResyncRequiredException resync) {
      requireNewCopy(resync.reason(), listener);
    } else if (failure instanceof UrutauException e && PostgresCodes.concernsOnlyItsTable(e)) {
      stop();
      listener.failed(index, e);
    } else {
      throw failure;
    }
  }

  private void requireNewCopy(String reason, ChangeListener listener) {
    stop();
    state = FollowState.ALTERED;
    listener.altered(index, reason);
  }
}
