package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.lake.StoredNames;
import io.urutau.plan.PartitionField;
import io.urutau.plan.PartitionField.Transform;
import io.urutau.plan.Route;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.Tick;
import io.urutau.row.Column;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.ColumnDefault;
import io.urutau.sink.Commit;
import io.urutau.sink.Rows;
import io.urutau.sink.Run;
import io.urutau.sink.Segment;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.TableCommitter;
import io.urutau.state.Contents;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random histories of one table, which must show what a map would at every step. */
class ModelTest {
  private static final int STEPS = 33;
  private static final int ROUND = 11;
  private static final int KEYS = 40;

  @TempDir Path folder;
  private final Map<Long, Map<Integer, Object>> shown = new HashMap<>();
  private final Map<Long, Map<Integer, Object>> chunkRows = new HashMap<>();
  private final Map<Long, Optional<Map<Integer, Object>>> stagedLog = new HashMap<>();
  private final List<ColumnDefault> defaults = new ArrayList<>();
  private Random random;
  private RandomColumns columns;
  private boolean holdsDefaults;

  @ParameterizedTest
  @CsvSource({
    "1,2,,false",
    "2,3,,false",
    "3,2,text,false",
    "4,3,text,false",
    "5,2,id,false",
    "6,3,id,false",
    "7,2,text,true",
    "8,3,,true"
  })
  void showsWhatTheModelHolds(
      long seed, int formatVersion, String partitionColumn, boolean equality) {
    random = new Random(seed * 7919);
    columns = new RandomColumns(random);
    holdsDefaults = formatVersion == 3;
    SinkPlan plan = Plans.sqlite(folder, formatVersion);
    Route route =
        partitionColumn == null
            ? Plans.route(Plans.TARGET, columns.schema())
            : Plans.route(
                Plans.TARGET,
                columns.schema(),
                new PartitionField(
                    Transform.TRUNCATE, partitionColumn.equals("id") ? 20 : 1, partitionColumn));
    List<Tick> ticks = seed % 3 == 0 ? List.of() : List.of(Care.COMPACTION);
    Run run =
        new Run(plan, folder, Plans.with(route, equality, ticks), columns.schema()).beginCopy();
    try (Outsider outsider = new Outsider(plan)) {
      for (int step = 0; step < STEPS; step++) {
        switch (step > 0 && step % ROUND == 0 ? 0 : 1 + random.nextInt(12)) {
          case 0 -> copyAgain(run, step == ROUND);
          case 1 -> outsider.compact();
          case 2 -> outsider.expire();
          case 3, 4 -> run = takeOver(plan, run);
          case 5, 6 -> maintain(run);
          default -> {}
        }
        Run current = run;
        if (run.state().copy() == null && random.nextInt(3) == 0) {
          Runnable rival = () -> commit(current, outsider, false);
          Care.compactRacing(outsider, folder, rival, rival);
        }
        commit(run, outsider, step % ROUND == 3);
        Contents contents = run.state().shown();
        TableSchema schema = contents == null ? run.schema : contents.schema();
        List<List<Object>> expected =
            shown.values().stream().map(row -> values(schema, row)).toList();
        assertThat(outsider.columns())
            .isEqualTo(schema.columns().stream().map(Column::name).toList());
        assertThat(outsider.rows())
            .as("step %d", step)
            .containsExactlyInAnyOrderElementsOf(expected);
        assertThat(run.sink.size(route).rows()).isEqualTo(shown.size());
        if (contents != null) {
          assertThat(run.scan()).containsExactlyInAnyOrderElementsOf(expected);
        }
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

  private static void maintain(Run run) {
    if (run.state().copy() == null) {
      Care.compact(run);
      Care.expire(run, 1);
    }
  }

  private void copyAgain(Run run, boolean mend) {
    chunkRows.clear();
    stagedLog.clear();
    if (mend) {
      run.beginMend();
    } else {
      IntStream.range(0, 4).forEach(unused -> columns.evolve());
      columns.retype();
      run.schema = columns.schema();
      run.beginCopy();
    }
  }

  /** A new run resumes and commits, after which the old one cannot. */
  private Run takeOver(SinkPlan plan, Run old) {
    try (old) {
      Run next = new Run(plan, folder, old.route, old.schema).resume();
      assertThat(next.state()).isEqualTo(old.state());
      next.commit(next.next(List.of(), List.of(), false));
      Run.failure(
          SinkCodes.MOVED, () -> old.change(List.of(values(old.schema, newRow(1))), List.of()));
      return next;
    }
  }

  private void commit(Run run, Outsider outsider, boolean publish) {
    boolean copying = run.state().copy() != null;
    List<byte[]> chunks = new ArrayList<>();
    if (copying && random.nextInt(3) > 0) {
      List<List<Object>> rows = new ArrayList<>();
      for (long key : someKeys(15).filter(each -> !chunkRows.containsKey(each)).toList()) {
        boolean same = run.state().copy().mend() && shown.containsKey(key) && random.nextInt(3) > 0;
        chunkRows.put(key, same ? shown.get(key) : newRow(key));
        rows.add(values(run.schema, chunkRows.get(key)));
      }
      chunks.add(run.write(rows));
    }
    boolean truncate = !copying && random.nextInt(12) == 0;
    if (truncate) {
      shown.clear();
    }
    defaults.clear();
    List<Segment> segments = new ArrayList<>();
    for (int count = random.nextInt(4); count > 0; count--) {
      maybeEvolve(run);
      Segment segment = newSegment(run, copying);
      segments.add(random.nextInt(6) == 0 ? racing(segment, outsider) : segment);
    }
    TableState before = run.state();
    maybeEvolve(run);
    Commit commit =
        new Commit(
            chunks,
            truncate,
            segments,
            List.copyOf(defaults),
            run.next(chunks, segments, publish).next());
    if (random.nextInt(5) == 0) {
      // The commit lands without the run's committer hearing of it.
      try (TableCommitter unheard = run.sink.openCommitter(run.route, before)) {
        unheard.commit(commit);
      }
    }
    assertThat(run.commit(commit).state()).isEqualTo(commit.next());
    if (copying && publish) {
      Map<Long, Map<Integer, Object>> old = before.copy().mend() ? Map.copyOf(shown) : Map.of();
      shown.clear();
      shown.putAll(chunkRows);
      stagedLog.forEach((key, row) -> shown.compute(key, (unused, chunk) -> row.orElse(null)));
      // A mend keeps a row that differs only in its metadata.
      shown.replaceAll(
          (key, row) ->
              old.containsKey(key) && sameData(run.schema, old.get(key), row) ? old.get(key) : row);
    }
  }

  private static boolean sameData(
      TableSchema schema, Map<Integer, Object> one, Map<Integer, Object> other) {
    return schema.columns().stream()
        .map(Column::id)
        .allMatch(id -> id < 0 || Objects.equals(one.get(id), other.get(id)));
  }

  private void maybeEvolve(Run run) {
    if (run.state().copy() != null || random.nextInt(2) == 0) {
      return;
    }
    Optional<Column> added = columns.evolve();
    run.schema = columns.schema();
    if (added.isPresent() && holdsDefaults && random.nextBoolean()) {
      Column column = added.get();
      Object value = columns.value(column);
      shown.values().forEach(row -> row.put(column.id(), value));
      RowBatch batch = new RowBatch();
      batch.add(Rows.pack(Rows.schema(column), List.of(value)));
      defaults.add(new ColumnDefault(column.id(), column.type(), batch));
    }
  }

  private Segment newSegment(Run run, boolean copying) {
    List<List<Object>> upserted = new ArrayList<>();
    List<List<Object>> deleted = new ArrayList<>();
    for (long key : someKeys(random.nextInt(14)).toList()) {
      Map<Integer, Object> row = newRow(key);
      Map<Integer, Object> sent = new HashMap<>(row);
      Map<Integer, Object> old =
          copying ? stagedLog.getOrDefault(key, Optional.empty()).orElse(null) : shown.get(key);
      boolean deletes = random.nextInt(4) == 0;
      for (Column column : run.schema.columns()) {
        if (old != null && column.id() != RandomColumns.KEY && random.nextInt(3) == 0) {
          sent.put(column.id(), Rows.UNCHANGED);
          row.put(column.id(), old.get(column.id()));
        }
      }
      (deletes ? deleted : upserted).add(values(run.schema, sent));
      if (copying) {
        stagedLog.put(key, deletes ? Optional.empty() : Optional.of(row));
      } else {
        shown.compute(key, (unused, before) -> deletes ? null : row);
      }
    }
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
      public TableSchema schema() {
        return segment.schema();
      }

      @Override
      public RowBatch partialRows() {
        return segment.partialRows();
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

  private Map<Integer, Object> newRow(long key) {
    Map<Integer, Object> row = new HashMap<>();
    for (Column column : columns.schema().columns()) {
      row.put(column.id(), random.nextInt(8) == 0 ? null : columns.value(column));
    }
    row.put(RandomColumns.KEY, key);
    return row;
  }

  /** The model holds every number as a long. */
  private static List<Object> values(TableSchema schema, Map<Integer, Object> row) {
    List<Object> values = new ArrayList<>();
    for (Column column : schema.columns()) {
      Object value = row.get(column.id());
      if (value instanceof Long number && column.type().kind() == Kind.INT) {
        value = number.intValue();
      }
      values.add(value);
    }
    return values;
  }
}
