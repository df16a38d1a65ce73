package io.urutau.cli;

import io.urutau.engine.Run;
import io.urutau.engine.coordinator.Tables;
import io.urutau.plan.Plan;
import io.urutau.plan.Route;
import io.urutau.sink.Found;
import io.urutau.sink.Sink;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Stops and restarts tables' maintenance, wherever it runs. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
abstract class SuspensionCommand implements Runnable {
  @Spec CommandSpec command;
  @Mixin SpecFile spec;

  @Option(names = "--all", description = "Every table.")
  boolean all;

  @Parameters(paramLabel = "TABLE", description = TableChoice.HELP)
  List<String> names = new ArrayList<>();

  private final boolean suspended;
  private final String outcome;

  private SuspensionCommand(boolean suspended, String outcome) {
    this.suspended = suspended;
    this.outcome = outcome;
  }

  @Command(name = "suspend", description = "Stop tables' maintenance. Replication goes on.")
  static final class Suspend extends SuspensionCommand {
    Suspend() {
      super(true, "is suspended until `urutau resume`. Replication goes on.");
    }
  }

  @Command(name = "resume", description = "Let suspended maintenance go on.")
  static final class Resume extends SuspensionCommand {
    Resume() {
      super(false, "goes on with its next tick.");
    }
  }

  @Override
  public void run() {
    if (all != names.isEmpty()) {
      throw new ParameterException(command.commandLine(), "give either the tables, or --all");
    }
    Plan plan = spec.compile();
    try (Sink sink = Run.of(plan, false).openSink()) {
      List<Route> known = Tables.recorded(plan, sink.record().orElse(null));
      for (Route route : all ? known : TableChoice.of(names, known, command.commandLine())) {
        PrintWriter out = command.commandLine().getOut();
        if (all && sink.find(route) instanceof Found.Nothing) {
          out.printf("%s has not been written yet, and is left out.%n", route.target());
        } else {
          sink.suspendUpkeep(route, suspended);
          out.printf("The maintenance of %s %s%n", route.target(), outcome);
        }
      }
    }
  }
}
