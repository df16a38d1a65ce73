package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.lake.StoredNames;
import io.urutau.plan.PartitionField;
import io.urutau.plan.Route;
import io.urutau.plan.SinkPlan;
import io.urutau.row.RowBatch;
import io.urutau.sink.Commit;
import io.urutau.sink.Segment;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.TableCommitter;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random histories of one table, which must show what a map would at every step. */
class ModelTest {
  private static final int STEPS = 36;
  private static final int KEYS = 40;

  @TempDir Path folder;
  private final Map<Long, List<Object>> shown = new HashMap<>();
  private final Map<Long, List<Object>> chunkRows = new HashMap<>();
  private final Map<Long, Optional<List<Object>>> stagedLog = new HashMap<>();
  private Random random;

  @ParameterizedTest
  @CsvSource({"1,2,false", "2,3,false", "3,2,true", "4,3,true"})
  void showsWhatTheModelHolds(long seed, int formatVersion, boolean partitioned) {
    random = new Random(seed * 7919);
    SinkPlan plan = Plans.sqlite(folder, formatVersion);
    Route route =
        partitioned
            ? Plans.route(
                Plans.TARGET,
                Rows.ID_AND_TEXT,
                new PartitionField(PartitionField.Transform.TRUNCATE, 1, "text"))
            : Plans.route(Plans.TARGET, Rows.ID_AND_TEXT);
    Run run = new Run(plan, folder, route, Rows.ID_AND_TEXT).beginCopy();
    try (Outsider outsider = new Outsider(plan)) {
      for (int step = 0; step < STEPS; step++) {
        switch (step == STEPS / 2 ? 0 : 1 + random.nextInt(12)) {
          case 0 -> {
            run.beginCopy();
            chunkRows.clear();
            stagedLog.clear();
          }
          case 1 -> outsider.compact();
          case 2 -> outsider.expire();
          case 3, 4 -> run = takeOver(plan, run);
          default -> {}
        }
        commit(run, outsider, step % (STEPS / 2) == 6);
        assertThat(outsider.rows())
            .as("step %d", step)
            .containsExactlyInAnyOrderElementsOf(shown.values());
        assertThat(run.sink.size(route).rows()).isEqualTo(shown.size());
      }
      Table table = outsider.table();
      assertThat(table.refs()).containsOnlyKeys("main", StoredNames.FENCE_TAG);
      assertThat(table.properties())
          .containsEntry("cdc.snapshot.state", "complete")
          .containsEntry("cdc.position", table.currentSnapshot().summary().get("cdc.position"));
    } finally {
      run.close();
    }
  }

  /** A new run resumes and commits, after which the old one cannot. */
  private Run takeOver(SinkPlan plan, Run old) {
    try (old) {
      Run next = new Run(plan, folder, old.route, old.schema).resume();
      assertThat(next.state()).isEqualTo(old.state());
      next.commit(next.next(List.of(), List.of(), false));
      Run.failure(SinkCodes.MOVED, () -> old.change(List.of(Rows.row(1L, "late")), List.of()));
      return next;
    }
  }

  private void commit(Run run, Outsider outsider, boolean publish) {
    boolean copying = run.state().copy() != null;
    List<byte[]> chunks = new ArrayList<>();
    if (copying && random.nextInt(3) > 0) {
      List<List<Object>> rows =
          someKeys(15).filter(key -> !chunkRows.containsKey(key)).map(this::newRow).toList();
      rows.forEach(row -> chunkRows.put((Long) row.get(0), row));
      chunks.add(run.write(rows));
    }
    List<Segment> segments = new ArrayList<>();
    for (int count = random.nextInt(4); count > 0; count--) {
      Segment segment = newSegment(run, copying);
      segments.add(random.nextInt(6) == 0 ? racing(segment, outsider) : segment);
    }
    TableState before = run.state();
    Commit commit = run.next(chunks, segments, publish);
    if (random.nextInt(5) == 0) {
      // The commit lands without the run's committer hearing of it.
      try (TableCommitter unheard = run.sink.openCommitter(run.route, before)) {
        unheard.commit(commit);
      }
    }
    assertThat(run.commit(commit).state()).isEqualTo(commit.next());
    if (copying && publish) {
      shown.clear();
      shown.putAll(chunkRows);
      stagedLog.forEach((key, row) -> shown.compute(key, (unused, old) -> row.orElse(null)));
    }
  }

  private Segment newSegment(Run run, boolean copying) {
    List<List<Object>> upserted = new ArrayList<>();
    List<List<Object>> deleted = new ArrayList<>();
    someKeys(random.nextInt(10))
        .forEach(
            key -> {
              List<Object> row = newRow(key);
              boolean deletes = random.nextInt(3) == 0;
              (deletes ? deleted : upserted).add(row);
              if (copying) {
                stagedLog.put(key, deletes ? Optional.empty() : Optional.of(row));
              } else {
                shown.compute(key, (unused, old) -> deletes ? null : row);
              }
            });
    return run.segment(upserted, deleted);
  }

  /** Has the table compacted and its history expired in the midst of the commit's first attempt. */
  private static Segment racing(Segment segment, Outsider outsider) {
    AtomicBoolean raced = new AtomicBoolean();
    return new Segment() {
      @Override
      public byte[] files() {
        return segment.files();
      }

      @Override
      public RowBatch keys() {
        if (!raced.getAndSet(true)) {
          outsider.compact();
          outsider.expire();
        }
        return segment.keys();
      }
    };
  }

  private Stream<Long> someKeys(int count) {
    return random.longs(count, -KEYS / 2, KEYS / 2).distinct().boxed();
  }

  private List<Object> newRow(long key) {
    return Rows.row(
        key,
        random.nextInt(8) == 0 ? null : "a/".charAt(random.nextInt(2)) + "-" + random.nextInt());
  }
}
