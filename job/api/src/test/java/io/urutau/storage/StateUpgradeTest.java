package io.urutau.storage;

import static io.urutau.sink.TestRows.column;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.TableSchema;
import io.urutau.sink.TestRows;
import io.urutau.source.ChunkPlan;
import io.urutau.source.SourceTable;
import io.urutau.state.AppendState;
import io.urutau.state.CopyState;
import io.urutau.state.DetachedTable;
import io.urutau.state.KeySpelling;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.StoredDeclaration;
import io.urutau.state.StoredError;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableContents;
import io.urutau.state.TablePhase;
import io.urutau.state.TableState;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The records that every sink stores, as the first release wrote them. */
class StateUpgradeTest {
  private static final ReleasedState RELEASED = new ReleasedState(StateJson.class);
  private static final TableName NAME = new TableName("public", "orders");
  private static final Instant TIME = Instant.parse("2026-01-02T03:04:05.678Z");
  private static final StoredPosition POSITION = new StoredPosition("token 2", "0/2");
  private static final TableSchema SCHEMA = TestRows.schema(column(1, "id", Kind.INT));
  private static final SourceTable SOURCE = new SourceTable(NAME, SCHEMA, "{}");

  @Test
  void aTablesStateKeepsItsCopyAndItsRepairReasons() {
    TableContents published =
        new TableContents(
            new StoredPosition("token 1", "0/1"),
            SOURCE,
            TestRows.schema(new Column(1, "id", ColumnType.decimal(9, 2))),
            "all",
            false,
            new TableContents.RepairReason("a cascade"));
    TableContents staged =
        new TableContents(
            POSITION, SOURCE, SCHEMA, "some", true, new TableContents.RepairReason("an ALTER"));
    CopyState copy = CopyState.beginRepair(staged).withChunk(new ChunkPlan(9, 90, "bounds"), 4, 10);

    assertThat(RELEASED.assertUpgrades("table-state", TableState.class))
        .isEqualTo(new TableState("shop", 3, "run/1", published, copy));
  }

  @Test
  void theKeysThatVersion2AddedKeepTheirNames() {
    TableContents contents =
        new TableContents(
            POSITION,
            SOURCE,
            SCHEMA,
            "all",
            true,
            null,
            new AppendState(9, 4, List.of(1), List.of(2)),
            List.of(new KeySpelling(1, List.of(3L))));

    assertThat(StateJson.writePart(contents))
        .endsWith(
            """
        "doubt":null,"append":{"lastSeq":9,"truncatedSeq":4,"key":[1],"laterKey":[2]},\
        "spellings":[{"column":1,"traits":[3]}]}""");
  }

  @Test
  void aPipelineRecordKeepsItsPositionAndItsRequests() {
    PipelineRecord.RecordedTable table =
        new PipelineRecord.RecordedTable(3, "42", new DiscoveredTable(NAME, List.of("id")));

    assertThat(RELEASED.assertUpgrades("pipeline-record", PipelineRecord.class))
        .isEqualTo(
            new PipelineRecord(
                    7,
                    "new",
                    List.of("old"),
                    TIME,
                    new PipelineRecord.RecordedProgress(
                        POSITION, TIME.minusSeconds(1), Map.of("lake.orders", table)))
                .withRecopies(
                    Map.of("lake.orders", new RecopyRequest("a user asked", true, false))));
  }

  @Test
  void theKeysThatVersion2AddedToThePipelineRecordKeepTheirNames() {
    StoredError error = new StoredError("URU0017", "a bad value", "correct it");
    DiscoveredTable source = new DiscoveredTable(NAME, List.of());
    DetachedTable.HeldPosition held = new DetachedTable.HeldPosition(POSITION, 3, TIME, 64);
    PipelineRecord record =
        PipelineRecord.UNOWNED
            .withTables(
                null,
                Map.of("lake.a", new DetachedTable(source, TablePhase.FAILED, TIME, error, held)),
                Map.of("public.b", error))
            .withPaused(Set.of("lake.d", "lake.c"))
            .withRetries(Set.of("lake.a"))
            .withLastError(new PipelineRecord.RunError("old", TIME, error));

    String text = StateJson.write(record);

    assertThat(StateJson.read(text, PipelineRecord.class, "record")).isEqualTo(record);
    assertThat(text)
        .endsWith(
            """
            "detached":{"lake.a":{\
            "source":{"name":{"namespace":"public","name":"orders"},"primaryKey":[]},\
            "phase":"failed","since":"%1$s","error":%2$s,\
            "held":{"position":{"token":"token 2","label":"0/2"},"sequence":3,\
            "asOf":"%1$s","bytes":64}}},\
            "skipped":{"public.b":%2$s},"paused":["lake.c","lake.d"],"retries":["lake.a"],\
            "lastError":{"run":"old","at":"%1$s","error":%2$s}}"""
                .formatted(
                    TIME,
                    "{\"code\":\"URU0017\",\"message\":\"a bad value\",\"fix\":\"correct it\"}"));
  }

  @Test
  void theNamesOfThePhasesStayTheSame() {
    DiscoveredTable source = new DiscoveredTable(NAME, List.of());

    assertThat(TablePhase.values())
        .extracting(
            phase -> StateJson.writePart(new DetachedTable(source, phase, TIME, null, null)))
        .extracting(text -> text.replaceAll(".*\"phase\":\"(\\w+)\".*", "$1"))
        .containsExactly("copying", "streaming", "catchingUp", "paused", "failed", "sourceDropped");
  }

  @Test
  void aDeclarationIsUnchanged() {
    assertStillVersion1(
        "declaration", new StoredDeclaration(TIME, "run/1", Map.of("workers", "2")));
  }

  private static void assertStillVersion1(String name, Record expected) {
    String stored = RELEASED.text(name + ".v1.json");

    assertThat(StateJson.read(stored, expected.getClass(), name)).isEqualTo(expected);
    assertThat(StateJson.write(expected)).isEqualTo(stored);
    assertThatThrownBy(
            () ->
                StateJson.read(
                    stored.replace("\"version\":1", "\"version\":2"), expected.getClass(), name))
        .hasMessageContaining("a newer Urutau wrote it in version 2");
  }
}
