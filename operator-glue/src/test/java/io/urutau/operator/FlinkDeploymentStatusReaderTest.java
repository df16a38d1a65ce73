package io.urutau.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FlinkDeploymentStatusReaderTest {
  @ParameterizedTest
  @CsvSource({
    "2, DEPLOYED, STABLE, RUNNING, Running",
    "2, DEPLOYED, STABLE, RESTARTING, Starting",
    "2, DEPLOYED, FAILED, FAILED, Failed",
    "2, DEPLOYED, STABLE, FINISHED, Stopped",
    "2, DEPLOYED, SUSPENDED, CANCELED, Deploying",
    "1, DEPLOYED, FAILED, FAILED, Deploying",
    "2, UPGRADING, UPGRADING, FINISHED, Deploying",
    "2, DEPLOYED, SUSPENDED, FINISHED, Deploying"
  })
  void onlyTheJobOfThePresentSpecCanEnd(
      int observed, String reconciliation, String lifecycle, String job, String reason)
      throws IOException {
    String deployment =
        """
        {"metadata": {"generation": 2},
         "status": {"observedGeneration": %d, "reconciliationStatus": {"state": "%s"},
           "lifecycleState": "%s", "jobStatus": {"state": "%s"},
           "jobManagerDeploymentStatus": "READY"}}"""
            .formatted(observed, reconciliation, lifecycle, job);

    assertThat(FlinkDeploymentStatusReader.read(new ObjectMapper().readTree(deployment)).reason())
        .isEqualTo(reason);
  }

  @ParameterizedTest
  @CsvSource({
    "MISSING, '', Restarting",
    "DEPLOYING, '', Restarting",
    "MISSING, exceeded quota, NotStarted"
  })
  void aClusterThatFlinksOperatorDeletedIsNoStop(String manager, String error, String reason)
      throws IOException {
    String deployment =
        """
        {"metadata": {"generation": 2}, "status": {"observedGeneration": 2, "error": "%s",
          "reconciliationStatus": {"state": "DEPLOYED"}, "lifecycleState": "STABLE",
          "jobStatus": {"state": "FINISHED"}, "jobManagerDeploymentStatus": "%s"}}"""
            .formatted(error, manager);
    assertThat(FlinkDeploymentStatusReader.read(new ObjectMapper().readTree(deployment)))
        .extracting(PipelineCondition::phase, PipelineCondition::reason)
        .containsExactly(PipelineCondition.PipelinePhase.PENDING, reason);
  }

  @Test
  void aRefusalByFlinksOperatorIsPassedOn() {
    ObjectNode deployment = new ObjectMapper().createObjectNode();
    deployment.putObject("status").put("error", "Forbidden Flink config key: kubernetes.namespace");

    assertThat(FlinkDeploymentStatusReader.read(deployment))
        .isEqualTo(
            PipelineCondition.pending(
                "NotDeployed", "Forbidden Flink config key: kubernetes.namespace"));
  }
}
