package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.assignment;
import static io.urutau.engine.coordinator.SamplePipeline.generation;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.WorkerReport;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import io.urutau.row.TableSchema;
import io.urutau.sink.StoredTable;
import io.urutau.source.NumberedPosition;
import io.urutau.source.SourceTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CommitTrackerTest {

  @Test
  void aBoundaryCountsOnceEveryTableOfItIsCommittedInWhateverOrderThatIsHeard() {
    CommitTracker commitTracker = tracker("10", "10");
    commitTracker.add(commit(0, 1));
    commitTracker.add(boundary(1, "20", 0, 1));
    assertThat(commitTracker.takeAdvance()).isEmpty();

    commitTracker.add(commit(1, 1));

    assertThat(snapshots(commitTracker)).isEqualTo("20: [after boundary 1, after boundary 1]");
  }

  @Test
  void anIdleTableKeepsItsSnapshotWhileThePositionMoves() {
    CommitTracker commitTracker = tracker("10", "10");
    commitTracker.add(boundary(1, "20", 0));
    commitTracker.add(commit(0, 1));
    commitTracker.add(boundary(2, "30"));

    assertThat(snapshots(commitTracker)).isEqualTo("30: [after boundary 1, after boundary 0]");
  }

  @Test
  void aPositionThatSomeTableHasNoSnapshotAtIsPassedOver() {
    CommitTracker commitTracker = tracker("10", "10");
    commitTracker.add(boundary(1, "20", 0, 1));
    commitTracker.add(boundary(2, "30", 0, 1));
    commitTracker.add(commit(0, 2));
    commitTracker.add(commit(1, 1));
    assertThat(commitTracker.hasSettled()).isTrue();
    assertThat(commitTracker.takeAdvance()).isEmpty();

    commitTracker.add(commit(1, 2));

    assertThat(snapshots(commitTracker)).isEqualTo("30: [after boundary 2, after boundary 2]");
  }

  @Test
  void nothingIsRecordedUntilTheLogReachesATableThatBeganAhead() {
    CommitTracker commitTracker = tracker("10", "25");
    commitTracker.add(boundary(1, "20"));
    assertThat(commitTracker.takeAdvance()).isEmpty();

    commitTracker.add(boundary(2, "25"));

    assertThat(snapshots(commitTracker)).isEqualTo("25: [after boundary 0, after boundary 0]");
  }

  @Test
  void aTableThatIsRemovedHoldsThePositionBackNoLonger() {
    CommitTracker commitTracker = tracker("10", "10");
    commitTracker.add(boundary(1, "20", 0, 1));
    commitTracker.add(commit(0, 1));

    commitTracker.remove(generation(1));

    assertThat(snapshots(commitTracker)).isEqualTo("20: [after boundary 1]");
  }

  @Test
  void thePositionMovesOnWhileANewcomerCatchesUpAndThenListsIt() {
    CommitTracker commitTracker = tracker("10");
    commitTracker.add(assignment(1, route("t1"), stored(0), 5, 20), true);
    commitTracker.add(boundary(1, "20"));
    assertThat(snapshots(commitTracker)).isEqualTo("20: [after boundary 0]");
    assertThat(commitTracker.takeCaughtUp()).containsExactly(generation(0));

    // Its old snapshot lacks the changes that it has read while it caught up.
    commitTracker.add(new WorkerReport.TablesFollowed(1, List.of(generation(1)), "25", true));
    commitTracker.add(boundary(2, "25"));
    assertThat(snapshots(commitTracker)).isEqualTo("25: [after boundary 0]");

    commitTracker.add(boundary(3, "30", 1));
    commitTracker.add(commit(1, 3));
    assertThat(snapshots(commitTracker)).isEqualTo("30: [after boundary 0, after boundary 3]");
    assertThat(commitTracker.takeCaughtUp()).containsExactly(generation(1));
  }

  @Test
  void aTableThatJoinsAheadOfTheMainStreamIsListedOnceThatHasReadAsFar() {
    CommitTracker commitTracker = tracker("10");
    commitTracker.add(assignment(1, route("t1"), stored(0), 5, 20), true);
    commitTracker.add(new WorkerReport.TablesFollowed(1, List.of(generation(1)), "28", true));

    commitTracker.add(boundary(1, "25", 1));
    commitTracker.add(commit(1, 1));
    assertThat(snapshots(commitTracker)).isEqualTo("25: [after boundary 0]");

    commitTracker.add(boundary(2, "28"));
    assertThat(snapshots(commitTracker)).isEqualTo("28: [after boundary 0, after boundary 1]");
  }

  @Test
  void aPositionAtWhichATableIsNotExactIsPassedOver() {
    CommitTracker commitTracker = tracker("10", "10");

    commitTracker.add(
        new WorkerReport.BoundarySent(
            1, 1, "20", Instant.EPOCH, List.of(), List.of(generation(1)), List.of(), false));

    assertThat(commitTracker.takeAdvance()).isEmpty();
  }

  private static CommitTracker tracker(String... starts) {
    CommitTracker commitTracker = new CommitTracker(NumberedPosition::parse);
    for (int table = 0; table < starts.length; table++) {
      commitTracker.add(
          assignment(table, route("t" + table), stored(0), Long.parseLong(starts[table]), 100),
          false);
      commitTracker.add(
          new WorkerReport.TablesFollowed(1, List.of(generation(table)), "10", false));
    }
    return commitTracker;
  }

  private static TableRoute route(String table) {
    TableName name = new TableName("lake", table);
    return new TableRoute(name, name, WriteMode.APPEND, List.of(), List.of(), true, 1);
  }

  private static WorkerReport.BoundarySent boundary(
      long number, String position, Integer... tables) {
    return new WorkerReport.BoundarySent(
        1,
        number,
        position,
        Instant.EPOCH,
        Stream.of(tables).map(SamplePipeline::generation).toList(),
        List.of(),
        List.of(),
        false);
  }

  private static WorkerReport.Committed commit(int table, long boundary) {
    return new WorkerReport.Committed(
        1, generation(table), boundary, Instant.EPOCH, 1, stored(boundary));
  }

  private static StoredTable stored(long boundary) {
    SourceTable source =
        new SourceTable(new TableName("public", "t"), new TableSchema(List.of(), List.of()), "");
    TableContents published = new TableContents(new StoredPosition("0/1", "0/1"), source, "");
    return new StoredTable(
        new TableState("p", boundary, "author", published, null), "after boundary " + boundary);
  }

  private static String snapshots(CommitTracker commitTracker) {
    PipelineRecord.RecordedProgress progress = commitTracker.takeAdvance().orElseThrow().progress();
    return progress.position().label()
        + ": "
        + progress.tables().values().stream().map(PipelineRecord.RecordedTable::snapshot).toList();
  }
}
