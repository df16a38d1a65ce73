package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.managed;
import static io.urutau.engine.coordinator.SamplePipeline.published;
import static io.urutau.engine.coordinator.SamplePipeline.recordAt;
import static org.awaitility.Awaitility.await;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableSummary;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.logging.LogContext;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.source.LogPosition;
import io.urutau.state.TablePhase;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;

/** Runs an epoch's coordinator on its own thread, and plays the parts of its workers. */
final class TestEpoch implements AutoCloseable {
  final FakeSink sink;
  final List<WorkerCommand> sentToReader = new CopyOnWriteArrayList<>();
  FakeSource source = FakeSource.database();
  RunServices services;

  private final EventLoop loop =
      new EventLoop(
          "test",
          new LogContext(
              LogContext.processSettings(), Map.of(), InstantSource.system(), entry -> {}),
          failure -> {});
  private final EventLoop.Scope calls = loop.newScope();
  private EpochCoordinator coordinator;
  private long boundaries;
  private volatile List<TableSummary> summaries = List.of();

  TestEpoch() {
    this(new FakeSink());
  }

  TestEpoch(FakeSink sink) {
    this.sink = sink;
  }

  /** Stores these tables as published and recorded at position 50. */
  void resume(TableRoute... routes) {
    sink.stored = recordAt(50, routes);
    for (TableRoute route : routes) {
      source.withTable(route.source(), route.primaryKey().toArray(String[]::new));
      sink.targets.put(route.target(), managed(published(route, 50)));
    }
  }

  /** Claims the pipeline and opens an epoch, as a run does. The goal may be null. */
  Epoch open(PipelinePlan plan, LogPosition goal) {
    services = RunServices.of(PipelineRun.of(plan, goal != null), source, sink, this::onTelemetry);
    services.workers().add(WorkerRole.READER, 0, 1, sentToReader::add);
    services.workers().add(WorkerRole.COMMITTER, 0, 2, command -> {});
    services.workers().add(WorkerRole.COMMITTER, 1, 2, command -> {});
    services.ownership().claim();
    coordinator = new EpochCoordinator(1, services, loop.newScope());
    coordinator.start(goal, () -> {});
    return coordinator.epoch();
  }

  /** Opens an epoch, and reports that its workers are ready and its log is being read. */
  void read(PipelinePlan plan, LogPosition goal) {
    Epoch epoch = open(plan, goal);
    report(new WorkerReport.CommitterReady(1));
    report(new WorkerReport.CommitterReady(1));
    report(
        new WorkerReport.TablesFollowed(
            1, epoch.tables().stream().map(TableAssignment::table).toList(), epoch.from(), false));
  }

  void report(WorkerReport report) {
    tell(each -> each.onReport(0, report));
  }

  /** Reports a commit boundary at which no table has changed, and writes the pipeline record. */
  void advanceTo(long position) {
    advanceTo(position, Instant.EPOCH);
  }

  void advanceTo(long position, Instant asOf) {
    report(
        new WorkerReport.BoundarySent(
            1,
            ++boundaries,
            Long.toString(position),
            asOf,
            List.of(),
            List.of(),
            List.of(),
            false));
    tell(EpochCoordinator::writeHeartbeat);
  }

  /** Waits until a table is given to the reader during the epoch. */
  TableAssignment awaitFollowed() {
    return await()
        .until(() -> sent(WorkerCommand.FollowTables.class), sent -> !sent.isEmpty())
        .get(0)
        .tables()
        .get(0);
  }

  /** Waits until the monitor is told that the first table is in this phase. */
  TableSummary awaitSummary(TablePhase phase) {
    return await().until(() -> summaries.get(0), table -> table.phase() == phase);
  }

  <T extends WorkerCommand> List<T> sent(Class<T> kind) {
    return sentToReader.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  void tell(Consumer<EpochCoordinator> action) {
    ask(
        each -> {
          action.accept(each);
          return null;
        });
  }

  /** Calls the coordinator on its thread, and returns or throws what it does. */
  <T> T ask(Function<EpochCoordinator, T> question) {
    try {
      return CompletableFuture.supplyAsync(
              () -> question.apply(coordinator), task -> calls.soon(task::run))
          .join();
    } catch (CompletionException e) {
      throw (RuntimeException) e.getCause();
    }
  }

  @Override
  public void close() {
    loop.close();
  }

  private void onTelemetry(TelemetryEvent event) {
    if (event instanceof TelemetryEvent.TablesChanged changed) {
      summaries = changed.tables();
    }
  }
}
