package io.urutau.sink.clickhouse;

import static io.urutau.sink.TestRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.error.UrutauException;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.SinkPlan;
import io.urutau.row.TableSchema;
import io.urutau.sink.LogSegment;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.SinkTestBase;
import io.urutau.sink.StateRegister.VersionedText;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TestRows;
import io.urutau.testing.Unchecked;
import io.urutau.testing.servers.ClickHouseServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Several runs send their statements at the same moment, and the server runs them side by side. */
class ClickHouseRaceTest extends SinkTestBase {
  private static final int RIVALS = 4;

  private final ClickHouseServer server = ClickHouseServer.shared();
  private final String database = server.newDatabase();
  private final DatabaseUri uri = DatabaseUri.parse(server.uri());
  private final List<ClickHouseClient> clients =
      Stream.generate(() -> new ClickHouseClient(uri)).limit(RIVALS).toList();
  private final ExecutorService threads = Executors.newFixedThreadPool(RIVALS);

  @Override
  protected SinkPlan plan() {
    return new SinkPlan("clickhouse", database, new ClickHouseSettings(uri));
  }

  @AfterEach
  void close() {
    threads.shutdownNow();
    clients.forEach(ClickHouseClient::close);
  }

  @Test
  void eachVersionOfARegisterHasOneWinnerAndTheTokenIsWhatDecides() {
    String table = database + "._urutau_state";
    String doubled =
        "SELECT version FROM %s WHERE name = 'r' GROUP BY version HAVING count() > 1"
            .formatted(table);
    // In this round they also race to create the database and the table.
    assertThat(raceForNextVersion()).hasSize(1);
    // A merge would hide a second row of one version.
    server.query("SYSTEM STOP MERGES " + table);

    for (int version = 2; version <= 15; version++) {
      assertThat(raceForNextVersion())
          .singleElement()
          .extracting(VersionedText::version)
          .isEqualTo((long) version);
    }
    assertThat(server.query(doubled)).isEmpty();

    // This shows that the statements do overlap: the condition alone lets several through.
    server.query(
        "ALTER TABLE " + table + " MODIFY SETTING non_replicated_deduplication_window = 0");
    await()
        .pollInSameThread()
        .untilAsserted(
            () -> {
              raceForNextVersion();
              assertThat(server.query(doubled)).isNotEmpty();
            });
  }

  @Test
  void rivalsThatCompleteOneCommitApplyItOnce() {
    TableSchema keyless = new TableSchema(TestRows.ID_AND_TEXT.columns(), List.of());

    try (SinkHarness run = run(keyless).copy(List.of())) {
      List<List<Object>> expected = new ArrayList<>();
      for (long round = 0; round < 4; round++) {
        boolean truncate = round == 2;
        expected.removeIf(row -> truncate);
        expected.add(row(round, "once"));
        List<LogSegment> segments = List.of(run.segment(List.of(row(round, "once")), List.of()));
        TableCommit commit =
            new TableCommit(
                List.of(),
                truncate,
                segments,
                List.of(),
                run.next(List.of(), segments, false).next());
        server.loseReplyTo("^INSERT INTO \\S+_urutau_state");
        SinkHarness.failure(ClickHouseCodes.UNAVAILABLE, () -> run.commit(commit));

        together(client -> complete(new ClickHouseTarget(client, "orders", run.route)));

        assertThat(run.resume().scan()).containsExactlyInAnyOrderElementsOf(expected);
      }
    }
  }

  /** Returns false if a rival took a table away, which makes a run look again. */
  private static boolean complete(ClickHouseTarget target) {
    try {
      target.complete(target.read().orElseThrow());
      return true;
    } catch (UrutauException e) {
      assertThat(e).hasMessageContaining(SinkCodes.MOVED.id());
      return false;
    }
  }

  /** Each rival offers a value of its own. Returns what they find in the register afterwards. */
  private Set<VersionedText> raceForNextVersion() {
    VersionedText found = new StateRegisterTable(clients.get(0), database).read("r");
    return together(
        client ->
            new StateRegisterTable(client, database)
                .offer("r", found, UUID.randomUUID().toString()));
  }

  private <T> Set<T> together(Function<ClickHouseClient, T> work) {
    CyclicBarrier start = new CyclicBarrier(RIVALS);
    List<Future<T>> results =
        clients.stream()
            .map(
                client ->
                    threads.submit(
                        () -> {
                          client.capabilities();
                          start.await();
                          return work.apply(client);
                        }))
            .toList();
    return results.stream().map(result -> Unchecked.call(result::get)).collect(Collectors.toSet());
  }
}
