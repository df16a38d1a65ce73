package io.urutau.cli;

import io.urutau.engine.ListenAddress;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.StartupPreflight;
import io.urutau.error.LogLevel;
import io.urutau.logging.LogSettings;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Runs the job on an {@link EmbeddedFlink}, until the run ends or a signal stops it.
 *
 * @param webUi the address of Flink's web UI, or null to serve none
 */
record EmbeddedFlinkHost(@Nullable ListenAddress webUi) implements FlinkHost {
  @Override
  public void prepareLog(LogSettings logSettings) {
    String format = logSettings.format().name().toLowerCase(Locale.ROOT);
    System.setProperty(
        "log4j2.configurationFile", "classpath:io/urutau/cli/log4j2-" + format + ".properties");
    System.setProperty("log4j2.disable.jmx", "true");
    System.setProperty("urutau.log.level", logSettings.minLevel().name());
    System.setProperty(
        "urutau.log.libraries", logSettings.minLevel() == LogLevel.DEBUG ? "WARN" : "OFF");
  }

  @Override
  public Optional<FlinkHost> withWebUi(ListenAddress address) {
    return Optional.of(new EmbeddedFlinkHost(address));
  }

  @Override
  public void execute(PipelineRun run) throws Exception {
    execute(run, () -> {});
  }

  @Override
  public void execute(PipelineRun run, Runnable listening) throws Exception {
    CompletableFuture<Void> stop = StopSignals.stopRequest();
    try (EmbeddedFlink flink = new EmbeddedFlink(run.plan(), webUi)) {
      StartupPreflight.check(run);
      flink.execute(run, stop, listening::run);
    }
  }
}
