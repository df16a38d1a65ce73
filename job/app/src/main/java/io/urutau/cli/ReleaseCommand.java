package io.urutau.cli;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.MatchedTables;
import io.urutau.engine.input.InitialLoad;
import io.urutau.engine.input.SourceFactory;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import io.urutau.verify.HeartbeatCheck;
import io.urutau.verify.RecordedPhase;
import java.io.PrintWriter;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/**
 * {@code urutau release}: removes what a pipeline has created in its source, unless a run is still
 * alive.
 */
@Command(
    name = "release",
    description = "Remove what a pipeline has created in the source, such as its replication slot.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ReleaseCommand implements Callable<Integer> {
  @Spec CommandSpec command;
  @Mixin SpecFileOption spec;

  @Override
  public Integer call() throws InterruptedException {
    PipelineRun run = PipelineRun.of(spec.compile(), false);
    try (Source source = SourceFactory.open(run);
        Sink sink = run.openSink()) {
      Optional<String> alive = HeartbeatCheck.liveRun(sink);
      if (alive.isPresent()) {
        throw CommandCodes.STILL_RUNNING.error(alive.get(), run.plan().pipeline());
      }
      PrintWriter out = command.commandLine().getOut();
      PipelineRecord record = sink.record().orElse(null);
      source.admin().release().forEach(out::println);
      for (TableRoute route : MatchedTables.recorded(run.plan(), record)) {
        RecordedPhase table = RecordedPhase.of(route, record);
        if (table.held() != null && (table.standsStill() || table.heldBytes() > 0)) {
          out.printf("%s stays behind the other tables: %s.%n", route.target(), table.phase());
        }
      }
      if (InitialLoad.of(source).canSkipGaps()
          || run.plan().entries().allMatch(TableRoute::polled)) {
        return 0;
      }
      out.printf(
          "The lake's tables stay as they are. %s needs `urutau resync --all` first, which copies"
              + " every table again. Append tables lose their history in that copy.%n",
          run.plan().source().settings().reservesLog()
              ? "A later start"
              : "Once the server has purged its log, a start");
    }
    return 0;
  }
}
