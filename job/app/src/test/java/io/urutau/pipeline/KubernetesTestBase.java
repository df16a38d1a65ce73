package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Throwables;
import io.urutau.testing.ChildProcess;
import io.urutau.testing.Loopback;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.cluster.KubernetesApiServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/**
 * Installs the chart on an API server, and stands in for the controllers that do not run there:
 * Flink's operator, Kubernetes' own for Jobs, and Prometheus.
 */
abstract class KubernetesTestBase {
  static final String SPACE = "data";
  static final String PASSWORD = "hunter2";

  /** As much of it as the chart looks for. */
  private static final String FLINK_OPERATOR =
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: any}
      spec:
        selector: {matchLabels: {app.kubernetes.io/name: flink-kubernetes-operator}}
        template:
          metadata: {labels: {app.kubernetes.io/name: flink-kubernetes-operator}}
          spec: {containers: [{name: any, image: any}]}
      """;

  /** It accepts any spec. */
  private static final String SERVICE_MONITORS =
      """
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: servicemonitors.monitoring.coreos.com}
      spec:
        group: monitoring.coreos.com
        scope: Namespaced
        names: {kind: ServiceMonitor, plural: servicemonitors}
        versions:
          - name: v1
            served: true
            storage: true
            schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      """;

  /** The default of {@code kubernetes.operator.exception.throwable.list.max.count}. */
  private static final int CAUSES_KEPT = 2;

  static KubernetesApiServer cluster;
  static ChildProcess operator;

  @BeforeAll
  static void install() {
    cluster = new KubernetesApiServer();
    cluster.kubectl("create", "-f", cluster.file(SERVICE_MONITORS));
    cluster.kubectl("create", "namespace", SPACE);
    cluster.kubectl("label", "namespace", SPACE, "pod-security.kubernetes.io/enforce=restricted");
    Stream.of("flink", "urutau-operator")
        .forEach(name -> kubectl("create", "serviceaccount", name));
    cluster.kubectl("create", "namespace", "flink");
    cluster.kubectl("create", "-n", "flink", "-f", cluster.file(FLINK_OPERATOR));
    operator =
        cluster.installOperator(
            "urutau",
            "watchNamespaces={" + SPACE + "}",
            "resyncSeconds=1",
            "serviceMonitor.enabled=true",
            "networkPolicy.metricsNamespaces={monitoring}");
  }

  @AfterAll
  static void stop() {
    try (KubernetesApiServer closed = cluster) {
      assertThat(operator.output()).doesNotContain(PASSWORD, TestDatabase.PASSWORD, "orbidden");
    }
  }

  static String pipeline(String name, String slot) {
    return """
        apiVersion: urutau.io/v1alpha1
        kind: CDCPipeline
        metadata: {name: %s, labels: {team: data}}
        spec:
          secrets: {source: %s-source}
          coordinator: {metricsAddr: ":%d"}
          worker: {cpu: 0.5}
          definition:
            inline:
              pipeline: shop
              source: {kind: postgres, slotName: %2$s}
              sink: {namespace: lake}
              tables:
                - source: public.orders
                  primaryKey: [id]
                  workers: {number: 2, max: 4, memory: 3Gi}
        """
        .formatted(name, slot, Loopback.freePort());
  }

  /** The namespace takes only Pods that meet the "restricted" standard. */
  static void assertRestricted(JsonNode template) {
    ObjectNode pod = template.deepCopy();
    pod.put("apiVersion", "v1")
        .put("kind", "Pod")
        .withObjectProperty("metadata")
        .put("name", "trial");
    ObjectNode container = ((ObjectNode) pod.at("/spec/containers/0")).put("image", "any");

    kubectl("create", "--dry-run=server", "-f", cluster.file(pod));
    assertThat(container.at("/securityContext/readOnlyRootFilesystem").asBoolean()).isTrue();
    assertThat(pod.at("/spec/securityContext/runAsUser").asInt()).isPositive();
  }

  /** As Flink's operator would, while the job's JobManager is there. */
  static void report(String deployment, String state, String error) {
    report(deployment, "READY", state, error);
  }

  static void report(String deployment, String manager, String state, String error) {
    setStatus(
        deployment,
        """
        {observedGeneration: %s, reconciliationStatus: {state: DEPLOYED}, error: %s,
          jobManagerDeploymentStatus: %s, jobStatus: {state: %s}}"""
            .formatted(
                get(deployment).at("/metadata/generation"), new TextNode(error), manager, state));
  }

  /**
   * What Flink's operator makes of a job's failure: the messages of the exception and of its first
   * causes.
   */
  static String errorOf(Throwable failure) {
    ObjectNode error = JsonNodeFactory.instance.objectNode().put("message", failure.getMessage());
    ArrayNode causes = error.putArray("throwableList");
    Throwables.getCausalChain(failure).stream()
        .skip(1)
        .limit(CAUSES_KEPT)
        .forEach(cause -> causes.addObject().put("message", cause.getMessage()));
    return error.toString();
  }

  /** Records a run of a CronJob whose Pod ended so, as Kubernetes would. */
  static void reportRun(String cronJob, String job, int exitCode, String output) {
    kubectl("create", "job", job, "--from=" + cronJob);
    ObjectNode pod = get("job/" + job).at("/spec/template").deepCopy();
    pod.put("apiVersion", "v1").put("kind", "Pod").withObjectProperty("metadata").put("name", job);
    kubectl("create", "-f", cluster.file(pod));
    JsonNode container = pod.at("/spec/containers/0");
    boolean failed = exitCode != 0;
    boolean keepsOutput =
        failed
            && container.path("terminationMessagePolicy").asText().equals("FallbackToLogsOnError");
    setStatus(
        "pod/" + job,
        """
        {containerStatuses: [{name: %s, image: any, imageID: any, ready: false, restartCount: 0,
          state: {terminated: {exitCode: %d, reason: %s, message: %s}}}]}"""
            .formatted(
                container.get("name"),
                exitCode,
                failed ? "Error" : "Completed",
                new TextNode(keepsOutput ? output : "")));
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    setStatus(
        "job/" + job,
        """
        {startTime: '%1$s', %4$s conditions: [{type: %2$s, status: 'True', lastTransitionTime: '%1$s'},
          {type: %3$s, status: 'True', lastTransitionTime: '%1$s'}]}"""
            .formatted(
                now,
                failed ? "FailureTarget" : "SuccessCriteriaMet",
                failed ? "Failed" : "Complete",
                failed ? "" : "completionTime: '" + now + "',"));
  }

  /** Returns the Services that a ServiceMonitor of the chart selects, and that have its port. */
  static List<String> monitored(String monitor, String namespace) {
    JsonNode spec = cluster.get("urutau", "servicemonitor/" + monitor).get("spec");
    String selector =
        spec.at("/selector/matchLabels")
            .propertyStream()
            .map(label -> label.getKey() + "=" + label.getValue().asText())
            .collect(Collectors.joining(","));
    return cluster
        .kubectl("get", "service", "-n", namespace, "-l", selector, "-o", "name")
        .lines()
        .filter(
            service ->
                cluster
                    .get(namespace, service)
                    .at("/spec/ports")
                    .findValues("name")
                    .contains(spec.at("/endpoints/0/port")))
        .toList();
  }

  /** Reads the operator's metrics, and checks its certificate as its ServiceMonitor says. */
  static String scrapeOperator() throws IOException, GeneralSecurityException {
    JsonNode tls =
        cluster.get("urutau", "servicemonitor/urutau-operator").at("/spec/endpoints/0/tlsConfig");
    String authority =
        cluster
            .get("urutau", "secret/" + tls.at("/ca/secret/name").asText())
            .get("data")
            .get(tls.at("/ca/secret/key").asText())
            .asText();
    KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
    trusted.load(null, null);
    trusted.setCertificateEntry(
        "ca",
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(Base64.getDecoder().decode(authority))));
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(trusted);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);

    int port = cluster.get("urutau", "service/urutau-operator").at("/spec/ports/0/port").asInt();
    try (SSLSocket socket =
        (SSLSocket)
            context
                .getSocketFactory()
                .createSocket(
                    new Socket(Loopback.HOST, port), tls.get("serverName").asText(), port, true)) {
      SSLParameters parameters = socket.getSSLParameters();
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      socket.setSSLParameters(parameters);
      socket
          .getOutputStream()
          .write("GET /metrics HTTP/1.0\r\n\r\n".getBytes(StandardCharsets.UTF_8));
      return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  private static void setStatus(String resource, String status) {
    kubectl(
        "patch",
        resource,
        "--subresource=status",
        "--type=merge",
        "--patch-file",
        cluster.file("---\n{status: " + status + "}"));
  }

  static void await(String resource, String pointer, String expected) {
    operator.awaitWhileAlive(
        "set %s of %s to %s".formatted(pointer, resource, expected),
        () -> {
          JsonNode found = get(resource).at(pointer);
          return expected.equals(found.isValueNode() ? found.asText() : found.toString());
        });
  }

  static String refusal(String yaml) {
    ChildProcess apply = cluster.attempt("create", "-n", SPACE, "-f", cluster.file(yaml));
    assertThat(apply.awaitExit()).isEqualTo(1);
    return apply.stderr();
  }

  static void apply(String yaml) {
    kubectl("apply", "-f", cluster.file(yaml));
  }

  static void patch(String resource, String patch) {
    kubectl("patch", resource, "--type=merge", "-p", "---\n" + patch);
  }

  static void secret(String name, String content) {
    kubectl("create", "secret", "generic", name, content);
  }

  static JsonNode get(String resource) {
    return cluster.get(SPACE, resource);
  }

  static String kubectl(String... arguments) {
    return cluster.kubectl(
        Stream.concat(Stream.of("-n", SPACE), Stream.of(arguments)).toArray(String[]::new));
  }
}
