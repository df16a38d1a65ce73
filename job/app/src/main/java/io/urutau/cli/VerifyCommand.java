package io.urutau.cli;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.MatchedTables;
import io.urutau.engine.input.SourceFactory;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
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
      List<TableRoute> chosen = new ArrayList<>(chosen(run.plan(), tables));
      List<TableVerdict> keyless =
          List.copyOf(tables.refusals().keySet()).stream()
              .filter(chosen::contains)
              .map(
                  route ->
                      TableVerdict.notCompared(route, route.source() + " has lost its primary key"))
              .toList();
      chosen.removeAll(List.copyOf(tables.refusals().keySet()));
      List<TableVerdict> verdicts = concat(tableVerifier.of(chosen), keyless);
      out.println(VerifyReport.text(verdicts));
      List<TableRoute> repairable = RepairRequester.repairable(verdicts);
      if (repair && !repairable.isEmpty()) {
        out.printf("%nRepairing %s...%n", HumanUnits.counted(repairable.size(), "table"));
        if (!RepairRequester.byLiveRun(sink, repairable)) {
          out.println("No run is alive, so this command runs the pipeline until it has caught up.");
          root.host().execute(run);
        }
        verdicts = verifyAgain(tableVerifier, verdicts, repairable);
        out.printf("%n%s%n", VerifyReport.text(verdicts));
      } else if (!repairable.isEmpty()) {
        out.println("`urutau verify --repair` repairs the keyed tables.");
      }
      return VerifyReport.status(verdicts);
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
        : TableArguments.of(
            names,
            concat(tables.routes(), List.copyOf(tables.refusals().keySet())),
            command.commandLine());
  }

  private static <T> List<T> concat(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }

  /**
   * Compares the repaired tables again, and also those that could not be compared the first time.
   * The run that made the repair may have finished a copy that they were waiting for.
   */
  private static List<TableVerdict> verifyAgain(
      TableVerifier tableVerifier, List<TableVerdict> first, List<TableRoute> repaired)
      throws InterruptedException {
    Map<TableRoute, TableVerdict> verdicts = new LinkedHashMap<>();
    List<TableRoute> open = new ArrayList<>(repaired);
    for (TableVerdict verdict : first) {
      verdicts.put(verdict.route(), verdict);
      if (verdict.outcome() == TableVerdict.VerdictOutcome.NOT_COMPARED) {
        open.add(verdict.route());
      }
    }
    tableVerifier.of(open).forEach(verdict -> verdicts.put(verdict.route(), verdict));
    return List.copyOf(verdicts.values());
  }
}
