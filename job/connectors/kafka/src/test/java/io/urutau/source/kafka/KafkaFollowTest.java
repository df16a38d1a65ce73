package io.urutau.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.error.UrutauException;
import io.urutau.plan.PipelinePlan;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.DeadLetter;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.Source;
import io.urutau.testing.servers.KafkaServer;
import io.urutau.testing.specs.SourceSpecs;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Tables join, leave and fail on one running reader. */
class KafkaFollowTest {
  private final KafkaServer kafka = KafkaServer.shared();
  private final String prefix = kafka.newPrefix();
  private final Map<Integer, List<Object>> heard = new HashMap<>();
  private Source source;
  private List<FollowedTable> tables;

  private final ChangeListener listener =
      (ChangeListener)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {ChangeListener.class},
              (proxy, method, arguments) -> {
                if (arguments.length == 2) {
                  heardBy((Integer) arguments[0]).add(describe(arguments[1]));
                }
                return null;
              });

  @AfterEach
  void closeSource() {
    source.close();
  }

  @Test
  void aSecondTableOfATopicCatchesUpAsideAndThenMovesInStepWithTheFirst() {
    open("fail", 3, "a");
    FollowedTable start = tables.get(0);
    send("a", 1, 50);
    try (LogReader main = source.log().openLog(start.position(), tables)) {
      readUntil(main, () -> heardBy(0).size() == 50);
      assertThat(main.hasPassed(start)).isTrue();
      send("a", 51, 80);

      heard.put(-1, heard.remove(0));
      FollowedTable joining;
      try (LogReader aside = source.log().openCatchUp(start.position(), tables)) {
        readUntil(aside, () -> heardBy(0).size() == 80);
        joining = new FollowedTable(start.table(), aside.position());
      }
      heard.put(1, heard.remove(0));
      heard.put(0, heard.remove(-1));
      assertThat(main.hasPassed(joining)).isFalse();
      main.follow(List.of(joining));
      send("a", 81, 300);

      readUntil(
          main,
          () -> {
            assertStorable(main, 0, start.position());
            assertStorable(main, 1, joining.position());
            return heardBy(0).size() >= 300 && heardBy(1).size() >= 300;
          });
      main.unfollow(0);
      send("a", 301, 301);
      readUntil(main, () -> heardBy(1).size() >= 301);
    }

    assertThat(heardBy(0)).containsExactlyInAnyOrderElementsOf(numbers(1, 300));
    assertThat(heardBy(1)).containsExactlyInAnyOrderElementsOf(numbers(1, 301));
  }

  @Test
  void aTableThatIsFollowedAgainBeginsAtItsOwnOffsets() {
    open("fail", 1, "a");
    FollowedTable start = tables.get(0);
    send("a", 1, 3);
    try (LogReader log = source.log().openLog(start.position(), tables)) {
      readUntil(log, () -> heardBy(0).size() == 3);
      log.unfollow(0);
      LogPosition nowhere = source.log().parse(log.position().token());
      assertThat(nowhere.covers(source.log().mark())).isFalse();

      assertThat(log.hasPassed(start)).isFalse();
      log.follow(List.of(new FollowedTable(start.table(), source.log().parse(prefix + "a:p0=0"))));
      send("a", 4, 4);
      readUntil(log, () -> heardBy(1).size() >= 3);
    }

    assertThat(heard).isEqualTo(Map.of(0, numbers(1, 3), 1, numbers(2, 4)));
  }

  @Test
  void lostMessagesABadMessageAndADeletedTopicFailOnlyTheirTables() throws Exception {
    open("fail", 1, "good", "lost", "garbled", "deleted");
    send("good", 1, 20);
    send("lost", 1, 2);
    TopicPartition lost = new TopicPartition(prefix + "lost", 0);
    kafka.admin().deleteRecords(Map.of(lost, RecordsToDelete.beforeOffset(1))).all().get();
    kafka.send(prefix + "garbled", null, "{oops");
    send("deleted", 1, 1);

    try (LogReader log = source.log().openLog(tables.get(0).position(), tables)) {
      readUntil(log, () -> heard.size() == 4);
      kafka.admin().deleteTopics(List.of(prefix + "deleted")).all().get();
      send("good", 21, 40);
      readUntil(
          log,
          () -> {
            log.head();
            return heardBy(0).size() >= 40 && heardBy(3).size() == 2;
          });
      assertThat(log.position().label()).isEqualTo(prefix + "good:p0=39");
    }

    assertThat(heardBy(0)).isEqualTo(numbers(1, 40));
    assertThat(heardBy(1)).containsExactly("URU0504");
    assertThat(heardBy(2)).containsExactly("URU0510");
    assertThat(heardBy(3)).containsExactly(1L, "URU0503");
  }

  @Test
  void aMessageThatDoesNotDecodeIsADeadLetterInItsPlace() {
    open("deadLetter", 1, "a");
    send("a", 1, 1);
    kafka.send(prefix + "a", "k", "{oops");
    send("a", 2, 2);

    try (LogReader log = source.log().openLog(tables.get(0).position(), tables)) {
      readUntil(log, () -> heardBy(0).size() == 3);
    }

    assertThat(heardBy(0)).containsExactly(1L, "URU0510 at 1, key k: {oops", 2L);
  }

  /** A table that may commit must have exactly the messages before the position that it stores. */
  private void assertStorable(LogReader log, int table, LogPosition start) {
    if (log.isExact(table)) {
      long before =
          ((OffsetPosition) log.position().latest(start))
              .next().get(prefix + "a").values().stream().mapToLong(Long::longValue).sum();
      assertThat(heardBy(table)).hasSize((int) before);
    }
  }

  private static Object describe(Object event) {
    if (event instanceof DeadLetter.SkippedMessage letter) {
      return "%s at %d, key %s: %s"
          .formatted(
              letter.error().code().id(),
              letter.message().sequence(),
              letter.message().key().orElse(null),
              StandardCharsets.UTF_8.decode(letter.bytes()));
    }
    return event instanceof UrutauException error ? error.code().id() : ((Row) event).longAt(0);
  }

  private void open(String onDecodeError, int partitions, String... topics) {
    List<String> entries = new ArrayList<>();
    for (String topic : topics) {
      entries.add(
          "{source: %s, writeMode: append, columns: {n: int64}}"
              .formatted(kafka.create(prefix + topic, partitions)));
    }
    PipelinePlan plan =
        SourceSpecs.compile(
            "{pipeline: p, source: {kind: kafka, uri: '%s', format: raw, onDecodeError: %s}, sink: {uri: 'http://localhost', namespace: lake}, tables: %s}"
                .formatted(kafka.address(), onDecodeError, entries));
    source = new KafkaDriver().open(plan);
    tables =
        source.log().attach(plan.routes(), false).tables().stream()
            .map(table -> source.replay().orElseThrow().earliest(table, null))
            .toList();
  }

  private void readUntil(LogReader log, Callable<Boolean> done) {
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(1))
        .pollInSameThread()
        .until(
            () -> {
              log.read(listener);
              return done.call();
            });
  }

  private void send(String topic, long first, long last) {
    numbers(first, last)
        .forEach(n -> kafka.send(prefix + topic, n.toString(), "{\"n\": " + n + "}"));
  }

  private List<Object> heardBy(int table) {
    return heard.computeIfAbsent(table, unused -> new ArrayList<>());
  }

  private static List<Long> numbers(long first, long last) {
    return LongStream.rangeClosed(first, last).boxed().toList();
  }
}
