package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.PartitionField;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TestRows;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.StoredDeclaration;
import io.urutau.storage.StateJson;
import io.urutau.testing.SampleStates;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Pins the names and the text of the table properties that users' lakes hold. If a test here fails,
 * restore the key that changed, or give the record a new version with an upgrade.
 *
 * <p>The files under {@code stored/0.1.0} hold properties of the lakes that release 0.1.0 wrote,
 * which {@code EarlierBuildsTest} keeps whole. Never edit them.
 */
class IcebergStoredTextTest {
  private static final String DECLARATION = "urutau.declaration.000000001";
  private static final String SCHEMA =
      """
      {"columns":[\
      {"id":1,"name":"id","type":{"kind":"LONG","precision":0,"scale":0,"element":null,"fields":[]}},\
      {"id":2,"name":"text","type":{"kind":"STRING","precision":0,"scale":0,"element":null,"fields":[]}}\
      ],"key":[0]}""";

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

  @ParameterizedTest
  @CsvSource({
    "mysql-copy-in-progress, test1, 0",
    "postgres-upsert, test-1, 34",
    "postgres-append, test-1, 2"
  })
  void aReleasedTableOpensAndLosesNothing(String file, String pipeline, long rows)
      throws IOException {
    Map<String, String> released = released(file);
    otherTool.lake.create(
        IcebergTestPlans.TARGET,
        ColumnFieldMapping.newSchema(run.schema),
        PartitionSpec.unpartitioned(),
        released);

    IcebergTargetState stored =
        IcebergTargetState.read(
                pipeline, IcebergTestPlans.TARGET, otherTool.table().operations().current())
            .orElseThrow();
    StoredDeclaration declaration =
        run.sink.declare(run.route, SampleStates.DECLARED).orElseThrow();

    assertThat(stored.anchor().rows()).isEqualTo(rows);
    assertThat(StateJson.write(stored.anchor()))
        .isEqualTo(
            released.get("urutau.anchor").replace("\"staging\":{", "\"staging\":{\"version\":2,"));
    assertThat(StateJson.write(declaration)).isEqualTo(released.get(DECLARATION));
    assertThat(StateJson.write(stored.state()))
        .isEqualTo(released.get("urutau.state").replaceFirst("\"version\":1", "\"version\":2"));
  }

  @Test
  void aReleasedRecordOpensAndLosesNothing() throws IOException {
    Map<String, String> released = released("postgres-record");
    otherTool.lake.create(
        new TableName("lake", "_urutau_test_1_70a37754"),
        ColumnFieldMapping.newSchema(run.schema),
        PartitionSpec.unpartitioned(),
        released);

    try (Sink sink = SinkHarness.open("test-1", IcebergTestPlans.sqlite(folder, 2), folder)) {
      assertThat(StateJson.write(sink.record().orElseThrow()))
          .isEqualTo(
              released
                  .get("urutau.record")
                  .replaceFirst("\"version\":1", "\"version\":2")
                  .replaceFirst(
                      "}$", ",\"detached\":{},\"skipped\":{},\"paused\":[],\"retries\":[]}"));
    }
  }

  @Test
  void theTextOfAPublishedTableWithARepairInProgress() {
    run.route =
        IcebergTestPlans.route(
            IcebergTestPlans.TARGET,
            run.schema,
            new PartitionField(PartitionField.Transform.BUCKET, 4, "id"));
    run.copy(List.of(TestRows.row(1L, "one"))).beginRepair();
    long before = otherTool.table().currentSnapshot().snapshotId();
    assertThat(otherTool.table().snapshot(otherTool.table().currentSnapshot().parentId()).summary())
        .containsEntry("urutau.publishes", "true");
    run.commit(run.next(List.of(run.write(List.of(TestRows.row(1L, "one")))), List.of(), false));

    Table table = otherTool.table();
    assertThat(table.refs()).containsOnlyKeys("main");
    assertThat(table.currentSnapshot().summary())
        .containsEntry("cdc.position", "0/2")
        .containsEntry("urutau.same-rows-as", Long.toString(before));
    String list = table.currentSnapshot().summary().get("urutau.staged.urutau_copy");
    assertThat(table.properties())
        .containsEntry("cdc.position", "0/2")
        .containsEntry("cdc.snapshot.state", "in_progress")
        .containsEntry("urutau.created", "true")
        .containsKey(DECLARATION);
    assertThat(table.properties().get("urutau.state"))
        .isEqualTo(
            """
            {"version":2,"pipeline":"orders","sequence":4,"author":"%s","shown":%s,\
            "copy":{"staged":%s,"mend":true,"plan":null,"finished":"","rows":0}}"""
                .formatted(run.state().author(), contents(2), contents(4)));
    assertThat(table.properties().get("urutau.anchor"))
        .isEqualTo(
            """
            {"version":1,"shown":{"snapshot":%s,"sequenceNumber":4,"rows":1},\
            "staging":{"version":2,"parts":{"urutau_copy":\
            {"snapshot":%s,"sequenceNumber":4,"manifestList":"%s"}},"specs":[0,1],\
            "fields":{"known":{"1":1,"2":2},"base":100},"overrides":false},\
            "fields":{"known":{"1":1,"2":2},"base":100},"partitionBy":["bucket(4, id)"]}"""
                .formatted(
                    table.currentSnapshot().snapshotId(),
                    list.replaceFirst(".*/snap-(\\d+)-.*", "$1"),
                    list));
  }

  @Test
  void theTextOfADeclaration() {
    run.beginCopy().sink.declare(run.route, SampleStates.DECLARED);

    assertThat(otherTool.table().properties().get("urutau.declaration.000000002"))
        .isEqualTo(
            """
            {"version":1,"since":"2026-01-02T03:04:05.678Z","author":"run",\
            "settings":{"writeMode":"upsert"}}""");
  }

  @Test
  void theTextOfARecord() {
    PipelineRecord.RecordedProgress progress = PipelineRecordTableTest.record(1, "run").progress();
    run.sink.replaceRecord(
        null,
        new PipelineRecord(7, "run", List.of("older"), SampleStates.TIME, progress)
            .withRecopies(Map.of("lake.orders", new RecopyRequest("why", true, false))));

    Table table =
        otherTool.lake.load(new TableName("lake", "urutau_pipeline_orders")).orElseThrow();
    assertThat(table.properties().get("urutau.record"))
        .isEqualTo(
            """
            {"version":2,"sequence":7,"owner":"run","formerOwners":["older"],\
            "heartbeat":"2026-01-02T03:04:05.678Z",\
            "progress":{"position":{"token":"token","label":"0/1"},\
            "asOf":"1970-01-01T00:00:01.123456789Z",\
            "tables":{"lake.orders":{"sequence":1,"snapshot":"7",\
            "source":{"name":{"namespace":"public","name":"t"},"primaryKey":[]}}}},\
            "recopies":{"lake.orders":{"reason":"why","asked":true,"mend":false}},\
            "detached":{},"skipped":{},"paused":[],"retries":[]}""");
  }

  private static String contents(int position) {
    return """
        {"position":{"token":"token %1$s","label":"0/%1$s"},\
        "source":{"name":{"namespace":"shop","name":"orders"},"schema":%2$s,"definition":"{}"},\
        "schema":%2$s,"declaration":"all","whole":true,"doubt":null}"""
        .formatted(position, SCHEMA);
  }

  /** Reads a file that has one {@code name=value} line for each property. */
  private static Map<String, String> released(String file) throws IOException {
    try (InputStream text =
        IcebergStoredTextTest.class.getResourceAsStream("/stored/0.1.0/" + file + ".txt")) {
      return new String(text.readAllBytes(), StandardCharsets.UTF_8)
          .lines()
          .map(line -> line.split("=", 2))
          .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    }
  }
}
