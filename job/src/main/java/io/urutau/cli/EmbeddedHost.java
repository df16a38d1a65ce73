package io.urutau.cli;

import io.urutau.engine.Address;
import io.urutau.engine.Run;
import io.urutau.engine.coordinator.Survey;
import io.urutau.event.Level;
import io.urutau.journal.LogStyle;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A Flink in this process, for as long as one run lasts or until a signal asks it to stop.
 *
 * @param webUi null for none
 */
record EmbeddedHost(@Nullable Address webUi) implements Host {
  @Override
  public void prepareLog(LogStyle style) {
    String format = style.format().name().toLowerCase(Locale.ROOT);
    System.setProperty(
        "log4j2.configurationFile", "classpath:io/urutau/cli/log4j2-" + format + ".properties");
    System.setProperty("log4j2.disable.jmx", "true");
    System.setProperty("urutau.log.level", style.least().name());
    System.setProperty("urutau.log.libraries", style.least() == Level.DEBUG ? "WARN" : "OFF");
  }

  @Override
  public Optional<Host> withWebUi(Address address) {
    return Optional.of(new EmbeddedHost(address));
  }

  @Override
  public void execute(Run run) throws Exception {
    execute(run, () -> {});
  }

  @Override
  public void execute(Run run, Runnable listening) throws Exception {
    CompletableFuture<Void> stop = Signals.stopRequest();
    try (EmbeddedFlink flink = new EmbeddedFlink(run.plan(), webUi)) {
      Survey.preflight(run);
      flink.execute(run, stop, listening::run);
    }
  }
}
