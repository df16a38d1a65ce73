package io.urutau.cli;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.StartupPreflight;
import io.urutau.flink.JobGraphBuilder;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.flink.client.deployment.application.executors.EmbeddedExecutor;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.client.JobCancellationException;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.FlinkException;
import org.apache.iceberg.relocated.com.google.common.base.Throwables;

/**
 * Submits the job to the Flink cluster that {@code flink run} points at, or in whose JobManager
 * this code runs.
 */
final class ClusterFlinkHost implements FlinkHost {
  private final StreamExecutionEnvironment environment;
  private List<Path> shipped = List.of();

  ClusterFlinkHost(StreamExecutionEnvironment environment) {
    this.environment = environment;
  }

  @Override
  public void shipJars(List<Path> jars) {
    shipped = List.copyOf(jars);
  }

  @Override
  public String jobManagerHost() {
    ReadableConfig settings = environment.getConfiguration();
    return settings.getOptional(RestOptions.ADDRESS).orElse(FlinkHost.super.jobManagerHost());
  }

  @Override
  public void execute(PipelineRun run) throws Exception {
    // In application mode this code runs in the JobManager, which may start during an outage. Skip
    // the check there: it would fail at once, whereas the job waits for the outage to end.
    if (!EmbeddedExecutor.NAME.equals(
        environment.getConfiguration().get(DeploymentOptions.TARGET))) {
      StartupPreflight.check(run);
    }
    JobClient job = submit(run);
    if (!environment.getConfiguration().get(DeploymentOptions.ATTACHED)) {
      return;
    }
    try {
      job.getJobExecutionResult().get();
    } catch (ExecutionException e) {
      if (ExceptionUtils.findThrowable(e, JobCancellationException.class).isEmpty()) {
        throw e;
      }
      System.out.println("The job was cancelled. The next run continues from its last commit.");
    }
  }

  private JobClient submit(PipelineRun run) throws Exception {
    StreamGraph graph = JobGraphBuilder.graph(run, environment);
    // Flink searches the jars in this order, so add the job's own jar before the others.
    environment
        .getConfiguration()
        .getOptional(PipelineOptions.JARS)
        .orElse(List.of())
        .forEach(jar -> graph.addJar(new org.apache.flink.core.fs.Path(URI.create(jar))));
    shipped.forEach(jar -> graph.addJar(new org.apache.flink.core.fs.Path(jar.toUri())));
    try {
      return environment.executeAsync(graph);
    } catch (FlinkException e) {
      throw CommandCodes.NOT_SUBMITTED
          .error(jobManagerHost(), Throwables.getRootCause(e))
          .because(e);
    }
  }
}
