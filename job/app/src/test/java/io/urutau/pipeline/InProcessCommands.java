package io.urutau.pipeline;

import io.urutau.cli.CommandInvocation;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.input.SourceFactory;
import io.urutau.plan.PipelinePlan;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredPosition;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Runs commands on a {@link TestPipeline}'s spec, inside the test's JVM. */
record InProcessCommands(TestPipeline mirror) {

  /** Runs a command, asserts its exit status and that it started no run, and returns its output. */
  String expect(int status, String... arguments) {
    return CommandInvocation.of(withSpec(arguments)).endedWith(status);
  }

  /** Like {@link #expect}, for a command that runs the pipeline. */
  String expectWithRun(int status, String... arguments) {
    Consumer<PipelineRun> flink =
        run -> {
          try (TestJob job = TestJob.start(run)) {
            job.awaitEnd();
          }
        };
    return CommandInvocation.of(flink, withSpec(arguments)).endedWith(status);
  }

  /**
   * Backdates the last heartbeat, so that no command waits to see whether that run is still alive.
   */
  void ageHeartbeat() {
    ageHeartbeat(mirror.plan());
  }

  static void ageHeartbeat(PipelinePlan plan) {
    rewriteRecord(plan, progress -> progress);
  }

  /**
   * Makes a stopped pipeline skip the changes since its last commit, as a bug that loses changes
   * would.
   */
  void lose(String... statements) {
    mirror.source.execute(statements);
    try (Source source = SourceFactory.open(mirror.run(false, 0, 0))) {
      StoredPosition now = StoredPosition.of(source.log().mark());
      rewriteRecord(
          mirror.plan(),
          last -> new PipelineRecord.RecordedProgress(now, last.asOf(), last.tables()));
    }
  }

  private static void rewriteRecord(
      PipelinePlan plan, UnaryOperator<PipelineRecord.RecordedProgress> change) {
    try (Sink sink = PipelineRun.of(plan, false).openSink()) {
      PipelineRecord last = sink.record().orElseThrow();
      Instant longAgo = last.heartbeat().minus(Duration.ofHours(1));
      sink.replaceRecord(
          last,
          last.next(last.owner(), last.formerOwners(), longAgo)
              .withTables(change.apply(last.progress()), last.detached(), last.skipped()));
    }
  }

  private String[] withSpec(String... arguments) {
    return Stream.concat(Stream.of(arguments), Stream.of("-f", mirror.file()))
        .toArray(String[]::new);
  }
}
