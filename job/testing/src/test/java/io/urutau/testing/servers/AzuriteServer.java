package io.urutau.testing.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Loopback;
import io.urutau.testing.SharedFixture;
import io.urutau.testing.Unchecked;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Microsoft's emulator of Azure Blob Storage, with one account and one container. */
public final class AzuriteServer {
  public static final String ACCOUNT = "urutau";

  /** The host in the account's locations. The properties redirect it, so it is never looked up. */
  public static final String HOST = ACCOUNT + ".dfs.invalid";

  /** No output may ever contain it. */
  public static final String KEY =
      Base64.getEncoder().encodeToString("s3cret-of-the-container".getBytes(UTF_8));

  private static final SharedFixture<AzuriteServer> SHARED =
      new SharedFixture<>(AzuriteServer::new);
  private static final String VERSION = ServerVersions.of("azurite");

  private final AtomicInteger warehouses = new AtomicInteger();
  private final int port = Loopback.freePort();

  private AzuriteServer() {
    Path home = ServerInstallation.ofNpmPackage("azurite", VERSION);
    ProcessBuilder azurite =
        new ProcessBuilder(
                "node",
                home.resolve("node_modules/azurite/dist/src/blob/main.js").toString(),
                "--blobHost=" + Loopback.HOST,
                "--blobPort=" + port,
                "--inMemoryPersistence",
                "--silent",
                "--disableTelemetry",
                "--skipApiVersionCheck")
            .directory(ExitCleanup.temporaryFolder("azurite").toFile());
    azurite.environment().put("AZURITE_ACCOUNTS", ACCOUNT + ":" + KEY);
    ChildProcess.start("azurite", azurite).awaitOutput("successfully listens");
    URI container = URI.create(endpoint() + "/lake?restype=container&" + sasToken("rwlc"));
    HttpRequest create =
        HttpRequest.newBuilder(container).PUT(HttpRequest.BodyPublishers.noBody()).build();
    HttpResponse<String> answer =
        Unchecked.call(
            () ->
                HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .build()
                    .send(create, HttpResponse.BodyHandlers.ofString()));
    assertThat(answer.statusCode()).as(answer.body()).isEqualTo(201);
  }

  /** The server that all tests of this JVM share. */
  public static AzuriteServer shared() {
    return SHARED.value();
  }

  /** An {@code abfss://} location in the container that no other test uses. */
  public String newWarehouse() {
    return "abfss://lake@" + HOST + "/warehouse-" + warehouses.incrementAndGet();
  }

  /** What an Iceberg catalog needs to reach the container with the account's key. */
  public Map<String, String> fileIoProperties() {
    return Map.of(
        "adls.connection-string." + HOST,
        endpoint(),
        "adls.auth.shared-key.account.name",
        ACCOUNT,
        "adls.auth.shared-key.account.key",
        KEY);
  }

  /** A token for the whole account, with permissions such as {@code rl} to read and list. */
  public String sasToken(String permissions) {
    String version = "2019-12-12";
    String expiry =
        Instant.now().plus(1, ChronoUnit.DAYS).truncatedTo(ChronoUnit.SECONDS).toString();
    String signed =
        String.join("\n", ACCOUNT, permissions, "b", "sco", "", expiry, "", "", version, "");
    byte[] signature =
        Unchecked.call(
            () -> {
              Mac mac = Mac.getInstance("HmacSHA256");
              mac.init(new SecretKeySpec(Base64.getDecoder().decode(KEY), "HmacSHA256"));
              return mac.doFinal(signed.getBytes(UTF_8));
            });
    return "sv=%s&ss=b&srt=sco&sp=%s&se=%s&sig=%s"
        .formatted(
            version,
            permissions,
            URLEncoder.encode(expiry, UTF_8),
            URLEncoder.encode(Base64.getEncoder().encodeToString(signature), UTF_8));
  }

  private String endpoint() {
    return "http://" + Loopback.HOST + ":" + port + "/" + ACCOUNT;
  }
}
