package io.urutau.row;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.testing.Fuzz;
import org.junit.jupiter.api.Test;

class RowLimitTest {
  private static final int OVERHEAD = 17;

  @Test
  void aRowMayFillItsLimitToTheByte() {
    RowBuilder row = new RowBuilder(1_000);
    row.begin(1).setBytes(0, new byte[1_000 - OVERHEAD]);

    assertThat(row.row().length()).isEqualTo(1_000);
    assertThatThrownBy(() -> row.begin(1).setBytes(0, new byte[1_001 - OVERHEAD]))
        .hasMessageContaining("code=URU0090");
  }

  @Test
  void aLargerRowIsRefusedBeforeItGetsRoom() {
    Fuzz.assertFrugal(
        10_000,
        () -> {
          assertThatThrownBy(
                  () ->
                      new RowBuilder()
                          .begin(1)
                          .setBytes(0, new byte[0], 0, (1536 << 20) - OVERHEAD + 1))
              .hasMessageContaining("a row has more than 1610612736 bytes");
          assertThatThrownBy(() -> new RowBuilder().begin(Integer.MAX_VALUE))
              .hasMessageContaining("code=URU0090");
        });
  }
}
