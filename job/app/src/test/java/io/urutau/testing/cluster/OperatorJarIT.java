package io.urutau.testing.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.config.SpecException;
import io.urutau.kube.CheckedPipelineResource;
import io.urutau.spec.ConnectorSpecs;
import io.urutau.testing.ChildProcess;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;

/** The operator's jar contains the connectors for their spec keys, but not their libraries. */
class OperatorJarIT {
  /** The packages of the Kubernetes client and of the few libraries that the operator needs. */
  private static final List<String> ALLOWED_PACKAGES =
      List.of(
          "io/urutau/",
          "com/fasterxml/jackson/",
          "com/github/difflib/",
          "dev/failsafe/",
          "io/fabric8/",
          "io/javaoperatorsdk/",
          "io/prometheus/",
          "org/apache/flink/kubernetes/operator/api/",
          "org/bouncycastle/",
          "org/jspecify/",
          "org/slf4j/",
          "org/snakeyaml/",
          "org/yaml/snakeyaml/");

  private static final String SPEC =
      "{pipeline: shop, source: {%s}, sink: {namespace: lake, %s}, tables: [{source: a.b, primaryKey: [id]}]}";

  @Test
  void containsNoClientLibrary() throws IOException {
    try (JarFile jar = new JarFile(Launcher.operatorJar().toFile())) {
      assertThat(
              jar.stream()
                  .map(JarEntry::getName)
                  .filter(name -> name.endsWith(".class"))
                  .map(name -> name.replaceFirst("^META-INF/versions/\\d+/", ""))
                  .filter(name -> ALLOWED_PACKAGES.stream().noneMatch(name::startsWith))
                  .map(name -> name.replaceFirst("/[^/]*$", ""))
                  .distinct())
          .isEmpty();
    }
  }

  @Test
  void checksTheKeysOfEveryConnector() throws URISyntaxException {
    List<String> answers =
        check(
            SPEC.formatted(
                "kind: postgres, slotName: shop",
                "type: iceberg+rest, maintenance: {enabled: true}"),
            SPEC.formatted(
                "kind: mysql, serverId: 7, uri: 'mysql://me@db/a'",
                "type: clickhouse, uri: 'clickhouse://db'"),
            SPEC.formatted(
                "kind: kafka, uri: 'broker:9092', partitionedByPrimaryKey: true",
                "type: couchbase, uri: 'couchbase://db'"),
            SPEC.formatted(
                "kind: postgres, slotName: shop, uri: 'postgres://me@db/a'",
                "type: iceberg+jdbc, uri: 'jdbc:postgresql://db/c', warehouse: 's3://b/w'"),
            SPEC.formatted("kind: mysql, serverId: seven", "type: iceberg+rest"));

    assertThat(answers).hasSize(5).startsWith("valid", "valid", "valid", "valid");
    assertThat(answers.get(4)).contains("source.serverId: must be");
  }

  /** Runs {@link Webhook} with only the operator's jar and this module's test classes. */
  private static List<String> check(String... specs) throws URISyntaxException {
    Path tests = Path.of(Webhook.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    String classPath = Launcher.operatorJar() + File.pathSeparator + tests;
    List<String> command =
        new ArrayList<>(List.of(ChildProcess.java(), "-cp", classPath, Webhook.class.getName()));
    command.addAll(List.of(specs));
    return ChildProcess.start("webhook", new ProcessBuilder(command))
        .awaitSuccess()
        .stdout()
        .lines()
        .toList();
  }

  /** Makes the admission webhook's check of each argument, and prints one line for each. */
  static final class Webhook {
    public static void main(String[] specs) {
      for (String spec : specs) {
        ObjectNode resource = JsonNodeFactory.instance.objectNode();
        resource.putObject("secrets").put("source", "source").put("catalog", "catalog");
        resource.putObject("definition").put("inline", spec);
        try {
          CheckedPipelineResource.of(resource, ConnectorSpecs.installed());
          System.out.println("valid");
        } catch (SpecException refused) {
          System.out.println(refused.problems());
        }
      }
    }
  }
}
