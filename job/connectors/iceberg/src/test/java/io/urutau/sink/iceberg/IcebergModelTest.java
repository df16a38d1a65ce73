package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.error.UrutauException;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.PartitionField;
import io.urutau.plan.PartitionField.Transform;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.ColumnDefault;
import io.urutau.sink.LogSegment;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.TargetLookup;
import io.urutau.sink.TestRows;
import io.urutau.state.TableContents;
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

/** Applies random operations to a table and to a map, and compares the two after every step. */
class IcebergModelTest {
  private static final int STEPS = 33;
  private static final int ROUND = 11;
  private static final int KEYS = 40;

  @TempDir Path folder;
  private final Map<Long, Map<Integer, Object>> published = new HashMap<>();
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
  void matchesTheModelAfterEveryStep(
      long seed, int formatVersion, String partitionColumn, boolean equality) {
    random = new Random(seed * 7919);
    columns = new RandomColumns(random);
    holdsDefaults = formatVersion == 3;
    SinkPlan plan = IcebergTestPlans.sqlite(folder, formatVersion);
    TableRoute route =
        partitionColumn == null
            ? IcebergTestPlans.route(IcebergTestPlans.TARGET, columns.schema())
            : IcebergTestPlans.route(
                IcebergTestPlans.TARGET,
                columns.schema(),
                new PartitionField(
                    Transform.TRUNCATE, partitionColumn.equals("id") ? 20 : 1, partitionColumn));
    List<MaintenanceTask> tasks =
        seed % 3 == 0 ? List.of() : List.of(MaintenanceHarness.COMPACTION);
    SinkHarness run =
        new SinkHarness(
                plan, folder, IcebergTestPlans.with(route, equality, tasks), columns.schema())
            .beginCopy();
    try (ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      for (int step = 0; step < STEPS; step++) {
        switch (step > 0 && step % ROUND == 0 ? 0 : 1 + random.nextInt(12)) {
          case 0 -> copyAgain(run, step == ROUND);
          case 1 -> otherTool.compact();
          case 2 -> otherTool.expire();
          case 3, 4 -> run = takeOver(plan, run);
          case 5, 6 -> maintain(run);
          default -> {}
        }
        SinkHarness current = run;
        if (run.state().copy() == null && random.nextInt(3) == 0) {
          Runnable rival = () -> commit(current, otherTool, false);
          MaintenanceHarness.compactRacing(otherTool, folder, rival, rival);
        }
        commit(run, otherTool, step % ROUND == 3);
        TableContents contents = run.state().published();
        TableSchema schema = contents == null ? run.schema : contents.schema();
        List<List<Object>> expected =
            published.values().stream().map(row -> values(schema, row)).toList();
        assertThat(otherTool.columns())
            .isEqualTo(schema.columns().stream().map(Column::name).toList());
        assertThat(otherTool.rows())
            .as("step %d", step)
            .containsExactlyInAnyOrderElementsOf(expected);
        assertThat(run.sink.size(route).rows()).isEqualTo(published.size());
        if (contents != null) {
          assertThat(run.scan()).containsExactlyInAnyOrderElementsOf(expected);
        }
      }
      Table table = otherTool.table();
      assertThat(table.refs()).containsOnlyKeys("main");
      assertThat(table.properties())
          .containsEntry("cdc.snapshot.state", "complete")
          .containsEntry("cdc.position", table.currentSnapshot().summary().get("cdc.position"));
    } finally {
      run.close();
    }
  }

  private static void maintain(SinkHarness run) {
    if (run.state().copy() == null) {
      MaintenanceHarness.compact(run);
      MaintenanceHarness.expire(run, 1);
    }
  }

  private void copyAgain(SinkHarness run, boolean repair) {
    chunkRows.clear();
    stagedLog.clear();
    if (repair) {
      run.beginRepair();
    } else {
      IntStream.range(0, 4).forEach(unused -> columns.evolve());
      columns.retype();
      run.schema = columns.schema();
      run.beginCopy();
    }
  }

  /** A new run resumes and commits, after which the old one cannot. */
  private SinkHarness takeOver(SinkPlan plan, SinkHarness old) {
    try (old) {
      SinkHarness next = new SinkHarness(plan, folder, old.route, old.schema).resume();
      assertThat(next.state()).isEqualTo(old.state());
      next.commit(next.next(List.of(), List.of(), false));
      SinkHarness.failure(
          SinkCodes.MOVED, () -> old.change(List.of(values(old.schema, newRow(1))), List.of()));
      return next;
    }
  }

  private void commit(SinkHarness run, ExternalIcebergClient otherTool, boolean publish) {
    boolean copying = run.state().copy() != null;
    List<byte[]> chunks = new ArrayList<>();
    if (copying && random.nextInt(3) > 0) {
      List<List<Object>> rows = new ArrayList<>();
      for (long key : someKeys(15).filter(each -> !chunkRows.containsKey(each)).toList()) {
        boolean same =
            run.state().copy().repair() && published.containsKey(key) && random.nextInt(3) > 0;
        chunkRows.put(key, same ? published.get(key) : newRow(key));
        rows.add(values(run.schema, chunkRows.get(key)));
      }
      chunks.add(run.write(rows));
    }
    boolean truncate = !copying && random.nextInt(12) == 0;
    if (truncate) {
      published.clear();
    }
    defaults.clear();
    List<LogSegment> segments = new ArrayList<>();
    for (int count = random.nextInt(4); count > 0; count--) {
      maybeEvolve(run);
      LogSegment segment = newSegment(run, copying);
      segments.add(random.nextInt(6) == 0 ? racing(segment, otherTool) : segment);
    }
    TableState before = run.state();
    maybeEvolve(run);
    TableCommit commit =
        new TableCommit(
            chunks,
            truncate,
            segments,
            List.copyOf(defaults),
            run.next(chunks, segments, publish).next());
    if (random.nextInt(5) == 0) {
      // The commit succeeds without the run's committer knowing, as after a lost reply.
      acceptingRewrites(
          run,
          () -> {
            try (TableCommitter unheard = run.sink.openCommitter(run.route, before)) {
              unheard.commit(commit);
            }
          });
    }
    acceptingRewrites(run, () -> assertThat(run.commit(commit).state()).isEqualTo(commit.next()));
    if (copying && publish) {
      Map<Long, Map<Integer, Object>> old =
          before.copy().repair() ? Map.copyOf(published) : Map.of();
      published.clear();
      published.putAll(chunkRows);
      stagedLog.forEach((key, row) -> published.compute(key, (unused, chunk) -> row.orElse(null)));
      // A repair keeps a row that differs only in its metadata.
      published.replaceAll(
          (key, row) ->
              old.containsKey(key) && sameData(run.schema, old.get(key), row) ? old.get(key) : row);
    }
  }

  /**
   * A rewrite whose history has expired stops one commit. The table's next start then accepts it.
   */
  private static void acceptingRewrites(SinkHarness run, Runnable commit) {
    try {
      commit.run();
    } catch (UrutauException e) {
      assertThat(e.code()).isEqualTo(SinkCodes.MOVED);
      assertThat(run.sink.find(run.route))
          .isInstanceOfSatisfying(
              TargetLookup.Managed.class, found -> assertThat(found.unproven()).isTrue());
      run.resume();
      acceptingRewrites(run, commit);
    }
  }

  private static boolean sameData(
      TableSchema schema, Map<Integer, Object> one, Map<Integer, Object> other) {
    return schema.columns().stream()
        .map(Column::id)
        .allMatch(id -> id < 0 || Objects.equals(one.get(id), other.get(id)));
  }

  private void maybeEvolve(SinkHarness run) {
    if (run.state().copy() != null || random.nextInt(2) == 0) {
      return;
    }
    Optional<Column> added = columns.evolve();
    run.schema = columns.schema();
    if (added.isPresent() && holdsDefaults && random.nextBoolean()) {
      Column column = added.get();
      Object value = columns.value(column);
      published.values().forEach(row -> row.put(column.id(), value));
      RowBatch batch = new RowBatch();
      batch.add(TestRows.pack(TestRows.schema(column), List.of(value)));
      defaults.add(new ColumnDefault(column.id(), column.type(), batch));
    }
  }

  private LogSegment newSegment(SinkHarness run, boolean copying) {
    List<List<Object>> upserted = new ArrayList<>();
    List<List<Object>> deleted = new ArrayList<>();
    for (long key : someKeys(random.nextInt(14)).toList()) {
      Map<Integer, Object> row = newRow(key);
      Map<Integer, Object> sent = new HashMap<>(row);
      Map<Integer, Object> old =
          copying ? stagedLog.getOrDefault(key, Optional.empty()).orElse(null) : published.get(key);
      boolean deletes = random.nextInt(4) == 0;
      for (Column column : run.schema.columns()) {
        if (old != null && column.id() != RandomColumns.KEY && random.nextInt(3) == 0) {
          sent.put(column.id(), TestRows.UNCHANGED);
          row.put(column.id(), old.get(column.id()));
        }
      }
      (deletes ? deleted : upserted).add(values(run.schema, sent));
      if (copying) {
        stagedLog.put(key, deletes ? Optional.empty() : Optional.of(row));
      } else {
        published.compute(key, (unused, before) -> deletes ? null : row);
      }
    }
    return run.segment(upserted, deleted);
  }

  /**
   * Makes another tool compact the table and expire its history during the commit's first attempt.
   */
  private static LogSegment racing(LogSegment segment, ExternalIcebergClient otherTool) {
    AtomicBoolean raced = new AtomicBoolean();
    return new LogSegment() {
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
          otherTool.compact();
          otherTool.expire();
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
