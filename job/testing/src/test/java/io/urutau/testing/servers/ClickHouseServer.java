package io.urutau.testing.servers;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Loopback;
import io.urutau.testing.SharedFixture;
import io.urutau.testing.Unchecked;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * ClickHouse's own engine, from its makers' package chdb, behind a small HTTP front. Up to eight
 * statements run at once.
 */
public final class ClickHouseServer {
  /** No output may ever contain it. */
  public static final String PASSWORD = "s3cret-of-clickhouse";

  private static final SharedFixture<ClickHouseServer> SHARED =
      new SharedFixture<>(ClickHouseServer::new);
  private static final String VERSION = ServerVersions.of("chdb");

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final AtomicInteger databases = new AtomicInteger();
  private final int port = Loopback.freePort();
  private final Path files = ExitCleanup.temporaryFolder("clickhouse-files");

  private ClickHouseServer() {
    Path library = ServerInstallation.ofNpmPackage("chdb", VERSION).resolve("node_modules/chdb");
    // The script may be in a jar, where Node cannot read it.
    Path front = ExitCleanup.temporaryFolder("clickhouse-front").resolve("front.js");
    Unchecked.call(
        () -> {
          try (InputStream script =
              ClickHouseServer.class.getResourceAsStream("clickhouse-front.js")) {
            return Files.copy(script, front);
          }
        });
    ChildProcess.start(
            "clickhouse",
            new ProcessBuilder(
                    "node",
                    front.toString(),
                    library.toString(),
                    ExitCleanup.temporaryFolder("clickhouse").toString(),
                    Integer.toString(port),
                    PASSWORD)
                .directory(files.toFile()))
        .awaitOutput("ready");
  }

  /** The server that all tests of this JVM share. */
  public static ClickHouseServer shared() {
    return SHARED.value();
  }

  /** The folder whose files its table functions, such as icebergLocal, may read. */
  public Path files() {
    return files;
  }

  public int port() {
    return port;
  }

  public String uri() {
    return "clickhouse://urutau:%s@%s:%d".formatted(PASSWORD, Loopback.HOST, port);
  }

  /**
   * Creates an account whose profile has these settings, and returns its URI.
   *
   * @param proxied whether to simulate a proxy that drops the settings of the account's requests
   */
  public String newAccount(Map<String, String> profile, boolean proxied) {
    return newAccount(Map.of("profile", profile, "proxied", proxied));
  }

  /**
   * Creates an account to which the server claims to be an older version, and returns its URI.
   * Asked for a time after 2299, it then shows the last one that it knows.
   *
   * @param lacks the settings that this version does not know
   * @param profile settings that make the engine behave as this version does
   */
  public String newAccountOfVersion(
      String version, List<String> lacks, Map<String, String> profile) {
    return newAccount(Map.of("profile", profile, "version", version, "lacks", lacks));
  }

  /** Creates an account whose large requests the server stops reading, and returns its URI. */
  public String newDeafAccount() {
    return newAccount(Map.of("profile", Map.of(), "deaf", true));
  }

  private String newAccount(Map<String, Object> traits) {
    String user = "user_" + databases.incrementAndGet();
    ObjectNode account = new ObjectMapper().valueToTree(traits);
    post("/account", account.put("user", user).toString());
    return uri().replace("//urutau:", "//" + user + ":");
  }

  /** The name of a database that no other test uses, and that is not made yet. */
  public String newDatabase() {
    return "test_" + databases.incrementAndGet();
  }

  /** The lines of a statement's answer, with tabs between the values. */
  public List<String> query(String sql) {
    return post("/", sql).lines().toList();
  }

  /**
   * Makes the server run the next statement that matches, and then close the connection without a
   * reply.
   */
  public void loseReplyTo(String pattern) {
    post("/lose-reply", pattern);
  }

  private String post(String path, String body) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://" + Loopback.HOST + ":" + port + path))
            .header("X-ClickHouse-Key", PASSWORD)
            .POST(HttpRequest.BodyPublishers.ofString(body))
            .build();
    HttpResponse<String> answer =
        Unchecked.call(() -> client.send(request, HttpResponse.BodyHandlers.ofString()));
    assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
    return answer.body();
  }
}
