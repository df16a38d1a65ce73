package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.urutau.engine.ListenAddress;
import io.urutau.engine.MonitoringSettings;
import io.urutau.engine.PipelineRun;
import io.urutau.testing.Loopback;
import io.urutau.testing.Unchecked;
import io.urutau.web.ApiTokens;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A client of a coordinator's HTTP server. */
record ApiClient(int port) {
  static final String TOKEN = "t0ken-of-the-tests";

  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  ApiClient() {
    this(Loopback.freePort());
  }

  String address() {
    return Loopback.HOST + ":" + port;
  }

  /** Returns the run with its HTTP server on this client's port. */
  PipelineRun serving(PipelineRun run) {
    MonitoringSettings usual = run.monitoring();
    return run.with(
        new MonitoringSettings(
            usual.log(),
            new MonitoringSettings.HttpListener(
                new ListenAddress(Loopback.HOST, port), ApiTokens.digest(TOKEN)),
            usual.eventLog(),
            usual.limits()));
  }

  HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create("http://" + address() + path))
        .timeout(Duration.ofSeconds(30));
  }

  HttpRequest.Builder signed(String resource) {
    return request("/api/v1/" + resource).header("Authorization", "Bearer " + TOKEN);
  }

  HttpResponse<String> send(HttpRequest.Builder request) {
    return Unchecked.call(() -> CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofString()));
  }

  /** The lines of the event stream, as they come. */
  Stream<String> stream() {
    return Unchecked.call(
            () -> CLIENT.send(signed("stream").build(), HttpResponse.BodyHandlers.ofLines()))
        .body();
  }

  JsonNode get(String resource) {
    return json(send(signed(resource)));
  }

  void act(String action) {
    assertThat(json(send(signed("actions/" + action).POST(HttpRequest.BodyPublishers.noBody()))))
        .hasToString("{\"ok\":true}");
  }

  String status() {
    return get("pipeline").get("status").asText();
  }

  List<String> problems() {
    return get("pipeline").get("problems").findValuesAsText("code");
  }

  /** Each series of {@code /metrics}, as it is written there, with its value. */
  Map<String, Double> metrics() {
    return send(request("/metrics"))
        .body()
        .lines()
        .filter(line -> !line.startsWith("#"))
        .collect(
            Collectors.toMap(
                line -> line.substring(0, line.lastIndexOf(' ')),
                line -> Double.valueOf(line.substring(line.lastIndexOf(' ')))));
  }

  static JsonNode json(HttpResponse<String> response) {
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return Unchecked.call(() -> new ObjectMapper().readTree(response.body()));
  }

  static TestPipeline pipelineOfOneTable(Path folder) {
    TestPipeline mirror =
        new TestPipeline(SqlEngine.POSTGRES, folder).table("t", "primaryKey: [id]");
    mirror.source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, note text)",
        "INSERT INTO t VALUES (1, 'a row''s value')");
    return mirror;
  }

  /** Starts a run that serves this client, and waits until all of its tables stream. */
  TestJob start(TestPipeline mirror) {
    return awaitStreaming(TestJob.start(serving(mirror.run(false, 0, 0))));
  }

  TestJob awaitStreaming(TestJob job) {
    job.awaitThat(
        () -> {
          assertThat(get("pipeline").get("run_id").asText()).isEqualTo(job.runId());
          assertThat(get("tables").findValuesAsText("status")).containsOnly("streaming");
        });
    return job;
  }
}
