package io.urutau.testing.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Unchecked;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Stands in for a kubelet and an image: gives local processes the variables and the volumes of a
 * Pod's first container.
 */
public final class LocalPod {
  private final Path root = ExitCleanup.temporaryFolder("pod");
  private final Map<String, String> paths = new LinkedHashMap<>();
  private final Map<String, String> environment = new HashMap<>();
  private final KubernetesApiServer cluster;
  private final String namespace;

  public LocalPod(KubernetesApiServer cluster, String namespace, JsonNode template) {
    this.cluster = cluster;
    this.namespace = namespace;
    JsonNode container = template.at("/spec/containers/0");
    Path library = root.resolve("usrlib");
    Unchecked.run(
        () -> {
          Files.createSymbolicLink(
              Files.createDirectory(library).resolve("urutau-job.jar"), Launcher.jar());
          for (String sdk : Launcher.sdkFolder().toFile().list()) {
            Files.createSymbolicLink(library.resolve(sdk), Launcher.sdkFolder().resolve(sdk));
          }
        });
    paths.put("/opt/flink/usrlib", library.toString());
    paths.put("/opt/flink/lib/*", FlinkCluster.classPath());
    paths.put("/opt/urutau", Launcher.script().getParent().toString());
    for (JsonNode volume : template.at("/spec/volumes")) {
      for (JsonNode mount : container.get("volumeMounts")) {
        if (mount.get("name").equals(volume.get("name"))) {
          paths.put(mount.get("mountPath").asText(), Unchecked.call(() -> fill(volume)).toString());
        }
      }
    }
    for (JsonNode source : container.path("envFrom")) {
      secret(source.at("/secretRef/name"))
          .forEach((key, bytes) -> environment.put(key, text(bytes)));
    }
    container.path("env").forEach(this::set);
    environment.put("FLINK_LIB_DIR", root.resolve("lib").toString());
  }

  public Map<String, String> environment() {
    return environment;
  }

  /**
   * Returns the text with each path of the container replaced by the local folder that stands for
   * it.
   */
  public String local(String text) {
    String any = paths.keySet().stream().map(Pattern::quote).collect(Collectors.joining("|"));
    return Pattern.compile("(?<![\\w/])(" + any + ")(?![\\w-])")
        .matcher(text)
        .replaceAll(path -> Matcher.quoteReplacement(paths.get(path.group())));
  }

  /** Starts a JVM with these arguments, as they are. */
  public ChildProcess java(List<String> arguments) {
    List<String> command = new ArrayList<>(List.of(ChildProcess.java(), "-XX:TieredStopAtLevel=1"));
    command.add("-Djava.io.tmpdir=" + paths.get("/tmp"));
    command.addAll(arguments);
    ProcessBuilder builder = new ProcessBuilder(command).directory(root.toFile());
    builder.environment().putAll(environment);
    return ChildProcess.start("pod", builder);
  }

  private void set(JsonNode variable) {
    String name = variable.get("name").asText();
    JsonNode reference = variable.at("/valueFrom/secretKeyRef");
    if (reference.isMissingNode()) {
      environment.put(name, local(variable.path("value").asText()));
      return;
    }
    byte[] value = secret(reference.get("name")).get(reference.get("key").asText());
    if (value != null || !reference.path("optional").asBoolean()) {
      environment.put(name, text(Objects.requireNonNull(value, name)));
    }
  }

  private Path fill(JsonNode volume) throws IOException {
    Path folder = Files.createDirectory(root.resolve(volume.get("name").asText()));
    Map<String, byte[]> files = new HashMap<>();
    if (volume.has("secret")) {
      files.putAll(secret(volume.at("/secret/secretName")));
    } else if (volume.has("configMap")) {
      cluster
          .get(namespace, "configmap/" + volume.at("/configMap/name").asText())
          .get("data")
          .forEachEntry(
              (name, text) -> files.put(name, text.asText().getBytes(StandardCharsets.UTF_8)));
    }
    for (var file : files.entrySet()) {
      Files.write(folder.resolve(file.getKey()), file.getValue());
    }
    return folder;
  }

  private Map<String, byte[]> secret(JsonNode name) {
    Map<String, byte[]> values = new HashMap<>();
    cluster
        .get(namespace, "secret/" + name.asText())
        .get("data")
        .forEachEntry((key, value) -> values.put(key, Base64.getDecoder().decode(value.asText())));
    return values;
  }

  private static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }
}
