package io.urutau.operator;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.List;
import org.apache.flink.kubernetes.operator.api.lifecycle.ResourceLifecycleState;
import org.apache.flink.kubernetes.operator.api.status.JobManagerDeploymentStatus;
import org.apache.flink.kubernetes.operator.api.status.ReconciliationState;

/**
 * Translates the status that the Flink Kubernetes Operator writes into a FlinkDeployment to a
 * {@link PipelineCondition}.
 */
final class FlinkDeploymentStatusReader {
  private static final ObjectMapper JSON = new ObjectMapper();

  private FlinkDeploymentStatusReader() {}

  static PipelineCondition read(JsonNode deployment) {
    JsonNode status = deployment.path("status");
    String error = error(status.path("error").asText(""));
    String lifecycle = status.path("lifecycleState").asText("");
    // While Flink's operator replaces a job, the status still shows how the old job ended, so check
    // that it describes the current spec.
    boolean current =
        status.path("observedGeneration").asLong() == deployment.at("/metadata/generation").asLong()
            && status
                .at("/reconciliationStatus/state")
                .asText()
                .equals(ReconciliationState.DEPLOYED.name())
            && !lifecycle.equals(ResourceLifecycleState.SUSPENDED.name());
    if (!current) {
      return error.isEmpty()
          ? PipelineCondition.pending(
              "Deploying", "waiting for Flink's operator to deploy this spec")
          : PipelineCondition.pending("NotDeployed", error);
    }
    String job = status.at("/jobStatus/state").asText("");
    String manager = status.path("jobManagerDeploymentStatus").asText("");
    boolean ready = manager.equals(JobManagerDeploymentStatus.READY.name());
    return switch (job) {
      case "FAILED" -> ended("Failed", error.isEmpty() ? "see the JobManager's log" : error);
      // Flink's operator also writes FINISHED when it deletes a cluster in order to start another.
      // Only a JobManager that is still there can have said that the job ended by itself.
      case "FINISHED" ->
          ready
              ? ended("Stopped", "the job was stopped from its dashboard")
              : error.isEmpty()
                  ? PipelineCondition.pending(
                      "Restarting",
                      "Flink's operator has deleted the job's cluster; if it starts no other, change restartNonce")
                  : PipelineCondition.pending("NotStarted", error);
      default -> {
        if (job.equals("RUNNING") && ready) {
          yield new PipelineCondition(
              PipelineCondition.PipelinePhase.RUNNING, PipelineCondition.HEALTHY, "");
        }
        yield error.isEmpty()
            ? PipelineCondition.pending(
                "Starting", "the JobManager is " + manager + ", and the job " + job)
            : PipelineCondition.pending("NotStarted", error);
      }
    };
  }

  private static PipelineCondition ended(String reason, String message) {
    return new PipelineCondition(PipelineCondition.PipelinePhase.TERMINATED, reason, message);
  }

  /**
   * Picks the most useful message from a FlinkDeployment's error, which is JSON with a message for
   * each exception. That is Urutau's coded line if there is one, and otherwise the last message.
   */
  private static String error(String text) {
    List<String> messages;
    try {
      messages = JSON.readTree(text).findValuesAsText("message");
    } catch (JsonProcessingException plainText) {
      messages = List.of(text);
    }
    return CodedLine.allIn(String.join("\n", messages)).stream()
        .findFirst()
        .orElse(messages.isEmpty() ? text : messages.get(messages.size() - 1));
  }
}
