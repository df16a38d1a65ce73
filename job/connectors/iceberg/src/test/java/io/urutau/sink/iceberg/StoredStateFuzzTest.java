package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.plan.DiscoveredTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TableState;
import io.urutau.storage.StateJson;
import io.urutau.testing.Fuzz;
import io.urutau.testing.SampleStates;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StoredStateFuzzTest {
  private static final String STATE = StateJson.write(SampleStates.copying());

  @Test
  void tableStates() {
    Fuzz.text(
        3_000,
        List.of(STATE, StateJson.write(SampleStates.streaming())),
        json -> {
          TableState state = reread(json, TableState.class);
          assertThat(state.followed().position().token()).isNotNull();
          assertThat(state.followed().schema().keyColumns()).doesNotContainNull();
          if (state.copy() != null && state.copy().plan() != null) {
            assertThat(state.copy().finishedChunks().length())
                .isLessThanOrEqualTo(state.copy().plan().chunks());
          }
        });
  }

  @Test
  void pipelineRecords() {
    PipelineRecord.RecordedTable mark =
        new PipelineRecord.RecordedTable(
            3, "17", new DiscoveredTable(SampleStates.NAME, List.of("id")));

    PipelineRecord record =
        new PipelineRecord(
                7,
                "run",
                List.of("older"),
                SampleStates.TIME,
                new PipelineRecord.RecordedProgress(
                    SampleStates.POSITION, SampleStates.TIME, Map.of("lake.t", mark)))
            .withRecopies(Map.of("lake.t", new RecopyRequest("asked", true, false)));

    Fuzz.text(
        3_000,
        List.of(StateJson.write(record)),
        json -> {
          PipelineRecord read = reread(json, PipelineRecord.class);
          assertThat(read.heartbeat()).isNotNull();
          assertThat(read.formerOwners()).doesNotContainNull();
          assertThat(read.recopies().values()).doesNotContainNull();
        });
  }

  @Test
  void anchors() {
    FieldIds fields = new FieldIds(Map.of(1, 1), 100);
    SnapshotAnchor anchor =
        new SnapshotAnchor(
            new SnapshotAnchor.PublishedSnapshot(5, 6, 7),
            new SnapshotAnchor.Staging(
                Map.of("urutau_copy", 8L),
                Map.of("urutau_copy", new SnapshotAnchor.StagedPart(8, 9, "list")),
                List.of(0),
                fields,
                false,
                Map.of(2, "7")),
            fields,
            List.of("day(at)"));

    Fuzz.text(
        3_000,
        List.of(StateJson.write(anchor)),
        json ->
            assertThat(reread(json, SnapshotAnchor.class).fields().fieldIds())
                .doesNotContainNull());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "token":"0/1@1" | "token":null
          "key":[0]       | "key":[2]
          "chunks":9      | "chunks":4
          "chunks":9      | "chunks":100001
          "EA=="          | "not Base64"
          """)
  void aStateThatContradictsItselfIsRefused(String part, String edited) {
    assertThatThrownBy(
            () -> StateJson.read(STATE.replace(part, edited), TableState.class, "lake.t"))
        .hasMessageContaining("code=URU0012");
  }

  private static <T extends Record> T reread(String json, Class<T> type) {
    T read = StateJson.read(json, type, "lake.t");
    assertThat(StateJson.write(read)).matches("(?s)\\{\"version\":[12],.*");
    return read;
  }
}
