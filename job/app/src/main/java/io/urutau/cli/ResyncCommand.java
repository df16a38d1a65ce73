package io.urutau.cli;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.MatchedTables;
import io.urutau.engine.coordinator.RecordRequests;
import io.urutau.engine.input.InitialLoad;
import io.urutau.engine.input.SourceFactory;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TablePhase;
import io.urutau.verify.RecordedPhase;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * {@code urutau resync}: stores a request for a new copy in the pipeline record, where a run finds
 * it.
 */
@Command(
    name = "resync",
    description = "Ask the running job, or the next run, to copy tables again.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ResyncCommand implements Runnable {

  @Spec CommandSpec command;
  @Mixin SpecFileOption spec;

  @Option(
      names = "--all",
      description = "Copy every table again, for example after the slot or the log was lost.")
  boolean all;

  @Option(
      names = "--keep-rows",
      description =
          "For Kafka topics: keep the target's rows, and skip the messages that the topic has lost.")
  boolean keepRows;

  @Parameters(paramLabel = "TABLE", description = TableArguments.HELP)
  List<String> names = new ArrayList<>();

  @Override
  public void run() {
    if (all != names.isEmpty()) {
      throw new ParameterException(
          command.commandLine(), "give either the tables to copy again, or --all");
    }
    PipelineRun run = PipelineRun.of(spec.compile(), false);
    try (Source source = SourceFactory.open(run);
        Sink sink = run.openSink()) {
      InitialLoad load = InitialLoad.of(source);
      if (keepRows && !load.canSkipGaps()) {
        throw new ParameterException(
            command.commandLine(),
            "--keep-rows is for topics; to correct the rows of a database table, run `urutau verify --repair`");
      }
      Optional<PipelineRecord> record = sink.record();
      MatchedTables tables = MatchedTables.of(run.plan(), source, sink, record.orElse(null));
      List<TableRoute> routes =
          all
              ? TableArguments.all(tables)
              : TableArguments.of(names, tables, command.commandLine());
      RecordRequests.recopy(
          sink,
          routes.stream()
              .collect(
                  Collectors.toMap(
                      TableRoute::target,
                      route -> new RecopyRequest("resync asked for it", true, keepRows))));
      PrintWriter out = command.commandLine().getOut();
      for (TableRoute route : routes) {
        out.println(
            route.target()
                + consequence(route, load)
                + obstacle(route, tables, record.orElse(null)));
      }
      out.println(RecordPhrases.whoWillAct(record.orElse(null)));
      if (load.isStaged()) {
        out.println("Readers see the old rows until a new copy is complete.");
      }
    }
  }

  /** Says what has to happen before the table is copied, if anything. */
  private static String obstacle(
      TableRoute route, MatchedTables tables, @Nullable PipelineRecord record) {
    UrutauException refusal = tables.refusals().get(route);
    if (refusal != null) {
      return " That waits until this is fixed: " + refusal.getMessage();
    }
    if (!tables.present().containsKey(route.source())) {
      return " That waits until " + route.source() + " exists.";
    }
    return RecordedPhase.of(route, record).phase() == TablePhase.PAUSED
        ? " It is paused, so that waits for `urutau unpause`."
        : "";
  }

  private String consequence(TableRoute route, InitialLoad load) {
    if (load.isStaged()) {
      return " will be copied again from "
          + route.source()
          + "."
          + (WriteStrategy.of(route).canRepair()
              ? ""
              : " It is an append table, and loses its history.");
    }
    return keepRows
        ? " will keep its rows, and go on with the messages that " + route.source() + " still has."
        : " will be emptied, and filled with the messages that " + route.source() + " still has.";
  }
}
