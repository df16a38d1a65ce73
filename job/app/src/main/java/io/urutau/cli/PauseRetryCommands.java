package io.urutau.cli;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.MatchedTables;
import io.urutau.engine.coordinator.RecordRequests;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.plan.ByteSizeText;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TablePhase;
import io.urutau.verify.RecordedPhase;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * {@code urutau pause}, {@code unpause} and {@code retry}. Each stores its request in the pipeline
 * record, and so needs neither the source nor a running job.
 */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
abstract class PauseRetryCommands implements Runnable {
  @Spec CommandSpec command;
  @Mixin SpecFileOption spec;

  @Option(names = "--all", description = "Every table that this applies to.")
  boolean all;

  @Parameters(paramLabel = "TABLE", description = TableArguments.HELP)
  List<String> names = new ArrayList<>();

  /** Says why the request does not apply to a table, or returns null if it does. */
  abstract @Nullable String whyNot(RecordedPhase table);

  abstract void store(Sink sink, List<TableName> targets);

  /** Says what will happen to a table, as the rest of a sentence that begins with its name. */
  abstract String consequence(TableRoute route, PipelinePlan plan);

  @Command(name = "pause", description = "Stop replicating tables, and keep their positions.")
  static final class PauseCommand extends PauseRetryCommands {
    @Override
    @Nullable String whyNot(RecordedPhase table) {
      if (table.phase() == TablePhase.SOURCE_DROPPED) {
        return "has no source table any more";
      }
      return table.phase() == TablePhase.PAUSED ? "is already paused" : null;
    }

    @Override
    void store(Sink sink, List<TableName> targets) {
      RecordRequests.pause(sink, targets);
    }

    @Override
    String consequence(TableRoute route, PipelinePlan plan) {
      String paused = "is paused until `urutau unpause`.";
      if (route.polled()) {
        return paused;
      }
      boolean repairable =
          WriteStrategy.of(route).mirrorsPresentRows() && !route.source().namesTopic();
      if (plan.source().settings().reservesLog()) {
        return paused
            + " The source keeps its log meanwhile, "
            + (repairable
                ? "up to " + ByteSizeText.text(plan.source().maxHeldLog()) + "."
                : "and source.maxHeldLog does not limit that for this table.");
      }
      return repairable
          ? paused
          : paused + " Unpause it before the source drops what it has missed.";
    }
  }

  @Command(name = "unpause", description = "Let paused tables catch up and go on.")
  static final class UnpauseCommand extends PauseRetryCommands {
    @Override
    @Nullable String whyNot(RecordedPhase table) {
      return table.pauseRequested() ? null : "is not paused";
    }

    @Override
    void store(Sink sink, List<TableName> targets) {
      RecordRequests.unpause(sink, targets);
    }

    @Override
    String consequence(TableRoute route, PipelinePlan plan) {
      return "will catch up and go on.";
    }
  }

  @Command(name = "retry", description = "Have failed tables try again now.")
  static final class RetryCommand extends PauseRetryCommands {
    @Override
    @Nullable String whyNot(RecordedPhase table) {
      if (table.phase() == TablePhase.PAUSED) {
        return "is paused, and tries again after `urutau unpause`";
      }
      return table.error() == null ? "has not failed" : null;
    }

    @Override
    void store(Sink sink, List<TableName> targets) {
      RecordRequests.retry(sink, targets);
    }

    @Override
    String consequence(TableRoute route, PipelinePlan plan) {
      return "will try again.";
    }
  }

  @Override
  public void run() {
    if (all != names.isEmpty()) {
      throw new ParameterException(command.commandLine(), "give either the tables, or --all");
    }
    PipelinePlan plan = spec.compile();
    PrintWriter out = command.commandLine().getOut();
    try (Sink sink = PipelineRun.of(plan, false).openSink()) {
      PipelineRecord record = sink.record().orElse(null);
      List<TableRoute> known = MatchedTables.recorded(plan, record);
      List<TableRoute> chosen = new ArrayList<>();
      for (TableRoute route :
          all ? known : TableArguments.of(names, known, command.commandLine())) {
        String whyNot = whyNot(RecordedPhase.of(route, record));
        if (whyNot == null) {
          chosen.add(route);
        } else if (!all) {
          out.printf("%s %s.%n", route.target(), whyNot);
        }
      }
      if (chosen.isEmpty()) {
        out.printf("There is no table to %s.%n", command.name());
        return;
      }
      store(sink, chosen.stream().map(TableRoute::target).toList());
      chosen.forEach(route -> out.println(route.target() + " " + consequence(route, plan)));
      out.println(RecordPhrases.whoWillAct(record));
    }
  }
}
