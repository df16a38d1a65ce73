package io.urutau.flink;

import io.urutau.engine.coordinator.Coordinator;
import java.time.Duration;
import io.urutau.engine.protocol.Message;
import java.util.Optional;
import io.urutau.plan.Plan;
import io.urutau.plan.Route;
import io.urutau.engine.Run;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/** Builds the job graph: readers, writers and committers, whatever the number of tables. */
public final class PipelineJob {
  private static final int MAX_RESETS = 5;
  private static final Duration RESET_WINDOW = Duration.ofMinutes(15);

  private PipelineJob() {}

  /** Submits the run to the environment's cluster. */
  public static JobClient submit(Run run, StreamExecutionEnvironment environment) throws Exception {
    Plan plan = run.plan();
    environment.configure(settings(environment));
    environment.getCheckpointConfig().disableCheckpointing();
    int writers = plan.routes().stream().mapToInt(Route::writers).max().orElse(1);
    environment.setParallelism(Math.max(environment.getParallelism(), writers));

    DataStream<Message> read =
        environment
            .fromSource(
                new ReaderSource(run),
                WatermarkStrategy.noWatermarks(),
                "read the log and copy tables of " + plan.source().kind(),
                MessageType.INSTANCE)
            .uid("readers");
    DataStream<Message> written =
        read.partitionCustom(PipelineJob::channel, message -> message.table() + message.writer())
            .transform("Fold changes by key, write files", MessageType.INSTANCE, new WriterOperator(run))
            .uid("writers");
    written
        .partitionCustom(PipelineJob::channel, Message::table)
        .transform(
            "Commit rows and position to " + plan.sink().type(),
            MessageType.INSTANCE,
            new CommitterFactory(run))
        .uid("committers");
    return environment.executeAsync(plan.pipeline());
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
    if (environment.getConfiguration().getOptional(RestartStrategyOptions.RESTART_STRATEGY).isEmpty()) {
      settings.set(RestartStrategyOptions.RESTART_STRATEGY, "failure-rate");
      settings.set(
          RestartStrategyOptions.RESTART_STRATEGY_FAILURE_RATE_MAX_FAILURES_PER_INTERVAL, MAX_RESETS);
      settings.set(
          RestartStrategyOptions.RESTART_STRATEGY_FAILURE_RATE_FAILURE_RATE_INTERVAL, RESET_WINDOW);
    }
    return settings;
  }
}
