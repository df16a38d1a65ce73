package io.urutau.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.source.Position;
import io.urutau.testing.Fuzz;
import java.util.List;
import org.junit.jupiter.api.Test;

class OffsetsFuzzTest {
  @Test
  void positions() {
    Fuzz.text(
        2_000,
        List.of("orders:p0=41,p1=7;a.b-c:;x:p3=0"),
        token -> {
          Position position = Offsets.parse(token);
          assertThat(position.label()).isNotNull();
          assertThat(Offsets.parse(position.token())).isEqualTo(position);
        });
  }
}
