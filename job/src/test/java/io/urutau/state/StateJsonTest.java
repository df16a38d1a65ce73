package io.urutau.state;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.TableSchema;
import io.urutau.source.ChunkPlan;
import io.urutau.source.SourceTable;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StateJsonTest {
  private static final TableSchema SCHEMA =
      new TableSchema(
          List.of(new Column(1, "id", ColumnType.listOf(ColumnType.decimal(9, 2)))), List.of(0));
  private static final Contents CONTENTS =
      new Contents(
          new StoredPosition("0/1", "0/1"),
          new SourceTable(new TableName("public", "t"), SCHEMA, "{}"),
          "declared");
  private static final TableState STATE =
      new TableState(
          "shop",
          3,
          "run",
          CONTENTS,
          Copy.begin(CONTENTS).withChunk(new ChunkPlan(9, 90, ""), 4, 10));

  @Test
  void readsWhatItWrote() {
    assertThat(StateJson.read(StateJson.write(STATE), TableState.class, "lake.t")).isEqualTo(STATE);
  }

  record Grown(@Nullable String first, @JsonInclude(NON_NULL) @Nullable String added) {}

  @Test
  void onlyAComponentThatIsLeftOutWhenNullMayBeMissing() {
    assertThat(StateJson.read("{\"version\":1,\"first\":null}", Grown.class, "lake.t"))
        .isEqualTo(new Grown(null, null));
    assertThatThrownBy(
            () -> StateJson.read("{\"version\":1,\"added\":\"a\"}", Grown.class, "lake.t"))
        .hasMessageContaining("URU0012")
        .hasMessageContaining("first");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "null", "[]", "{", "{\"version\":1}", "{\"version\":2}"})
  void refusesAnythingElse(String stored) {
    assertThatThrownBy(() -> StateJson.read(stored, TableState.class, "lake.t"))
        .hasMessageContaining("code=URU0012 the state stored in lake.t cannot be read");
  }
}
