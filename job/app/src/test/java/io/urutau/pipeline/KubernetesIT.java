package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.kube.ResourceNames;
import io.urutau.testing.ChildProcess;
import io.urutau.testing.Loopback;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.cluster.ApplicationCluster;
import io.urutau.testing.cluster.KubernetesApiServer;
import io.urutau.testing.cluster.Launcher;
import io.urutau.testing.cluster.LocalPod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.streaming.api.graph.StreamGraphHasherV2;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The chart and the operator, against a real API server. */
class KubernetesIT {
  private static final String SPACE = "data";
  private static final String PASSWORD = "hunter2";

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

  private static KubernetesApiServer cluster;
  private static ChildProcess operator;

  @TempDir Path folder;

  @BeforeAll
  static void install() {
    cluster = new KubernetesApiServer();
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
            "networkPolicy.metricsNamespaces={monitoring}");
  }

  @AfterAll
  static void stop() {
    try (KubernetesApiServer closed = cluster) {
      assertThat(operator.output()).doesNotContain(PASSWORD, TestDatabase.PASSWORD, "orbidden");
    }
  }

  @Test
  void theOperatorHasFewRightsAndItsPodIsRestricted() {
    for (String right :
        List.of("list secrets -n data", "create pods -n data", "get secrets -n default")) {
      String question = "auth can-i --as=system:serviceaccount:urutau:urutau-operator " + right;
      ChildProcess answer = cluster.attempt(question.split(" "));
      assertThat(answer.awaitExit()).isEqualTo(1);
      assertThat(answer.stdout()).startsWith("no");
    }
    assertRestricted(cluster.get("urutau", "deployment/urutau-operator").at("/spec/template"));
  }

  @Test
  void theWebhookTakesTheExamplesAndRefusesByPath() {
    kubectl("apply", "--dry-run=server", "-f", KubernetesApiServer.ROOT + "/deploy/examples");
    String first = pipeline("first", "one");
    apply(first);

    assertThat(refusal(first.replace("primaryKey", "primaryKeys").replace("cpu: 0.5", "cpu: lots")))
        .contains("spec.definition.inline: spec: tables[0].primaryKeys: unknown key")
        .contains("spec.worker.cpu: must be a number of processors");
    assertThat(
            refusal(
                first
                    .replace("slotName", "uri: 'postgres://u:" + PASSWORD + "@db/a', slotName")
                    .replace("first,", "other,")))
        .contains("spec.definition.inline: spec: source.uri: holds a credential")
        .doesNotContain(PASSWORD);
    String second = first.replace("name: first", "name: second");
    assertThat(refusal(second))
        .contains("source.slotName: one is used by the pipeline first, with the same Secret");
    apply(second.replace("one-source", "two-source"));
  }

  @Test
  void aPipelineWaitsForItsSecretAndIsRepairedRolledAndLeftEnded() {
    String name = "9.orders-of-a-shop-with-a-name-that-is-too-long-for-flink";
    String resource = "cdc/" + name;
    String base = ResourceNames.of(name).base();
    String job = "flinkdeployment/" + base;
    String yaml = pipeline(name, "late");
    apply(yaml);
    await(resource, "/status/conditions/1/message", "the Secret late-source does not exist");
    secret("late-source", "--from-literal=uri=postgres://u:" + PASSWORD + "@db/shop");
    await(resource, "/status/conditions/2/reason", "Deploying");

    JsonNode made = get(job);
    String keystore = "secret/" + base + "-keystore";
    JsonNode key = get(keystore).get("data");
    String policy = "networkpolicy/" + base + "-network";
    JsonNode rules = get(policy).get("spec");
    assertThat(rules.findValues("values"))
        .hasToString("[[\"flink\"], [\"monitoring\",\"urutau\"]]");
    assertThat(made.at("/spec/taskManager/resource"))
        .hasToString("{\"cpu\":0.5,\"memory\":\"3072m\"}");
    assertThat(made.at("/spec/flinkConfiguration/job.autoscaler.vertex.max-parallelism").asText())
        .isEqualTo("4");
    assertRestricted(made.at("/spec/podTemplate"));
    assertRestricted(get("cronjob/" + base + "-maintain").at("/spec/jobTemplate/spec/template"));
    assertThat(kubectl("get", "cdc,flinkdeployment,configmap,service,cronjob", "-o", "yaml"))
        .doesNotContain(PASSWORD);

    report(job, "RUNNING", "");
    await(resource, "/status/phase", "Running");
    assertThat(get(job).at("/metadata/generation").asInt()).isEqualTo(1);

    assertThat(get(policy).at("/metadata/generation").asInt()).isEqualTo(1);

    patch(policy, "{spec: {ingress: [{}]}}");
    await(policy, "/spec", rules.toString());
    patch(job, "{spec: {image: other, flinkConfiguration: {added: by-hand}}}");
    kubectl(
        "delete", "configmap/" + base + "-spec", "service/" + base + "-dashboard", "--wait=false");
    await(job, "/spec", made.get("spec").toString());
    await("configmap/" + base + "-spec", "/kind", "ConfigMap");
    await("service/" + base + "-dashboard", "/spec/selector/component", "jobmanager");

    patch("secret/late-source", "{stringData: {uri: 'postgres://u:other@db/shop'}}");
    String revision = "/spec/podTemplate/metadata/annotations/urutau.io~1revision";
    operator.awaitWhileAlive("roll", () -> !get(job).at(revision).equals(made.at(revision)));

    assertThat(get(keystore).get("data")).isEqualTo(key);
    JsonNode rolled = get(job);
    kubectl("delete", keystore, "--wait=false");
    operator.awaitWhileAlive(
        "renew the key", () -> !get(job).at(revision).equals(rolled.at(revision)));
    assertThat(get(keystore).get("data")).isNotEqualTo(key);

    String error =
        "{\"message\":\"Job failed\",\"throwableList\":[{\"message\":\"code=URU0042 gave up\"}]}";
    report(job, "FAILED", error);
    await(job, "/spec/job/state", "suspended");
    await(resource, "/status/terminated/message", "code=URU0042 gave up");
    JsonNode ended = get(job);
    patch("secret/late-source", "{stringData: {uri: 'postgres://u:third@db/shop'}}");
    operator.awaitWhileAlive("see it", () -> !get(job).at(revision).equals(ended.at(revision)));
    assertThat(get(job).at("/spec/job/state").asText()).isEqualTo("suspended");
    assertThat(get(resource).at("/status/phase").asText()).isEqualTo("Terminated");

    apply(yaml.replace("namespace: lake", "namespace: lake, maintenance: {enabled: false}"));
    await(job, "/spec/job/state", "running");
    await(resource, "/status/phase", "Pending");
    assertThat(get(resource).get("status").has("terminated")).isFalse();
    operator.awaitWhileAlive(
        "delete the CronJob",
        () -> get("cronjob/" + base + "-maintain").get("metadata").has("deletionTimestamp"));
  }

  @Test
  void aResourceOfSomeoneElseIsLeftAlone() {
    kubectl("create", "configmap", "taken-spec", "--from-literal=theirs=yes");
    secret("taken-source", "--from-literal=uri=postgres://db/shop");
    apply(pipeline("taken", "taken"));

    await("cdc/taken", "/status/conditions/2/reason", "NameTaken");
    assertThat(get("configmap/taken-spec").get("data")).hasToString("{\"theirs\":\"yes\"}");
  }

  @Test
  void whatRenderPrintsIsAcceptedAndHasNoCredential() throws IOException {
    try (TestPipeline mirror =
        new TestPipeline(SqlEngine.POSTGRES, folder).table("t", "primaryKey: [id]")) {
      String printed = Launcher.start("render", "-f", mirror.file()).awaitSuccess().stdout();

      assertThat(printed).doesNotContain(TestDatabase.PASSWORD).contains("-source, with uri");
      assertThat(kubectl("create", "--dry-run=server", "-f", cluster.file(printed)).lines())
          .hasSize(5);
    }
  }

  @Test
  void theDeploymentMirrorsRowsUnderMutualTlsAndItsCronJobMaintainsThem() throws IOException {
    ApiClient api = new ApiClient();
    try (TestPipeline mirror =
        new TestPipeline(SqlEngine.POSTGRES, folder).table("prices", "primaryKey: [id]")) {
      mirror.source.execute(
          "CREATE TABLE prices (id int PRIMARY KEY, total numeric(9, 2))",
          "INSERT INTO prices VALUES (1, 'NaN')");
      assertThatThrownBy(mirror::catchUp).hasMessageContaining("URU0017");
      mirror.table("t", "primaryKey: [id], workers: {number: 2}");
      mirror.source.execute(
          "UPDATE prices SET total = 1",
          "CREATE TABLE t (id int PRIMARY KEY, v int)",
          "INSERT INTO t SELECT generate_series(1, 99)");
      Object source = mirror.sourceKeys.remove("uri");
      secret("live-source", "--from-literal=uri=" + source + "\n");
      Object catalog = mirror.sinkKeys.remove("uri");
      secret("live-catalog", "--from-literal=uri=" + catalog);
      apply(
          """
          apiVersion: urutau.io/v1alpha1
          kind: CDCPipeline
          metadata: {name: live}
          spec:
            secrets: {source: live-source, catalog: live-catalog}
            coordinator: {memory: 1Gi, metricsAddr: ":%d", supervision: {ackTimeout: 1m}}
            worker: {memory: 1Gi}
            flinkConfiguration: {taskmanager.numberOfTaskSlots: 2}
            definition:
              inline: |
          %s"""
              .formatted(api.port(), Files.readString(Path.of(mirror.file())).indent(6)));
      mirror.sourceKeys.put("uri", source);
      mirror.sinkKeys.put("uri", catalog);
      await("cdc/live", "/status/conditions/2/reason", "Deploying");

      try (ApplicationCluster flink =
          new ApplicationCluster(cluster, get("flinkdeployment/live"))) {
        // As the autoscaler may, which sizes each task by itself.
        String writers =
            new JobVertexID(StreamGraphHasherV2.generateUserSpecifiedHash("writers")).toString();
        flink.settings().put("pipeline.jobvertex-parallelism-overrides", writers + ":1");
        ChildProcess manager = flink.startJobManager();
        String keystore =
            flink
                .settings()
                .put(
                    "security.ssl.internal.keystore",
                    ApplicationCluster.keystore(folder.resolve("another.p12")));
        try (ChildProcess stranger = flink.startTaskManager()) {
          manager.awaitOutput("SSLHandshakeException");
          assertThat(flink.get("/taskmanagers").get("taskmanagers")).isEmpty();
        }
        flink.settings().put("security.ssl.internal.keystore", keystore);
        flink.startTaskManager();
        manager.awaitOutput("all tables are streaming");
        mirror.source.execute("UPDATE t SET v = id WHERE id % 2 = 0");
        manager.awaitWhileAlive(
            "stream",
            () ->
                api.metrics().entrySet().stream()
                    .anyMatch(
                        series ->
                            series.getKey().startsWith("urutau_worker_rows_written_total")
                                && series.getKey().contains("upsert")
                                && series.getValue() == 49));
        mirror.assertAllEqual();
        String job = flink.get("/jobs").at("/jobs/0/id").asText();
        assertThat(flink.get("/jobs/" + job).get("vertices").findValuesAsText("parallelism"))
            .containsExactly("2", "1", "2");

        report("flinkdeployment/live", "RUNNING", "");
        await(
            "cdc/live",
            "/status/runId",
            ApiClient.json(api.send(api.request("/statusz"))).get("run_id").asText());
        assertStoppedTablesAreShown(mirror);
        JsonNode template = get("cronjob/live-maintain").at("/spec/jobTemplate/spec/template");
        LocalPod pod = new LocalPod(cluster, SPACE, template);
        List<String> command =
            Stream.of("command", "args")
                .flatMap(key -> template.at("/spec/containers/0/" + key).valueStream())
                .skip(1)
                .map(word -> pod.local(word.asText()))
                .toList();
        assertThat(pod.java(command).awaitSuccess().stdout())
            .containsPattern("compaction +(?!not due)\\w");
        assertThat(manager.output()).doesNotContain(TestDatabase.PASSWORD, "Compact files");
      }
    }
  }

  private static void assertStoppedTablesAreShown(TestPipeline mirror) {
    await("cdc/live", "/status/lastError/code", "URU0017");
    mirror.source.execute("UPDATE prices SET total = 'NaN'");
    new InProcessCommands(mirror).expect(0, "pause", "t");
    await(
        "cdc/live",
        "/status/tables/stopped",
        "[{\"code\":\"URU0017\",\"name\":\"lake.prices\",\"state\":\"failed\"},"
            + "{\"name\":\"lake.t\",\"state\":\"paused\"}]");
    operator.awaitWhileAlive(
        "show the held log", () -> get("cdc/live").at("/status/tables/heldLogBytes").asLong() > 0);
    assertThat(kubectl("get", "cdc/live")).containsPattern("live +Running +Degraded +1 +1 ");
  }

  private static String pipeline(String name, String slot) {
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
  private static void assertRestricted(JsonNode template) {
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

  /** As Flink's operator would. */
  private static void report(String deployment, String state, String error) {
    String status =
        """
        {status: {observedGeneration: %s, reconciliationStatus: {state: DEPLOYED}, error: '%s',
          jobManagerDeploymentStatus: READY, jobStatus: {state: %s}}}"""
            .formatted(get(deployment).at("/metadata/generation"), error, state);
    kubectl(
        "patch",
        deployment,
        "--subresource=status",
        "--type=merge",
        "--patch-file",
        cluster.file("---\n" + status));
  }

  private static void await(String resource, String pointer, String expected) {
    operator.awaitWhileAlive(
        "set %s of %s to %s".formatted(pointer, resource, expected),
        () -> {
          JsonNode found = get(resource).at(pointer);
          return expected.equals(found.isValueNode() ? found.asText() : found.toString());
        });
  }

  private static String refusal(String yaml) {
    ChildProcess apply = cluster.attempt("create", "-n", SPACE, "-f", cluster.file(yaml));
    assertThat(apply.awaitExit()).isEqualTo(1);
    return apply.stderr();
  }

  private static void apply(String yaml) {
    kubectl("apply", "-f", cluster.file(yaml));
  }

  private static void patch(String resource, String patch) {
    kubectl("patch", resource, "--type=merge", "-p", "---\n" + patch);
  }

  private static void secret(String name, String content) {
    kubectl("create", "secret", "generic", name, content);
  }

  private static JsonNode get(String resource) {
    return cluster.get(SPACE, resource);
  }

  private static String kubectl(String... arguments) {
    return cluster.kubectl(
        Stream.concat(Stream.of("-n", SPACE), Stream.of(arguments)).toArray(String[]::new));
  }
}
