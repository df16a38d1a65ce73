package io.urutau.testing.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Loopback;
import io.urutau.testing.Unchecked;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.container.entrypoint.StandaloneApplicationClusterEntryPoint;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;
import org.apache.flink.runtime.jobmanager.JobManagerProcessUtils;
import org.apache.flink.runtime.util.config.memory.ProcessMemoryUtils;
import org.apache.flink.util.InstantiationUtil;

/**
 * Stands in for the Flink Kubernetes Operator. It starts an application-mode cluster of local
 * processes with a FlinkDeployment's arguments, variables, sizes and settings. It replaces only the
 * addresses.
 */
public final class ApplicationCluster implements AutoCloseable {
  private final LocalPod pod;
  private final JsonNode spec;
  private final Map<String, String> settings = new TreeMap<>();
  private final List<ChildProcess> processes = new ArrayList<>();
  private final int restPort = Loopback.freePort();

  public ApplicationCluster(KubernetesApiServer cluster, JsonNode deployment) {
    spec = deployment.get("spec");
    pod =
        new LocalPod(
            cluster, deployment.at("/metadata/namespace").asText(), spec.get("podTemplate"));
    spec.get("flinkConfiguration")
        .forEachEntry((key, value) -> settings.put(key, pod.local(value.asText())));
    // That reporter would listen on every interface.
    Unchecked.call(
        () -> Class.forName(settings.remove("metrics.reporter.prometheus.factory.class")));
    Stream.of(
            "jobmanager.rpc.address",
            "jobmanager.bind-host",
            "rest.address",
            "rest.bind-address",
            "taskmanager.host",
            "taskmanager.bind-host")
        .forEach(key -> settings.put(key, Loopback.HOST));
    settings.put("jobmanager.rpc.port", String.valueOf(Loopback.freePort()));
    settings.put("rest.port", String.valueOf(restPort));
    settings.put("parallelism.default", spec.at("/job/parallelism").asText());
    settings.put("jobmanager.memory.process.size", spec.at("/jobManager/resource/memory").asText());
    settings.put(
        "taskmanager.memory.process.size", spec.at("/taskManager/resource/memory").asText());
    settings.put("execution.shutdown-on-application-finish", "false");
  }

  /** Returns Flink's settings. A change applies to the processes that are started afterwards. */
  public Map<String, String> settings() {
    return settings;
  }

  public Map<String, String> environment() {
    return pod.environment();
  }

  public ChildProcess startJobManager() {
    List<String> arguments =
        new ArrayList<>(List.of("--job-classname", spec.at("/job/entryClass").asText()));
    spec.at("/job/args")
        .forEach(
            word ->
                arguments.add(pod.local(word.asText()).replace("=:", "=" + Loopback.HOST + ":")));
    assertThat(Path.of(pod.local(URI.create(spec.at("/job/jarURI").asText()).getPath()))).exists();
    String memory =
        ProcessMemoryUtils.generateJvmParametersStr(
            JobManagerProcessUtils.processSpecFromConfig(Configuration.fromMap(settings)), false);
    return start(StandaloneApplicationClusterEntryPoint.class.getName(), memory, arguments);
  }

  public ChildProcess startTaskManager() {
    var sizes = TaskExecutorProcessUtils.processSpecFromConfig(Configuration.fromMap(settings));
    return start(
        FlinkCluster.TASK_MANAGER,
        ProcessMemoryUtils.generateJvmParametersStr(sizes),
        List.of(TaskExecutorProcessUtils.generateDynamicConfigsStr(sizes).split(" ")));
  }

  /** The answer of Flink's REST API. */
  public JsonNode get(String path) {
    return FlinkCluster.get(restPort, path);
  }

  /**
   * Waits for the job to fail, and returns the exception as the REST API gives it to Flink's
   * operator.
   */
  public Throwable awaitFailure(String job) throws IOException, ClassNotFoundException {
    JsonNode failure =
        await()
            .until(
                () ->
                    get("/jobs/" + job + "/execution-result")
                        .at("/job-execution-result/failure-cause/serialized-throwable"),
                JsonNode::isTextual);
    return InstantiationUtil.deserializeObject(
        failure.binaryValue(), ApplicationCluster.class.getClassLoader());
  }

  /** Makes a keystore with the command that docs/kubernetes.md gives, and returns its path. */
  public static String keystore(Path file) {
    String command =
        System.getProperty("java.home")
            + "/bin/keytool -genkeypair -keyalg EC -validity 36500 -dname CN=urutau -storepass urutau -keystore "
            + file;
    ChildProcess.start("keytool", new ProcessBuilder(command.split(" "))).awaitSuccess();
    return file.toString();
  }

  @Override
  public void close() {
    processes.forEach(ChildProcess::close);
  }

  private ChildProcess start(String mainClass, String memory, List<String> arguments) {
    Path folder = ExitCleanup.temporaryFolder("flink");
    Path logging = folder.resolve("log4j2.properties");
    List<String> lines =
        ConfigurationUtils.convertConfigToWritableLines(Configuration.fromMap(settings), true);
    Unchecked.run(
        () -> {
          Files.writeString(
              logging,
              FlinkCluster.LOGGING.replace("= File", "= Console").replaceAll(".*fileName.*", ""));
          Files.write(folder.resolve("config.yaml"), lines);
        });
    List<String> command = new ArrayList<>();
    // Take the JVM options from their line in the file, as Flink's start scripts do.
    String key = "env.java.default-opts.all: ";
    String options = lines.stream().filter(line -> line.startsWith(key)).findFirst().orElseThrow();
    command.addAll(List.of((options.substring(key.length()) + " " + memory).split(" ")));
    command.addAll(
        List.of("-Dlog4j.configurationFile=" + logging, "-cp", FlinkCluster.classPath()));
    command.addAll(List.of(mainClass, "--configDir", folder.toString()));
    command.addAll(arguments);
    ChildProcess process = pod.java(command);
    processes.add(process);
    return process;
  }
}
