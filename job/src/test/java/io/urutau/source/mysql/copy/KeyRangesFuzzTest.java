package io.urutau.source.mysql.copy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.plan.TableName;
import io.urutau.source.ChunkPlan;
import io.urutau.source.mysql.table.Collation;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.Family;
import io.urutau.source.mysql.table.SqlType;
import io.urutau.testing.Fuzz;
import java.util.List;
import org.junit.jupiter.api.Test;

class KeyRangesFuzzTest {
  private static final TableName TABLE = new TableName("shop", "t");
  private static final List<ColumnDefinition> COLUMNS =
      List.of(column(1, Family.INTEGER, "int"), column(2, Family.BYTES, "varbinary"));

  @Test
  void storedPlans() {
    Fuzz.text(
        3_000,
        List.of(
            KeyRanges.over(COLUMNS, List.of(List.of("-5", "00ff"), List.of("7", "")), 0)
                .toPlan(3, 9)
                .bounds(),
            KeyRanges.over(COLUMNS.subList(0, 1), List.of(List.of("100")), 100)
                .toPlan(3, 9)
                .bounds()),
        json ->
            assertThat(KeyRanges.condition(new ChunkPlan(3, 9, json), 1, TABLE, COLUMNS))
                .contains(" AND "));
  }

  @Test
  void aBoundWithAnExponentIsNotWrittenOut() {
    ChunkPlan plan =
        KeyRanges.over(COLUMNS.subList(0, 1), List.of(List.of("1e999999999")), 0).toPlan(2, 9);

    assertThatThrownBy(() -> KeyRanges.condition(plan, 0, TABLE, COLUMNS))
        .hasMessageContaining("its chunk plan is unreadable");
  }

  private static ColumnDefinition column(int id, Family family, String type) {
    return new ColumnDefinition(
        id,
        "c" + id,
        new SqlType(family, type, false, 0, 0, 0, 0, Collation.NONE, List.of()),
        false,
        false,
        false,
        ColumnDefinition.Use.VALUE);
  }
}
