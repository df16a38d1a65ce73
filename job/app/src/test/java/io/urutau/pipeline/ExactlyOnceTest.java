package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.state.CopyState;
import io.urutau.state.PipelineRecord;
import io.urutau.testing.servers.RestCatalogServer;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Checks the delivery guarantees under traffic and crashes. No test here has a Flink checkpoint to
 * recover from.
 */
class ExactlyOnceTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"POSTGRES, 2", "POSTGRES, 3", "MYSQL, 2"})
  void everySnapshotIsAStateOfTheSourceWhateverIsCancelledWhen(SqlEngine engine, int format) {
    try (TestPipeline mirror = new TestPipeline(engine, folder);
        BankWorkload bank = new BankWorkload(mirror, 2_000)) {
      mirror.sinkKeys.put("formatVersion", format);
      for (int round = 1; round <= 4; round++) {
        long commits = 4L * round;
        try (TestJob job = TestJob.start(mirror.run(false, 500, 0))) {
          job.awaitThat(
              () -> assertThat(mirror.state("accounts").sequence()).isGreaterThan(commits));
        }
      }
      bank.stop();
      mirror.catchUp();

      mirror.assertAllEqual();
      bank.assertEverySnapshotIsWhole();
    }
  }

  @ParameterizedTest
  @EnumSource
  void anInterruptedCopyKeepsItsFinishedChunks(SqlEngine engine) {
    try (TestPipeline mirror = new TestPipeline(engine, folder);
        BankWorkload bank = new BankWorkload(mirror, 60_000)) {
      mirror.without("journal");
      try (TestJob job = TestJob.start(mirror.run(false, 400, 1))) {
        job.awaitThat(
            () -> assertThat(mirror.state("accounts").copy().rows()).isGreaterThan(10_000));
      }

      CopyState copy = mirror.state("accounts").copy();
      assertThat(copy.allChunksFinished()).isFalse();
      assertThat(mirror.lake().rows("accounts")).isEmpty();
      List<String> staged =
          List.of(new File(mirror.lake().table("accounts").location(), "data").list());

      bank.stop();
      mirror.catchUp();

      mirror.assertAllEqual();
      Map<String, Long> published = mirror.lake().files("accounts");
      published.keySet().removeIf(file -> !staged.contains(new File(file).getName()));
      assertThat(published.values().stream().mapToLong(rows -> rows).sum())
          .isGreaterThanOrEqualTo(copy.rows());
    }
  }

  @ParameterizedTest
  @EnumSource
  void theNewestRunTakesOverAndTheOlderNeverClaimsAgain(SqlEngine engine) {
    try (TestPipeline mirror = new TestPipeline(engine, folder);
        BankWorkload bank = new BankWorkload(mirror, 2_000);
        TestJob older = mirror.start()) {
      older.awaitThat(() -> assertThat(mirror.state("journal").published()).isNotNull());
      try (TestJob newer = mirror.start()) {
        assertThatThrownBy(older::awaitEnd).hasMessageContaining("code=URU0034");
        try (TestJob recovered = TestJob.recover(older)) {
          assertThatThrownBy(recovered::awaitEnd).hasMessageContaining("code=URU0034");
        }
        bank.stop();
        newer.awaitThat(mirror::assertAllEqual);
      }
      bank.assertEverySnapshotIsWhole();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aTableIsCopiedAgainByTheRunningJobWhileOthersStream(SqlEngine engine) {
    try (TestPipeline mirror = new TestPipeline(engine, folder);
        BankWorkload bank = new BankWorkload(mirror, 2_000);
        TestJob job = mirror.start()) {
      job.awaitThat(() -> assertThat(mirror.state("journal").published()).isNotNull());
      Set<String> firstCopy = mirror.lake().files("accounts").keySet();

      mirror.resync("accounts");

      job.awaitThat(
          () ->
              assertThat(mirror.lake().files("accounts").keySet())
                  .doesNotContainAnyElementsOf(firstCopy));
      bank.stop();
      job.awaitThat(mirror::assertAllEqual);
      bank.assertEverySnapshotIsWhole();
    }
  }

  @Test
  void theRecordNamesSnapshotsThatCanBeJoined() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE a (n int PRIMARY KEY)", "CREATE TABLE b (n int PRIMARY KEY)");
      mirror.table("a", "primaryKey: [n]").table("b", "primaryKey: [n]").catchUp();
      AtomicInteger next = new AtomicInteger();
      long before = mirror.record().progress().tables().get("lake.a").sequence();

      try (TestJob job = mirror.start()) {
        job.awaitThat(
            () -> {
              mirror.source.execute(
                  "WITH x AS (INSERT INTO a VALUES (%1$d)) INSERT INTO b VALUES (%1$d)"
                      .formatted(next.incrementAndGet()));
              assertThat(mirror.record().progress().tables().get("lake.a").sequence())
                  .isGreaterThan(before);
            });
      }

      Map<String, PipelineRecord.RecordedTable> marks = mirror.record().progress().tables();
      assertThat(
              LakeReader.rows(
                  mirror.lake().table("a"), Long.parseLong(marks.get("lake.a").snapshot())))
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(
              LakeReader.rows(
                  mirror.lake().table("b"), Long.parseLong(marks.get("lake.b").snapshot())));
    }
  }

  @Test
  void anOutageOfTheCatalogOrTheSourceIsWaitedOut() throws IOException {
    try (RestCatalogServer server = RestCatalogServer.start();
        var client = server.connect();
        TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder).into(server, client);
        BankWorkload bank = new BankWorkload(mirror, 2_000);
        TestJob job = mirror.start()) {
      job.awaitThat(() -> assertThat(mirror.state("journal").published()).isNotNull());

      server.stop();
      mirror.source.executeAsAdmin(
          "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots"
              + " WHERE database = current_database()");
      server.restart();
      bank.stop();

      job.awaitThat(mirror::assertAllEqual);
      bank.assertEverySnapshotIsWhole();
    }
  }
}
