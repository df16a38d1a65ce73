package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.lake.LakeCodes;
import io.urutau.plan.PartitionField;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.TableSchema;
import io.urutau.sink.LogSegment;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TestRows;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.util.SnapshotUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Checks the files that commits write, including data that does not fit in one buffer or key block.
 */
class IcebergFilesTest {
  private static final List<List<Object>> ROWS =
      List.of(TestRows.row(1L, "one"), TestRows.row(2L, "two"), TestRows.row(3L, "three"));

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void deletesByPositionAndDropsAFileWithNoLiveRow(int formatVersion) {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, formatVersion);
    TableRoute uncompacted =
        IcebergTestPlans.with(
            IcebergTestPlans.route(IcebergTestPlans.TARGET, TestRows.ID_AND_TEXT),
            false,
            List.of());
    try (SinkHarness run =
            new SinkHarness(plan, folder, uncompacted, TestRows.ID_AND_TEXT).copy(ROWS);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      run.change(List.of(), List.of(ROWS.get(0)));
      run.change(List.of(), List.of(ROWS.get(0), ROWS.get(1)));
      List<DeleteFile> deletes = ExternalIcebergClient.tasks(otherTool.table()).get(0).deletes();
      assertThat(deletes)
          .hasSize(1)
          .allMatch(file -> file.content() == FileContent.POSITION_DELETES);
      assertThat(deletes.stream().mapToLong(DeleteFile::recordCount).sum()).isEqualTo(2);
      run.change(List.of(), List.of(ROWS.get(2)));
      assertThat(run.sink.size(run.route)).isEqualTo(new Sink.TableSize(0, 0, 0));
    }
  }

  @Test
  void keepsEarlierDeletesThroughAnUpgradeToFormat3() {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    try (SinkHarness run = IcebergTestPlans.run(plan, folder).copy(ROWS);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      run.change(List.of(), List.of(ROWS.get(0)));
      otherTool.table().updateProperties().set("format-version", "3").commit();
      run.resume().change(List.of(), List.of(ROWS.get(1)));
      assertThat(otherTool.rows()).containsExactly(ROWS.get(2));
      assertThat(run.sink.size(run.route).files()).isEqualTo(2);
    }
  }

  @Test
  void mainsHistoryHoldsWholeCopiesWithDistinctRowIds() {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 3);
    try (SinkHarness run = IcebergTestPlans.run(plan, folder).copy(ROWS);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      long firstRowId = ExternalIcebergClient.tasks(otherTool.table()).get(0).file().firstRowId();
      run.beginCopy()
          .commit(
              run.next(
                  List.of(run.write(List.of(TestRows.row(9L, "abandoned")))), List.of(), false));
      run.beginCopy().change(List.of(), List.of(ROWS.get(0)));
      run.commit(run.next(List.of(run.write(ROWS)), List.of(), false));
      run.commit(run.next(List.of(), List.of(), true));
      Table table = otherTool.table();
      assertThat(
              SnapshotUtil.currentAncestorIds(table).stream()
                  .map(
                      id -> ExternalIcebergClient.rows(IcebergGenerics.read(table).useSnapshot(id)))
                  .distinct())
          .containsExactly(ROWS.subList(1, 3), ROWS, List.of());
      assertThat(ExternalIcebergClient.tasks(table).get(0).file().firstRowId())
          .isEqualTo(table.currentSnapshot().firstRowId())
          .isGreaterThanOrEqualTo(firstRowId + ROWS.size());
    }
  }

  @Test
  void anAppendTableKeepsEqualRowsAndMergesItsManifests() {
    TableSchema keyless = new TableSchema(TestRows.ID_AND_TEXT.columns(), List.of());
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    try (SinkHarness run =
            new SinkHarness(
                    plan, folder, IcebergTestPlans.route(IcebergTestPlans.TARGET, keyless), keyless)
                .beginCopy();
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      run.change(ROWS, List.of());
      run.commit(run.next(List.of(run.write(ROWS)), List.of(), true));
      IntStream.range(0, 40).forEach(unused -> run.change(ROWS, List.of()));
      assertThat(otherTool.rows()).hasSize(42 * ROWS.size());
      assertThat(otherTool.table().currentSnapshot().allManifests(otherTool.table().io()))
          .hasSizeLessThan(32);
    }
  }

  @Test
  void repairsAndFindsMoreKeysThanFitInMemoryAndLeavesNothingInScratch() {
    int count = 1_200_000;
    TableSchema schema = new TableSchema(TestRows.ID_AND_TEXT.columns().subList(0, 1), List.of(0));
    SinkPlan plan =
        IcebergTestPlans.of(
            "iceberg+jdbc",
            "jdbc:sqlite:" + folder.resolve("catalog.db"),
            folder.toString(),
            Map.of());
    try (SinkHarness run =
            new SinkHarness(
                IcebergTestPlans.withFileSize(plan, 1 << 30),
                folder,
                IcebergTestPlans.route(IcebergTestPlans.TARGET, schema),
                schema);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      List<List<Object>> rows =
          LongStream.range(0, count).mapToObj(id -> TestRows.row(id)).toList();
      run.copy(rows).beginRepair();
      TableCommit repair = run.next(List.of(run.write(rows.subList(1, count))), List.of(), true);
      StoredTable repaired = run.commit(repair);
      AtomicLong sum = new AtomicLong();
      run.sink.scan(run.route, repaired, row -> sum.addAndGet(row.longAt(0) + 1));
      assertThat(sum).hasValue(count * (count + 1L) / 2 - 1);
      run.change(
          List.of(),
          LongStream.range(0, count)
              .filter(id -> id % 400_000 != 7)
              .mapToObj(id -> TestRows.row(id))
              .toList());
      assertThat(ExternalIcebergClient.tasks(otherTool.table())).hasSize(1);
      assertThat(otherTool.rows())
          .containsExactly(TestRows.row(7L), TestRows.row(400_007L), TestRows.row(800_007L));
      assertThat(folder.resolve("scratch")).isEmptyDirectory();
    }
  }

  @Test
  void readsNoFileWhoseBoundsRuleTheKeysOut() throws IOException {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    try (SinkHarness run = IcebergTestPlans.run(plan, folder).copy(ROWS);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      Files.delete(
          Path.of(ExternalIcebergClient.tasks(otherTool.table()).get(0).file().location()));
      run.change(List.of(TestRows.row(0L, "below"), TestRows.row(4L, "above")), List.of());
      assertThat(run.sink.size(run.route).rows()).isEqualTo(5);
      SinkHarness.failure(LakeCodes.FILE_ACCESS, () -> run.change(ROWS, List.of()));
    }
  }

  @Test
  void keepsTheIndexFromOneCommitterToTheNext() throws IOException {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    try (SinkHarness run = IcebergTestPlans.run(plan, folder).copy(ROWS);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      run.change(List.of(), List.of(ROWS.get(0)));
      Files.delete(
          Path.of(ExternalIcebergClient.tasks(otherTool.table()).get(0).file().location()));
      run.resume().change(List.of(), List.of(ROWS.get(1)));
      assertThat(run.sink.size(run.route).rows()).isEqualTo(1);
    }
  }

  @Test
  void tellsKeysFromRowsWhateverTheFilesAreCalled() {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    try (SinkHarness run = IcebergTestPlans.run(plan, folder).beginCopy();
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      otherTool
          .table()
          .updateProperties()
          .set("write.object-storage.enabled", "true")
          .set("write.object-storage.partitioned-paths", "false")
          .commit();
      run.change(List.of(TestRows.row(2L, "deux")), List.of(ROWS.get(0)));
      run.commit(run.next(List.of(run.write(ROWS)), List.of(), true));
      assertThat(otherTool.rows()).containsExactlyInAnyOrder(TestRows.row(2L, "deux"), ROWS.get(2));
    }
  }

  @Test
  void fillsRowsFromScatteredPagesAndRowGroups() {
    TableSchema schema =
        TestRows.schema(
            TestRows.column(1, "id", Kind.LONG),
            TestRows.column(2, "n", Kind.INT),
            TestRows.column(3, "text", Kind.STRING),
            new Column(4, "list", ColumnType.listOf(ColumnType.of(Kind.LONG))));
    List<List<Object>> rows = new ArrayList<>();
    for (long id = 0; id < 3000; id++) {
      List<Long> list = id % 7 == 0 ? null : Collections.nCopies((int) id % 5, id);
      rows.add(TestRows.row(id, 0, id % 11 == 0 ? null : ("t" + id).repeat(9), list));
    }
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    try (SinkHarness run =
            new SinkHarness(
                    plan, folder, IcebergTestPlans.route(IcebergTestPlans.TARGET, schema), schema)
                .beginCopy();
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      otherTool
          .table()
          .updateProperties()
          .set("write.parquet.page-size-bytes", "512")
          .set("write.parquet.row-group-size-bytes", "16000")
          .commit();
      run.commit(run.next(List.of(run.write(rows)), List.of(), true));
      Random random = new Random(1);
      for (int count : List.of(1, 2, 5, 20, 100, 400, 3000)) {
        List<List<Object>> partial = new ArrayList<>();
        for (int id : random.ints(count, 0, rows.size()).distinct().toArray()) {
          rows.get(id).set(1, count);
          partial.add(TestRows.row((long) id, count, TestRows.UNCHANGED, TestRows.UNCHANGED));
        }
        run.change(partial, List.of());
      }
      assertThat(new HashSet<>(otherTool.rows())).isEqualTo(new HashSet<>(rows));
      assertThat(run.sink.size(run.route).rows()).isEqualTo(rows.size());
    }
  }

  @Test
  void aPartialRowNeedsALiveRowOutsideTheChunks() {
    List<List<Object>> partial = List.of(TestRows.row(1L, TestRows.UNCHANGED));
    try (SinkHarness run =
        IcebergTestPlans.run(IcebergTestPlans.sqlite(folder, 2), folder).copy(ROWS)) {
      List<LogSegment> afterDelete =
          List.of(run.segment(List.of(), ROWS), run.segment(partial, List.of()));
      SinkHarness.failure(
          SinkCodes.ROW_MISSING, () -> run.commit(run.next(List.of(), afterDelete, false)));
      run.beginCopy();
      TableCommit publish =
          run.next(List.of(run.write(ROWS)), List.of(run.segment(partial, List.of())), true);
      SinkHarness.failure(SinkCodes.ROW_MISSING, () -> run.commit(publish));
      assertThat(run.scan()).isEqualTo(ROWS);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void aRepairWritesOnlyTheDifferences(int formatVersion) {
    TableSchema schema =
        TestRows.schema(
            TestRows.column(1, "id", Kind.LONG),
            TestRows.column(2, "text", Kind.STRING),
            TestRows.column(-1, "seen", Kind.STRING));
    SinkPlan plan = IcebergTestPlans.sqlite(folder, formatVersion);
    try (SinkHarness run =
            new SinkHarness(
                plan, folder, IcebergTestPlans.route(IcebergTestPlans.TARGET, schema), schema);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      run.copy(LongStream.range(0, 100).mapToObj(id -> TestRows.row(id, "a", "first")).toList());
      List<List<Object>> source =
          LongStream.range(1, 101)
              .mapToObj(id -> TestRows.row(id, id == 5 ? "b" : "a", "again"))
              .toList();
      run.beginRepair().commit(run.next(List.of(run.write(source)), List.of(), true));
      assertThat(otherTool.table().currentSnapshot().summary()).containsEntry("added-records", "2");
      assertThat(otherTool.rows())
          .hasSize(100)
          .filteredOn(row -> row.contains("again") || row.contains(0L))
          .containsExactlyInAnyOrder(source.get(4), source.get(99));
    }
  }

  @ParameterizedTest
  @CsvSource({"1,9,20", "100,100,100"})
  void rollsAtTheTargetSizeAndGathersPartitionsThatOutgrowMemory(
      int buckets, int fewestFiles, int mostFiles) {
    Random random = new Random(1);
    List<List<Object>> rows =
        LongStream.range(0, 20_000)
            .mapToObj(id -> TestRows.row(id, new BigInteger(4000, random).toString(16)))
            .toList();
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    TableRoute route =
        IcebergTestPlans.route(
            IcebergTestPlans.TARGET,
            TestRows.ID_AND_TEXT,
            new PartitionField(PartitionField.Transform.BUCKET, buckets, "id"));
    try (SinkHarness run = new SinkHarness(plan, folder, route, TestRows.ID_AND_TEXT).copy(rows);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      assertThat(run.sink.size(route).files()).isBetween((long) fewestFiles, (long) mostFiles);
      assertThat(
              otherTool.rows().stream()
                  .sorted(Comparator.comparing(row -> (Long) row.get(0)))
                  .toList())
          .isEqualTo(rows);
    }
  }
}
