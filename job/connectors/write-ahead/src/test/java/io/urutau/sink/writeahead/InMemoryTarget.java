package io.urutau.sink.writeahead;

import io.urutau.plan.TableName;
import io.urutau.sink.StateRegister;
import io.urutau.sink.StoredValue;
import io.urutau.sink.TableCommit;
import io.urutau.state.StoredDeclaration;
import io.urutau.state.TableState;
import io.urutau.storage.StateJson;
import io.urutau.storage.StoredAs;
import io.urutau.testing.SampleStates;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A target in memory. Its table is a list of numbers, and each commit's one step adds the commit's
 * sequence number.
 */
final class InMemoryTarget
    implements WriteAheadTarget<InMemoryTarget.StateWithSteps>, StateRegister {
  static final TableName NAME = new TableName("lake", "orders");

  final List<Long> rows = new ArrayList<>();
  String ownerAtCompletion;
  int writes;
  int plans;
  boolean replaced;

  /** Runs once, between the next write's read and the write itself. */
  Runnable beforeWrite = () -> {};

  boolean loseReply;

  private final boolean anyoneMayComplete;
  private VersionedText stored;

  record StateWithSteps(
      @StoredAs("state") TableState state,
      @StoredAs("owner") String owner,
      @StoredAs("declaration") StoredDeclaration declaration,
      @StoredAs("steps") List<Long> steps,
      @StoredAs(value = "sourceDropped", optional = true) @Nullable Instant sourceDropped)
      implements WriteAheadState<StateWithSteps> {
    StateWithSteps(
        TableState state, String owner, StoredDeclaration declaration, List<Long> steps) {
      this(state, owner, declaration, steps, null);
    }

    @Override
    public StateWithSteps withSourceDropped(Instant since) {
      return new StateWithSteps(state, owner, declaration, steps, since);
    }

    @Override
    public StateWithSteps ownedBy(String author) {
      return new StateWithSteps(state, author, declaration, steps);
    }

    @Override
    public Optional<StoredDeclaration> latestDeclaration() {
      return Optional.of(declaration);
    }

    @Override
    public StateWithSteps withDeclaration(StoredDeclaration next) {
      return new StateWithSteps(state, owner, next, steps);
    }
  }

  InMemoryTarget(boolean anyoneMayComplete, TableState first) {
    this.anyoneMayComplete = anyoneMayComplete;
    stored =
        new VersionedText(
            1,
            StateJson.write(
                new StateWithSteps(first, first.author(), SampleStates.DECLARED, List.of())));
  }

  @Override
  public VersionedText read() {
    return stored;
  }

  @Override
  public boolean replace(VersionedText found, String next) {
    Runnable rival = beforeWrite;
    beforeWrite = () -> {};
    rival.run();
    if (found.version() != stored.version()) {
      return false;
    }
    stored = new VersionedText(found.version() + 1, next);
    writes++;
    if (loseReply) {
      loseReply = false;
      throw new IllegalStateException("the reply was lost");
    }
    return true;
  }

  @Override
  public String location() {
    return "memory";
  }

  @Override
  public StoredValue<StateWithSteps> storedState() {
    return new StoredValue<>(this, NAME, StateWithSteps.class);
  }

  @Override
  public boolean anyoneMayComplete() {
    return anyoneMayComplete;
  }

  @Override
  public boolean isDescribedBy(StateWithSteps record) {
    return !replaced;
  }

  @Override
  public StateWithSteps storeIntent(
      TableCommit commit, CommitPrecondition<StateWithSteps> precondition) {
    return storedState()
        .update(
            precondition.guard(
                current -> {
                  plans++;
                  return new StateWithSteps(
                      commit.next(),
                      current.owner(),
                      current.declaration(),
                      List.of(commit.next().sequence()));
                }));
  }

  @Override
  public void complete(StateWithSteps record) {
    ownerAtCompletion = requireState().owner();
    record.steps().stream().filter(step -> !rows.contains(step)).forEach(rows::add);
  }

  @Override
  public boolean isIncomplete(StateWithSteps record) {
    return !rows.containsAll(record.steps());
  }
}
