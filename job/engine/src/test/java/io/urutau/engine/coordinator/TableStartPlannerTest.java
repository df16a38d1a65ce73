package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.APPEND;
import static io.urutau.engine.coordinator.SamplePipeline.TARGET;
import static io.urutau.engine.coordinator.SamplePipeline.UPSERT;
import static io.urutau.engine.coordinator.SamplePipeline.assertFails;
import static io.urutau.engine.coordinator.SamplePipeline.at;
import static io.urutau.engine.coordinator.SamplePipeline.bootstrapped;
import static io.urutau.engine.coordinator.SamplePipeline.contents;
import static io.urutau.engine.coordinator.SamplePipeline.copying;
import static io.urutau.engine.coordinator.SamplePipeline.filtered;
import static io.urutau.engine.coordinator.SamplePipeline.managed;
import static io.urutau.engine.coordinator.SamplePipeline.manual;
import static io.urutau.engine.coordinator.SamplePipeline.published;
import static io.urutau.engine.coordinator.SamplePipeline.recordAt;
import static io.urutau.engine.coordinator.SamplePipeline.withRequest;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.input.InitialLoad;
import io.urutau.error.UrutauException;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TableRoute;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.TargetLookup;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TableState;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** How a target starts that is missing, or that has this pipeline's state. */
class TableStartPlannerTest {
  private static final RecopyRequest RESYNC = new RecopyRequest("resync", true, false);
  private static final RecopyRequest KEEP_ROWS =
      new RecopyRequest("resync --keep-rows", true, true);
  private static final RecopyRequest REPAIR = new RecopyRequest("it was rewritten", false, true);
  private static final RecopyRequest RECOPY = new RecopyRequest("its key changed", false, false);

  private FakeSource source = FakeSource.database();
  private PipelineRecord record = recordAt(50, UPSERT);
  private boolean present = true;

  @Test
  void aMissingTargetIsCopied() {
    record = null;
    assertThat(start(UPSERT, new TargetLookup.Absent()))
        .isEqualTo(new TableStart.NewCopy(UPSERT, null, null));
    TableRoute verified = bootstrapped(UPSERT, TablePolicies.Bootstrap.ADOPT_VERIFY, null);
    assertThat(start(verified, new TargetLookup.Absent()))
        .isEqualTo(new TableStart.NewCopy(verified, null, null));
  }

  @ParameterizedTest
  @EnumSource(names = {"NONE", "ADOPT"})
  void aMissingTargetStartsEmptyIfTheSpecWantsNoCopyUnlessAUserAsksForOne(
      TablePolicies.Bootstrap bootstrap) {
    TableRoute route = bootstrapped(UPSERT, bootstrap, "30");
    assertThat(start(route, new TargetLookup.Absent()))
        .isEqualTo(new TableStart.Adopt(route, List.of(), at(30), false, null));

    record = withRequest(record, RESYNC);
    assertThat(start(route, new TargetLookup.Absent()))
        .isEqualTo(new TableStart.NewCopy(route, null, null));
  }

  @Test
  void aTableResumesAtItsOwnPositionOrAtTheRecordsWhicheverIsLater() {
    assertResumes(UPSERT, published(UPSERT, 20), 50);
    assertResumes(UPSERT, published(UPSERT, 70), 70);

    record = null;
    assertResumes(UPSERT, published(UPSERT, 20), 20);
  }

  @Test
  void unprovenRowsAreRepairedUnlessTheTableHoldsHistory() {
    record = recordAt(50);
    Function<TableRoute, TableStart> unproven =
        route ->
            start(route, new TargetLookup.Managed(managed(published(route, 20)).stored(), true));

    assertThat(unproven.apply(UPSERT))
        .isInstanceOfSatisfying(
            TableStart.NewCopy.class, copy -> assertThat(copy.why().repair()).isTrue());
    assertThat(unproven.apply(APPEND)).isInstanceOf(TableStart.Resume.class);
  }

  @Test
  void aTargetThatWasRestoredFromABackupFailsUntilAResync() {
    TableState restored = new TableState("shop", 4, "earlier", contents(UPSERT, 20), null);
    assertFails(() -> start(UPSERT, restored), EngineCodes.BEHIND_RECORD, "commit 4", "commit 5");

    record = withRequest(record, RESYNC);
    assertCopied(UPSERT, restored, RESYNC);
  }

  @Test
  void aTableThatTheRecordWentOnWithoutResumesAtItsOwnPosition() {
    record = recordAt(50);

    assertResumes(UPSERT, published(UPSERT, 20), 20);
    assertResumes(APPEND, published(APPEND, 20), 20);
  }

  @Test
  void afterAGapInTheLogAKeyedTableIsRepairedAndAnAppendTableKeepsItsHistory() {
    record = recordAt(50);
    TableState keyed = published(UPSERT, 20);

    assertThat(planner().planAfterGap((TableStart.Resume) start(UPSERT, keyed)))
        .isEqualTo(
            new TableStart.NewCopy(
                UPSERT,
                keyed,
                new RecopyRequest("the log no longer reaches back to its position", false, true)));
    assertFails(
        () -> planner().planAfterGap((TableStart.Resume) start(APPEND, published(APPEND, 20))),
        EngineCodes.LOG_GONE,
        "stands at 20");
  }

  @Test
  void aChangedSpecHasAnUpsertTableCopiedAgain() {
    TableStart.NewCopy start = (TableStart.NewCopy) start(filtered(UPSERT), published(UPSERT, 50));
    assertThat(start.why().reason()).contains(UPSERT.declaration(), filtered(UPSERT).declaration());
    assertThat(start.why().repair()).isFalse();
  }

  @Test
  void aChangedSpecTurnsARequestedRepairIntoAFullCopy() {
    record = withRequest(record, REPAIR);
    assertFails(
        () -> start(filtered(manual(UPSERT)), published(UPSERT, 50)),
        EngineCodes.RECOPY_NEEDED,
        "the spec asks for");
  }

  @Test
  void aCopyThatNoUserAskedForReplacesNeitherHistoryNorAManualTable() {
    record = withRequest(record, RECOPY);
    assertCopied(UPSERT, published(UPSERT, 50), RECOPY);
    assertFails(
        () -> start(manual(UPSERT), published(UPSERT, 50)),
        EngineCodes.RECOPY_NEEDED,
        "its key changed",
        "recopy: manual");
    assertFails(() -> start(APPEND, published(APPEND, 50)), EngineCodes.RECOPY_NEEDED, "history");
  }

  @Test
  void anAppendTablesHistoryIsKeptEvenIfTheSpecNowSaysUpsert() {
    assertFails(() -> start(UPSERT, published(APPEND, 50)), EngineCodes.RECOPY_NEEDED, "history");
  }

  @Test
  void aResyncReplacesAnyTable() {
    record = withRequest(record, RESYNC);
    assertCopied(manual(UPSERT), published(UPSERT, 50), RESYNC);
    assertCopied(APPEND, published(APPEND, 50), RESYNC);
  }

  @Test
  void aRepairRunsEvenWithManualRecopy() {
    record = withRequest(record, REPAIR);
    assertCopied(manual(UPSERT), published(UPSERT, 50), REPAIR);
  }

  @Test
  void anInterruptedCopyOfAKeyedTableResumesUnlessTheSourceFailedOver() {
    TableState state = copying(UPSERT, null, 50);
    assertResumes(UPSERT, state, 50);

    source.failedOver = true;
    assertCopied(UPSERT, state, null);
    assertResumes(UPSERT, published(UPSERT, 50), 50);
  }

  @Test
  void anInterruptedCopyOfAnAppendTableBeginsAgainWithoutAnotherResync() {
    assertCopied(APPEND, copying(APPEND, null, 50), null);
    assertCopied(
        APPEND,
        copying(APPEND, contents(APPEND, 20), 50),
        new RecopyRequest("its copy was interrupted", false, false));
  }

  @Test
  void aDroppedTableResumesOnlyToReadItsLastChanges() {
    present = false;
    TableStart gone = new TableStart.SourceGone(UPSERT, true);
    assertResumes(UPSERT, published(UPSERT, 20), 50);
    assertThat(start(UPSERT, copying(UPSERT, null, 50))).isEqualTo(gone);

    for (PipelineRecord other :
        List.of(recordAt(50), withRequest(record, RECOPY), withRequest(record, RESYNC))) {
      record = other;
      assertThat(start(UPSERT, published(UPSERT, 50))).isEqualTo(gone);
    }
  }

  @Test
  void anExternallyModifiedTargetIsReplacedOnlyWhenAUserAsks() {
    TableState state = published(UPSERT, 50);
    UrutauException refusal = SinkCodes.MOVED.error(TARGET);
    TargetLookup found = new TargetLookup.ExternallyModified(managed(state).stored(), refusal);
    assertThatThrownBy(() -> start(UPSERT, found)).isSameAs(refusal);

    record = withRequest(record, REPAIR);
    assertThatThrownBy(() -> start(UPSERT, found)).isSameAs(refusal);

    record = withRequest(record, RESYNC);
    assertThat(start(UPSERT, found)).isEqualTo(new TableStart.NewCopy(UPSERT, state, RESYNC));

    present = false;
    assertThat(start(UPSERT, found)).isEqualTo(new TableStart.SourceGone(UPSERT, true));
  }

  @Test
  void aTopicsTargetIsLoadedAgainOnlyWhenAUserAsks() {
    source = FakeSource.broker();
    assertResumes(UPSERT, published(UPSERT, 20), 50);
    assertFails(
        () -> start(filtered(UPSERT), published(UPSERT, 50)),
        EngineCodes.RECOPY_NEEDED,
        "may no longer have");

    record = withRequest(record, RESYNC);
    assertCopied(filtered(UPSERT), published(UPSERT, 50), RESYNC);
  }

  @Test
  void aTopicsTargetKeepsItsRowsOnlyIfTheSpecIsUnchanged() {
    source = FakeSource.broker();
    record = withRequest(record, KEEP_ROWS);
    TableStart start = start(UPSERT, published(UPSERT, 50));
    assertThat(start.skipsGap(InitialLoad.of(source))).isTrue();
    assertThat(start.skipsGap(InitialLoad.of(FakeSource.database()))).isFalse();
    assertFails(
        () -> start(filtered(UPSERT), published(UPSERT, 50)),
        EngineCodes.RECOPY_NEEDED,
        "its rows cannot be kept");
  }

  @Test
  void aTopicsInterruptedLoadBeginsAgain() {
    source = FakeSource.broker();
    assertCopied(UPSERT, copying(UPSERT, null, 0), null);
    assertCopied(
        UPSERT,
        copying(UPSERT, contents(UPSERT, 20), 0),
        new RecopyRequest("its resync was interrupted", true, false));
  }

  private void assertResumes(TableRoute route, TableState state, long from) {
    assertThat(start(route, state))
        .isEqualTo(new TableStart.Resume(route, managed(state).stored(), at(from)));
  }

  private void assertCopied(TableRoute route, TableState state, RecopyRequest why) {
    assertThat(start(route, state)).isEqualTo(new TableStart.NewCopy(route, state, why));
  }

  private TableStart start(TableRoute route, TableState state) {
    return start(route, managed(state));
  }

  private TableStart start(TableRoute route, TargetLookup found) {
    return planner().plan(route, found, present);
  }

  private TableStartPlanner planner() {
    return new TableStartPlanner(source, InitialLoad.of(source), record);
  }
}
