package io.urutau.cli;

import io.urutau.engine.Run;
import io.urutau.engine.coordinator.Survey;
import java.util.concurrent.CompletableFuture;
import org.apache.logging.log4j.core.config.Configurator;

/** A Flink in this process, for as long as one run lasts or until a signal asks it to stop. */
final class EmbeddedHost implements Host {
  @Override
  public void logAt(LogLevel level) {
    System.setProperty("urutau.log.level", level.name());
    System.setProperty("urutau.log.libraries", level == LogLevel.DEBUG ? "WARN" : "OFF");
    if (level != LogLevel.INFO) {
      // A command's class may have asked for its logger before its options were read.
      Configurator.reconfigure();
    }
  }

  @Override
  public void execute(Run run) throws Exception {
    CompletableFuture<Void> stop = Signals.stopRequest();
    try (EmbeddedFlink flink = new EmbeddedFlink(run.plan())) {
      Survey.preflight(run);
      flink.execute(run, stop);
    }
  }
}
