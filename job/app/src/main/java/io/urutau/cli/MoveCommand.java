package io.urutau.cli;

import io.urutau.engine.coordinator.DestinationMove;
import io.urutau.plan.PipelinePlan;
import io.urutau.sink.Sink;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code urutau move}: runs a {@link DestinationMove}. */
@Command(
    name = "move",
    description =
        "Move the tables and the position from an old spec's destination to this spec's, without reading the source.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class MoveCommand implements Callable<Integer> {
  @Spec CommandSpec command;
  @Mixin SpecFileOption spec;
  @Mixin IndexDirOption scratch;

  @Option(
      names = "--from",
      paramLabel = "FILE",
      required = true,
      description = "The spec with which the pipeline has run so far.")
  Path oldSpec;

  @Override
  public Integer call() {
    PipelinePlan oldPlan = SpecFileOption.compile(oldSpec);
    PipelinePlan newPlan = spec.compile();
    PrintWriter out = command.commandLine().getOut();
    try (Sink from = scratch.openSink(oldPlan);
        Sink to = scratch.openSink(newPlan)) {
      new DestinationMove(oldPlan, from, newPlan, to).run(out::println);
    }
    out.printf("The pipeline is moved. Run it with %s from now on.%n", spec.file);
    return 0;
  }
}
