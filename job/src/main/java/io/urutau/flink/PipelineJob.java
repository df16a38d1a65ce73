package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.coordinator.Coordinator;
import io.urutau.engine.coordinator.Role;
import io.urutau.engine.protocol.Message;
import io.urutau.plan.Plan;
import java.time.Duration;
import java.util.Optional;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;

/**
 * Builds the job graph: readers, writers, committers and a maintainer, whatever the number of
 * tables.
 */
public final class PipelineJob {
  private static final int MAX_RESETS = 5;
  private static final Duration RESET_WINDOW = Duration.ofMinutes(15);

  private PipelineJob() {}

  public static StreamGraph graph(Run run, StreamExecutionEnvironment environment) {
    Plan plan = run.plan();
    environment.configure(settings(environment));
    environment.getCheckpointConfig().disableCheckpointing();
    environment.setParallelism(parallelism(plan, environment.getParallelism()));

    DataStream<Message> read =
        environment
            .fromSource(
                new ReaderSource(run),
                WatermarkStrategy.noWatermarks(),
                "Read the log, copy tables from " + plan.source().kind(),
                MessageType.INSTANCE)
            .uid("readers");
    DataStream<Message> written =
        read.partitionCustom(PipelineJob::channel, message -> message.table() + message.writer())
            .transform(
                "Fold changes by key, write files", MessageType.INSTANCE, new WriterOperator(run))
            .uid("writers");
    DataStream<Message> committed =
        written
            .partitionCustom(PipelineJob::channel, Message::table)
            .transform(
                "Commit rows and position to " + plan.sink().type(),
                MessageType.INSTANCE,
                new WorkerFactory(run, Role.COMMITTER))
            .uid("committers");
    if (run.maintains() && plan.maintains()) {
      committed
          .global()
          .transform(
              "Compact files, expire snapshots, clean up",
              MessageType.INSTANCE,
              new WorkerFactory(run, Role.MAINTAINER))
          .setParallelism(1)
          .setMaxParallelism(1)
          .uid("maintainer");
    }
    StreamGraph graph = environment.getStreamGraph();
    graph.setJobName(plan.pipeline());
    return graph;
  }

  /** The job's parallelism: the one asked for, or more if a table is to have more writers. */
  public static int parallelism(Plan plan, int asked) {
    return Math.max(asked, plan.mostWriters());
  }

  /** The coordinator of a run, if its JobManager is in this process. */
  public static Optional<Coordinator> coordinator(Run run) {
    return Coordinators.find(run.id());
  }

  private static int channel(Integer key, int channels) {
    return key % channels;
  }

  private static Configuration settings(StreamExecutionEnvironment environment) {
    Configuration settings = new Configuration();
    settings.set(ExecutionOptions.BUFFER_TIMEOUT, Duration.ofMillis(10));
    if (environment
        .getConfiguration()
        .getOptional(RestartStrategyOptions.RESTART_STRATEGY)
        .isEmpty()) {
      settings.set(RestartStrategyOptions.RESTART_STRATEGY, "failure-rate");
      settings.set(
          RestartStrategyOptions.RESTART_STRATEGY_FAILURE_RATE_MAX_FAILURES_PER_INTERVAL,
          MAX_RESETS);
      settings.set(
          RestartStrategyOptions.RESTART_STRATEGY_FAILURE_RATE_FAILURE_RATE_INTERVAL, RESET_WINDOW);
    }
    return settings;
  }
}
