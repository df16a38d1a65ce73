package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.error.UrutauException;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkHarness;
import io.urutau.state.PipelineRecord;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Lets two runs race on a pipeline whose tables fail, are paused, added and copied again, while its
 * catalog and storage fail. Each snapshot is compared with the source as soon as it is committed.
 */
final class SimulationOfTables {
  private static final int TURNS = 14;
  private static final int MOST_TABLES = 3;
  private static final int MOST_STEPS_TO_RECOVER = 40;

  private final List<SimulatedTarget> targets = new ArrayList<>();
  private SimulationSchedule schedule;
  private SimulatedCatalog catalog;

  /** The tables that the user knows to be paused; null after a request without an answer. */
  private Set<String> paused = Set.of();

  private SimulationOfTables() {}

  /** Runs the schedule of a seed, and gives its steps. */
  static List<String> run(long seed, Path folder) throws IOException {
    return new SimulationOfTables().play(seed, folder);
  }

  private List<String> play(long seed, Path folder) throws IOException {
    schedule =
        new SimulationSchedule(seed, () -> targets.forEach(SimulatedTarget::checkNewSnapshots));
    Random random = schedule.random;
    List<String> trace = schedule.faultInjector.trace;
    catalog = new SimulatedCatalog(schedule.faultInjector, random.nextBoolean());
    SinkPlan plan = catalog.plan(2 + random.nextInt(2));
    Function<SimulatedTarget, SinkHarness> authors =
        target -> new SinkHarness(plan, folder, target.route, target.source.schema());
    SimulatedLog log = new SimulatedLog();
    addTable(random);
    try (SimulationSchedule closedSchedule = schedule;
        SimulatedCatalog closedCatalog = catalog;
        SimulatedRun one = new SimulatedRun("one run", targets, log, authors, trace);
        SimulatedRun other = new SimulatedRun("the other run", targets, log, authors, trace);
        SinkHarness user = authors.apply(targets.get(0))) {
      IntStream.range(0, 3).forEach(unused -> one.step(random, false));
      schedule.add("one run", 8, choices -> one.step(choices, true));
      schedule.add("the other run", 1, choices -> other.step(choices, true));
      schedule.add("a user", 2, choices -> pauseSome(user.sink, choices));
      schedule.add("a new table", 2, this::addTable);
      schedule.add("a delayed commit", 2, unused -> schedule.faultInjector.deliver());
      IntStream.range(0, TURNS).forEach(unused -> schedule.turn());

      schedule.recordingFailures(() -> recover(one, user.sink, log.grow()));
      schedule.requireNoFailure();
    }
    return trace;
  }

  private void addTable(Random random) {
    if (targets.size() < MOST_TABLES) {
      SimulatedSource source = new SimulatedSource(random.nextLong(), random.nextBoolean(), true);
      TableName name = new TableName("lake", "table" + targets.size());
      List<String> trace = schedule.faultInjector.trace;
      trace.add(name + " is added");
      targets.add(
          new SimulatedTarget(
              IcebergTestPlans.route(name, source.schema()), source, catalog, trace));
    }
  }

  private void pauseSome(Sink sink, Random random) {
    pauseOnly(
        sink,
        targets.stream()
            .filter(unused -> random.nextBoolean())
            .map(SimulatedTarget::name)
            .collect(Collectors.toSet()));
  }

  /** Writes the record as a command does, without taking the pipeline over. */
  private void pauseOnly(Sink sink, Set<String> names) {
    try {
      PipelineRecord found = sink.record().orElseThrow();
      if (paused != null) {
        assertThat(found.paused()).as("no run has overwritten the last request").isEqualTo(paused);
      }
      paused = null;
      sink.replaceRecord(
          found, found.withPaused(names).next(found.owner(), List.of(), found.heartbeat()));
      paused = names;
    } catch (UrutauException e) {
      if (!e.retryable()) {
        throw e;
      }
    }
  }

  /**
   * Without faults, all tables come to stream at one position, and have the source's rows there.
   */
  private void recover(SimulatedRun run, Sink sink, int faultsEnded) {
    pauseOnly(sink, Set.of());
    for (int step = 0; step < MOST_STEPS_TO_RECOVER; step++) {
      run.step(schedule.random, false);
      PipelineRecord.RecordedProgress progress = sink.record().orElseThrow().progress();
      int position = SimulatedGeneration.position(progress.position().label());
      if (position > faultsEnded && progress.tables().size() == targets.size()) {
        targets.forEach(target -> target.checkPresentRows(position));
        return;
      }
    }
    throw new AssertionError("not all tables stream after the faults: " + sink.record());
  }
}
