package io.urutau.sink.iceberg;

import static io.urutau.sink.TestRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.lake.LakeClient;
import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.sink.SinkContract;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TestRows;
import io.urutau.testing.servers.TestCatalog;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.InputFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the contract, maintenance and races on REST services. {@code -Dcatalogs} chooses them. */
@ParameterizedClass
@MethodSource("catalogs")
class CatalogContractTest extends SinkContract {
  private static final AtomicInteger NAMESPACES = new AtomicInteger();
  private static final List<List<Object>> ROWS =
      List.of(row(1L, "one"), row(2L, "two"), row(3L, "three"));

  private final TestCatalog catalog;
  private final String namespace = "contract_" + NAMESPACES.incrementAndGet();

  CatalogContractTest(TestCatalog catalog) {
    this.catalog = catalog;
  }

  static List<TestCatalog> catalogs() {
    return TestCatalog.chosen(TestCatalog.NESSIE, TestCatalog.DATABRICKS);
  }

  @Override
  protected SinkPlan plan() {
    return IcebergTestPlans.of(catalog.address(), namespace, Map.of());
  }

  @Override
  protected TableName target() {
    return new TableName(namespace, "orders");
  }

  @Override
  protected Set<Ability> lacks() {
    return switch (catalog) {
      case GLUE -> Set.of(Ability.RENAME);
      case UNITY -> Set.of(Ability.TIME_OF_DAY);
      default -> Set.of();
    };
  }

  @Override
  protected boolean dropTarget(TableName target) {
    try (LakeClient lake = new LakeClient(IcebergTestPlans.settings(plan()))) {
      lake.drop(target);
      return true;
    }
  }

  @Test
  void maintenanceKeepsTheRowsAndDeletesFilesOnlyWhereThatIsLeftToClients() {
    boolean cleanedByOwner =
        Set.of(TestCatalog.NESSIE, TestCatalog.S3_TABLES, TestCatalog.DATABRICKS).contains(catalog);
    try (SinkHarness run = run(TestRows.ID_AND_TEXT).copy(ROWS);
        LakeClient lake = new LakeClient(IcebergTestPlans.settings(plan()))) {
      BaseTable copied = lake.load(target()).orElseThrow();
      InputFile first =
          copied.io().newInputFile(ExternalIcebergClient.tasks(copied).get(0).file().location());
      run.change(List.of(row(4L, "four")), List.of(ROWS.get(0)));

      assertThat(MaintenanceHarness.compact(run)).containsEntry("files_added_total", 1L);
      run.resume().change(List.of(row(2L, "deux")), List.of());
      MaintenanceHarness.awaitNextMoment();
      Map<String, Long> expired =
          MaintenanceHarness.runTask(
              run,
              new MaintenanceTask.Expiry(MaintenanceHarness.WEEK, 1, Duration.ofMillis(1), true));

      assertThat(expired.isEmpty()).isEqualTo(cleanedByOwner);

      assertThat(first.exists()).isEqualTo(cleanedByOwner);
      assertThat(ExternalIcebergClient.rows(lake.load(target()).orElseThrow()))
          .containsExactlyInAnyOrder(row(2L, "deux"), ROWS.get(2), row(4L, "four"));
    }
  }

  @Test
  void anotherEnginesCompactionIsFollowed() {
    try (SinkHarness run = run(TestRows.ID_AND_TEXT).copy(ROWS);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan(), target())) {
      otherTool.compact();
      run.change(List.of(), List.of(ROWS.get(0)));
      otherTool.compact();
      run.resume().change(List.of(), List.of(ROWS.get(1)));
      assertThat(otherTool.rows()).containsExactly(ROWS.get(2));

      otherTool.append(9, "foreign");
      SinkHarness.failure(IcebergCodes.FOREIGN_WRITE, run::resume);
    }
  }

  /**
   * The other tests of the fence do not reach the catalog, since the loser sees the new state
   * first.
   */
  @Test
  void theCatalogRefusesACommitThatWasBuiltBeforeARivals() {
    try (SinkHarness run = run(TestRows.ID_AND_TEXT).copy(ROWS);
        LakeClient lake = new LakeClient(IcebergTestPlans.settings(plan()))) {
      TableOperations stale = lake.load(target()).orElseThrow().operations();
      StagedTableOperations draft = StagedTableOperations.of(stale, stale.current());
      draft.appendEmpty(Map.of());
      run.beginCopy();
      assertThatThrownBy(() -> stale.commit(stale.current(), draft.current()))
          .isInstanceOf(CommitFailedException.class);
    }
  }
}
