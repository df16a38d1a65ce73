package io.urutau.cli;

import io.urutau.demo.DemoShopDatabase;
import io.urutau.engine.ListenAddress;
import io.urutau.engine.MonitoringSettings;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.input.SourceFactory;
import io.urutau.logging.Log;
import io.urutau.logging.LogContext;
import io.urutau.plan.PipelinePlan;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import io.urutau.verify.TableVerdict;
import io.urutau.verify.TableVerifier;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

/**
 * {@code urutau demo}: mirrors a {@link DemoShopDatabase} into a temporary lake, and compares the
 * two at the end.
 */
@Command(
    name = "demo",
    description = "Start an embedded Postgres with changing data, and mirror it into a local lake.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DemoCommand implements Callable<Integer> {
  private static final Log LOG = Log.of(DemoCommand.class);
  private static final long STATUS_SECONDS = 5;

  @ParentCommand RootCommand root;
  @Spec CommandSpec command;

  @Option(
      names = "--for",
      paramLabel = "DURATION",
      converter = DurationConverter.class,
      description = "Mirror for this long, such as 30s (default: until Ctrl-C).")
  @Nullable Duration duration;

  @Option(
      names = "--metrics-addr",
      paramLabel = "[HOST]:PORT",
      converter = ListenAddressConverter.class,
      description = "Where the dashboard is served (default: a free port of 127.0.0.1).")
  @Nullable ListenAddress address;

  @Override
  public Integer call() throws Exception {
    if (!(root.host() instanceof EmbeddedFlinkHost)) {
      throw new ParameterException(
          command.commandLine(), "the demo cannot run on a cluster; start it with `urutau demo`");
    }
    CompletableFuture<Void> stop = StopSignals.stopRequest();
    System.out.println("Starting an embedded Postgres with a shop that keeps changing...");
    try (DemoShopDatabase shop = openShop()) {
      Path folder = Files.createTempDirectory("urutau-demo-");
      Path file = Files.writeString(folder.resolve("pipeline.yaml"), shop.spec());
      PipelinePlan plan = SpecFileOption.compile(file);
      System.out.printf("Mirroring it as %s says. Ctrl-C ends the demo.%n%n", file);
      try (EmbeddedFlink flink = new EmbeddedFlink(plan, null)) {
        stream(flink, plan, stop);
        System.out.printf(
            "%nThe shop closes after %,d transactions. Catching up...%n", shop.stopTrading());
        flink.execute(
            PipelineRun.of(plan, true),
            new CompletableFuture<>(),
            EmbeddedFlink.StartListener.NONE);
      }
      int status = compare(plan);
      System.out.printf("%nThe Iceberg tables stay in %s.%n", folder.resolve("warehouse"));
      return status;
    }
  }

  private static DemoShopDatabase openShop() {
    try {
      return new DemoShopDatabase();
    } catch (IOException | SQLException | IllegalStateException e) {
      throw CommandCodes.NO_DEMO.error(e).because(e);
    }
  }

  private ListenAddress address() throws IOException {
    if (address != null) {
      return address;
    }
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return new ListenAddress(free.getInetAddress().getHostAddress(), free.getLocalPort());
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Shutting the timer down ends the task.
  private void stream(EmbeddedFlink flink, PipelinePlan plan, CompletableFuture<Void> stop)
      throws Exception {
    ListenAddress dashboard = address();
    DashboardLink link = DashboardLink.create();
    MonitoringSettings monitoring =
        new MonitoringSettings(
            LogContext.processSettings(),
            link.listener(dashboard),
            null,
            MonitoringSettings.SupervisionLimits.DEFAULT);
    ScheduledExecutorService statusTimer = Executors.newSingleThreadScheduledExecutor();
    EmbeddedFlink.StartListener listener =
        new EmbeddedFlink.StartListener() {
          @Override
          public void started() {
            if (duration != null) {
              stop.completeOnTimeout(null, duration.toMillis(), TimeUnit.MILLISECONDS);
            }
            statusTimer.scheduleWithFixedDelay(
                () -> logRowCounts(plan), STATUS_SECONDS, STATUS_SECONDS, TimeUnit.SECONDS);
          }

          @Override
          public void listening() {
            System.out.printf(
                "%nDashboard: %s%n%n", link.url(dashboard, root.host().jobManagerHost()));
          }
        };
    try {
      flink.execute(PipelineRun.of(plan, false).with(monitoring), stop, listener);
    } finally {
      statusTimer.shutdown();
    }
  }

  private static void logRowCounts(PipelinePlan plan) {
    StringJoiner line = new StringJoiner("; ");
    for (TableStatus table : PipelineStatus.read(plan).tables()) {
      if (table.rows() != null) {
        line.add("%s has %,d rows".formatted(table.target(), table.rows()));
      }
    }
    LOG.info("{}", line);
  }

  private static int compare(PipelinePlan plan) throws InterruptedException {
    PipelineRun run = PipelineRun.of(plan, true);
    try (Source source = SourceFactory.open(run);
        Sink sink = run.openSink()) {
      List<TableVerdict> verdicts = new TableVerifier(run, source, sink).of(plan.routes());
      System.out.printf("%n%s%n", VerifyReport.text(verdicts));
      return VerifyReport.status(verdicts, false);
    }
  }
}
