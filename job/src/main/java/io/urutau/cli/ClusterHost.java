package io.urutau.cli;

import io.urutau.engine.Run;
import io.urutau.engine.coordinator.Survey;
import io.urutau.flink.PipelineJob;
import java.util.concurrent.ExecutionException;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.client.JobCancellationException;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;

/** The cluster that {@code flink run} points at. */
final class ClusterHost implements Host {
  private final StreamExecutionEnvironment environment;

  ClusterHost(StreamExecutionEnvironment environment) {
    this.environment = environment;
  }

  /** Flink's own log4j.properties rules here. */
  @Override
  public void logAt(LogLevel level) {}

  @Override
  public void execute(Run run) throws Exception {
    Survey.preflight(run);
    JobClient job = environment.executeAsync(PipelineJob.graph(run, environment));
    if (!environment.getConfiguration().get(DeploymentOptions.ATTACHED)) {
      return;
    }
    try {
      job.getJobExecutionResult().get();
    } catch (ExecutionException e) {
      if (ExceptionUtils.findThrowable(e, JobCancellationException.class).isEmpty()) {
        throw e;
      }
      System.out.println("The job was cancelled. The next run goes on from its last commit.");
    }
  }
}
