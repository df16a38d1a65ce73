package io.urutau.kube;

import static io.urutau.kube.JsonTrees.object;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;

/** Builds the {@code spec} of the CronJob that maintains a pipeline's tables. */
final class MaintenanceCronJobSpec {
  /**
   * The possible minutes between two runs. Cron spaces runs evenly only if their distance divides
   * an hour.
   */
  private static final List<Integer> STEPS = List.of(60, 30, 20, 15, 12, 10, 6, 5, 4, 3, 2, 1);

  /** Ends a Job that hangs. A Pod that cannot start never fails, and would block all later runs. */
  private static final int DEADLINE_SECONDS = 6 * 60 * 60;

  private MaintenanceCronJobSpec() {}

  static ObjectNode spec(
      CheckedPipelineResource resource, String image, ObjectNode template, boolean stopped) {
    long minutes = resource.deploymentNeeds().maintenance().orElseThrow().toMinutes();
    int step = STEPS.stream().filter(each -> each <= minutes).findFirst().orElse(1);
    ObjectNode pod = template.deepCopy().retain("metadata", "spec");
    ObjectNode container = (ObjectNode) pod.at("/spec/containers/0");
    List<String> command = new ArrayList<>(List.of("java"));
    command.addAll(FlinkDeploymentSpec.JVM_OPTIONS);
    command.addAll(List.of("-XX:MaxRAMPercentage=65", "-cp"));
    command.addAll(
        List.of(FlinkDeploymentSpec.JAR_FOLDER + "/*:/opt/flink/lib/*", "io.urutau.cli.Embedded"));
    List<String> arguments = FlinkDeploymentSpec.command("maintain", resource);
    arguments.add("--every=" + step + "m");
    String memory = (FlinkDeploymentSpec.workerMemory(resource) >> 20) + "Mi";
    String cpu = FlinkDeploymentSpec.workerCpu(resource).toPlainString();
    container.remove(List.of("livenessProbe", "readinessProbe", "startupProbe"));
    container.setAll(
        object(
            "image", image,
            "command", command,
            "args", arguments,
            "resources",
                object(
                    "requests", object("cpu", cpu, "memory", memory),
                    "limits", object("memory", memory))));
    // The Pod's status then has the end of a failed run's output, where the operator finds the
    // error.
    container.put("terminationMessagePolicy", "FallbackToLogsOnError");
    // Sidecar containers are dropped, because they would keep the Pod from ending.
    pod.withObjectProperty("spec")
        .setAll(object("restartPolicy", "Never", "containers", List.of(container)));
    return object(
        "schedule",
        step == STEPS.get(0) ? "0 * * * *" : "*/" + step + " * * * *",
        "timeZone",
        "Etc/UTC",
        "suspend",
        stopped,
        "concurrencyPolicy",
        "Forbid",
        "successfulJobsHistoryLimit",
        1,
        "failedJobsHistoryLimit",
        3,
        "jobTemplate",
        object(
            "metadata",
            object("labels", pod.at("/metadata/labels")),
            "spec",
            object(
                "backoffLimit",
                0,
                "activeDeadlineSeconds",
                DEADLINE_SECONDS,
                "podReplacementPolicy",
                "Failed",
                "template",
                pod)));
  }
}
