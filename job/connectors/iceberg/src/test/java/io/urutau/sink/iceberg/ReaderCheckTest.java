package io.urutau.sink.iceberg;

import static io.urutau.sink.iceberg.IcebergTestPlans.TARGET;
import static io.urutau.sink.iceberg.IcebergTestPlans.route;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.error.CodedEvent;
import io.urutau.plan.PartitionField;
import io.urutau.plan.PartitionField.Transform;
import io.urutau.plan.ReaderLimits;
import io.urutau.plan.ReaderLimits.TableFeature;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TestRows;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks the layout and the names of tables whose readers the spec names. */
class ReaderCheckTest {
  private static final TableSchema SCHEMA =
      TestRows.schema(TestRows.column(1, "id", Kind.LONG), TestRows.column(2, "shop", Kind.LONG));
  private static final PartitionField BY_SHOP = new PartitionField(Transform.IDENTITY, 0, "shop");
  private static final PartitionField BY_ID = new PartitionField(Transform.BUCKET, 16, "id");

  @TempDir Path folder;

  @Test
  void neitherScatteredChangesNorACopyNorANewPartitionByAddASecondSpec() {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 3);
    TableFeature lacking = TableFeature.SECOND_PARTITION_SPEC;
    try (SinkHarness run =
            new SinkHarness(
                plan, folder, lacking(lacking, route(TARGET, SCHEMA, BY_SHOP, BY_ID)), SCHEMA);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      run.beginCopy().change(rows(0, 12), List.of());
      run.commit(run.next(List.of(run.write(rows(0, 24))), List.of(), true));
      run.change(rows(12, 36), List.of());

      run.route = lacking(lacking, route(TARGET, SCHEMA, BY_ID));
      SinkHarness.failure(
          IcebergCodes.WOULD_BE_UNREADABLE, () -> run.sink.checkReaders(run.route, SCHEMA));
      SinkHarness.failure(
          IcebergCodes.WOULD_BE_UNREADABLE, () -> run.resume().change(rows(36, 37), List.of()));

      assertThat(otherTool.table().specs()).hasSize(1);
      assertThat(otherTool.rows()).containsExactlyInAnyOrderElementsOf(rows(0, 36));
    }
  }

  @Test
  void aNameWithCapitalsIsRefusedOnlyForANewTable() {
    TableRoute plain = route(new TableName("lake", "Orders"), SCHEMA);
    TableRoute named = lacking(TableFeature.CAPITALS_IN_NAME, plain);
    try (SinkHarness run =
        new SinkHarness(IcebergTestPlans.sqlite(folder, 3), folder, plain, SCHEMA)) {
      assertThat(
              SinkHarness.failure(
                  IcebergCodes.WOULD_BE_UNREADABLE, () -> run.sink.checkReaders(named, SCHEMA)))
          .contains("target: lake.orders");
      run.copy(rows(0, 1));
      assertThat(run.sink.checkReaders(named, SCHEMA))
          .singleElement()
          .extracting(CodedEvent::message)
          .isEqualTo(
              "theirs cannot read a table with capitals in its name, and lake.Orders has such a name");
      assertThat(run.sink.checkReaders(lacking(TableFeature.FORMAT_3, plain), SCHEMA)).hasSize(1);
      assertThat(run.sink.checkReaders(lacking(TableFeature.FORMAT_2_DELETES, plain), SCHEMA))
          .isEmpty();
    }
  }

  /** An engine may skip its own sort for a file that names the table's order. */
  @Test
  void aNewTableHasNoSortOrderAndNoFileClaimsOneThatIsAddedLater() {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    try (SinkHarness run = new SinkHarness(plan, folder, route(TARGET, SCHEMA), SCHEMA);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      run.copy(rows(10, 20));
      assertThat(otherTool.table().sortOrder().isUnsorted()).isTrue();

      otherTool.table().replaceSortOrder().desc("id").commit();
      for (int id = 0; id < 6; id++) {
        run.change(rows(id, id + 2), List.of());
      }
      assertThat(sortOrders(otherTool)).isNotEmpty().isSubsetOf(0, null);
      MaintenanceHarness.compactRacing(otherTool, folder, () -> {});
      assertThat(sortOrders(otherTool)).hasSize(1).isSubsetOf(0, null);
    }
  }

  private static List<Integer> sortOrders(ExternalIcebergClient otherTool) {
    return ExternalIcebergClient.tasks(otherTool.table()).stream()
        .map(task -> task.file().sortOrderId())
        .toList();
  }

  private static List<List<Object>> rows(long from, long to) {
    return LongStream.range(from, to).mapToObj(id -> TestRows.row(id, id % 12)).toList();
  }

  private static TableRoute lacking(TableFeature feature, TableRoute route) {
    return IcebergTestPlans.with(
        route,
        false,
        route.policies().maintenance(),
        new ReaderLimits(Map.of(feature, "theirs"), true));
  }
}
