package io.urutau.lake;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.RESTException;

/**
 * Commits a change to a table that other writers may be changing at the same time. Each attempt
 * builds the change on freshly loaded metadata, and commits only if that metadata is still current.
 *
 * <p>A REST catalog checks only the branches and tags that a commit moves. Two changes that must
 * exclude each other therefore have to move the same branch or tag.
 */
public final class OptimisticTableUpdater {
  private static final int MAX_ATTEMPTS = 30;
  private static final Duration FALSE_CONFLICT_WAIT = Duration.ofMillis(10);

  private final RefreshingTable table;
  private final ErrorCode tableMissing;
  private final Predicate<TableMetadata> isApplied;
  private final Consumer<StagedTableOperations> change;

  /** The metadata that the next attempt builds on. */
  private TableMetadata base;

  /** How often a REST catalog has reported a conflict although the table had not changed. */
  private int falseConflicts;

  private OptimisticTableUpdater(
      RefreshingTable table,
      ErrorCode tableMissing,
      Predicate<TableMetadata> isApplied,
      Consumer<StagedTableOperations> change) {
    this.table = table;
    this.tableMissing = tableMissing;
    this.isApplied = isApplied;
    this.change = change;
    base = refresh();
  }

  /**
   * Returns metadata that contains the change. Nothing is committed if the table has the change
   * already, for example from an earlier call whose reply was lost.
   *
   * @param tableMissing the code to fail with if the table does not exist
   * @param isApplied tells whether the table has the change. It may throw to refuse the table
   * @param change makes the change in a draft. If it throws a coded error, there is no retry
   */
  public static TableMetadata apply(
      RefreshingTable table,
      ErrorCode tableMissing,
      Predicate<TableMetadata> isApplied,
      Consumer<StagedTableOperations> change) {
    try {
      return new OptimisticTableUpdater(table, tableMissing, isApplied, change).commit();
    } catch (RuntimeException e) {
      table.invalidate();
      throw e;
    }
  }

  private TableMetadata commit() {
    if (isApplied.test(base)) {
      return base;
    }
    RetryPolicy<Optional<TableMetadata>> untilCommitted =
        RetryPolicy.<Optional<TableMetadata>>builder()
            .handleIf((committed, failure) -> failure == null && committed.isEmpty())
            .withDelayFn(execution -> FALSE_CONFLICT_WAIT.multipliedBy(falseConflicts))
            .withMaxAttempts(MAX_ATTEMPTS)
            .build();
    return Failsafe.with(untilCommitted)
        .get(this::attempt)
        .orElseThrow(() -> LakeCodes.CONTENDED.error(table.name(), MAX_ATTEMPTS));
  }

  /** Returns empty if another writer got there first, and the change has to be built again. */
  private Optional<TableMetadata> attempt() {
    StagedTableOperations draft = StagedTableOperations.of(table.operations(), base);
    boolean sent = false;
    try {
      change.accept(draft);
      sent = true;
      return Optional.of(send(draft));
    } catch (RuntimeException e) {
      if (!sent) {
        draft.discard();
      }
      if (e instanceof UrutauException) {
        throw e;
      }
      if (e.getCause() != null && e.getCause().getClass().getSimpleName().equals("LockException")) {
        throw LakeCodes.HIVE_LOCKED.error(table.name()).because(e);
      }
      TableMetadata latest = refresh();
      boolean conflict = e instanceof CommitFailedException;
      // A client that sends a commit twice is told of a conflict with its own first request. So
      // the draft's files are deleted only if the table proves that it was not committed.
      if (sent && conflict && !isApplied.test(latest) && draft.isMissingFrom(latest, base)) {
        draft.discard();
      }
      // Any other failure is retried only if the table has changed. Then either the reply to our
      // commit was lost, or snapshot expiry deleted a file that we were reading.
      boolean unchanged =
          Objects.equals(latest.metadataFileLocation(), base.metadataFileLocation());
      if (!conflict && unchanged) {
        throw e;
      }
      if (unchanged
          && table.operations() instanceof ServiceTableOperations
          && ++falseConflicts == MAX_ATTEMPTS) {
        throw new RESTException(
            "it answered %s commits with a conflict, although the table did not change: %s",
            MAX_ATTEMPTS, e.getMessage());
      }
      base = latest;
      return Optional.of(latest).filter(isApplied);
    }
  }

  private TableMetadata refresh() {
    return table.refresh().orElseThrow(() -> tableMissing.error(table.name()));
  }

  /** A REST catalog replies with the whole metadata, so a commit is limited like a read. */
  private TableMetadata send(StagedTableOperations draft) {
    return LongHistoryLimiter.read(
        table.name(),
        () -> {
          draft.send(base);
          return draft.current();
        });
  }
}
