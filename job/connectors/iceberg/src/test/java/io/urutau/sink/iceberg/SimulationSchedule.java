package io.urutau.sink.iceberg;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Decides from a seed which of a simulation's actors takes the next step, and notes what fails. */
final class SimulationSchedule implements AutoCloseable {
  private static final int MOST_TURNS = 30;

  final Random random;
  final FaultInjector faultInjector;

  private final List<Actor> idle = new ArrayList<>();
  private final List<Throwable> failures = new ArrayList<>();
  private int turns;

  private record Actor(String name, int share, Consumer<Random> step) {}

  /** {@code afterCommit} checks the lake right after each write to the catalog. */
  SimulationSchedule(long seed, Runnable afterCommit) {
    random = new Random(new SplittableRandom(seed).nextLong());
    faultInjector = new FaultInjector(this::turn, () -> recordingFailures(afterCommit));
  }

  /** Adds an actor, which gets turns in proportion to its share. */
  void add(String name, int share, Consumer<Random> step) {
    idle.add(new Actor(name, share, step));
  }

  /** Lets one of the actors that are not in the middle of a request take a step. */
  void turn() {
    List<Actor> weighted =
        idle.stream()
            .sorted(Comparator.comparing(Actor::name))
            .flatMap(actor -> Collections.nCopies(actor.share(), actor).stream())
            .toList();
    if (weighted.isEmpty() || !failures.isEmpty() || turns++ >= MOST_TURNS) {
      return;
    }
    Actor actor = weighted.get(random.nextInt(weighted.size()));
    Random choices = new Random(random.nextLong());
    idle.remove(actor);
    faultInjector.trace.add(actor.name() + " begins");
    Random faults = new Random(random.nextLong());
    // Each step gets its own thread, as it would outside a simulation. Only one thread runs at a
    // time.
    recordingFailures(
        () ->
            CompletableFuture.runAsync(
                    () -> faultInjector.during(faults, () -> actor.step().accept(choices)),
                    step -> new Thread(step).start())
                .join());
    faultInjector.trace.add(actor.name() + " ends");
    idle.add(actor);
  }

  /**
   * Records a failure instead of throwing it, because this may run inside one of the sink's own
   * requests.
   */
  void recordingFailures(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException | AssertionError e) {
      failures.add(e);
    }
  }

  /** Throws the first failure, with the steps that led to it. */
  void requireNoFailure() {
    if (!failures.isEmpty()) {
      throw new AssertionError(String.join("\n", faultInjector.trace), failures.get(0));
    }
  }

  @Override
  public void close() {
    faultInjector.close();
  }
}
