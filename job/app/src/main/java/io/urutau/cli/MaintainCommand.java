package io.urutau.cli;

import io.urutau.engine.coordinator.MatchedTables;
import io.urutau.engine.maintenance.MaintenancePassResult;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.DeadLetterRoute;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.state.PipelineRecord;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * {@code urutau maintain}: runs one pass of each maintenance task of the chosen tables, outside any
 * job.
 */
@Command(
    name = "maintain",
    description =
        "Run the spec's compaction, snapshot expiry and orphan cleanup once. This is safe while a job runs.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class MaintainCommand implements Callable<Integer> {
  private static final Log LOG = Log.of(MaintainCommand.class);

  @Spec CommandSpec command;
  @Mixin SpecFileOption spec;
  @Mixin IndexDirOption scratch;

  @Option(
      names = "--every",
      paramLabel = "DURATION",
      converter = DurationConverter.class,
      description =
          "How often a scheduler calls this command. Each task then runs only when its own interval is due.")
  @Nullable Duration every;

  @Parameters(paramLabel = "TABLE", description = TableArguments.HELP + " Default: all.")
  List<String> names = new ArrayList<>();

  @Override
  public Integer call() {
    Instant now = Instant.now();
    PipelinePlan plan = spec.compile();
    PrintWriter out = command.commandLine().getOut();
    boolean failed = false;
    try (Sink sink = scratch.openSink(plan)) {
      PipelineRecord record = sink.record().orElse(null);
      List<TableRoute> known = MatchedTables.recorded(plan, record);
      for (TableRoute route :
          DeadLetterRoute.addTo(
              names.isEmpty() ? known : TableArguments.of(names, known, command.commandLine()))) {
        out.println(route.target());
        try {
          Optional<String> leftOut =
              names.isEmpty()
                  ? MaintainedTables.whyLeftOut(plan, sink, route, record)
                  : Optional.empty();
          if (leftOut.isPresent()) {
            out.println("  " + leftOut.get() + ", and is left out");
            continue;
          }
        } catch (UrutauException e) {
          out.println("  failed: " + e.getMessage());
          failed = true;
          continue;
        }
        if (route.policies().maintenance().isEmpty()) {
          out.println("  maintenance is turned off");
        }
        for (MaintenanceTask task : route.policies().maintenance()) {
          if (every != null && !task.isDue(now, every)) {
            out.printf("  %-16s not due%n", task.name().replace('_', ' '));
            continue;
          }
          MaintenancePassResult pass = MaintenancePassResult.of(sink.openMaintenance(route, task));
          out.printf("  %-16s %s%n", task.name().replace('_', ' '), outcome(pass, task));
          failed |= pass.failure() != null && !pass.wasPostponed();
        }
      }
    }
    return failed ? 1 : 0;
  }

  private static String outcome(MaintenancePassResult pass, MaintenanceTask task) {
    UrutauException failure = pass.failure();
    if (failure == null) {
      return pass.describe(task);
    }
    LOG.debug("{} did not finish", task.name(), failure);
    return (pass.counts().isEmpty() ? "" : pass.describe(task) + "; then ")
        + (pass.wasPostponed() ? "skipped: " : "failed: ")
        + failure.getMessage();
  }
}
