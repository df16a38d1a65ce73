package io.urutau.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.control.Control;
import io.urutau.engine.upkeep.Ticker;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import org.apache.logging.log4j.core.LoggerContext;
import org.junit.jupiter.api.Test;

class EmbeddedLogTest {
  @Test
  void theErrorThatEndsARunIsLeftToTheCommand() throws URISyntaxException {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    PrintStream terminal = System.err;
    System.setErr(new PrintStream(printed, true, StandardCharsets.UTF_8));
    try (LoggerContext log =
        new LoggerContext(
            "embedded", null, EmbeddedHost.class.getResource("log4j2-text.properties").toURI())) {
      log.start();
      log.getLogger(Control.class.getName()).error("the run has failed");
      log.getLogger(Control.class.getName()).warn("the run is displaced");
      log.getLogger(Ticker.class.getName()).error("a tick keeps failing");
    } finally {
      System.setErr(terminal);
    }

    assertThat(printed.toString(StandardCharsets.UTF_8))
        .doesNotContain("the run has failed")
        .containsOnlyOnce("the run is displaced")
        .containsOnlyOnce("a tick keeps failing");
  }
}
