package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.APPEND;
import static io.urutau.engine.coordinator.SamplePipeline.SOURCE;
import static io.urutau.engine.coordinator.SamplePipeline.TARGET;
import static io.urutau.engine.coordinator.SamplePipeline.UPSERT;
import static io.urutau.engine.coordinator.SamplePipeline.assertFails;
import static io.urutau.engine.coordinator.SamplePipeline.at;
import static io.urutau.engine.coordinator.SamplePipeline.generation;
import static io.urutau.engine.coordinator.SamplePipeline.plan;
import static io.urutau.engine.coordinator.SamplePipeline.upsertOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.error.UrutauException;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.source.LogPosition;
import io.urutau.state.DetachedTable;
import io.urutau.state.RecopyRequest;
import io.urutau.state.StoredError;
import io.urutau.state.TablePhase;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Feeds workers' reports to the coordinator of an epoch whose tables resume at position 50. */
class EpochCoordinatorTest {
  private static final RecopyRequest REPAIR =
      new RecopyRequest("a delete cascades to it", false, true);
  private static final TableRoute USERS = upsertOf("users");
  private static final TableGeneration ORDERS = generation(0);
  private static final UrutauException NO_GRANT = FakeSource.NO_GRANT.error(SOURCE);

  @AutoClose private final TestEpoch epoch = new TestEpoch();
  private final FakeSink sink = epoch.sink;

  @Test
  void theReadersStartWhenTheLastCommitterIsReady() {
    epoch.resume(UPSERT);
    Epoch opened = epoch.open(plan(List.of(UPSERT)), null);

    epoch.report(new WorkerReport.CommitterReady(1));
    assertThat(epoch.sentToReader).isEmpty();
    assertThat(epoch.ask(EpochCoordinator::drain)).isFalse();

    epoch.report(new WorkerReport.CommitterReady(1));
    assertThat(epoch.sentToReader)
        .containsExactly(new WorkerCommand.OpenEpoch(1), new WorkerCommand.ReadLog(opened));
  }

  @Test
  void aPositionIsConfirmedToTheSourceOnlyAfterTheRecordHasIt() {
    read(UPSERT, null);

    sink.beforeWrite =
        () -> {
          throw FakeSource.UNREACHABLE.error();
        };
    assertFails(() -> epoch.advanceTo(70), FakeSource.UNREACHABLE);
    assertThat(epoch.sent(WorkerCommand.Confirm.class)).isEmpty();

    sink.beforeWrite = () -> {};
    epoch.tell(EpochCoordinator::writeHeartbeat);
    assertThat(sink.stored.progress().position().label()).isEqualTo("70");
    assertThat(confirmed()).isEqualTo("70");
  }

  @Test
  void theGoalIsReachedWhenItIsCommittedAndNoTableNeedsACopy() {
    read(UPSERT, at(80));
    epoch.advanceTo(70);
    assertThat(epoch.ask(EpochCoordinator::reachedGoal)).isFalse();

    epoch.advanceTo(80);
    assertThat(epoch.ask(EpochCoordinator::reachedGoal)).isTrue();

    epoch.report(new WorkerReport.RecopyNeeded(1, ORDERS, REPAIR, false));
    assertThat(epoch.ask(EpochCoordinator::reachedGoal)).isFalse();
  }

  @Test
  void aRunThatIsToEndFinishesTheOtherTablesAndNamesTheFailedOne() {
    read(UPSERT, at(80));
    failOrders();
    assertThat(epoch.ask(EpochCoordinator::reachedGoal)).isFalse();

    epoch.advanceTo(80);
    assertThat(epoch.ask(EpochCoordinator::reachedGoal)).isTrue();
    assertThat(epoch.ask(EpochCoordinator::failures))
        .containsOnly(Map.entry("lake.orders", NO_GRANT));
  }

  @Test
  void aFailedTableKeepsItsPositionAndItsLogWhileTheOthersGoOn() {
    read(UPSERT, null);
    failOrders();
    epoch.advanceTo(55);

    assertThat(epoch.sent(WorkerCommand.CloseTable.class))
        .containsExactly(new WorkerCommand.CloseTable(ORDERS));
    assertThat(sink.stored.progress().position().label()).isEqualTo("55");
    assertThat(sink.stored.progress().tables()).containsOnlyKeys("lake.users");
    assertThat(orders().phase()).isEqualTo(TablePhase.FAILED);
    assertThat(orders().error()).isEqualTo(StoredError.of(NO_GRANT.event()));
    assertThat(orders().held().bytes()).isEqualTo(5L << 30);
    assertThat(confirmed()).isEqualTo("50");
  }

  /** The reader reports the failure and the committer the end, so they can come in either order. */
  @Test
  void aTableThatEndsBeforeItsFailureIsHeardKeepsItsPositionAndTriesAgain() {
    read(UPSERT, null);
    epoch.report(new WorkerReport.TableClosed(1, ORDERS));
    epoch.report(new WorkerReport.Failed(1, ORDERS, NO_GRANT));
    epoch.advanceTo(55);

    assertThat(confirmed()).isEqualTo("50");
    assertThat(orders().phase()).isEqualTo(TablePhase.FAILED);

    RecordRequests.retry(sink, List.of(TARGET));
    epoch.advanceTo(56);
    assertThat(epoch.awaitFollowed().from()).isEqualTo("50");
  }

  @Test
  void aRetryStartsANewGenerationAndReportsOfTheOldOneAreDropped() {
    read(UPSERT, null);
    failOrders();
    RecordRequests.retry(sink, List.of(TARGET));
    epoch.advanceTo(55);

    TableAssignment again = epoch.awaitFollowed();
    assertThat(again.table()).isEqualTo(new TableGeneration(0, 2));
    assertThat(again.from()).isEqualTo("50");
    assertThat(sink.stored.retries()).isEmpty();

    failOrders();
    assertThat(epoch.sent(WorkerCommand.CloseTable.class)).hasSize(1);
  }

  @Test
  void beyondMaxHeldLogAKeyedTableLetsTheLogGoAndIsRepairedLater() {
    read(UPSERT, null);
    pauseOrders();
    epoch.advanceTo(60);
    assertThat(confirmed()).isEqualTo("50");

    epoch.advanceTo(61);
    assertThat(confirmed()).isEqualTo("61");
    assertThat(orders().held()).isNull();

    RecordRequests.unpause(sink, List.of(TARGET));
    epoch.advanceTo(62);
    assertThat(epoch.awaitFollowed().state().copy().repair()).isTrue();
  }

  @Test
  void aTableWithHistoryNeverLetsTheLogGo() {
    read(APPEND, null);
    pauseOrders();

    epoch.advanceTo(99);

    assertThat(orders().phase()).isEqualTo(TablePhase.PAUSED);
    assertThat(confirmed()).isEqualTo("50");
  }

  @Test
  void withOnTableErrorStopATablesErrorEndsTheRun() {
    epoch.resume(UPSERT);
    PipelinePlan plan = plan(List.of(UPSERT));
    epoch.read(
        new PipelinePlan(
            plan.pipeline(),
            plan.originalName(),
            plan.source(),
            plan.sink(),
            plan.routes(),
            plan.commitInterval(),
            plan.wildcards(),
            PipelinePlan.OnTableError.STOP),
        null);

    assertFails(this::failOrders, FakeSource.NO_GRANT);
  }

  @Test
  void noTableIsBlamedForAnOutageThatAlsoKeepsTheRecordFromBeingWritten() {
    read(UPSERT, null);
    sink.beforeWrite =
        () -> {
          throw FakeSource.UNREACHABLE.error();
        };

    assertFails(
        () -> epoch.report(new WorkerReport.Failed(1, ORDERS, FakeSource.UNREACHABLE.error())),
        FakeSource.UNREACHABLE);
    assertThat(epoch.sent(WorkerCommand.CloseTable.class)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onlyARepairAfterACascadeWaitsForTheThrottle(boolean cascade) {
    read(UPSERT, null);
    long now = System.nanoTime();
    epoch.services.repairThrottle().copyBegun(TARGET, now - TimeUnit.HOURS.toNanos(1));
    epoch.services.repairThrottle().copyEnded(TARGET, now);

    epoch.report(new WorkerReport.RecopyNeeded(1, ORDERS, REPAIR, cascade));

    Instant soon = Instant.now().plusSeconds(60);
    assertThat(epoch.awaitSummary(TablePhase.COPYING).retryAt().isAfter(soon)).isEqualTo(cascade);
  }

  @Test
  void aTopicsTableThatNeedsANewCopyFails() {
    epoch.source = FakeSource.broker();
    read(UPSERT, null);

    epoch.report(new WorkerReport.RecopyNeeded(1, ORDERS, REPAIR, false));

    assertThat(epoch.awaitSummary(TablePhase.FAILED).error().toString())
        .contains(EngineCodes.RECOPY_NEEDED.id(), REPAIR.reason());
  }

  @Test
  void aDroppedTableIsMarkedInItsTargetAndHoldsNoLog() {
    read(UPSERT, null);
    epoch.advanceTo(55);
    epoch.source.drop(SOURCE);

    epoch.report(new WorkerReport.SourceGone(1, ORDERS, false));
    epoch.report(new WorkerReport.TableClosed(1, ORDERS));
    epoch.awaitSummary(TablePhase.SOURCE_DROPPED);
    epoch.advanceTo(60);

    assertThat(sink.markedDropped).containsExactly(TARGET);
    assertThat(confirmed()).isEqualTo("60");
  }

  private void read(TableRoute orders, LogPosition goal) {
    epoch.resume(orders, USERS);
    epoch.read(plan(List.of(orders, USERS)), goal);
  }

  private void failOrders() {
    epoch.report(new WorkerReport.Failed(1, ORDERS, NO_GRANT));
    epoch.report(new WorkerReport.TableClosed(1, ORDERS));
  }

  private void pauseOrders() {
    RecordRequests.pause(sink, List.of(TARGET));
    epoch.tell(EpochCoordinator::writeHeartbeat);
    epoch.report(new WorkerReport.TableClosed(1, ORDERS));
  }

  private DetachedTable orders() {
    return sink.stored.detached().get("lake.orders");
  }

  private String confirmed() {
    List<WorkerCommand.Confirm> all = epoch.sent(WorkerCommand.Confirm.class);
    return all.get(all.size() - 1).position();
  }
}
