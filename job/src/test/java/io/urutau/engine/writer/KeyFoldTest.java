package io.urutau.engine.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.row.RowBatch;
import io.urutau.row.RowBuilder;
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
    new KeyFold(batches)
        .forEachLatest(
            (key, row) -> assertThat(folded.put(key.stringAt(0), row.longAt(0))).isNull());

    assertThat(folded).isEqualTo(expected);
  }
}
