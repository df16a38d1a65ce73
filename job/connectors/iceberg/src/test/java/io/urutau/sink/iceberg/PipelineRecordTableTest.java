package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkContract;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TestRows;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredPosition;
import io.urutau.storage.StateJson;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stores and replaces the pipeline record in an Iceberg catalog. */
class PipelineRecordTableTest {
  @TempDir Path folder;

  static PipelineRecord record(long sequence, String owner) {
    Instant time = Instant.ofEpochSecond(sequence, 123456789);
    return new PipelineRecord(
        sequence,
        owner,
        List.of(),
        time,
        new PipelineRecord.RecordedProgress(
            new StoredPosition("token", "0/1"),
            time,
            Map.of(
                "lake.orders",
                new PipelineRecord.RecordedTable(
                    1, "7", new DiscoveredTable(new TableName("public", "t"), List.of())))));
  }

  @Test
  void staysSmallHoweverOftenItIsWritten() throws IOException {
    try (Sink sink = SinkHarness.open("orders", IcebergTestPlans.sqlite(folder, 2), folder)) {
      for (int sequence = 1; sequence <= 40; sequence++) {
        sink.replaceRecord(
            sequence == 1 ? null : record(sequence - 1, "run"), record(sequence, "run"));
      }
      assertThat(sink.record()).contains(record(40, "run"));
      SinkHarness.failure(
          SinkCodes.MOVED, () -> sink.replaceRecord(record(39, "run"), record(40, "other")));
    }
    try (Stream<Path> files =
        Files.list(folder.resolve("ware house/lake/urutau_pipeline_orders/metadata"))) {
      assertThat(files.toList()).hasSize(13).allMatch(file -> file.toFile().length() < 8000);
    }
  }

  /** Writes a record of that many tables several times, in which only one table changes. */
  static PipelineRecord writeHeartbeats(Sink sink, PipelineRecord first, int count, int writes) {
    Map<String, PipelineRecord.RecordedTable> tables = new TreeMap<>();
    IntStream.range(0, count)
        .forEach(table -> tables.put("lake.t" + table, SinkContract.recordedTable(count)));
    PipelineRecord last = first;
    for (int write = 0; write < writes; write++) {
      tables.put("lake.t0", SinkContract.recordedTable(write));
      PipelineRecord next = SinkContract.following(last, "run", tables);
      sink.replaceRecord(last, next);
      last = next;
    }
    return last;
  }

  @Test
  void aHeartbeatOfTwoThousandTablesIsAsSmallAsThatOfOne() throws IOException {
    try (Sink sink = SinkHarness.open("orders", IcebergTestPlans.sqlite(folder, 2), folder);
        Sink reader = SinkHarness.open("orders", IcebergTestPlans.sqlite(folder, 2), folder)) {
      PipelineRecord last = writeHeartbeats(sink, writeHeartbeats(sink, null, 1000, 3), 2000, 14);
      assertThat(reader.record()).contains(last);
    }
    try (Stream<Path> all = Files.walk(folder.resolve("ware house"))) {
      List<File> files = all.map(Path::toFile).filter(File::isFile).toList();
      assertThat(files).filteredOn(file -> file.getName().endsWith(".parquet")).hasSize(1);
      assertThat(files)
          .filteredOn(file -> !file.getName().endsWith(".parquet"))
          .hasSize(15)
          .allMatch(file -> file.length() < 8000);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theReleasedRecordMovesAndItsTableGoesOnceNoRunCanNeedIt(boolean stillRunning) {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    TableName former = new TableName("lake", "_urutau_orders");
    PipelineRecord released =
        record(1, "old").next("old", List.of(), stillRunning ? Instant.now() : Instant.EPOCH);
    try (Sink sink = SinkHarness.open("orders", plan, folder);
        ExternalIcebergClient otherTool = new ExternalIcebergClient(plan)) {
      otherTool.lake.create(
          former,
          ColumnFieldMapping.newSchema(TestRows.ID_AND_TEXT),
          PartitionSpec.unpartitioned(),
          Map.of("urutau.record", StateJson.write(released)));
      assertThat(sink.record()).contains(released);
      SinkHarness.failure(
          SinkCodes.MOVED, () -> sink.replaceRecord(record(1, "stale"), record(3, "new")));
      SinkHarness.failure(SinkCodes.MOVED, () -> sink.replaceRecord(null, record(1, "new")));

      sink.replaceRecord(released, record(3, "new"));
      assertThat(otherTool.lake.load(former).orElseThrow().properties())
          .containsEntry("urutau.record", StateJson.write(record(3, "new")));
      sink.replaceRecord(record(3, "new"), record(4, "new"));

      assertThat(sink.record()).contains(record(4, "new"));
      assertThat(otherTool.lake.load(former).isPresent()).isEqualTo(stillRunning);
    }
  }

  @Test
  void pipelinesWithSimilarNamesHaveTheirOwn() {
    for (String pipeline : List.of("a-b", "a_b", "A_b", "a.b")) {
      try (Sink sink = SinkHarness.open(pipeline, IcebergTestPlans.sqlite(folder, 2), folder)) {
        assertThat(sink.record()).isEmpty();
        sink.replaceRecord(null, record(1, pipeline));
      }
    }
  }

  @Test
  void oneOfSeveralRacingRunsCreatesIt() {
    List<CompletableFuture<Boolean>> claims =
        IntStream.range(0, 4)
            .mapToObj(
                run ->
                    CompletableFuture.supplyAsync(
                        () -> {
                          try (Sink sink =
                              SinkHarness.open(
                                  "orders", IcebergTestPlans.sqlite(folder, 2), folder)) {
                            sink.replaceRecord(null, record(1, "run " + run));
                            return true;
                          } catch (UrutauException e) {
                            assertThat(e).hasMessageContaining(SinkCodes.MOVED.id());
                            return false;
                          }
                        },
                        task -> new Thread(task).start()))
            .toList();
    assertThat(claims.stream().filter(CompletableFuture::join)).hasSize(1);
  }
}
