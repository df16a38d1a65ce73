package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.error.ErrorCode;
import io.urutau.plan.PartitionField;
import io.urutau.plan.PartitionField.Transform;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import io.urutau.scratch.ScratchCodes;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TargetLookup;
import io.urutau.sink.TestRows;
import io.urutau.sink.iceberg.files.DataFileCodes;
import io.urutau.storage.StateJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks which existing tables the sink accepts, and which it refuses. */
class IcebergTargetsTest {
  private static final List<List<Object>> ROWS =
      List.of(TestRows.row(1L, "one"), TestRows.row(2L, "two"));
  private static final Schema LOOSE =
      new Schema(
          Types.NestedField.optional(1, "text", Types.StringType.get()),
          Types.NestedField.optional(2, "id", Types.LongType.get()));

  @TempDir Path folder;
  private SinkPlan plan;
  private SinkHarness run;
  private ExternalIcebergClient otherTool;

  @BeforeEach
  void open() {
    plan = IcebergTestPlans.sqlite(folder, 2);
    run = IcebergTestPlans.run(plan, folder);
    otherTool = new ExternalIcebergClient(plan);
  }

  @AfterEach
  void close() {
    run.close();
    otherTool.close();
  }

  @Test
  void readingAndCheckingCreateNothing() {
    assertThat(run.sink.record()).isEmpty();
    assertThat(SinkHarness.inspect(run.sink, run.route)).isEmpty();
    run.sink.check(run.route, run.schema);
    TableRoute existing =
        new TableRoute(
            run.route.source(),
            IcebergTestPlans.TARGET,
            WriteMode.UPSERT,
            List.of("id"),
            List.of(),
            false,
            1);
    SinkHarness.failure(SinkCodes.MISSING, () -> run.sink.check(existing, run.schema));
    SinkHarness.failure(
        IcebergCodes.BAD_PARTITIONING,
        () -> run.sink.check(by(Transform.DAY, 0, "text"), run.schema));
    SinkHarness.failure(
        IcebergCodes.BAD_PARTITIONING,
        () -> run.sink.check(by(Transform.IDENTITY, 0, "absent"), run.schema));
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void anEmptyTableKeepsItsFormatAndPartitioning() {
    otherTool.lake.create(
        IcebergTestPlans.TARGET,
        LOOSE,
        PartitionSpec.builderFor(LOOSE).bucket("id", 2).build(),
        Map.of("format-version", "3"));
    assertThat(SinkHarness.inspect(run.sink, run.route)).isEmpty();
    run.sink.check(by(Transform.BUCKET, 2, "id"), run.schema);
    SinkHarness.failure(
        IcebergCodes.BAD_PARTITIONING,
        () -> run.sink.check(by(Transform.BUCKET, 3, "id"), run.schema));
    run.copy(ROWS).change(List.of(), List.of(ROWS.get(1)));
    assertThat(otherTool.rows()).containsExactly(TestRows.row(1L, "one"));
    assertThat(otherTool.table().operations().current().formatVersion()).isEqualTo(3);
    assertThat(otherTool.table().spec().isPartitioned()).isTrue();
    assertThat(otherTool.table().schema().identifierFieldNames()).containsExactly("id");
  }

  @Test
  void refusesATableThatDoesNotFit() {
    otherTool.lake.create(
        IcebergTestPlans.TARGET,
        LOOSE.select("id"),
        PartitionSpec.unpartitioned(),
        Map.of("format-version", "1"));
    SinkHarness.failure(IcebergCodes.FORMAT_VERSION, run::beginCopy);
    otherTool.table().updateProperties().set("format-version", "2").commit();
    otherTool.table().updateSchema().addColumn("text", Types.IntegerType.get()).commit();
    assertThat(SinkHarness.failure(DataFileCodes.SCHEMA_MISMATCH, run::beginCopy))
        .contains("is int, not string");
    otherTool
        .table()
        .updateSchema()
        .allowIncompatibleChanges()
        .deleteColumn("text")
        .addRequiredColumn("text", Types.StringType.get())
        .commit();
    run.copy(List.of(TestRows.row(1L, null)));
    assertThat(otherTool.rows()).containsExactly(TestRows.row(1L, null));
  }

  @Test
  void refusesRowsThatAreNotOurs() {
    otherTool.lake.create(IcebergTestPlans.TARGET, LOOSE, PartitionSpec.unpartitioned(), Map.of());
    otherTool.append(1, "theirs");
    SinkHarness.failure(SinkCodes.FOREIGN_ROWS, run::resume);
    SinkHarness.failure(SinkCodes.FOREIGN_ROWS, run::beginCopy);
  }

  @Test
  void refusesAnotherPipelinesTable() {
    run.copy(ROWS);
    try (Sink other = SinkHarness.open("other", plan, folder)) {
      SinkHarness.failure(SinkCodes.OTHER_PIPELINE, () -> SinkHarness.inspect(other, run.route));
    }
  }

  @Test
  void stopsAtARollbackUntilItIsUndone() {
    long first =
        SinkHarness.inspect(run.copy(ROWS).sink, run.route)
            .map(stored -> Long.parseLong(stored.snapshot()))
            .orElseThrow();
    long second =
        Long.parseLong(run.change(List.of(TestRows.row(1L, "changed")), List.of()).snapshot());
    otherTool.table().manageSnapshots().rollbackTo(first).commit();
    assertStops(IcebergCodes.ROLLED_BACK);
    otherTool.compact();
    assertStops(IcebergCodes.ROLLED_BACK);
    otherTool.table().manageSnapshots().setCurrentSnapshot(second).commit();
    run.change(List.of(), List.of(ROWS.get(1)));
    assertThat(otherTool.rows()).containsExactly(TestRows.row(1L, "changed"));
  }

  @Test
  void stopsAtAForeignWriteEvenOnceItHasExpired() {
    run.copy(ROWS);
    otherTool.append(3, "theirs");
    assertStops(IcebergCodes.FOREIGN_WRITE);
    otherTool.compact();
    otherTool.expire();
    assertStops(IcebergCodes.FOREIGN_WRITE);
  }

  @Test
  void goesOnAfterCompactionsThatHaveExpired() {
    run.copy(ROWS);
    otherTool.compact();
    otherTool.compact();
    otherTool.expire();
    run.resume().change(List.of(), List.of(ROWS.get(0)));
    assertThat(otherTool.rows()).containsExactly(ROWS.get(1));
  }

  @Test
  void takesAnAddedColumnButNotAReplacedOne() {
    run.copy(ROWS);
    otherTool.table().updateSchema().addColumn("note", Types.StringType.get()).commit();
    run.change(List.of(), List.of(ROWS.get(0)));
    assertThat(otherTool.rows()).containsExactly(TestRows.row(2L, "two", null));
    otherTool
        .table()
        .updateSchema()
        .deleteColumn("text")
        .addColumn("text", Types.StringType.get())
        .commit();
    assertStops(IcebergCodes.ALTERED);
  }

  @Test
  void stopsWhenTheTableIsReplaced() throws SQLException {
    run.copy(ROWS);
    try (Connection catalog =
        DriverManager.getConnection(IcebergTestPlans.settings(plan).uri().reveal())) {
      catalog.createStatement().execute("DELETE FROM iceberg_tables");
    }
    SinkHarness.failure(IcebergCodes.REPLACED, () -> run.change(ROWS, List.of()));
    otherTool.lake.create(IcebergTestPlans.TARGET, LOOSE, PartitionSpec.unpartitioned(), Map.of());
    SinkHarness.failure(IcebergCodes.REPLACED, () -> run.change(ROWS, List.of()));
  }

  @ParameterizedTest
  @CsvSource({"data, true", "metadata, true", "metadata, false"})
  void aCopyWhoseFilesAnotherToolDeletedBeginsAgain(String folder, boolean publishes)
      throws IOException {
    run.copy(ROWS).beginCopy();
    Table table = otherTool.table();
    Set<String> before = MaintenanceHarness.onDisk(table, folder);
    run.commit(run.next(List.of(run.write(ROWS.subList(0, 1))), List.of(), false));
    for (String file : MaintenanceHarness.onDisk(table, folder)) {
      if (!before.contains(file) && file.matches(".*(-m0.avro|.parquet)")) {
        Files.delete(Path.of(table.location(), folder, file));
      }
    }
    if (!publishes) {
      Files.delete(
          Path.of(otherTool.table().currentSnapshot().summary().get("urutau.staged.urutau_copy")));
    }

    SinkHarness.failure(
        SinkCodes.STAGING_LOST,
        () -> run.commit(run.next(List.of(run.write(ROWS)), List.of(), publishes)));

    assertThat(otherTool.rows()).containsExactlyInAnyOrderElementsOf(ROWS);
    run.look().copy(ROWS.subList(0, 1));
    assertThat(otherTool.rows()).containsExactly(ROWS.get(0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"urutau.state", "urutau.anchor"})
  void anUnreadableStateIsAnError(String property) {
    run.copy(ROWS);
    otherTool.table().updateProperties().set(property, "garbage").commit();
    assertStops(StateJson.UNREADABLE);
    otherTool.table().updateProperties().remove(property).commit();
    assertStops(StateJson.UNREADABLE);
  }

  @Test
  void stopsAtAnEditedPosition() {
    run.copy(ROWS);
    otherTool.table().updateProperties().set("cdc.position", "0/99").commit();
    assertStops(IcebergCodes.ALTERED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"_urutau_orders", "urutau_pipeline_orders"})
  void refusesTheNameOfARecord(String name) {
    TableRoute record = IcebergTestPlans.route(new TableName("lake", name), run.schema);
    SinkHarness.failure(IcebergCodes.RESERVED_NAME, () -> run.sink.find(record));
    SinkHarness.failure(IcebergCodes.RESERVED_NAME, () -> run.sink.check(record, run.schema));
  }

  @Test
  void namesTheOptionForAnUnusableScratchFolder() throws IOException {
    run.copy(ROWS);
    Files.createFile(folder.resolve("scratch"));
    assertThat(SinkHarness.failure(ScratchCodes.UNUSABLE, () -> run.change(ROWS, List.of())))
        .contains("--index-dir");
  }

  @Test
  void aNewCopyReplacesTheRowsOfAnExternallyModifiedTable() {
    run.copy(ROWS);
    otherTool.upsert("theirs", List.of(1L), List.of(7L));
    otherTool.table().updateSchema().renameColumn("text", "renamed").commit();
    assertThat(run.sink.find(run.route))
        .isInstanceOfSatisfying(
            TargetLookup.ExternallyModified.class,
            found -> assertThat(found.refusal()).hasMessageContaining("urutau resync lake.orders"));
    run.beginRepair().resume().beginRepair();
    assertThat(otherTool.rows()).containsExactlyInAnyOrder(ROWS.get(1), TestRows.row(7L, "theirs"));
    run.commit(run.next(List.of(run.write(ROWS)), List.of(), true));
    assertThat(otherTool.rows()).containsExactlyElementsOf(ROWS);
    assertThat(run.sink.size(run.route).files()).isEqualTo(1);
    assertThat(run.scan()).isEqualTo(ROWS);
  }

  @Test
  void refusesANullKeyAndLeavesNoFile() {
    run.beginCopy();
    List<List<Object>> rows =
        new ArrayList<>(LongStream.range(0, 5000).mapToObj(id -> TestRows.row(id, "x")).toList());
    rows.add(TestRows.row(null, "x"));
    SinkHarness.failure(DataFileCodes.NULL_KEY, () -> run.write(rows));
    assertThat(Path.of(otherTool.table().location(), "data")).isEmptyDirectory();
  }

  @Test
  void followsAChangedPartitionBy() {
    run.copy(ROWS);
    try (SinkHarness next =
        new SinkHarness(plan, folder, by(Transform.IDENTITY, 0, "text"), run.schema).resume()) {
      next.change(List.of(TestRows.row(1L, "uno")), List.of());
    }
    assertThat(ExternalIcebergClient.tasks(otherTool.table()))
        .extracting(task -> task.spec().partitionToPath(task.partition()))
        .containsExactlyInAnyOrder("", "text=uno");
    run.resume().change(List.of(TestRows.row(1L, "eins")), List.of());
    assertThat(otherTool.table().spec().isUnpartitioned()).isTrue();
    assertThat(otherTool.rows()).containsExactlyInAnyOrder(TestRows.row(1L, "eins"), ROWS.get(1));
  }

  private void assertStops(ErrorCode code) {
    SinkHarness.failure(code, () -> SinkHarness.inspect(run.sink, run.route));
    SinkHarness.failure(code, () -> run.commit(run.next(List.of(), List.of(), false)));
  }

  private static TableRoute by(Transform transform, int argument, String column) {
    return IcebergTestPlans.route(
        IcebergTestPlans.TARGET,
        TestRows.ID_AND_TEXT,
        new PartitionField(transform, argument, column));
  }
}
