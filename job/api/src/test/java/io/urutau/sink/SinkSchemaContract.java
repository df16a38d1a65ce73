package io.urutau.sink;

import static io.urutau.sink.TestRows.column;
import static io.urutau.sink.TestRows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.TableSchema;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The part of {@link SinkContract} that covers column types and schema changes. */
public abstract class SinkSchemaContract extends SinkTestBase {
  @Test
  void everyTypeComesBackAsItWent() {
    needs(Ability.KEYED_TABLES, Ability.SCAN);
    Map<ColumnType, List<Object>> samples = new LinkedHashMap<>();
    samples.put(ColumnType.of(Kind.LONG), row(Long.MIN_VALUE, Long.MAX_VALUE));
    samples.put(ColumnType.of(Kind.BOOLEAN), row(false, true));
    samples.put(ColumnType.of(Kind.INT), row(Integer.MIN_VALUE, Integer.MAX_VALUE));
    samples.put(ColumnType.of(Kind.FLOAT), row(-0f, Float.NaN));
    samples.put(ColumnType.of(Kind.DOUBLE), row(Double.NEGATIVE_INFINITY, Double.MIN_VALUE));
    for (int digits : List.of(9, 18, 38)) {
      BigDecimal most = new BigDecimal("9".repeat(digits)).movePointLeft(2);
      samples.put(ColumnType.decimal(digits, 2), row(most.negate(), most));
    }
    LocalDateTime first = LocalDateTime.parse("0001-01-01T00:00:00");
    LocalDateTime last = LocalDateTime.parse("9999-12-31T23:59:59.999999");
    samples.put(ColumnType.of(Kind.DATE), row(first.toLocalDate(), last.toLocalDate()));
    if (!lacks().contains(Ability.TIME_OF_DAY)) {
      samples.put(ColumnType.of(Kind.TIME), row(first.toLocalTime(), last.toLocalTime()));
    }
    samples.put(ColumnType.of(Kind.TIMESTAMP), row(first, last));
    samples.put(
        ColumnType.of(Kind.TIMESTAMPTZ),
        row(first.atOffset(ZoneOffset.UTC), last.atOffset(ZoneOffset.UTC)));
    samples.put(ColumnType.of(Kind.UUID), row(new UUID(1, -2), new UUID(-3, 4)));
    samples.put(ColumnType.of(Kind.STRING), row("", "\\N\0'🦉".repeat(40)));
    samples.put(
        ColumnType.of(Kind.BINARY),
        row(ByteBuffer.allocate(0), ByteBuffer.wrap(new byte[] {0, -1})));
    List.copyOf(samples.keySet())
        .forEach(
            type ->
                samples.put(
                    ColumnType.listOf(type),
                    row(List.of(), row(samples.get(type).get(0), null, samples.get(type).get(1)))));
    List<Column> columns = new ArrayList<>();
    samples
        .keySet()
        .forEach(type -> columns.add(new Column(columns.size() + 1, "of " + type, type)));
    List<Object> low = samples.values().stream().map(values -> values.get(0)).toList();
    List<Object> high = samples.values().stream().map(values -> values.get(1)).toList();
    List<Object> nulls = new ArrayList<>(Collections.nCopies(columns.size(), null));
    nulls.set(0, 0L);

    try (SinkHarness run =
        run(new TableSchema(columns, List.of(0))).copy(List.of(low, high, nulls))) {
      assertThat(run.scan()).containsExactlyInAnyOrder(low, high, nulls);
      run.change(List.of(low, nulls), List.of(high));
      run.change(List.of(high), List.of());
      assertThat(run.scan()).containsExactlyInAnyOrder(low, high, nulls);
    }
  }

  @Test
  void columnsAreAddedRenamedWidenedAndDroppedInTheCommitThatNeedsIt() {
    needs(Ability.KEYED_TABLES, Ability.SCAN);
    Column id = column(1, "id", Kind.LONG);
    try (SinkHarness run =
        run(TestRows.schema(id, column(2, "n", Kind.INT), column(3, "gone", Kind.STRING)))
            .copy(List.of(row(1L, 1, "x")))) {
      LogSegment earlier = run.segment(List.of(row(2L, 2, "x")), List.of());
      run.schema =
          TestRows.schema(id, column(4, "fresh", Kind.STRING), column(2, "wide", Kind.LONG));
      LogSegment later =
          run.segment(List.of(row(3L, "c", 1L << 40), row(2L, "b", TestRows.UNCHANGED)), List.of());
      run.commit(run.next(List.of(), List.of(earlier, later), false));

      assertThat(run.resume().scan())
          .containsExactlyInAnyOrder(row(1L, null, 1L), row(2L, "b", 2L), row(3L, "c", 1L << 40));
    }
  }

  @Test
  void nestedValuesComeBackAsTheyWentAndAStructGainsAndWidensFields() {
    needs(Ability.KEYED_TABLES, Ability.SCAN);
    Function<List<Column>, TableSchema> of =
        inner ->
            TestRows.schema(
                column(1, "id", Kind.LONG),
                new Column(2, "lines", ColumnType.listOf(ColumnType.structOf(inner))),
                new Column(
                    3,
                    "o`uter",
                    ColumnType.structOf(
                        List.of(
                            column(4, "x y", Kind.DOUBLE),
                            new Column(
                                5,
                                "grid",
                                ColumnType.mapOf(
                                    ColumnType.listOf(ColumnType.of(Kind.STRING))))))));
    BiFunction<String, List<Object>, Map<String, Object>> struct =
        (names, values) -> {
          Map<String, Object> fields = new HashMap<>();
          Stream.of(names.split(",")).forEach(name -> fields.put(name, values.get(fields.size())));
          return fields;
        };
    List<Object> empty = row(2L, List.of(), struct.apply("x y,grid", row(null, Map.of())));
    List<Object> nulls = row(3L, null, struct.apply("x y,grid", row(Double.NaN, null)));
    Map<String, Object> outer =
        Map.of("x y", 1.5, "grid", Map.of("a", row("b", null), "", List.of()));
    try (SinkHarness run = run(of.apply(List.of(column(6, "n", Kind.INT)))).beginCopy()) {
      run.commit(run.next(List.of(), List.of(), true));
      run.change(
          List.of(
              row(1L, List.of(Map.of("n", 1), struct.apply("n", row((Object) null))), outer),
              empty,
              nulls,
              row(4L, null, null)),
          List.of());
      run.schema =
          of.apply(
              List.of(
                  column(6, "n", Kind.LONG),
                  new Column(7, "tags", ColumnType.listOf(ColumnType.of(Kind.INT)))));
      List<Object> later = row(5L, List.of(Map.of("n", 1L << 40, "tags", List.of(1, 2))), null);
      run.change(List.of(later, row(1L, TestRows.UNCHANGED, outer)), List.of());

      assertThat(run.resume().scan())
          .containsExactlyInAnyOrder(
              row(
                  1L,
                  List.of(
                      struct.apply("n,tags", row(1L, null)),
                      struct.apply("n,tags", row(null, null))),
                  outer),
              empty,
              nulls,
              row(4L, null, null),
              later);
    }
  }
}
