package io.urutau.testing.servers;

import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Loopback;
import io.urutau.testing.SharedFixture;
import io.urutau.testing.Unchecked;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The open-source Unity Catalog in its own JVM, with one catalog whose tables lie in a folder. */
public final class UnityCatalogServer {
  public static final String CATALOG = "unity";

  private static final SharedFixture<UnityCatalogServer> SHARED =
      new SharedFixture<>(UnityCatalogServer::new);
  private static final String VERSION = ServerVersions.of("unitycatalog");

  private final int port = Loopback.freePort();

  private UnityCatalogServer() {
    Path jars =
        ServerInstallation.ofDependencies(
            "unitycatalog-" + VERSION,
            "unitycatalog/pom.xml",
            Map.of("unitycatalog.version", VERSION));
    Path folder = ExitCleanup.temporaryFolder("unity");
    Unchecked.run(
        () -> {
          Path settings = Files.createDirectories(folder.resolve("etc/conf"));
          Files.writeString(
              settings.resolve("server.properties"),
              "server.env=dev\nserver.authorization=disable\n");
          Files.writeString(
              settings.resolve("hibernate.properties"),
              """
          hibernate.connection.driver_class=org.h2.Driver
          hibernate.connection.url=jdbc:h2:mem:unity;DB_CLOSE_DELAY=-1
          hibernate.hbm2ddl.auto=update
          """);
        });
    List<String> command =
        List.of(
            ChildProcess.java(),
            "-Xmx512m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            jars + "/*",
            "io.unitycatalog.server.UnityCatalogServer",
            "--port",
            Integer.toString(port));
    HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    HttpRequest create =
        HttpRequest.newBuilder(URI.create(api() + "/catalogs"))
            .header("Content-Type", "application/json")
            .POST(
                HttpRequest.BodyPublishers.ofString(
                    "{\"name\": \"%s\", \"storage_root\": \"file://%s\"}"
                        .formatted(CATALOG, folder.resolve("warehouse"))))
            .build();
    NetworkNamespace.start("unity", port, command, folder)
        .awaitWhileAlive(
            "create a catalog",
            () ->
                client.send(create, HttpResponse.BodyHandlers.discarding()).statusCode()
                    == HttpURLConnection.HTTP_OK);
  }

  /** The server that all tests of this JVM share. */
  public static UnityCatalogServer shared() {
    return SHARED.value();
  }

  public String uri() {
    return api() + "/iceberg";
  }

  private String api() {
    return "http://" + Loopback.HOST + ":" + port + "/api/2.1/unity-catalog";
  }
}
