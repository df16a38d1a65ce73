package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.error.UrutauException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TableBatchesTest {
  private static final List<Integer> TABLES = IntStream.range(0, 64).boxed().toList();

  private final List<Integer> failed = new ArrayList<>();
  private int calls;

  @Test
  void eachGivesTheResultsInOrderWithoutThoseThatFailed() {
    Map<Integer, Integer> results =
        TableBatches.each(
            List.of(3, 2, 1),
            2,
            table -> {
              if (table == 2) {
                throw FakeSource.NO_GRANT.error(table);
              }
              return table * 10;
            },
            (table, error) -> failed.add(table));

    assertThat(results.values()).containsExactly(30, 10);
    assertThat(failed).containsExactly(2);
  }

  @Test
  void eachTakesManyTemporaryErrorsForAnOutage() {
    assertFails(
        () ->
            TableBatches.each(
                TABLES,
                2,
                table -> {
                  throw FakeSource.UNREACHABLE.error();
                },
                (table, error) -> failed.add(table)),
        FakeSource.UNREACHABLE);
  }

  @Test
  void eachBlamesTemporaryErrorsOnTheirTablesWhileOthersSucceed() {
    Map<Integer, Integer> results =
        TableBatches.each(
            TABLES,
            1,
            table -> {
              if (table % 16 != 15) {
                throw FakeSource.UNREACHABLE.error();
              }
              return table;
            },
            (table, error) -> failed.add(table));

    assertThat(results.values()).containsExactly(15, 31, 47, 63);
    assertThat(failed).hasSize(60);
  }

  @Test
  void togetherFindsTheOneTableThatFailsByHalving() {
    together(FakeSource.NO_GRANT.error(41));

    assertThat(failed).containsExactly(41);
    assertThat(calls).isEqualTo(13);
  }

  @Test
  void togetherBlamesNoTableForAnErrorOfTheServer() {
    assertFails(() -> together(FakeSource.LOG_LOST.error()), FakeSource.LOG_LOST);

    assertThat(calls).isOne();
  }

  private void together(UrutauException ofTable41) {
    TableBatches.together(
        TABLES,
        some -> {
          calls++;
          if (some.contains(41)) {
            throw ofTable41;
          }
        },
        error -> !error.concernsPipeline(),
        (table, error) -> failed.add(table));
  }
}
