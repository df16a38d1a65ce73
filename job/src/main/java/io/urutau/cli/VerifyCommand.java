package io.urutau.cli;

import io.urutau.engine.Run;
import io.urutau.engine.coordinator.Tables;
import io.urutau.engine.input.Sources;
import io.urutau.plan.Plan;
import io.urutau.plan.Route;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import io.urutau.verify.Repair;
import io.urutau.verify.Verdict;
import io.urutau.verify.Verification;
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

@Command(
    name = "verify",
    description = "Compare source and destination row by row, while writes go on.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class VerifyCommand implements Callable<Integer> {
  @ParentCommand Urutau root;
  @Spec CommandSpec command;
  @Mixin SpecFile spec;
  @Mixin RunOptions options;

  @Option(
      names = "--repair",
      description = "Have the keyed tables that differ mended, and compare them again.")
  boolean repair;

  @Parameters(paramLabel = "TABLE", description = TableChoice.HELP + " Default: all.")
  List<String> names = new ArrayList<>();

  @Override
  public Integer call() throws Exception {
    PrintWriter out = command.commandLine().getOut();
    Run run = options.run(spec, true);
    try (Source source = Sources.open(run);
        Sink sink = run.openSink()) {
      Verification verification = new Verification(run, source, sink);
      Tables tables = Tables.of(run.plan(), source, sink, sink.record().orElse(null));
      List<Route> chosen = new ArrayList<>(chosen(run.plan(), tables));
      List<Verdict> keyless =
          tables.awaitingKey().stream()
              .filter(chosen::contains)
              .map(
                  route -> Verdict.notCompared(route, route.source() + " has lost its primary key"))
              .toList();
      chosen.removeAll(tables.awaitingKey());
      List<Verdict> verdicts = concat(verification.of(chosen), keyless);
      out.println(VerifyReport.text(verdicts));
      List<Route> mendable = Repair.mendable(verdicts);
      if (repair && !mendable.isEmpty()) {
        out.printf("%nMending %s...%n", Units.counted(mendable.size(), "table"));
        if (!Repair.byLiveRun(sink, mendable)) {
          out.println("No run is alive, so this command runs the pipeline until it has caught up.");
          root.host().execute(run);
        }
        verdicts = again(verification, verdicts, mendable);
        out.printf("%n%s%n", VerifyReport.text(verdicts));
      } else if (!mendable.isEmpty()) {
        out.println("`urutau verify --repair` mends the keyed tables.");
      }
      return VerifyReport.status(verdicts);
    }
  }

  /** Without names, a wildcard's match that has been dropped is passed over. */
  private List<Route> chosen(Plan plan, Tables tables) {
    return names.isEmpty()
        ? Stream.of(plan.routes(), tables.existing(), tables.awaitingKey())
            .flatMap(List::stream)
            .distinct()
            .toList()
        : TableChoice.of(
            names, concat(tables.routes(), tables.awaitingKey()), command.commandLine());
  }

  private static <T> List<T> concat(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }

  /** The run that mended may also have finished what kept other tables from being compared. */
  private static List<Verdict> again(
      Verification verification, List<Verdict> first, List<Route> mended)
      throws InterruptedException {
    Map<Route, Verdict> verdicts = new LinkedHashMap<>();
    List<Route> open = new ArrayList<>(mended);
    for (Verdict verdict : first) {
      verdicts.put(verdict.route(), verdict);
      if (verdict.outcome() == Verdict.Outcome.NOT_COMPARED) {
        open.add(verdict.route());
      }
    }
    verification.of(open).forEach(verdict -> verdicts.put(verdict.route(), verdict));
    return List.copyOf(verdicts.values());
  }
}
