package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.APPEND;
import static io.urutau.engine.coordinator.SamplePipeline.SOURCE;
import static io.urutau.engine.coordinator.SamplePipeline.TARGET;
import static io.urutau.engine.coordinator.SamplePipeline.UPSERT;
import static io.urutau.engine.coordinator.SamplePipeline.assertFails;
import static io.urutau.engine.coordinator.SamplePipeline.contents;
import static io.urutau.engine.coordinator.SamplePipeline.managed;
import static io.urutau.engine.coordinator.SamplePipeline.plan;
import static io.urutau.engine.coordinator.SamplePipeline.published;
import static io.urutau.engine.coordinator.SamplePipeline.recordAt;
import static io.urutau.engine.coordinator.SamplePipeline.wildcard;
import static io.urutau.engine.coordinator.SamplePipeline.withRequest;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.Epoch;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.sink.TargetLookup;
import io.urutau.state.AppendState;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TableState;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * Opens epochs as a run does: it claims the pipeline, plans the start, and carries the plan out.
 */
class TableStarterTest {
  private static final TableName USERS = new TableName("shop", "users");

  @AutoClose private final TestEpoch epochs = new TestEpoch();
  private final FakeSink sink = epochs.sink;
  private FakeSource source = FakeSource.database().withTable(SOURCE, "id");

  @Test
  void aDatabasesTableIsStagedAtThePresentPositionWithNumbersSetAsideForItsCopy() {
    Epoch epoch = open(plan(List.of(APPEND)));

    TableState state = sink.stateOf(TARGET);
    assertThat(epoch.from()).isEqualTo("100");
    assertThat(state.published()).isNull();
    assertThat(state.copy().staged().append().lastSeq()).isEqualTo(AppendState.COPY_NUMBERS);
  }

  @Test
  void aTopicsTargetIsPublishedEmptyAtTheStartOfTheLog() {
    useBroker(10);

    Epoch epoch = open(plan(List.of(APPEND)));

    TableState state = sink.stateOf(TARGET);
    assertThat(epoch.from()).isEqualTo("10");
    assertThat(state.copy()).isNull();
    assertThat(state.published().append().lastSeq()).isZero();
  }

  @Test
  void aTableThatResumesIsAttachedInADatabaseAndNotDescribedInABroker() {
    stored(recordAt(50, UPSERT));
    assertThat(open(plan(List.of(UPSERT))).from()).isEqualTo("50");
    assertThat(source.attached).containsExactly(UPSERT);

    useBroker(0);
    source.unreadable.add(SOURCE);
    assertThat(open(plan(List.of(UPSERT))).from()).isEqualTo("50");
    assertThat(source.attached).isEmpty();
  }

  @Test
  void aLostLogStopsTheStartBeforeAnythingIsAttached() {
    stored(recordAt(50, UPSERT));
    source.logStart = 60;

    assertFails(() -> open(plan(List.of(UPSERT))), FakeSource.LOG_LOST);
    assertThat(source.attached).isEmpty();
  }

  @Test
  void aRepairIsStagedBesideThePublishedRowsAndUsesUpItsRequest() {
    stored(withRequest(recordAt(50, UPSERT), new RecopyRequest("it was rewritten", false, true)));

    open(plan(List.of(UPSERT)));

    assertThat(sink.stateOf(TARGET).published()).isEqualTo(contents(UPSERT, 20));
    assertThat(sink.stateOf(TARGET).copy().repair()).isTrue();
    assertThat(sink.stored.recopies()).isEmpty();
  }

  @Test
  void keepRowsMovesATopicsTargetPastTheGapAndMarksItAsIncomplete() {
    useBroker(60);
    stored(withRequest(recordAt(50, UPSERT), new RecopyRequest("resync --keep-rows", true, true)));

    open(plan(List.of(UPSERT)));

    TableState state = sink.stateOf(TARGET);
    assertThat(state.copy()).isNull();
    assertThat(state.published().position().label()).isEqualTo("60");
    assertThat(state.published().whole()).isFalse();
  }

  @Test
  void aGoTableBehindItsTopicIsLeftUntouchedUntilKeepRowsIsAskedFor() {
    useBroker(60);
    TargetLookup ofGo =
        new TargetLookup.Unmanaged(
            "40", true, SamplePipeline.KEYED_SCHEMA.columns(), FakeSource.NO_GRANT.error(TARGET));
    sink.targets.put(TARGET, ofGo);
    assertThat(refusal(plan(List.of(UPSERT)))).contains(FakeSource.LOG_LOST.id());
    assertThat(sink.targets).containsEntry(TARGET, ofGo);

    RecordRequests.recopy(
        sink, Map.of(TARGET, new RecopyRequest("resync --keep-rows", true, true)));
    assertThat(open(plan(List.of(UPSERT))).from()).isEqualTo("60");
    assertThat(sink.stateOf(TARGET).published().whole()).isFalse();
  }

  @Test
  void aTableWithAnErrorIsLeftOutAndKeepsItsPosition() {
    source.withTable(USERS, "id").unreadable.add(SOURCE);
    assertThat(open(plan(List.of(), wildcard("shop"))).tables())
        .map(table -> table.route().source())
        .containsExactly(USERS);

    stored(recordAt(50, UPSERT));
    assertThat(refusal(plan(List.of(UPSERT)))).contains(FakeSource.NO_GRANT.id(), "shop.orders");
    assertThat(sink.stored.detached().get("lake.orders").held().position().label()).isEqualTo("50");
  }

  @Test
  void aPausedTableIsNotStartedAndItsTargetIsNotTouched() {
    stored(withRequest(recordAt(50, UPSERT), new RecopyRequest("resync", true, false)));
    RecordRequests.pause(sink, List.of(TARGET));

    assertThat(open(plan(List.of(UPSERT))).tables()).isEmpty();
    assertThat(sink.stateOf(TARGET)).isEqualTo(published(UPSERT, 20));
    assertThat(sink.stored.recopies()).hasSize(1);
  }

  @Test
  void aTableThatTheLogHasLeftBehindIsRepaired() {
    stored(recordAt(70));
    source.logStart = 60;

    open(plan(List.of(UPSERT)));

    assertThat(sink.stateOf(TARGET).copy().repair()).isTrue();
  }

  @Test
  void aWildcardThatExcludesAColumnWhichNoMatchHasStartsNoTable() {
    assertThat(open(plan(List.of(), wildcard("shop", "ntoe"))).tables()).isEmpty();

    assertThat(open(plan(List.of(), wildcard("shop", "note"))).tables()).hasSize(1);
  }

  private void useBroker(long logStart) {
    source = FakeSource.broker().withTable(SOURCE, "id");
    source.logStart = logStart;
  }

  /** Gives the destination this record, and an upsert table that is published at position 20. */
  private void stored(PipelineRecord record) {
    sink.stored = record;
    sink.targets.put(TARGET, managed(published(UPSERT, 20)));
  }

  private Epoch open(PipelinePlan plan) {
    epochs.source = source;
    return epochs.open(plan, null);
  }

  /** Opens an epoch, and returns the error with which the table was left out. */
  private String refusal(PipelinePlan plan) {
    assertThat(open(plan).tables()).noneMatch(table -> table.route().target().equals(TARGET));
    return sink.stored.detached().get(TARGET.toString()).error().toString();
  }
}
