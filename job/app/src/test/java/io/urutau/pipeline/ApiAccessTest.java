package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.kube.PipelineManifests;
import io.urutau.testing.Loopback;
import io.urutau.testing.TestDatabase;
import io.urutau.web.ApiTokens;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks who may use the coordinator's HTTP server, and that one client cannot delay another. */
class ApiAccessTest {
  private final ApiClient api = new ApiClient();
  @TempDir Path folder;

  @Test
  void nothingUnderApiIsGivenOrDoneWithoutTheToken() {
    try (TestPipeline mirror = ApiClient.pipelineOfOneTable(folder);
        TestJob job = api.start(mirror)) {
      for (String path :
          List.of(
              "/api",
              "/api/v1/pipeline",
              "/api/v1/stream",
              "/api/v1/logs?token=" + ApiClient.TOKEN,
              "/%61pi/v1/tables")) {
        assertThat(api.send(api.request(path)).statusCode()).as(path).isEqualTo(401);
      }
      HttpRequest.Builder cancel =
          api.request("/api/v1/actions/cancel").header("Origin", "http://elsewhere.test");
      assertThat(
              api.send(
                      cancel
                          .copy()
                          .header("Authorization", "Bearer " + ApiTokens.digest(ApiClient.TOKEN))
                          .POST(HttpRequest.BodyPublishers.noBody()))
                  .statusCode())
          .isEqualTo(401);
      String statusOnly = "Bearer " + PipelineManifests.statusToken(ApiClient.TOKEN);
      assertThat(
              List.of(
                  api.request("/api/v1/pipeline"),
                  api.request("/api/v1/logs"),
                  cancel.copy().POST(HttpRequest.BodyPublishers.noBody())))
          .map(request -> api.send(request.header("Authorization", statusOnly)).statusCode())
          .containsExactly(200, 401, 401);
      HttpResponse<String> preflight =
          api.send(cancel.method("OPTIONS", HttpRequest.BodyPublishers.noBody()));
      assertThat(preflight.headers().map().keySet())
          .noneMatch(header -> header.startsWith("access-control"));
      assertThat(api.send(api.signed("actions/cancel")).statusCode()).isEqualTo(405);
      assertThat(
              api.send(
                      api.signed("actions/cancel")
                          .POST(HttpRequest.BodyPublishers.ofString("x".repeat(2_000))))
                  .statusCode())
          .isEqualTo(413);
      assertThat(api.send(api.request("/" + "x".repeat(20_000))).statusCode()).isEqualTo(414);
      assertThat(api.send(api.request("/assets/log4j2-text.properties")).statusCode())
          .isEqualTo(404);
      assertThat(api.send(api.signed("tables/lake.100%25")).statusCode()).isEqualTo(404);
      for (String query : List.of("limit=-1", "before=first", "level=loud")) {
        assertThat(api.send(api.signed("events?" + query)).statusCode()).as(query).isEqualTo(400);
      }

      String everything =
          Stream.of("pipeline", "tables", "workers", "events", "logs")
              .map(resource -> api.get(resource).toString())
              .collect(Collectors.joining());
      assertThat(everything)
          .contains("lake.t")
          .doesNotContain(TestDatabase.PASSWORD, ApiClient.TOKEN, "a row's value");
      job.awaitThat(() -> assertThat(api.status()).isEqualTo("healthy"));
    }
  }

  @Test
  void theStreamTellsOfACommitWhileOtherClientsStall() throws IOException {
    List<Socket> stalled = new ArrayList<>();
    try (TestPipeline mirror = ApiClient.pipelineOfOneTable(folder);
        TestJob job = api.start(mirror);
        Stream<String> lines = api.stream()) {
      String request =
          "GET /api/v1/stream HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer "
              + ApiClient.TOKEN
              + "\r\n\r\n";
      while (stalled.size() < 31) {
        Socket client = new Socket(Loopback.HOST, api.port());
        stalled.add(client);
        client.getOutputStream().write(request.getBytes(StandardCharsets.UTF_8));
        assertThat(client.getInputStream().readNBytes(12)).asString().endsWith("200");
      }
      assertThat(api.send(api.signed("stream")).statusCode()).isEqualTo(503);

      mirror.source.execute("INSERT INTO t VALUES (2, '')");
      List<String> heard = lines.takeWhile(line -> !line.contains("\"rows_total\":2")).toList();
      assertThat(heard).startsWith("event: snapshot").contains("event: event", "event: state");

      for (Socket client : stalled) {
        client.close();
      }
      job.awaitThat(
          () -> {
            try (Stream<String> again = api.stream()) {
              assertThat(again.findFirst()).contains("event: snapshot");
            }
          });
    }
  }
}
