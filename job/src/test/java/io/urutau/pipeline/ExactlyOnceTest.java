package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.state.Copy;
import io.urutau.state.PipelineRecord;
import io.urutau.testing.RestCatalogServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The promises, under traffic and crashes. No test here has a Flink checkpoint to go by. */
class ExactlyOnceTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"POSTGRES, 2", "POSTGRES, 3", "MYSQL, 2"})
  void everySnapshotIsAStateOfTheSourceWhateverIsCancelledWhen(Engine engine, int format) {
    try (Mirror mirror = new Mirror(engine, folder);
        Bank bank = new Bank(mirror, 2_000)) {
      mirror.sinkKeys.put("formatVersion", format);
      for (int round = 1; round <= 4; round++) {
        long commits = 4L * round;
        try (Job job = Job.start(mirror.run(false, 500, 0))) {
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
  void anInterruptedCopyKeepsItsFinishedChunks(Engine engine) {
    try (Mirror mirror = new Mirror(engine, folder);
        Bank bank = new Bank(mirror, 60_000)) {
      mirror.without("journal");
      try (Job job = Job.start(mirror.run(false, 400, 1))) {
        job.awaitThat(
            () -> assertThat(mirror.state("accounts").copy().rows()).isGreaterThan(10_000));
      }
      Table halfCopied = mirror.lake().table("accounts");
      Copy copy = mirror.state("accounts").copy();
      assertThat(copy.allChunksFinished()).isFalse();
      assertThat(mirror.lake().rows("accounts")).isEmpty();
      Map<String, Long> staged = Lake.files(halfCopied.newScan().useRef("urutau_copy"));

      bank.stop();
      mirror.catchUp();

      mirror.assertAllEqual();
      Map<String, Long> published = mirror.lake().files("accounts");
      published.keySet().retainAll(staged.keySet());
      assertThat(published.values().stream().mapToLong(rows -> rows).sum())
          .isGreaterThanOrEqualTo(copy.rows());
    }
  }

  @ParameterizedTest
  @EnumSource
  void theNewestRunTakesOverAndTheOlderNeverClaimsAgain(Engine engine) {
    try (Mirror mirror = new Mirror(engine, folder);
        Bank bank = new Bank(mirror, 2_000);
        Job older = mirror.start()) {
      older.awaitThat(() -> assertThat(mirror.state("journal").shown()).isNotNull());
      try (Job newer = mirror.start()) {
        assertThatThrownBy(older::awaitEnd).hasMessageContaining("code=URU0034");
        try (Job recovered = Job.recover(older)) {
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
  void aTableIsCopiedAgainByTheRunningJobWhileOthersStream(Engine engine) {
    try (Mirror mirror = new Mirror(engine, folder);
        Bank bank = new Bank(mirror, 2_000);
        Job job = mirror.start()) {
      job.awaitThat(() -> assertThat(mirror.state("journal").shown()).isNotNull());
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
    try (Mirror mirror = new Mirror(Engine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE a (n int PRIMARY KEY)", "CREATE TABLE b (n int PRIMARY KEY)");
      mirror.table("a", "primaryKey: [n]").table("b", "primaryKey: [n]").catchUp();
      AtomicInteger next = new AtomicInteger();
      long before = mirror.record().progress().tables().get("lake.a").sequence();

      try (Job job = mirror.start()) {
        job.awaitThat(
            () -> {
              mirror.source.execute(
                  "WITH x AS (INSERT INTO a VALUES (%1$d)) INSERT INTO b VALUES (%1$d)"
                      .formatted(next.incrementAndGet()));
              assertThat(mirror.record().progress().tables().get("lake.a").sequence())
                  .isGreaterThan(before);
            });
      }

      Map<String, PipelineRecord.Mark> marks = mirror.record().progress().tables();
      assertThat(
              Lake.rows(mirror.lake().table("a"), Long.parseLong(marks.get("lake.a").snapshot())))
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(
              Lake.rows(mirror.lake().table("b"), Long.parseLong(marks.get("lake.b").snapshot())));
    }
  }

  @Test
  void anOutageOfTheCatalogOrTheSourceIsWaitedOut() throws IOException {
    try (RestCatalogServer server = RestCatalogServer.start();
        var client = server.connect();
        Mirror mirror = new Mirror(Engine.POSTGRES, folder).into(server, client);
        Bank bank = new Bank(mirror, 2_000);
        Job job = mirror.start()) {
      job.awaitThat(() -> assertThat(mirror.state("journal").shown()).isNotNull());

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
