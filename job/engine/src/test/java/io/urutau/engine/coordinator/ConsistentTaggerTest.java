package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.UPSERT;
import static io.urutau.engine.coordinator.SamplePipeline.assertFails;
import static io.urutau.engine.coordinator.SamplePipeline.at;
import static io.urutau.engine.coordinator.SamplePipeline.plan;
import static io.urutau.engine.coordinator.SamplePipeline.upsertOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.plan.TagSchedule;
import io.urutau.sink.ConsistentTags;
import io.urutau.sink.ConsistentTags.TagRequest;
import io.urutau.sink.SinkCodes;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredPosition;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ConsistentTaggerTest {
  private static final Instant NOON = Instant.parse("2026-03-01T12:00:00Z");
  private static final TableRoute ITEMS = upsertOf("items");
  private static final PipelinePlan PLAN = plan(List.of(UPSERT, ITEMS));

  private final FakeSink sink = new FakeSink();
  private final Map<TableRoute, List<String>> tagged =
      Map.of(UPSERT, new CopyOnWriteArrayList<>(), ITEMS, new CopyOnWriteArrayList<>());
  private volatile Consumer<TagRequest> beforeTag = request -> {};
  private TestEpoch epoch = new TestEpoch(sink);
  private long position = 50;

  @BeforeEach
  void start() {
    sink.tags = new RecordedTags();
    epoch.resume(UPSERT, ITEMS);
  }

  @AfterEach
  void close() {
    epoch.close();
  }

  @Test
  void eachPeriodGetsOneTagAlsoAcrossRuns() {
    epoch.read(PLAN, null);
    awaitComplete(5);
    advanceTo(3599);
    awaitComplete(3601);
    takeOver();
    advanceTo(3700);
    awaitComplete(7200);

    assertThat(tagged.values())
        .containsOnly(List.of("at_20260301_120005", "at_20260301_130001", "at_20260301_140000"));
  }

  @Test
  void aTagThatHangsDelaysNoHeartbeatAndItsNameIsNeverUsedAgain() {
    CompletableFuture<Void> released = new CompletableFuture<>();
    beforeItemsTag(request -> released.join());
    epoch.read(PLAN, null);
    advanceTo(5);
    await().until(() -> !tagged.get(UPSERT).isEmpty());
    advanceTo(5);
    assertThat(sink.stored.progress().position()).isEqualTo(StoredPosition.of(at(position)));

    beforeTag = request -> {};
    takeOver();
    advanceTo(5);
    advanceTo(4);
    awaitComplete(6);

    assertThat(tagged.get(UPSERT)).containsExactly("at_20260301_120005", "at_20260301_120006");
    assertThat(tagged.get(ITEMS)).containsExactly("at_20260301_120006");
    released.complete(null);
  }

  @Test
  void aNameWhoseClaimWasNotStoredIsNotUsed() {
    epoch.read(PLAN, null);
    sink.beforeWrite =
        () -> {
          throw SinkCodes.MOVED.error("the pipeline record");
        };
    assertFails(() -> advanceTo(5), SinkCodes.MOVED);
    sink.beforeWrite = () -> {};
    awaitComplete(6);

    assertThat(tagged.values()).containsOnly(List.of("at_20260301_120006"));
  }

  @Test
  void aTemporaryErrorIsRetriedUnderTheSameName() {
    beforeItemsTag(
        request -> {
          beforeTag = next -> {};
          throw SinkCodes.MOVED.error(ITEMS.target());
        });
    epoch.read(PLAN, null);
    awaitComplete(5);

    assertThat(tagged.values()).containsOnly(List.of("at_20260301_120005"));
  }

  @Test
  void aSnapshotThatIsGoneLeadsToOneMoreTagInItsPeriod() {
    beforeItemsTag(
        request -> {
          throw SinkCodes.TAG_TOO_LATE.error(ITEMS.target(), request.name(), request.snapshot());
        });
    epoch.read(PLAN, null);
    for (int second : new int[] {5, 6, 7, 3600}) {
      advanceTo(second);
      await().until(() -> !epoch.ask(EpochCoordinator::isTagging));
    }

    assertThat(tagged.get(UPSERT))
        .containsExactly("at_20260301_120005", "at_20260301_120006", "at_20260301_130000");
    assertThat(sink.stored.tags().complete()).isNull();
  }

  @Test
  void aRunThatHasCaughtUpWaitsForItsTag() {
    CompletableFuture<Void> released = new CompletableFuture<>();
    beforeItemsTag(request -> released.join());
    epoch.read(PLAN, at(51));
    advanceTo(5);
    assertThat(epoch.ask(EpochCoordinator::reachedGoal)).isFalse();

    released.complete(null);
    await().until(() -> epoch.ask(EpochCoordinator::reachedGoal));
    advanceTo(3600);
    assertThat(sink.stored.tags())
        .isEqualTo(new PipelineRecord.TagTimes(NOON.plusSeconds(5), NOON.plusSeconds(5)));
  }

  private void beforeItemsTag(Consumer<TagRequest> fault) {
    beforeTag =
        request -> {
          if (request.route().equals(ITEMS)) {
            fault.accept(request);
          }
        };
  }

  private void advanceTo(int second) {
    epoch.advanceTo(++position, NOON.plusSeconds(second).plusMillis(position % 1000));
  }

  private void awaitComplete(int second) {
    await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(10))
        .untilAsserted(
            () -> {
              advanceTo(second);
              assertThat(sink.stored.tags().complete()).isEqualTo(NOON.plusSeconds(second));
            });
  }

  private void takeOver() {
    FakeSource source = epoch.source;
    epoch.close();
    epoch = new TestEpoch(sink);
    epoch.source = source;
    epoch.read(PLAN, null);
  }

  private final class RecordedTags implements ConsistentTags {
    @Override
    public TagSchedule schedule() {
      return new TagSchedule(Duration.ofHours(1), 48);
    }

    @Override
    public void check() {}

    @Override
    public void add(TagRequest request) {
      beforeTag.accept(request);
      tagged.get(request.route()).add(request.name());
    }

    @Override
    public SortedSet<String> list(TableRoute route) {
      return new TreeSet<>(tagged.get(route));
    }
  }
}
