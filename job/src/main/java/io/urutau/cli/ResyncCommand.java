package io.urutau.cli;

import io.urutau.engine.Run;
import io.urutau.engine.coordinator.Recopies;
import io.urutau.engine.coordinator.Tables;
import io.urutau.plan.Route;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import io.urutau.state.Recopy;
import io.urutau.verify.Heartbeat;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "resync", description = "Have tables copied again, by the running job or the next.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ResyncCommand implements Runnable {
  private static final Recopy REQUEST = new Recopy("resync asked for it", true, false);

  @Spec CommandSpec command;
  @Mixin SpecFile spec;

  @Option(names = "--all", description = "Every table, as after a lost slot or log.")
  boolean all;

  @Parameters(paramLabel = "TABLE", description = TableChoice.HELP)
  List<String> names = new ArrayList<>();

  @Override
  public void run() {
    if (all != names.isEmpty()) {
      throw new ParameterException(
          command.commandLine(), "give either the tables to copy again, or --all");
    }
    Run run = Run.of(spec.compile(), false);
    try (Source source = run.openSource();
        Sink sink = run.openSink()) {
      Optional<PipelineRecord> record = sink.record();
      List<Route> known = Tables.of(run.plan(), source, record.orElse(null)).routes();
      List<Route> routes = all ? known : TableChoice.of(names, known, command.commandLine());
      Recopies.request(
          sink, routes.stream().collect(Collectors.toMap(Route::target, route -> REQUEST)));
      PrintWriter out = command.commandLine().getOut();
      for (Route route : routes) {
        out.printf(
            "%s will be copied again from %s.%s%n",
            route.target(),
            route.source(),
            route.keyed() ? "" : " It is an append table, and loses its history.");
      }
      out.println(
          record
              .filter(Heartbeat::isFresh)
              .map(
                  alive ->
                      "Run %s, heard of %s ago, will do it; if that has ended since, the next will."
                          .formatted(alive.owner(), Units.since(alive.heartbeat())))
              .orElse("No run is alive, so the next one will do it."));
      out.println("Readers see the old rows until a new copy is complete.");
    }
  }
}
