package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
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
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The chart and the operator, against a real API server. */
class KubernetesIT extends KubernetesTestBase {
  @TempDir Path folder;

  @Test
  void theOperatorHasFewRightsAndItsPodIsRestricted() {
    for (String right :
        List.of(
            "list secrets -n data",
            "create pods -n data",
            "create jobs -n data",
            "get secrets -n default")) {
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

    report(job, "MISSING", "FINISHED", "");
    await(resource, "/status/conditions/2/reason", "Restarting");
    assertThat(get(job).at("/spec/job/state").asText()).isEqualTo("running");

    report(job, "FINISHED", "");
    await(job, "/spec/job/state", "suspended");
    await(resource, "/status/terminated/reason", "Stopped");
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
  void theDeploymentMirrorsRowsUnderMutualTlsAndItsFailuresAreShown() throws Exception {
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

        pod.environment()
            .put(
                "URUTAU_SINK_URI",
                "jdbc:postgresql://%s:%d/none".formatted(Loopback.HOST, Loopback.freePort()));
        assertFailingMaintenanceIsShown(pod.java(command));
        assertFailureOfTheJobIsShown(mirror, flink, job);
      }
    }
  }

  private static void assertFailingMaintenanceIsShown(ChildProcess pod) throws Exception {
    String failing = "urutau_operator_maintenance_failing{namespace=\"data\",pipeline=\"live\"} ";
    reportRun("cronjob/live-maintain", "run-1", pod.awaitExit(), pod.output());
    await("cdc/live", "/status/maintenance/failing", "true");
    JsonNode status = get("cdc/live").get("status");
    String message = status.at("/maintenance/lastFailure/message").asText();
    assertThat(message).startsWith("code=URU03").isSubstringOf(pod.output());
    assertThat(status.at("/conditions/2/message").asText())
        .contains("maintenance failed: " + message);
    operator.awaitWhileAlive("export it", () -> scrapeOperator().contains(failing + "1.0"));

    reportRun("cronjob/live-maintain", "run-2", 0, "");
    operator.awaitWhileAlive("export its end", () -> scrapeOperator().contains(failing + "0.0"));
    assertThat(get("cdc/live").at("/status/maintenance/lastFailure/job").asText())
        .isEqualTo("run-1");

    assertThat(monitored("urutau-operator", "urutau")).containsExactly("service/urutau-operator");
    assertThat(monitored("urutau-operator-pipelines", SPACE)).contains("service/live-dashboard");
  }

  private static void assertFailureOfTheJobIsShown(
      TestPipeline mirror, ApplicationCluster flink, String job) throws Exception {
    Awaitility.await()
        .ignoreExceptions()
        .untilAsserted(
            () ->
                mirror.source.executeAsAdmin(
                    "SELECT pg_terminate_backend(active_pid, 5000) FROM pg_replication_slots WHERE slot_name = current_database()",
                    "SELECT pg_drop_replication_slot(current_database())"));

    report("flinkdeployment/live", "FAILED", errorOf(flink.awaitFailure(job)));

    await("flinkdeployment/live", "/spec/job/state", "suspended");
    assertThat(get("cdc/live").at("/status/terminated/message").asText())
        .startsWith("code=URU01")
        .contains("slot", "Fix: ");
    String phase =
        "urutau_operator_pipeline_phase{namespace=\"data\",phase=\"Terminated\",pipeline=\"live\",reason=\"Failed\"} 1.0";
    operator.awaitWhileAlive("export it", () -> scrapeOperator().contains(phase));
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
}
