package io.urutau.kube;

import static io.urutau.kube.JsonTrees.object;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.config.SpecSection;
import io.urutau.plan.DurationText;
import io.urutau.spec.DeploymentNeeds;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** Builds the {@code spec} of the FlinkDeployment that runs a pipeline. */
final class FlinkDeploymentSpec {
  /** The image's folder for the job's jar, the SDKs' jars and plugins. */
  static final String JAR_FOLDER = "/opt/flink/usrlib";

  static final List<String> JVM_OPTIONS =
      List.of("@/opt/urutau/jvm.options", "@/opt/urutau/tuning.options");

  static final String PROMETHEUS_REPORTER =
      "org.apache.flink.metrics.prometheus.PrometheusReporterFactory";

  /** This is long because a Pod may have to wait for a new node, and then for its image. */
  private static final String POD_START_TIMEOUT = "30m";

  private FlinkDeploymentSpec() {}

  static ObjectNode spec(
      CheckedPipelineResource pipeline, String image, ObjectNode pod, boolean stopped) {
    SpecSection coordinator = pipeline.section(ResourceKeys.COORDINATOR);
    return object(
        "image", image,
        "flinkVersion", "v2_2",
        "serviceAccount", pod.at("/spec/serviceAccountName").asText("default"),
        "flinkConfiguration", configuration(pipeline),
        "podTemplate", pod,
        "jobManager",
            resource(
                coordinator.value(ResourceKeys.CPU).orElseThrow(),
                coordinator.value(ResourceKeys.MEMORY).orElseThrow()),
        "taskManager", resource(workerCpu(pipeline), workerMemory(pipeline)),
        "job",
            object(
                "jarURI",
                "local://" + JAR_FOLDER + "/urutau-job.jar",
                "entryClass",
                "io.urutau.cli.Main",
                "args",
                arguments(pipeline),
                "parallelism",
                Math.toIntExact(pipeline.deploymentNeeds().workers().number()),
                // The destination holds all state, so Flink has none to carry over.
                "upgradeMode",
                "stateless",
                "state",
                stopped ? "suspended" : "running"));
  }

  static BigDecimal workerCpu(CheckedPipelineResource pipeline) {
    BigDecimal minimum =
        pipeline.section(ResourceKeys.WORKER).value(ResourceKeys.CPU).orElseThrow();
    return pipeline.deploymentNeeds().workers().cpu().orElse(minimum).max(minimum);
  }

  static long workerMemory(CheckedPipelineResource pipeline) {
    long minimum = pipeline.section(ResourceKeys.WORKER).value(ResourceKeys.MEMORY).orElseThrow();
    return Math.max(minimum, pipeline.deploymentNeeds().workers().memory().orElse(minimum));
  }

  /** Returns the arguments of a command, with the options that every command in a Pod needs. */
  static List<String> command(String name, CheckedPipelineResource pipeline) {
    String level = pipeline.settings().value(ResourceKeys.LOG_LEVEL).orElseThrow();
    return new ArrayList<>(
        List.of(
            name,
            "-f",
            PodTemplateBuilder.SPEC_FILE,
            "--index-dir",
            PodTemplateBuilder.INDEX,
            "--log-level",
            level));
  }

  private static List<String> arguments(CheckedPipelineResource pipeline) {
    List<String> arguments = command("run", pipeline);
    arguments.add("--metrics-addr=:" + pipeline.dashboardPort());
    arguments.add("--wait-worker=" + POD_START_TIMEOUT);
    if (pipeline.deploymentNeeds().maintenance().isPresent()) {
      arguments.add("--no-maintenance");
    }
    SpecSection coordinator = pipeline.section(ResourceKeys.COORDINATOR);
    SpecSection snapshot = coordinator.value(ResourceKeys.SNAPSHOT).orElseThrow();
    SpecSection supervision = coordinator.value(ResourceKeys.SUPERVISION).orElseThrow();
    BiConsumer<String, Optional<?>> option =
        (name, value) -> value.ifPresent(given -> arguments.add(name + "=" + given));
    option.accept("--chunk-size", snapshot.value(ResourceKeys.CHUNK_SIZE));
    option.accept("--max-parallel-chunks", snapshot.value(ResourceKeys.MAX_PARALLEL_CHUNKS));
    option.accept(
        "--ack-timeout", supervision.value(ResourceKeys.ACK_TIMEOUT).map(DurationText::text));
    option.accept("--max-resets", supervision.value(ResourceKeys.MAX_RESETS));
    option.accept("--reset-window", supervision.value(ResourceKeys.WINDOW).map(DurationText::text));
    return arguments;
  }

  private static Map<String, String> configuration(CheckedPipelineResource pipeline) {
    Map<String, String> settings = new TreeMap<>();
    // Start with -D: Flink would quote a value that starts with @, and java would get the quote.
    settings.put(
        "env.java.default-opts.all", "-Dfile.encoding=UTF-8 " + String.join(" ", JVM_OPTIONS));
    settings.put("taskmanager.numberOfTaskSlots", "1");
    // The job needs no managed memory, but the sinks' clients need direct buffers.
    settings.put("taskmanager.memory.managed.size", "0");
    settings.put("taskmanager.memory.task.off-heap.size", "64m");
    settings.put("web.submit.enable", "false");
    // By default, the adaptive scheduler would end a job that has had no slot for 5 minutes.
    settings.put(
        "jobmanager.adaptive-scheduler.submission.resource-wait-timeout", POD_START_TIMEOUT);
    settings.put("kubernetes.operator.job.restart.failed", "false");
    settings.put("metrics.reporter.prometheus.factory.class", PROMETHEUS_REPORTER);
    settings.put("metrics.reporter.prometheus.port", String.valueOf(ResourceKeys.REPORTER_PORT));
    pipeline
        .section(ResourceKeys.COORDINATOR)
        .value(ResourceKeys.SUPERVISION)
        .flatMap(supervision -> supervision.value(ResourceKeys.ACK_TIMEOUT))
        .filter(timeout -> timeout.toSeconds() > 10)
        // Otherwise Flink's own timeout of 10 s would reset the worker first.
        .ifPresent(timeout -> settings.put("pekko.ask.timeout", timeout.toMillis() + "ms"));
    DeploymentNeeds.WorkerNeeds workers = pipeline.deploymentNeeds().workers();
    if (workers.max() > workers.number()) {
      settings.put("job.autoscaler.enabled", "true");
      settings.put("job.autoscaler.vertex.min-parallelism", String.valueOf(workers.number()));
      settings.put("job.autoscaler.vertex.max-parallelism", String.valueOf(workers.max()));
    }
    if (pipeline.secret(ResourceKeys.TLS).isPresent() || pipeline.needsNewKeystore()) {
      addMutualTls(settings);
    }
    pipeline
        .verbatim(ResourceKeys.FLINK_CONFIGURATION)
        .forEachEntry((key, value) -> settings.put(key, value.asText()));
    return settings;
  }

  private static void addMutualTls(Map<String, String> settings) {
    settings.put("security.ssl.internal.enabled", "true");
    settings.put("security.ssl.protocol", "TLSv1.3");
    settings.put("security.ssl.algorithms", "TLS_AES_128_GCM_SHA256,TLS_AES_256_GCM_SHA384");
    settings.put("security.ssl.internal.key-password", PipelineManifests.KEYSTORE_PASSWORD);
    for (String store : List.of("keystore", "truststore")) {
      settings.put(
          "security.ssl.internal." + store,
          PodTemplateBuilder.TLS_FOLDER + "/" + PipelineManifests.KEYSTORE_KEY);
      settings.put(
          "security.ssl.internal." + store + "-password", PipelineManifests.KEYSTORE_PASSWORD);
    }
  }

  private static ObjectNode resource(BigDecimal cpu, long memory) {
    // Kubernetes stores 1.0 as 1, so sending 1.0 would make each update look like a change.
    Object processors =
        cpu.stripTrailingZeros().scale() > 0 ? (Object) cpu.doubleValue() : cpu.intValue();
    return object("resource", object("cpu", processors, "memory", (memory >> 20) + "m"));
  }
}
