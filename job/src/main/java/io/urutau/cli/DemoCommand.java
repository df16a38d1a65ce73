package io.urutau.cli;

import java.util.concurrent.Callable;
import io.urutau.demo.Comparison;
import java.util.concurrent.CompletableFuture;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.nio.file.Files;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.jspecify.annotations.Nullable;
import java.nio.file.Path;
import io.urutau.plan.Plan;
import io.urutau.plan.Route;
import io.urutau.engine.Run;
import java.util.concurrent.ScheduledExecutorService;
import io.urutau.demo.Shop;
import io.urutau.sink.Sink;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(name = "demo", description = "Mirror a busy embedded Postgres into a local lake.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DemoCommand implements Callable<Integer> {
  private static final Logger LOG = LoggerFactory.getLogger(DemoCommand.class);
  private static final long STATUS_SECONDS = 5;

  @ParentCommand Urutau root;
  @Spec CommandSpec command;

  @Option(
      names = "--for",
      paramLabel = "DURATION",
      converter = DurationOption.class,
      description = "End after this long, such as 30s (default: at Ctrl-C).")
  @Nullable Duration duration;

  @Override
  public Integer call() throws Exception {
    if (!(root.host() instanceof EmbeddedHost)) {
      throw new ParameterException(command.commandLine(), "the demo runs only by scripts/urutau");
    }
    CompletableFuture<Void> stop = Signals.stopRequest();
    System.out.println("Starting an embedded Postgres with a shop that keeps changing...");
    try (Shop shop = new Shop()) {
      Path folder = Files.createTempDirectory("urutau-demo-");
      Path file = Files.writeString(folder.resolve("pipeline.yaml"), shop.spec());
      Plan plan = SpecFile.compile(file);
      System.out.printf("Mirroring it as %s says. Ctrl-C ends the demo.%n%n", file);
      try (EmbeddedFlink flink = new EmbeddedFlink(plan)) {
        stream(flink, plan, stop);
        System.out.printf("%nThe shop closes after %,d transactions. Catching up...%n", shop.stopTrading());
        flink.execute(Run.of(plan, true), new CompletableFuture<>());
      }
      boolean equal = compare(plan);
      System.out.printf("%nThe Iceberg tables stay in %s.%n", folder.resolve("warehouse"));
      return equal ? 0 : 1;
    }
  }

  private void stream(EmbeddedFlink flink, Plan plan, CompletableFuture<Void> stop) throws Exception {
    ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    try {
      if (duration != null) {
        var unused = clock.schedule(() -> stop.complete(null), duration.toMillis(), TimeUnit.MILLISECONDS);
      }
      var unused =
          clock.scheduleWithFixedDelay(() -> show(plan), STATUS_SECONDS, STATUS_SECONDS, TimeUnit.SECONDS);
      flink.execute(Run.of(plan, false), stop);
    } finally {
      clock.shutdown();
    }
  }

  private static void show(Plan plan) {
    StringJoiner line = new StringJoiner("; ");
    for (PipelineStatus.Table table : PipelineStatus.read(plan).tables()) {
      line.add("%s has %,d rows".formatted(table.target(), table.rows()));
    }
    LOG.info("{}", line);
  }

  private static boolean compare(Plan plan) {
    Run run = Run.of(plan, true);
    TextTable table = new TextTable("TABLE", "ROWS IN POSTGRES", "ROWS IN ICEBERG", "RESULT");
    boolean equal = true;
    try (Sink sink = run.openSink()) {
      for (Route route : plan.routes()) {
        Comparison found = Comparison.of(route, run.openSource(), sink);
        String result = found.differing() == 0 ? "equal, row by row" : found.differing() + " rows differ";
        table.add(route.target(), found.sourceRows(), found.lakeRows(), result);
        equal &= found.differing() == 0;
      }
    }
    System.out.printf("%n%s%n", table);
    return equal;
  }
}
