package io.urutau.cli;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.MatchedTables;
import io.urutau.engine.input.SourceFactory;
import io.urutau.engine.transform.TransformCodes;
import io.urutau.error.UrutauException;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import io.urutau.verify.RepairRequester;
import io.urutau.verify.TableVerdict;
import io.urutau.verify.TableVerifier;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

/**
 * {@code urutau verify}: compares each table with its source, and with {@code --repair} has the
 * differences repaired.
 */
@Command(
    name = "verify",
    description =
        "Compare source and destination row by row. The source may be written to meanwhile.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class VerifyCommand implements Callable<Integer> {
  @ParentCommand RootCommand root;
  @Spec CommandSpec command;
  @Mixin SpecFileOption spec;
  @Mixin RunOptions options;

  @Option(
      names = "--repair",
      description = "Repair the keyed tables that differ, and compare them again.")
  boolean repair;

  @Parameters(paramLabel = "TABLE", description = TableArguments.HELP + " Default: all.")
  List<String> names = new ArrayList<>();

  @Override
  public Integer call() throws Exception {
    PrintWriter out = command.commandLine().getOut();
    PipelineRun run = options.run(spec, true);
    try (Source source = SourceFactory.open(run);
        Sink sink = run.openSink()) {
      TableVerifier tableVerifier = new TableVerifier(run, source, sink);
      MatchedTables tables = MatchedTables.of(run.plan(), source, sink, sink.record().orElse(null));
      List<TableRoute> chosen = chosen(run.plan(), tables);
      List<TableVerdict> verdicts =
          new ArrayList<>(
              tableVerifier.of(
                  chosen.stream().filter(route -> !tables.refusals().containsKey(route)).toList()));
      for (Map.Entry<TableRoute, UrutauException> refusal : tables.refusals().entrySet()) {
        if (chosen.contains(refusal.getKey())) {
          verdicts.add(refused(refusal.getKey(), refusal.getValue()));
        }
      }
      out.println(VerifyReport.text(verdicts));
      Map<TableName, UrutauException> skipped = names.isEmpty() ? tables.clashes() : Map.of();
      skipped.forEach(
          (table, clash) ->
              out.printf("%s has no target to compare: %s%n", table, clash.getMessage()));
      List<TableRoute> repairable = RepairRequester.repairable(verdicts);
      if (repair && !repairable.isEmpty()) {
        out.printf("%nRepairing %s...%n", HumanUnits.counted(repairable.size(), "table"));
        if (!RepairRequester.byLiveRun(sink, repairable, run.plan().commitInterval())) {
          out.println("No run is alive, so this command runs the pipeline until it has caught up.");
          catchUp(run);
        }
        verdicts = verifyAgain(tableVerifier, sink, verdicts, repairable);
        out.printf("%n%s%n", VerifyReport.text(verdicts));
      } else if (!repairable.isEmpty()) {
        out.println("`urutau verify --repair` repairs the keyed tables.");
      }
      return VerifyReport.status(verdicts, !skipped.isEmpty());
    }
  }

  /**
   * Returns the named tables, or else all of them. "All" leaves out a wildcard's match that the
   * source has dropped.
   */
  private List<TableRoute> chosen(PipelinePlan plan, MatchedTables tables) {
    return names.isEmpty()
        ? Stream.of(plan.routes(), tables.existing(), List.copyOf(tables.refusals().keySet()))
            .flatMap(List::stream)
            .distinct()
            .toList()
        : TableArguments.of(names, tables, command.commandLine());
  }

  private static TableVerdict refused(TableRoute route, UrutauException error) {
    return error.is(TransformCodes.KEY_LOST)
        ? TableVerdict.notCompared(route, route.source() + " has lost its primary key")
        : TableVerdict.failed(route, error);
  }

  /** A run ends with an error if any table has failed, and may still have made the repairs. */
  private void catchUp(PipelineRun run) throws InterruptedException {
    try {
      root.host().execute(run);
    } catch (InterruptedException e) {
      throw e;
    } catch (Exception e) {
      command.commandLine().getOut().println("The run ended with " + RootCommand.codedLine(e));
    }
  }

  /**
   * Compares the repaired tables again, and also those that could not be compared the first time.
   * The run that made the repair may have finished a copy that they were waiting for. A table whose
   * repair was not made is still wrong.
   */
  private static List<TableVerdict> verifyAgain(
      TableVerifier tableVerifier, Sink sink, List<TableVerdict> first, List<TableRoute> repaired)
      throws InterruptedException {
    Map<TableRoute, TableVerdict> verdicts = new LinkedHashMap<>();
    List<TableRoute> open = new ArrayList<>(repaired);
    for (TableVerdict verdict : first) {
      verdicts.put(verdict.route(), verdict);
      if (verdict.outcome() == TableVerdict.VerdictOutcome.NOT_COMPARED) {
        open.add(verdict.route());
      }
    }
    PipelineRecord record = sink.record().orElseThrow();
    for (TableVerdict next : tableVerifier.of(open)) {
      TableRoute route = next.route();
      boolean unrepaired =
          next.outcome() == TableVerdict.VerdictOutcome.NOT_COMPARED
              && repaired.contains(route)
              && RepairRequester.isUnderWay(route, sink, record);
      verdicts.merge(
          route,
          next,
          (earlier, later) ->
              unrepaired ? earlier.withNote("the repair is not made yet: " + later.note()) : later);
    }
    return List.copyOf(verdicts.values());
  }
}
