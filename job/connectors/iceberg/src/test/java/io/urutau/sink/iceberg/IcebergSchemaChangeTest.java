package io.urutau.sink.iceberg;

import static io.urutau.sink.TestRows.column;
import static io.urutau.sink.TestRows.row;
import static io.urutau.sink.TestRows.schema;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.PartitionField;
import io.urutau.plan.PartitionField.Transform;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.ColumnDefault;
import io.urutau.sink.LogSegment;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TestRows;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Covers schema changes, in place and by a new copy, that {@link IcebergModelTest} does not
 * generate.
 */
class IcebergSchemaChangeTest {
  private static final Column ID = column(1, "id", Kind.LONG);
  private static final Column TEXT = column(2, "text", Kind.STRING);

  @TempDir Path folder;
  private SinkHarness run;
  private ExternalIcebergClient otherTool;

  @BeforeEach
  void open() {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    run = IcebergTestPlans.run(plan, folder);
    otherTool = new ExternalIcebergClient(plan);
  }

  @AfterEach
  void close() {
    run.close();
    otherTool.close();
  }

  @Test
  void anAppendTableKeepsDroppedColumnsUnderAnotherName() {
    use(new TableSchema(List.of(ID, TEXT), List.of()));
    run.copy(List.of(row(1L, "old")));
    run.schema = new TableSchema(List.of(ID, column(3, "brief", Kind.INT)), List.of());
    LogSegment brief = run.segment(List.of(row(2L, 2)), List.of());
    run.schema = new TableSchema(List.of(ID, column(4, "text", Kind.STRING)), List.of());
    run.commit(
        run.next(
            List.of(), List.of(brief, run.segment(List.of(row(3L, "new")), List.of())), false));
    assertThat(otherTool.columns()).containsExactly("id", "text", "brief", "text_old_2");
    assertThat(otherTool.rows())
        .containsExactlyInAnyOrder(
            row(1L, null, null, "old"), row(2L, null, 2, null), row(3L, "new", null, null));
  }

  @Test
  void anotherToolsColumnNeverTakesTheIdOfOneThatIsBeingWritten() {
    run.copy(List.of(row(1L, "one"))).schema = schema(ID, TEXT, column(3, "n", Kind.INT));
    run.change(List.of(), List.of());
    run.schema = schema(ID, TEXT, column(3, "n", Kind.INT), column(4, "ours", Kind.INT));
    LogSegment written = run.segment(List.of(row(1L, "one", 3, 4)), List.of());
    otherTool.table().updateSchema().addColumn("theirs", Types.IntegerType.get()).commit();
    run.commit(run.next(List.of(), List.of(written), false));
    assertThat(otherTool.rows()).containsExactly(row(1L, "one", 3, 4, null));
  }

  @Test
  void widensDecimalsAndFloatsInKeysAndValues() {
    Column narrow = new Column(1, "id", ColumnType.decimal(6, 2));
    use(schema(narrow, column(2, "f", Kind.FLOAT)));
    BigDecimal one = new BigDecimal("-1.00");
    BigDecimal two = new BigDecimal("2.00");
    run.copy(List.of(row(one, 1.5f), row(two, 2.5f)));
    for (int precision : List.of(12, 30)) {
      run.schema =
          schema(
              new Column(1, "id", ColumnType.decimal(precision, 2)), column(2, "f", Kind.DOUBLE));
      run.change(List.of(row(precision == 12 ? one : two, TestRows.UNCHANGED)), List.of());
      assertThat(otherTool.rows()).containsExactlyInAnyOrder(row(one, 1.5), row(two, 2.5));
    }
  }

  @ParameterizedTest
  @CsvSource({"IDENTITY,0", "BUCKET,2", "TRUNCATE,10"})
  void widensAKeyThatTheTableIsPartitionedBy(Transform transform, int argument) {
    use(schema(column(1, "id", Kind.INT), TEXT), new PartitionField(transform, argument, "id"));
    run.copy(List.of(row(1, "a"), row(2, "b"), row(3, "c")))
        .change(List.of(), List.of(row(3, "c")));
    LogSegment narrow = run.segment(List.of(row(4, "d"), row(5, "e")), List.of());
    run.schema = schema(ID, TEXT);
    LogSegment wide =
        run.segment(
            List.of(row(1L << 40, "f"), row(4L, TestRows.UNCHANGED)), List.of(row(1L, "a")));
    run.commit(run.next(List.of(), List.of(narrow, wide), false));
    assertThat(otherTool.rows())
        .containsExactlyInAnyOrder(row(2L, "b"), row(4L, "d"), row(5L, "e"), row(1L << 40, "f"));
  }

  @Test
  void aDroppedColumnThatComesBackNeedsANewCopyAndShowsNoOldValues() {
    TableSchema withNote = schema(ID, TEXT, column(3, "note", Kind.STRING));
    run.copy(List.of()).schema = withNote;
    run.change(List.of(row(1L, "one", "old")), List.of());
    run.schema = schema(ID, TEXT);
    run.change(List.of(), List.of());
    run.schema = withNote;
    SinkHarness.failure(
        SinkCodes.NEEDS_COPY, () -> run.change(List.of(row(2L, "two", "new")), List.of()));
    run.copy(List.of(row(1L, "one", null)));
    assertThat(otherTool.rows()).containsExactly(row(1L, "one", null));
  }

  @Test
  void aWriterThatIsBehindAWideningLearnsThatTheTableHasMoved() {
    TableSchema narrow = schema(ID, column(2, "n", Kind.INT));
    use(narrow);
    run.copy(List.of()).schema = schema(ID, column(2, "n", Kind.LONG));
    run.change(List.of(row(1L, 1L)), List.of());
    run.schema = narrow;
    SinkHarness.failure(SinkCodes.MOVED, () -> run.write(List.of(row(2L, 2))));
  }

  @Test
  void aColumnThatIsAddedDuringACopyKeepsItsDefaultUntilTheCopyIsPublished() {
    SinkPlan plan = IcebergTestPlans.sqlite(folder.resolve("v3"), 3);
    try (SinkHarness copy = IcebergTestPlans.run(plan, folder).beginCopy();
        ExternalIcebergClient reader = new ExternalIcebergClient(plan)) {
      byte[] chunk = copy.write(List.of(row(1L, "chunk")));
      Column day = column(3, "day", Kind.DATE);
      RowBatch value = new RowBatch();
      value.add(TestRows.pack(schema(day), row(LocalDate.EPOCH)));
      copy.schema = schema(ID, TEXT, day);
      List<LogSegment> log = List.of(copy.segment(List.of(row(2L, "logged", null)), List.of()));
      copy.commit(
          new TableCommit(
              List.of(chunk),
              false,
              log,
              List.of(new ColumnDefault(3, day.type(), value)),
              copy.next(List.of(), log, false).next()));
      List<List<Object>> expected =
          List.of(row(1L, "chunk", LocalDate.EPOCH), row(2L, "logged", null));
      assertThat(copy.resume().scanCopy()).containsExactlyInAnyOrderElementsOf(expected);
      copy.commit(copy.next(List.of(), List.of(), true));
      assertThat(reader.rows()).containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  @Test
  void aTableThatTakesTheOldNameOfARenamedOneGetsAnotherFolder() {
    run.copy(List.of());
    String first = otherTool.table().location();
    run.sink.rename(
        run.route, IcebergTestPlans.route(new TableName("lake", "renamed"), run.schema));
    run.look().copy(List.of(row(1L, "new")));
    assertThat(otherTool.table().location()).startsWith(first + "_");
  }

  @Test
  void refusesAChangeThatNeedsANewCopy() {
    run.copy(List.of(row(1L, "one"))).schema = schema(ID, column(2, "text", Kind.INT));
    SinkHarness.failure(
        SinkCodes.NEEDS_COPY, () -> run.commit(run.next(List.of(), List.of(), false)));
  }

  @Test
  void aNewCopySwapsColumnsKeyAndPartitioningAtOnceAndKeepsHistory() {
    long before =
        Long.parseLong(run.copy(List.of()).change(List.of(row(1L, "one")), List.of()).snapshot());
    use(
        schema(column(7, "code", Kind.STRING), column(2, "text", Kind.INT)),
        by(Transform.IDENTITY, "text"));
    run.beginCopy()
        .commit(run.next(List.of(run.write(List.of(row("a", 1), row("b", 2)))), List.of(), false));
    run.change(List.of(row("b", 3), row("c", 3)), List.of());
    run.change(List.of(), List.of(row("c", 3)));
    assertThat(otherTool.rows()).containsExactly(row(1L, "one"));
    run.commit(run.next(List.of(), List.of(), true));
    Table table = otherTool.table();
    assertThat(otherTool.rows()).containsExactlyInAnyOrder(row("a", 1), row("b", 3));
    assertThat(table.schema().identifierFieldNames()).containsExactly("code");
    assertThat(ExternalIcebergClient.tasks(table))
        .extracting(task -> task.spec().partitionToPath(task.partition()))
        .containsExactlyInAnyOrder("text=1", "text=3");
    assertThat(
            ExternalIcebergClient.rows(
                IcebergGenerics.read(table).useSnapshot(before).project(table.schemas().get(0))))
        .containsExactly(row(1L, "one"));
    use(new TableSchema(run.schema.columns(), List.of()), by(Transform.IDENTITY, "text"));
    run.copy(List.of(row(null, 1), row(null, 1)));
    assertThat(otherTool.rows()).containsExactly(row(null, 1), row(null, 1));
  }

  @Test
  void aDroppedPartitionColumnStopsUntilPartitionByIsCorrected() {
    use(run.schema, by(Transform.IDENTITY, "text"));
    run.copy(List.of(row(1L, "one"), row(2L, "one"))).schema = schema(ID);
    assertThat(
            SinkHarness.failure(
                IcebergCodes.BAD_PARTITIONING, () -> run.change(List.of(), List.of())))
        .contains("partitionBy");
    use(run.schema);
    run.resume().change(List.of(row(1L)), List.of());
    assertThat(otherTool.rows()).containsExactlyInAnyOrder(row(1L, null), row(2L, "one"));
    run.schema = schema(ID, column(3, "text", Kind.INT));
    SinkHarness.failure(IcebergCodes.PARTITION_NAME, () -> run.change(List.of(), List.of()));
  }

  @Test
  void aRetypedColumnIsPartitionedAsBefore() {
    use(run.schema, new PartitionField(Transform.BUCKET, 2, "text"));
    run.copy(List.of(row(1L, "one"))).schema = schema(ID, column(2, "text", Kind.INT));
    run.copy(List.of(row(1L, 1))).change(List.of(row(2L, 2)), List.of());
    assertThat(run.scan()).containsExactlyInAnyOrder(row(1L, 1), row(2L, 2));
    Table table = otherTool.table();
    assertThat(table.spec().fields())
        .extracting(field -> table.schema().findColumnName(field.sourceId()))
        .containsExactly("text");
  }

  private void use(TableSchema schema, PartitionField... partitionBy) {
    run.schema = schema;
    run.route = IcebergTestPlans.route(IcebergTestPlans.TARGET, schema, partitionBy);
  }

  private static PartitionField by(Transform transform, String column) {
    return new PartitionField(transform, 0, column);
  }
}
