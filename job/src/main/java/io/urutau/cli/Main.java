package io.urutau.cli;

import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The entry point of {@code flink run urutau-job.jar}. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    StreamExecutionEnvironment environment = StreamExecutionEnvironment.getExecutionEnvironment();
    int status = Urutau.execute(new ClusterHost(environment), arguments);
    if (status == 0) {
      return;
    }
    // In application mode, and when submitted over REST, this runs inside the JobManager.
    if ("embedded".equals(environment.getConfiguration().get(DeploymentOptions.TARGET))) {
      throw new IllegalStateException(
          "urutau ended with status " + status + "; the JobManager's output has the reason");
    }
    // An exception would bury the message under the client's stack trace.
    System.exit(status);
  }
}
