package io.urutau.cli;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.MatchedTables;
import io.urutau.error.UrutauException;
import io.urutau.plan.DeadLetterRoute;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.sink.TargetLookup;
import io.urutau.state.PipelineRecord;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * {@code urutau suspend} and {@code urutau resume}: stop and restart the maintenance of tables. The
 * setting is stored in the destination, so it applies to the job and to {@code urutau maintain}
 * alike.
 */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
abstract class SuspendResumeCommands implements Callable<Integer> {
  @Spec CommandSpec command;
  @Mixin SpecFileOption spec;

  @Option(names = "--all", description = "Every table.")
  boolean all;

  @Parameters(paramLabel = "TABLE", description = TableArguments.HELP)
  List<String> names = new ArrayList<>();

  private final boolean suspended;
  private final String outcome;

  private SuspendResumeCommands(boolean suspended, String outcome) {
    this.suspended = suspended;
    this.outcome = outcome;
  }

  @Command(
      name = "suspend",
      description = "Suspend the maintenance of tables. Replication continues.")
  static final class SuspendCommand extends SuspendResumeCommands {
    SuspendCommand() {
      super(true, "is suspended until `urutau resume`. Replication continues.");
    }
  }

  @Command(name = "resume", description = "Resume the maintenance of tables.")
  static final class ResumeCommand extends SuspendResumeCommands {
    ResumeCommand() {
      super(false, "resumes at its next scheduled time.");
    }
  }

  @Override
  public Integer call() {
    if (all != names.isEmpty()) {
      throw new ParameterException(command.commandLine(), "give either the tables, or --all");
    }
    PipelinePlan plan = spec.compile();
    PrintWriter out = command.commandLine().getOut();
    boolean failed = false;
    try (Sink sink = PipelineRun.of(plan, false).openSink()) {
      PipelineRecord record = sink.record().orElse(null);
      List<TableRoute> known = MatchedTables.recorded(plan, record);
      List<TableRoute> chosen =
          all ? known : TableArguments.of(names, known, command.commandLine());
      for (TableRoute route : DeadLetterRoute.addTo(chosen)) {
        try {
          Optional<String> leftOut =
              all || !chosen.contains(route)
                  ? whyLeftOut(plan, sink, route, record)
                  : Optional.empty();
          if (leftOut.isPresent()) {
            out.printf("%s %s, and is left out.%n", route.target(), leftOut.get());
          } else {
            sink.suspendMaintenance(route, suspended);
            out.printf("The maintenance of %s %s%n", route.target(), outcome);
          }
        } catch (UrutauException e) {
          if (!all || e.concernsPipeline()) {
            throw e;
          }
          out.printf("%s failed: %s%n", route.target(), e.getMessage());
          failed = true;
        }
      }
    }
    return failed ? 1 : 0;
  }

  private static Optional<String> whyLeftOut(
      PipelinePlan plan, Sink sink, TableRoute route, @Nullable PipelineRecord record) {
    return sink.find(route) instanceof TargetLookup.Absent
        ? Optional.of("has not been written yet")
        : MaintainedTables.whyLeftOut(plan, sink, route, record);
  }
}
