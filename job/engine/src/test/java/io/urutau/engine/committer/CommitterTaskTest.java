package io.urutau.engine.committer;

import static io.urutau.engine.protocol.SampleMessages.assign;
import static io.urutau.engine.protocol.SampleMessages.boundary;
import static io.urutau.engine.protocol.SampleMessages.end;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.engine.protocol.CoordinatorUplink;
import io.urutau.engine.protocol.ScriptedSink;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.sink.SinkCodes;
import io.urutau.source.SourceCodes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommitterTaskTest {
  private final List<WorkerReport> reports = new CopyOnWriteArrayList<>();

  @TempDir Path scratch;

  @Test
  void moreRetryingTablesThanThreadsDelayNoOtherAndCommitAfterTheOutage() {
    AtomicBoolean outage = new AtomicBoolean(true);
    try (CommitterTask committer =
        committerThat(
            table -> {
              if (outage.get() && !table.equals("t0")) {
                throw SourceCodes.COPY_OUTDATED.error(table, "this stands for a temporary error");
              }
            })) {
      List<Integer> retrying = IntStream.rangeClosed(1, 50).boxed().toList();
      retrying.forEach(
          table -> Stream.of(assign(table), boundary(table, 1)).forEach(committer::accept));
      eventually(() -> assertThat(tables(WorkerReport.CommitRetried.class)).containsAll(retrying));

      Stream.of(assign(0), boundary(0, 1)).forEach(committer::accept);
      eventually(() -> assertThat(tables(WorkerReport.Committed.class)).containsExactly(0));

      outage.set(false);
      eventually(
          () -> assertThat(tables(WorkerReport.Committed.class)).hasSize(51).containsAll(retrying));
    }
  }

  @Test
  void aFailedCommitIsBlamedOnItsTableWhichCommitsNothingMoreAndStillCloses() {
    AtomicBoolean first = new AtomicBoolean(true);
    try (CommitterTask committer =
        committerThat(
            table -> {
              if (table.equals("t1") && first.getAndSet(false)) {
                throw SinkCodes.MISSING.error(table);
              }
            })) {
      for (int table : List.of(1, 2)) {
        Stream.of(assign(table), boundary(table, 1), boundary(table, 2), end(table))
            .forEach(committer::accept);
      }

      eventually(
          () -> assertThat(tables(WorkerReport.TableClosed.class)).containsExactlyInAnyOrder(1, 2));
      assertThat(tables(WorkerReport.Committed.class)).containsOnly(2);
      assertThat(reports)
          .filteredOn(WorkerReport.Failed.class::isInstance)
          .extracting(report -> ((WorkerReport.Failed) report).table().id())
          .containsExactly(1);
    }
  }

  private CommitterTask committerThat(Consumer<String> beforeEachCommit) {
    CoordinatorUplink uplink =
        new CoordinatorUplink() {
          @Override
          public void report(WorkerReport report) {
            reports.add(report);
          }

          @Override
          public void sendTelemetry(TelemetryEvent telemetry) {}

          @Override
          public void crash(Throwable failure) {
            throw new AssertionError(failure);
          }
        };
    CommitterTask committer =
        new CommitterTask(new ScriptedSink(beforeEachCommit), scratch, uplink);
    committer.execute(new WorkerCommand.OpenEpoch(1));
    return committer;
  }

  private List<Integer> tables(Class<? extends WorkerReport.TableReport> kind) {
    return reports.stream()
        .filter(kind::isInstance)
        .map(kind::cast)
        .map(report -> report.table().id())
        .toList();
  }

  private static void eventually(ThrowingRunnable check) {
    await().atMost(Duration.ofMinutes(1)).untilAsserted(check);
  }
}
