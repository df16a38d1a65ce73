package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.PartitionField;
import io.urutau.plan.PartitionField.Transform;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableRoute;
import io.urutau.sink.SinkHarness;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Lets two runs, compaction, thinning and snapshot expiry race on one table while its catalog and
 * storage fail. Each snapshot is compared with the source as soon as it is committed.
 */
final class Simulation {
  private static final int TURNS = 12;

  private static final MaintenanceTask.Expiry EXPIRY =
      new MaintenanceTask.Expiry(MaintenanceHarness.WEEK, 1, Duration.ofMillis(1), false);

  private SimulatedTarget target;

  private Simulation() {}

  /** Runs the schedule of a seed, and gives its steps. */
  static List<String> run(long seed, Path folder) throws IOException {
    Simulation simulation = new Simulation();
    try (SimulationSchedule schedule =
        new SimulationSchedule(seed, () -> simulation.target.checkNewSnapshots())) {
      simulation.play(seed, schedule, folder);
      return schedule.faultInjector.trace;
    }
  }

  private void play(long seed, SimulationSchedule schedule, Path folder) throws IOException {
    Random random = schedule.random;
    SimulatedSource source = new SimulatedSource(seed, random.nextInt(5) > 0, false);
    PartitionField[] partitioning =
        random.nextInt(3) > 0
            ? new PartitionField[0]
            : new PartitionField[] {new PartitionField(Transform.TRUNCATE, 1, "text")};
    TableRoute route =
        IcebergTestPlans.with(
            IcebergTestPlans.route(IcebergTestPlans.TARGET, source.schema(), partitioning),
            source.keyed && random.nextInt(5) == 0,
            List.of(MaintenanceHarness.COMPACTION));
    SimulatedCatalog catalog = new SimulatedCatalog(schedule.faultInjector, random.nextBoolean());
    target = new SimulatedTarget(route, source, catalog, schedule.faultInjector.trace);
    // With no room for metadata, the history is thinned as soon as it has 20 snapshots.
    boolean thinned = seed % 8 == 7;
    SinkPlan plan =
        IcebergTestPlans.withMaxMetadataSize(
            catalog.plan(2 + random.nextInt(2)), thinned ? 1 : 4 << 20);
    Supplier<SinkHarness> runs = () -> new SinkHarness(plan, folder, route, source.schema());
    try (SimulatedCatalog closedCatalog = catalog;
        SimulatedOwner one = new SimulatedOwner(source, runs);
        SimulatedOwner other = new SimulatedOwner(source, runs);
        SinkHarness compactor = runs.get();
        SinkHarness expirer = runs.get()) {
      schedule.add("the owner", 5, one::step);
      while (target.published() < 0 && random.nextInt(8) > 0) {
        one.step(random);
      }
      IntStream.range(0, thinned ? 18 : 0).forEach(unused -> one.step(random));
      schedule.add("the other owner", 2, other::step);
      schedule.add("compaction", 3, unused -> maintain(compactor, MaintenanceHarness.COMPACTION));
      schedule.add("expiry", 1, unused -> maintain(expirer, EXPIRY));
      schedule.add("a delayed commit", 1, unused -> schedule.faultInjector.deliver());
      IntStream.range(0, TURNS).forEach(unused -> schedule.turn());

      int before = target.published();
      for (int step = 0; step < TURNS && target.published() == before; step++) {
        schedule.recordingFailures(() -> one.step(random));
      }
      schedule.recordingFailures(() -> target.checkPresentRows(target.published()));
      schedule.requireNoFailure();
      assertThat(target.published()).as("it goes on once the faults end").isGreaterThan(before);
    }
  }

  /** Runs a maintenance task. It may fail, but only with a code that does not stop the pipeline. */
  private static void maintain(SinkHarness run, MaintenanceTask task) {
    if (task.equals(EXPIRY)) {
      MaintenanceHarness.awaitNextMoment();
    }
    try {
      run.sink.openMaintenance(run.route, task).pass((figure, count) -> {});
    } catch (UrutauException e) {
      if (e.code().outcome() == ErrorCode.Outcome.STOP) {
        throw e;
      }
    }
  }
}
