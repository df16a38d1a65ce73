package io.urutau.engine.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.RowBatch;
import io.urutau.row.RowBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyFoldTest {
  @Test
  void keepsTheLastChangeOfEachKey() {
    Random random = new Random(1);
    RowBuilder builder = new RowBuilder();
    Map<String, Long> expected = new HashMap<>();
    List<RowBatch> batches = Stream.generate(RowBatch::new).limit(7).toList();
    for (int change = 0; change < 70_000; change++) {
      String key = "key " + random.nextInt(20_000);
      builder.begin(1).setString(0, key);
      batches.get(change / 10_000).add(builder.row());
      builder.begin(1).setLong(0, change);
      batches.get(change / 10_000).add(builder.row());
      expected.put(key, (long) change);
    }

    Map<String, Long> folded = new HashMap<>();
    new KeyFold(
            batches,
            List.of(new Column(1, "n", ColumnType.of(ColumnType.Kind.LONG))),
            () -> {
              throw new AssertionError("a value is missing");
            })
        .forEachLatest(
            (key, row) -> assertThat(folded.put(key.stringAt(0), row.longAt(0))).isNull());

    assertThat(folded).isEqualTo(expected);
  }

  @Test
  void anUnchangedFieldTakesItsLatestEarlierValueOrStaysUnchanged() {
    ColumnType type = ColumnType.of(ColumnType.Kind.STRING);
    List<Column> columns =
        List.of(new Column(1, "a", type), new Column(2, "b", type), new Column(3, "c", type));
    RowBatch batch = new RowBatch();
    RowBuilder builder = new RowBuilder();
    for (String change : List.of("1 1 -", "- 2 -", "- - -")) {
      builder.begin(1).setLong(0, 7);
      batch.add(builder.row());
      builder.begin(3);
      String[] values = change.split(" ");
      for (int field = 0; field < 3; field++) {
        if (values[field].equals("-")) {
          builder.setUnchanged(field);
        } else {
          builder.setString(field, values[field]);
        }
      }
      batch.add(builder.row());
    }

    List<Object> folded = new ArrayList<>();
    new KeyFold(
            List.of(batch),
            columns,
            () -> {
              throw new AssertionError("a value is missing");
            })
        .forEachLatest(
            (key, row) ->
                folded.addAll(List.of(row.stringAt(0), row.stringAt(1), row.isUnchanged(2))));

    assertThat(folded).containsExactly("1", "2", true);
  }
}
