package io.urutau.sink.writeahead;

import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicy;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.sink.CompareAndSetCommitter;
import io.urutau.sink.DeclarationUpdate;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TableCommitter;
import io.urutau.state.StoredDeclaration;
import io.urutau.state.TableState;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/**
 * Commits to one target in two stages: it stores the intent, and then completes it.
 *
 * <p>The intent is the commit's next state together with a list of steps that may be repeated. Once
 * it is stored the commit counts as made, even if the run is killed before its rows are written.
 * The next owner then completes it. Readers can see part of a commit until then.
 *
 * @param <S> the record that the sink stores for the target
 */
public final class WriteAheadProtocol<S extends Record & WriteAheadState<S>> {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

  private final TableName name;
  private final WriteAheadTarget<S> target;

  public WriteAheadProtocol(TableName name, WriteAheadTarget<S> target) {
    this.name = name;
    this.target = target;
  }

  /** Implements {@link Sink#openCommitter}. */
  public TableCommitter openCommitter(TableState state) {
    return new CompareAndSetCommitter(state) {
      @Override
      protected StoredTable commit(TableState expected, TableCommit commit) {
        return storeAndComplete(expected, commit);
      }

      @Override
      public boolean completesMovedRows() {
        return true;
      }
    };
  }

  /**
   * Makes a new epoch the target's owner, and completes the last commit. Earlier epochs can store
   * no further commit.
   *
   * <p>Where anyone may complete a commit, that is done before the owner changes, so {@link
   * WriteAheadState#ownedBy} may drop the steps. Otherwise it is done afterwards.
   *
   * @return the record that names the new owner
   */
  public S takeOver(TableState expected, String author) {
    S owned =
        target
            .storedState()
            .update(
                found -> {
                  S current =
                      found
                          .filter(target::isDescribedBy)
                          .filter(stored -> stored.state().equals(expected))
                          .orElseThrow(this::moved);
                  if (target.anyoneMayComplete()) {
                    target.complete(current);
                  }
                  return current.ownedBy(author).withSourceDropped(null);
                });
    if (!target.anyoneMayComplete()) {
      target.complete(owned);
    }
    return owned;
  }

  /** Implements {@link Sink#markSourceDropped}. */
  public void markSourceDropped(Instant since) {
    target
        .storedState()
        .update(
            found -> {
              S current = found.orElseThrow(this::moved);
              return current.sourceDropped() == null
                  ? current.withSourceDropped(since.truncatedTo(ChronoUnit.SECONDS))
                  : current;
            });
  }

  /** Implements {@link Sink#declare}. */
  public Optional<StoredDeclaration> declare(StoredDeclaration next) {
    DeclarationUpdate update = new DeclarationUpdate(next);
    target
        .storedState()
        .update(
            found -> {
              S current = found.orElseThrow(this::moved);
              return update.isNeeded(current.latestDeclaration())
                  ? current.withDeclaration(next)
                  : current;
            });
    return update.previous();
  }

  /**
   * Waits until the table has all rows of the commit that stored {@code state}, so that it can be
   * scanned. A live run completes its commit in a moment, but a killed one does not. So after the
   * timeout this method completes the commit itself, if anyone may.
   *
   * @return the stored record, which may be that of a later commit; empty if the commit is still
   *     incomplete and only its owner may complete it
   */
  public Optional<S> awaitCompletion(TableState state, Duration timeout) {
    Optional<S> completed = poll(state, timeout);
    if (completed.isPresent() || !target.anyoneMayComplete()) {
      return completed;
    }
    S stored = target.requireState();
    if (stored.state().equals(state)) {
      target.complete(stored);
    }
    return Optional.of(stored);
  }

  private StoredTable storeAndComplete(TableState expected, TableCommit commit) {
    CommitPrecondition<S> precondition = new CommitPrecondition<>(name, expected, commit.next());
    S stored = target.storeIntent(commit, precondition);
    if (!target.anyoneMayComplete()) {
      // An earlier attempt may have stored the commit, and another run may have taken over since.
      precondition.requireOwner(stored);
    }
    target.complete(stored);
    return StoredTable.withoutSnapshots(stored.state());
  }

  private Optional<S> poll(TableState state, Duration timeout) {
    RetryPolicy<Optional<S>> whileIncomplete =
        RetryPolicy.<Optional<S>>builder()
            .handleIf((completed, failure) -> failure == null && completed.isEmpty())
            .withDelay(POLL_INTERVAL)
            .withMaxRetries((int) timeout.dividedBy(POLL_INTERVAL))
            .build();
    try {
      return Failsafe.with(whileIncomplete)
          .get(
              () ->
                  Optional.of(target.requireState())
                      .filter(
                          stored -> !stored.state().equals(state) || !target.isIncomplete(stored)));
    } catch (FailsafeException interrupted) {
      // The wait ends early, and the thread keeps its interrupt flag.
      return Optional.empty();
    }
  }

  private UrutauException moved() {
    return SinkCodes.MOVED.error(name);
  }
}
