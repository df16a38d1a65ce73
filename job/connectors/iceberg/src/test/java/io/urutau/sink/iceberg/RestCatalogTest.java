package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.lake.LakeCodes;
import io.urutau.plan.PartitionField;
import io.urutau.plan.PartitionField.Transform;
import io.urutau.plan.SecretFile;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.ColumnType.Kind;
import io.urutau.sink.LogSegment;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TestRows;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredDeclaration;
import io.urutau.testing.servers.MinioServer;
import io.urutau.testing.servers.RestCatalogServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.rest.RESTCatalog;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the sink against a REST catalog over S3. Such a catalog checks only the branches and tags
 * that a commit moves.
 */
class RestCatalogTest {
  private static final List<List<Object>> ROWS =
      List.of(TestRows.row(1L, "one"), TestRows.row(2L, "two"), TestRows.row(3L, "three"));
  private static RestCatalogServer server;

  @TempDir Path folder;
  private CatalogProxy proxy;
  private SinkHarness run;
  private SinkHarness rival;
  private ExternalIcebergClient otherTool;

  @BeforeAll
  static void start() {
    server = RestCatalogServer.start(MinioServer.shared());
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @BeforeEach
  void open() throws IOException {
    proxy = new CatalogProxy(server.uri());
    SinkPlan direct =
        IcebergTestPlans.rest(server, server.uri(), RestCatalogServer.CLIENT_SECRET, 3);
    run =
        IcebergTestPlans.run(
            IcebergTestPlans.rest(server, proxy.uri(), RestCatalogServer.CLIENT_SECRET, 3), folder);
    rival = IcebergTestPlans.run(direct, folder);
    otherTool = new ExternalIcebergClient(direct);
  }

  @AfterEach
  void close() throws IOException {
    run.close();
    rival.close();
    otherTool.close();
    proxy.close();
    try (RESTCatalog catalog = server.connect()) {
      catalog.dropTable(TableIdentifier.of("lake", "orders"), false);
    }
  }

  @Test
  void settlesLostRepliesAndRequests() {
    proxy.loseNextReply();
    run.beginCopy();
    proxy.loseNextReply();
    run.commit(run.next(List.of(run.write(ROWS)), List.of(), true));
    proxy.loseNextReply();
    run.change(List.of(), List.of(ROWS.get(0)));
    TableCommit commit =
        run.next(
            List.of(), List.of(run.segment(List.of(TestRows.row(2L, "deux")), List.of())), false);
    proxy.loseNextRequest();
    SinkHarness.failure(LakeCodes.UNAVAILABLE, () -> run.commit(commit));
    run.commit(commit);
    assertThat(otherTool.rows()).containsExactlyInAnyOrder(TestRows.row(2L, "deux"), ROWS.get(2));
    assertThat(otherTool.table().properties().toString())
        .doesNotContain(MinioServer.SECRET_KEY, RestCatalogServer.CLIENT_SECRET);
  }

  @Test
  void aStartLoadsATableOnceAndCreatesOneWithTwoMoreCalls() {
    try (SinkHarness other =
        IcebergTestPlans.run(
            IcebergTestPlans.rest(server, proxy.uri(), RestCatalogServer.CLIENT_SECRET, 3),
            folder)) {
      other.route = IcebergTestPlans.route(new TableName("lake", "first"), other.schema);
      other.look().copy(ROWS);
      other.route = run.route;
      proxy.takeCalls();

      other.look().beginCopy();
      assertThat(proxy.takeCalls()).containsExactly("GET", "POST", "POST");
      other.commit(other.next(List.of(other.write(ROWS)), List.of(), true));
      assertThat(proxy.takeCalls()).containsExactly("GET", "GET", "POST");
      other.resume().sink.declare(other.route, StoredDeclaration.of(other.route, "next run"));
      assertThat(proxy.takeCalls()).containsExactly("GET");
    }
  }

  @Test
  void aRenameWhoseReplyIsLostIsMadeOnce() {
    run.copy(ROWS);
    rival.route = IcebergTestPlans.route(new TableName("lake", "renamed"), run.schema);
    proxy.loseNextReply();
    SinkHarness.failure(LakeCodes.UNAVAILABLE, () -> run.sink.rename(run.route, rival.route));
    assertThat(run.look().state()).isNull();
    assertThat(rival.resume().scan()).containsExactlyInAnyOrderElementsOf(ROWS);
    assertThat(run.sink.rename(rival.route, run.route)).isTrue();
    assertThat(otherTool.rows()).containsExactlyInAnyOrderElementsOf(ROWS);
  }

  @Test
  void storesTheTableListOfALargeRecord() {
    SinkPlan plan = IcebergTestPlans.rest(server, server.uri(), RestCatalogServer.CLIENT_SECRET, 2);
    try (Sink writer = SinkHarness.open("large", plan, folder);
        Sink reader = SinkHarness.open("large", plan, folder)) {
      PipelineRecord first = PipelineRecordTableTest.writeHeartbeats(writer, null, 100, 3);
      PipelineRecord last = PipelineRecordTableTest.writeHeartbeats(writer, first, 200, 5);
      assertThat(reader.record()).contains(last);
    }
  }

  @Test
  void looksKeysUpAgainAfterARacingCompaction() {
    run.copy(ROWS);
    proxy.beforeNextCommit(otherTool::compact);
    run.change(List.of(), List.of(ROWS.get(0)));
    assertThat(otherTool.rows()).containsExactlyInAnyOrder(ROWS.get(1), ROWS.get(2));
  }

  @Test
  void compactsThroughARaceAndALostReplyAndExpires() {
    run.copy(ROWS).change(List.of(TestRows.row(4L, "four")), List.of());
    proxy.beforeNextCommit(
        () -> {
          rival.resume().change(List.of(), List.of(ROWS.get(0)));
          proxy.beforeNextCommit(proxy::loseNextReply);
        });

    assertThat(MaintenanceHarness.compact(run)).containsEntry("files_added_total", 1L);
    String first = otherTool.table().snapshots().iterator().next().manifestListLocation();
    proxy.loseNextReply();
    MaintenanceHarness.expire(run, 1);

    assertThat(otherTool.table().snapshots()).hasSize(1);
    assertThat(otherTool.table().io().newInputFile(first).exists()).isFalse();
    run.resume().change(List.of(), List.of(ROWS.get(1)));
    assertThat(otherTool.rows()).containsExactlyInAnyOrder(ROWS.get(2), TestRows.row(4L, "four"));
  }

  @Test
  void cleansOrphansOutOfS3() throws IOException {
    TableRoute route = IcebergTestPlans.route(new TableName("lake", "alone"), run.schema);
    run.route = route;
    run.copy(ROWS);
    Table table = otherTool.lake.load(route.target()).orElseThrow();
    OutputFile orphan = table.io().newOutputFile(table.location() + "/data/lost.parquet");
    orphan.create().close();

    MaintenanceHarness.cleanUp(otherTool, route.target());

    assertThat(orphan.toInputFile().exists()).isFalse();
    assertThat(ExternalIcebergClient.rows(otherTool.lake.load(route.target()).orElseThrow()))
        .containsExactlyInAnyOrderElementsOf(ROWS);
  }

  @Test
  void aRivalsNewCopyFencesOffACommitToMain() {
    run.copy(ROWS);
    proxy.beforeNextCommit(() -> rival.resume().beginCopy());
    assertLoses(() -> run.change(List.of(), ROWS));
    assertThat(otherTool.rows()).containsExactlyInAnyOrderElementsOf(ROWS);
  }

  @Test
  void aRivalsCommitFencesOffANewCopy() {
    run.copy(ROWS);
    proxy.beforeNextCommit(() -> rival.resume().change(List.of(), List.of()));
    assertLoses(run::beginCopy);
  }

  @Test
  void aRivalsWholeCopyFencesOffTheFirstWrite() {
    proxy.beforeNextCommit(() -> rival.resume().copy(ROWS));
    assertLoses(run::beginCopy);
  }

  @Test
  void aRivalsChunkFencesOffAPublish() {
    run.beginCopy();
    proxy.beforeNextCommit(
        () -> rival.commit(rival.resume().next(List.of(rival.write(ROWS)), List.of(), false)));
    assertLoses(() -> run.commit(run.next(List.of(), List.of(), true)));
    assertThat(otherTool.rows()).isEmpty();
  }

  @Test
  void onlyOneClaimsTheRecord() {
    proxy.loseNextReply();
    run.sink.replaceRecord(null, PipelineRecordTableTest.record(1, "first"));
    run.sink.replaceRecord(
        PipelineRecordTableTest.record(1, "first"), PipelineRecordTableTest.record(2, "first"));
    proxy.beforeNextCommit(
        () ->
            rival.sink.replaceRecord(
                PipelineRecordTableTest.record(2, "first"),
                PipelineRecordTableTest.record(3, "second")));
    SinkHarness.failure(
        SinkCodes.MOVED,
        () ->
            run.sink.replaceRecord(
                PipelineRecordTableTest.record(2, "first"),
                PipelineRecordTableTest.record(3, "first")));
    assertThat(run.sink.record()).contains(PipelineRecordTableTest.record(3, "second"));
  }

  @Test
  void signsInAgainWhenItsTokenIsRejected() {
    run.copy(ROWS);
    TableCommit commit = run.next(List.of(), List.of(run.segment(List.of(), ROWS)), false);
    proxy.rejectTokens();
    SinkHarness.failure(LakeCodes.SESSION_EXPIRED, () -> run.commit(commit));
    run.commit(commit);
    assertThat(otherTool.rows()).isEmpty();
  }

  @Test
  void aSecretFileIsReadForEachSignInAndARefusalIsWaitedOut() throws IOException {
    Path file = Files.writeString(folder.resolve("secret"), "not-the-secret\n");
    SinkPlan plan =
        IcebergTestPlans.rest(server, server.uri(), new SecretFile(file.toString(), "key"), 2);
    try (Sink sink = SinkHarness.open("orders", plan, folder)) {
      assertThat(SinkHarness.failure(SinkCodes.LOGIN_REFUSED, sink::record))
          .contains(file.toString())
          .doesNotContain("not-the-secret");
      Files.writeString(file, RestCatalogServer.CLIENT_SECRET + "\n");
      assertThat(sink.record()).isEqualTo(run.sink.record());
    }
  }

  @Test
  void tellsBadCredentialsFromAnOutage() {
    try (Sink wrong =
        SinkHarness.open(
            "orders", IcebergTestPlans.rest(server, server.uri(), "not-the-secret", 2), folder)) {
      assertThat(SinkHarness.failure(LakeCodes.DENIED, wrong::record))
          .doesNotContain("not-the-secret");
    }
    run.copy(ROWS);
    proxy.close();
    SinkHarness.failure(LakeCodes.UNAVAILABLE, run.sink::record);
    SinkHarness.failure(
        LakeCodes.UNAVAILABLE, () -> run.commit(run.next(List.of(), List.of(), false)));
  }

  @Test
  void findsRefusedStorageWithoutWriting() {
    run.copy(ROWS);
    SinkPlan plan = IcebergTestPlans.rest(server, server.uri(), RestCatalogServer.CLIENT_SECRET, 3);
    try (Sink wrong =
        SinkHarness.open(
            "orders",
            IcebergTestPlans.withProperty(plan, "s3.secret-access-key", "not-the-key"),
            folder)) {
      SinkHarness.failure(LakeCodes.DENIED, () -> wrong.find(run.route));
    }
  }

  @Test
  void evolvesAndCopiesAgainWithAnotherSchema() {
    Column id = run.schema.columns().get(0);
    run.copy(ROWS.subList(0, 1)).schema = TestRows.schema(id, TestRows.column(3, "text", Kind.INT));
    LogSegment first = run.segment(List.of(TestRows.row(2L, 2)), List.of());
    run.schema = TestRows.schema(id, TestRows.column(3, "number", Kind.LONG));
    run.commit(run.next(List.of(), List.of(first), false));
    assertThat(otherTool.rows())
        .containsExactlyInAnyOrder(TestRows.row(1L, null), TestRows.row(2L, 2L));
    run.schema = TestRows.ID_AND_TEXT;
    run.route =
        IcebergTestPlans.route(
            IcebergTestPlans.TARGET, run.schema, new PartitionField(Transform.IDENTITY, 0, "text"));
    run.beginCopy().commit(run.next(List.of(run.write(ROWS)), List.of(), false));
    run.commit(run.next(List.of(), List.of(), true));
    assertThat(otherTool.rows()).containsExactlyInAnyOrderElementsOf(ROWS);
  }

  private void assertLoses(Runnable write) {
    SinkHarness.failure(SinkCodes.MOVED, write);
    assertThat(run.resume().state()).isEqualTo(rival.state());
  }
}
