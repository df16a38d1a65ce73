package io.urutau.sink.iceberg;

import static io.urutau.sink.TestRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.urutau.error.UrutauException;
import io.urutau.lake.LakeCodes;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.maintenance.MaintenanceCodes;
import io.urutau.lake.maintenance.MaintenanceContext;
import io.urutau.lake.maintenance.OrphanFileCleaner;
import io.urutau.lake.storage.RenewingFileIO;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkHarness;
import io.urutau.testing.servers.ImitatedCatalog;
import io.urutau.testing.servers.MinioServer;
import io.urutau.testing.servers.TestCatalog;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.aws.AwsClientFactories;
import org.apache.iceberg.aws.AwsClientFactory;
import org.apache.iceberg.aws.s3.S3FileIOAwsClientFactory;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * How the sink gets access to a hosted catalog's storage, and what it says when the catalog
 * refuses.
 */
class HostedCatalogTest {
  private static final List<List<Object>> ROWS =
      List.of(row(1L, "one"), row(2L, "two"), row(3L, "three"));

  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(names = {"S3_TABLES", "GLUE", "BIGLAKE", "POLARIS", "LAKEKEEPER"})
  void writesWithOnlyTheSettingsThatTheServiceAsksFor(TestCatalog service) {
    try (ImitatedCatalog catalog = new ImitatedCatalog(service);
        SinkHarness run = run(catalog)) {
      assertThat(run.sink.record()).isEmpty();
      run.sink.replaceRecord(null, PipelineRecordTableTest.record(1, "run"));
      run.copy(ROWS).change(List.of(), List.of(ROWS.get(0)));
      assertThat(run.scan()).containsExactlyInAnyOrder(ROWS.get(1), ROWS.get(2));
    }
  }

  @Test
  void writersCommittersAndMaintenanceOutliveTheirCredentials() {
    try (ImitatedCatalog catalog = new ImitatedCatalog(TestCatalog.POLARIS);
        SinkHarness run = run(catalog);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan(catalog))) {
      catalog.vendFor(Duration.ofSeconds(1));
      run.copy(ROWS).change(List.of(row(4L, "four")), List.of());

      // The wait comes in the middle of a compaction, after it has loaded the table.
      Runnable untilExpired =
          () -> {
            Table table = otherTool.table();
            FileIO neverRenewed = RenewingFileIO.unwrap(table.io());
            await()
                .atMost(Duration.ofMinutes(1))
                .untilAsserted(
                    () ->
                        assertThatThrownBy(
                                () ->
                                    neverRenewed
                                        .newInputFile(
                                            table.currentSnapshot().manifestListLocation())
                                        .exists())
                            .hasMessageContaining("403"));
          };
      MaintenanceHarness.compactRacing(otherTool, folder, untilExpired);
      run.change(List.of(row(2L, "deux")), List.of(ROWS.get(0)));

      assertThat(otherTool.table().snapshots())
          .anyMatch(snapshot -> snapshot.operation().equals(DataOperations.REPLACE));
      assertThat(otherTool.rows())
          .containsExactlyInAnyOrder(row(2L, "deux"), ROWS.get(2), row(4L, "four"));
    }
  }

  @Test
  void aCatalogThatCannotVendIsAskedAgainForNothing() {
    try (ImitatedCatalog catalog = new ImitatedCatalog(TestCatalog.POLARIS)) {
      catalog.stopVending();
      // These stand for keys that the AWS SDK finds by itself.
      try (SinkHarness run =
          IcebergTestPlans.run(
              IcebergTestPlans.withProperty(
                  plan(catalog), "s3.client-factory-impl", OwnClient.class.getName()),
              folder)) {
        assertThat(run.copy(ROWS).scan()).hasSize(3);
      }
    }
  }

  @Test
  void aWrongSignatureIsRefusedAccess() {
    try (ImitatedCatalog catalog = new ImitatedCatalog(TestCatalog.GLUE);
        Sink sink =
            SinkHarness.open(
                "orders",
                IcebergTestPlans.withProperty(plan(catalog), "s3.secret-access-key", "not-the-key"),
                folder)) {
      SinkHarness.failure(LakeCodes.DENIED, sink::record);
    }
  }

  @Test
  void noFileOfS3TablesIsDeletedOrListed() {
    try (ImitatedCatalog catalog = new ImitatedCatalog(TestCatalog.S3_TABLES);
        SinkHarness run = run(catalog).copy(ROWS);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan(catalog))) {
      Table copied = otherTool.table();
      run.change(List.of(), ROWS);

      assertThat(MaintenanceHarness.expire(run, 1)).containsKey("snapshots_removed_total");
      assertThat(ExternalIcebergClient.rows(copied)).hasSize(3);
      MaintenanceContext context =
          new MaintenanceContext(
              new RefreshingTable(otherTool.lake, IcebergTestPlans.TARGET),
              any -> {},
              any -> Map.of(),
              (figure, count) -> {});
      SinkHarness.failure(
          MaintenanceCodes.MANAGED_FILES,
          () ->
              new OrphanFileCleaner(
                      new MaintenanceTask.OrphanCleanup(MaintenanceHarness.WEEK, Duration.ZERO))
                  .run(context, Instant.now()));
    }
  }

  @Test
  void namesTheRuleThatANameBreaks() {
    try (ImitatedCatalog catalog = new ImitatedCatalog(TestCatalog.S3_TABLES);
        SinkHarness run = run(catalog)) {
      run.route = IcebergTestPlans.route(new TableName("lake", "Orders"), run.schema);
      assertThat(run.look().state()).isNull();
      assertThat(SinkHarness.failure(LakeCodes.FORBIDDEN_NAME, run::beginCopy))
          .contains("Amazon S3 Tables", "lake.Orders", "lower-case");
    }
  }

  @Test
  void aGlueDatabaseWithoutALocationAsksForOne() {
    try (ImitatedCatalog catalog = new ImitatedCatalog(TestCatalog.GLUE);
        SinkHarness run = run(catalog)) {
      run.route = IcebergTestPlans.route(new TableName("bare", "orders"), run.schema);
      assertThat(SinkHarness.failure(LakeCodes.NO_LOCATION, run::beginCopy))
          .contains("sink.location");
    }
  }

  @Test
  void aRefusedPropertyOrSizeNamesTheKeyToChange() {
    assertThat(
            refusal(
                TestCatalog.DATABRICKS, Map.of("write.parquet.row-group-size-bytes", "1000000")))
        .contains("Databricks", "prohibited keys", "sink.tableProperties");
    assertThat(refusal(TestCatalog.BIGLAKE, Map.of("comment", "x".repeat(1_000_000))))
        .contains("BigLake", "sink.maxMetadataSize", "1 MB");
  }

  @Test
  void nessieRefusesFormat3AndIgnoresTags() {
    TestCatalog.Address nessie = TestCatalog.NESSIE.address();
    SinkPlan format3 =
        IcebergTestPlans.of(
            new TestCatalog.Address(nessie.uri(), nessie.warehouse(), nessie.properties(), 3),
            "lake",
            Map.of());
    try (SinkHarness run = IcebergTestPlans.run(format3, folder)) {
      assertThatThrownBy(run::beginCopy)
          .isInstanceOfSatisfying(
              UrutauException.class, error -> assertThat(error.retryable()).isFalse())
          .hasMessageContaining("sink.formatVersion");
    }
    SinkPlan plan = IcebergTestPlans.of(nessie, "lake", Map.of());
    try (SinkHarness run = IcebergTestPlans.run(plan, folder).copy(ROWS);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      Table table = otherTool.table();
      assertThat(
              SinkHarness.failure(
                  LakeCodes.IGNORED,
                  () ->
                      table
                          .manageSnapshots()
                          .createTag("noon", table.currentSnapshot().snapshotId())
                          .commit()))
          .contains("the tag noon", "sink.consistentTags");
    }
  }

  @ParameterizedTest
  @CsvSource({"SetProperties, the property", "SetSnapshotRef, its new snapshot"})
  void aCommitThatIsPartlyIgnoredFailsBeforeAnyRowIsWritten(String ignored, String part) {
    try (ImitatedCatalog catalog = new ImitatedCatalog(TestCatalog.POLARIS);
        SinkHarness run = run(catalog)) {
      catalog.onCommit(
          commit ->
              new UpdateTableRequest(
                  commit.requirements(),
                  commit.updates().stream()
                      .filter(update -> !update.getClass().getSimpleName().equals(ignored))
                      .toList()));
      assertThat(SinkHarness.failure(LakeCodes.IGNORED, run::beginCopy)).contains(part);
    }
  }

  @Test
  void anIgnoredExpiryIsNotTriedForEver() {
    try (ImitatedCatalog catalog = new ImitatedCatalog(TestCatalog.POLARIS);
        SinkHarness run = run(catalog).copy(ROWS)) {
      catalog.onCommit(
          commit ->
              new UpdateTableRequest(
                  commit.requirements(),
                  commit.updates().stream()
                      .filter(update -> !(update instanceof MetadataUpdate.RemoveSnapshots))
                      .toList()));
      assertThat(SinkHarness.failure(LakeCodes.IGNORED, () -> MaintenanceHarness.expire(run, 1)))
          .contains("old snapshots");
    }
  }

  @Test
  void theSignerSignsInAgainWhenItsTokenIsRefused() {
    try (ImitatedCatalog catalog = new ImitatedCatalog(TestCatalog.LAKEKEEPER);
        SinkHarness run = run(catalog).copy(ROWS)) {
      catalog.revokeTokens();
      SinkHarness.failure(LakeCodes.SESSION_EXPIRED, run::resume);

      run.resume().change(List.of(), List.of(ROWS.get(0)));
      assertThat(run.scan()).hasSize(2);
    }
  }

  @Test
  void conflictsOverATableThatDoesNotChangeAreNotRetriedForEver() {
    try (ImitatedCatalog catalog = new ImitatedCatalog(TestCatalog.S3_TABLES);
        SinkHarness run = run(catalog)) {
      catalog.onCommit(
          commit -> {
            throw new CommitFailedException("the table is locked");
          });
      assertThat(SinkHarness.failure(LakeCodes.REFUSED, run::beginCopy))
          .contains("the table did not change", "locked");
    }
  }

  private String refusal(TestCatalog service, Map<String, String> tableProperties) {
    try (ImitatedCatalog catalog = new ImitatedCatalog(service);
        SinkHarness run =
            IcebergTestPlans.run(
                IcebergTestPlans.of(catalog.address(), "lake", tableProperties), folder)) {
      return SinkHarness.failure(LakeCodes.SERVICE_RULE, run::beginCopy);
    }
  }

  private SinkHarness run(ImitatedCatalog catalog) {
    return IcebergTestPlans.run(plan(catalog), folder);
  }

  private static SinkPlan plan(ImitatedCatalog catalog) {
    return IcebergTestPlans.of(catalog.address(), "lake", Map.of());
  }

  /** Reaches MinIO with its root key. */
  @SuppressWarnings("serial")
  public static final class OwnClient implements S3FileIOAwsClientFactory {
    private final AwsClientFactory clients =
        AwsClientFactories.from(MinioServer.shared().fileIoProperties());

    @Override
    public S3Client s3() {
      return clients.s3();
    }

    @Override
    public S3AsyncClient s3Async() {
      return clients.s3Async();
    }

    @Override
    public void initialize(Map<String, String> properties) {}
  }
}
