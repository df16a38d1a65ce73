package io.urutau.flink;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.control.RunController;
import io.urutau.engine.coordinator.RunCoordinator;
import io.urutau.engine.monitoring.WorkerSupervisor;
import io.urutau.engine.protocol.DataMessage;
import io.urutau.plan.PipelinePlan;
import java.time.Duration;
import java.util.Optional;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamGraphHasherV2;

/**
 * Builds the Flink job graph: readers, writers, committers and a maintainer. The graph has the same
 * operators for any number of tables.
 *
 * <p>Users see the operators' names, and autoscaler settings refer to the hashes of their uids, so
 * do not change either.
 */
public final class JobGraphBuilder {

  private JobGraphBuilder() {}

  public static StreamGraph graph(PipelineRun run, StreamExecutionEnvironment environment) {
    PipelinePlan plan = run.plan();
    environment.configure(settings());
    environment.getCheckpointConfig().disableCheckpointing();
    environment.setParallelism(parallelism(plan, environment.getParallelism()));

    DataStream<DataMessage> read =
        environment
            .fromSource(
                new ReaderSource(run),
                WatermarkStrategy.noWatermarks(),
                "Read the log, copy tables from " + plan.source().kind(),
                DataMessageTypeInfo.INSTANCE)
            .uid("readers")
            .setParallelism(parallelismOf("readers", environment))
            .transform(
                "hand over",
                DataMessageTypeInfo.INSTANCE,
                new WorkerOperatorFactory(run, OperatorKind.READER_LINK))
            .uid("handover")
            .setParallelism(parallelismOf("readers", environment));
    DataStream<DataMessage> written =
        read.partitionCustom(
                JobGraphBuilder::channel, message -> message.table().id() + message.writer())
            .transform(
                "Fold changes by key, write files",
                DataMessageTypeInfo.INSTANCE,
                new WorkerOperatorFactory(run, OperatorKind.WRITER))
            .uid("writers")
            .setParallelism(parallelismOf("writers", environment));
    DataStream<DataMessage> committed =
        written
            .partitionCustom(JobGraphBuilder::channel, message -> message.table().id())
            .transform(
                "Commit rows and position to " + plan.sink().type(),
                DataMessageTypeInfo.INSTANCE,
                new WorkerOperatorFactory(run, OperatorKind.COMMITTER))
            .uid("committers")
            .setParallelism(parallelismOf("committers", environment));
    if (run.maintains() && plan.maintains()) {
      committed
          .global()
          .transform(
              "Compact files, expire snapshots, clean up",
              DataMessageTypeInfo.INSTANCE,
              new WorkerOperatorFactory(run, OperatorKind.MAINTAINER))
          .setParallelism(1)
          .setMaxParallelism(1)
          .uid("maintainer");
    }
    StreamGraph graph = environment.getStreamGraph();
    graph.setJobName(plan.pipeline());
    return graph;
  }

  /**
   * Returns the requested parallelism, or the largest {@code workers.number} of a table if that is
   * greater.
   */
  public static int parallelism(PipelinePlan plan, int asked) {
    return Math.max(asked, plan.mostWriters());
  }

  /** Returns the run's coordinator, if its JobManager is in this process. */
  public static Optional<RunCoordinator> coordinator(PipelineRun run) {
    return RunControllerRegistry.find(run.id()).map(RunController::coordinator);
  }

  /**
   * Returns whether the run's JobManager is in this process and its HTTP server accepts requests.
   */
  public static boolean isListening(PipelineRun run) {
    return RunControllerRegistry.find(run.id()).filter(RunController::isListening).isPresent();
  }

  /**
   * Returns the parallelism that the autoscaler has chosen for an operator, or else the job's.
   * Flink 2.2 does not apply the autoscaler's choice to a graph that is submitted this way
   * (FLINK-38770).
   */
  private static int parallelismOf(String uid, StreamExecutionEnvironment environment) {
    JobVertexID task = new JobVertexID(StreamGraphHasherV2.generateUserSpecifiedHash(uid));
    String chosen =
        environment
            .getConfiguration()
            .get(PipelineOptions.PARALLELISM_OVERRIDES)
            .get(task.toString());
    return chosen == null ? environment.getParallelism() : Integer.parseInt(chosen);
  }

  private static int channel(Integer key, int channels) {
    return key % channels;
  }

  private static Configuration settings() {
    Configuration settings = new Configuration();
    settings.set(ExecutionOptions.BUFFER_TIMEOUT, Duration.ofMillis(10));
    // Let Flink restart without limit, since WorkerSupervisor enforces the limits. Flink's own
    // limits would count each request for a missing slot as a failure, and also each attempt to
    // deploy to a dead TaskManager that has not timed out yet.
    settings.set(RestartStrategyOptions.RESTART_STRATEGY, "fixed-delay");
    settings.set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, Integer.MAX_VALUE);
    settings.set(
        RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_DELAY, WorkerSupervisor.CHECK_INTERVAL);
    return settings;
  }
}
