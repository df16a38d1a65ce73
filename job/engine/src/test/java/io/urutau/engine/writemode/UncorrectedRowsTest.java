package io.urutau.engine.writemode;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.row.TableSchema;
import io.urutau.sink.TestRows;
import io.urutau.source.SourceTable;
import org.junit.jupiter.api.Test;

/** Which changes make an upsert table exact again after a value that does not fit. */
class UncorrectedRowsTest {
  private final EncodedTable table = EncodedTable.upsert();
  private final ChangeEncoder encoder = table.encoder;

  @Test
  void eachBadRowMustBeCorrectedOrDeleted() {
    encoder.insert(badValue(1));
    encoder.insert(badValue(2));
    encoder.update(null, table.row(1, "good"));
    assertThat(encoder.uncorrectedRow().orElseThrow()).hasMessageContainingAll("URU0017", "id=2");

    encoder.delete(table.row(2, null));
    assertThat(encoder.uncorrectedRow()).isEmpty();
  }

  @Test
  void anUntouchedBadValueStaysBadUnderAnyKey() {
    encoder.insert(badValue(1));
    encoder.update(null, table.row(1, TestRows.UNCHANGED));
    encoder.update(table.row(1, null), table.row(2, TestRows.UNCHANGED));
    encoder.insert(table.row(1, "another row"));
    assertThat(encoder.uncorrectedRow()).isPresent();

    encoder.update(null, table.row(2, "good"));
    assertThat(encoder.uncorrectedRow()).isEmpty();
  }

  @Test
  void aTruncationOrTheDropOfTheColumnEndsIt() {
    encoder.insert(badValue(1));
    encoder.truncated();
    assertThat(encoder.uncorrectedRow()).isEmpty();

    encoder.insert(badValue(1));
    TableSchema onlyKey = TestRows.schema(TestRows.ID_AND_TEXT.columns().get(0));
    encoder.useColumnsOf(
        table.contents.evolved(new SourceTable(EncodedTable.NAME, onlyKey, ""), onlyKey));
    assertThat(encoder.uncorrectedRow()).isEmpty();
  }

  @Test
  void badKeysAreToldApartByTheirText() {
    encoder.update(table.row(1, null), badKey("one"));
    encoder.insert(badKey("other"));
    encoder.delete(badKey("one"));
    assertThat(encoder.uncorrectedRow()).isPresent();

    encoder.update(badKey("other"), table.row(2, "b"));
    assertThat(encoder.uncorrectedRow()).isEmpty();
    assertThat(table.output).containsExactly("remove (id=1)", "put (id=2) [2, b]");
  }

  @Test
  void aBadKeyWithoutTextIsRefusedAtOnce() {
    RowBuilder row = new RowBuilder().begin(2);
    row.setUnfit(0, "a marker");

    assertThatThrownBy(() -> encoder.delete(row.row())).hasMessageContaining("URU0017");
  }

  @Test
  void theUntouchedValuesOfARowWithABadKeyNeedARepair() {
    encoder.insert(badKey("one"));

    assertThatThrownBy(() -> encoder.update(badKey("one"), table.row(1, TestRows.UNCHANGED)))
        .hasMessageContaining("URU0027");
  }

  private static Row badValue(int id) {
    RowBuilder row = new RowBuilder().begin(2);
    row.setLong(0, id);
    row.setUnfit(1, "NaN");
    return row.row();
  }

  private static Row badKey(String text) {
    RowBuilder row = new RowBuilder().begin(2);
    row.setUnfit(0, "a bad key", text);
    return row.row();
  }
}
