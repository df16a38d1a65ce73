package io.urutau.pipeline;

import static org.awaitility.Awaitility.await;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.StartupPreflight;
import io.urutau.error.UrutauException;
import io.urutau.flink.JobGraphBuilder;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.test.util.MiniClusterWithClientResource;
import org.apache.flink.util.ExceptionUtils;

/** A run on the Flink cluster inside the test's JVM. Closing it cancels it, as a crash would. */
final class TestJob implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final MiniCluster CLUSTER = startCluster();

  private final PipelineRun run;
  private final JobID id;
  private final CompletableFuture<JobResult> result;

  private TestJob(PipelineRun run) {
    this.run = run;
    Configuration settings = new Configuration().set(CoreOptions.DEFAULT_PARALLELISM, 2);
    var graph = JobGraphBuilder.graph(run, new StreamExecutionEnvironment(settings));
    id = CLUSTER.submitJob(graph).join().getJobID();
    result = CLUSTER.requestJobResult(id);
  }

  static TestJob start(PipelineRun run) {
    StartupPreflight.check(run);
    return new TestJob(run);
  }

  /** Submits a run that has been submitted before, as Flink does after losing its JobManager. */
  static TestJob recover(TestJob earlier) {
    return new TestJob(earlier.run);
  }

  String runId() {
    return run.id();
  }

  /** Waits for the job's end, and throws what it failed with. */
  void awaitEnd() {
    JobResult ended = result.copy().orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    if (ended.getSerializedThrowable().isPresent()) {
      Throwable failure =
          ended.getSerializedThrowable().get().deserializeError(TestJob.class.getClassLoader());
      throw ExceptionUtils.findThrowable(failure, UrutauException.class)
          .<RuntimeException>map(coded -> coded)
          .orElseGet(() -> new IllegalStateException(failure));
    }
  }

  /** Waits until a check passes, and fails as soon as the job ends. */
  void awaitThat(Runnable check) {
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(50))
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .ignoreExceptions()
        .untilAsserted(
            () -> {
              if (!result.isDone()) {
                check.run();
              }
            });
    if (result.isDone()) {
      awaitEnd();
      throw new AssertionError("the job ended by itself");
    }
  }

  @Override
  public void close() {
    if (!result.isDone()) {
      CLUSTER.cancelJob(id).exceptionally(endedMeanwhile -> null).join();
      result.join();
    }
  }

  private static MiniCluster startCluster() {
    Configuration settings =
        new Configuration()
            .set(JobManagerOptions.BIND_HOST, "127.0.0.1")
            .set(TaskManagerOptions.BIND_HOST, "127.0.0.1")
            .set(RestOptions.BIND_ADDRESS, "127.0.0.1");
    var cluster =
        new MiniClusterWithClientResource(
            new MiniClusterResourceConfiguration.Builder()
                .setConfiguration(settings)
                .setNumberSlotsPerTaskManager(8)
                .build());
    try {
      cluster.before();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
    Runtime.getRuntime().addShutdownHook(new Thread(cluster::after));
    return cluster.getMiniCluster();
  }
}
