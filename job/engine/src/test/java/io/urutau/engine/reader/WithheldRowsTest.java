package io.urutau.engine.reader;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.row.RowBuilder;
import io.urutau.source.LogPosition;
import io.urutau.source.NumberedPosition;
import io.urutau.source.TransactionIdentity;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WithheldRowsTest {
  private long transaction;

  private record NumberedTransaction(long number) implements TransactionIdentity {
    @Override
    public boolean isInCopyAt(LogPosition position) {
      return position.covers(new NumberedPosition(number));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 200_000})
  void givesExactlyTheRowsOfTransactionsThatTheCopyLacksFromMemoryAndFromDisk(
      int count, @TempDir Path scratch) {
    List<Long> missing = new ArrayList<>();
    try (WithheldRows rows =
        new WithheldRows(scratch, () -> new NumberedTransaction(transaction))) {
      RowBuilder builder = new RowBuilder();
      for (long row = 0; row < count; row++) {
        transaction = row / 3;
        builder.begin(1).setLong(0, row);
        rows.add(builder.row());
      }
      rows.forEachMissingFrom(new NumberedPosition(1), row -> missing.add(row.longAt(0)));
    }

    assertThat(missing).isEqualTo(LongStream.range(6, count).boxed().toList());
  }
}
