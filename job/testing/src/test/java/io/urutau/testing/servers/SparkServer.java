package io.urutau.testing.servers;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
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
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Spark SQL with Iceberg's runtime for it, behind a small HTTP front. It has a JVM and a class path
 * of its own, since Iceberg's runtimes for Spark and for Flink have the same classes.
 */
public final class SparkServer {
  private static final SharedFixture<SparkServer> SHARED = new SharedFixture<>(SparkServer::new);
  private static final String VERSION = ServerVersions.of("spark");
  private static final String ICEBERG = ServerVersions.of("iceberg");

  private static final List<String> OPENED_PACKAGES =
      List.of(
          "java.lang",
          "java.lang.invoke",
          "java.nio",
          "java.util",
          "sun.nio.ch",
          "sun.util.calendar");
  private static final Map<String, String> SETTINGS =
      Map.of(
          "master", "local[1]",
          "app.name", "urutau-tests",
          "ui.enabled", "false",
          "driver.host", Loopback.HOST,
          "driver.bindAddress", Loopback.HOST,
          "sql.shuffle.partitions", "1",
          "sql.session.timeZone", "UTC",
          "sql.datetime.java8API.enabled", "true");

  private final int port = Loopback.freePort();
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final AtomicInteger sessions = new AtomicInteger();

  private SparkServer() {
    Path folder = ExitCleanup.temporaryFolder("spark");
    Path jars = install();
    List<String> command =
        new ArrayList<>(
            List.of(
                ChildProcess.java(),
                "-Xmx1g",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Dsun.net.httpserver.nodelay=true",
                "-Djava.io.tmpdir=" + folder));
    OPENED_PACKAGES.forEach(name -> command.add("--add-opens=java.base/" + name + "=ALL-UNNAMED"));
    SETTINGS.forEach((name, value) -> command.add("-Dspark." + name + "=" + value));
    command.addAll(
        List.of(
            "-cp",
            jars + "/*",
            unpack("SparkFront.java", folder),
            Loopback.HOST,
            Integer.toString(port)));
    ProcessBuilder spark = new ProcessBuilder(command).directory(folder.toFile());
    spark.environment().put("SPARK_LOCAL_IP", Loopback.HOST);
    ChildProcess.start("spark", spark).awaitOutput("Spark is ready");
  }

  /** The Spark that all tests of this JVM share. */
  public static SparkServer shared() {
    return SHARED.value();
  }

  /**
   * Opens a session on the SQLite catalog that a pipeline writes to. Its queries name a table as
   * {@code lake.orders}, and always see its newest snapshot.
   */
  public Session session(String jdbcUri, String warehouse) {
    Session session = new Session(sessions.incrementAndGet());
    // A JDBC catalog shows only the tables that were created under its name.
    Map.of(
            "catalog.urutau",
            "org.apache.iceberg.spark.SparkCatalog",
            "catalog.urutau.type",
            "jdbc",
            "catalog.urutau.uri",
            jdbcUri,
            "catalog.urutau.warehouse",
            warehouse,
            "catalog.urutau.cache-enabled",
            "false")
        .forEach((name, value) -> session.query("SET `spark.sql." + name + "`=" + value));
    session.query("SET spark.sql.defaultCatalog=urutau");
    return session;
  }

  /** A Spark session, which has its own catalogs and settings. */
  public final class Session {
    private final URI uri;

    private Session(int number) {
      uri = URI.create("http://" + Loopback.HOST + ":" + port + "/" + number);
    }

    /**
     * Returns the rows of a query, with each value as text or null. Bytes are in hex, and times as
     * {@code java.time} prints them. A list, a map or a struct is in brackets: {@code [a=1, b=2]}.
     */
    public List<List<String>> query(String sql) {
      HttpRequest request =
          HttpRequest.newBuilder(uri)
              .timeout(Duration.ofMinutes(2))
              .POST(HttpRequest.BodyPublishers.ofString(sql))
              .build();
      HttpResponse<String> response =
          Unchecked.call(() -> client.send(request, HttpResponse.BodyHandlers.ofString()));
      if (response.statusCode() != 200) {
        throw new IllegalStateException("Spark refused " + sql + ": " + response.body());
      }
      return Unchecked.call(
          () ->
              new ObjectMapper()
                  .readValue(response.body(), new TypeReference<List<List<String>>>() {}));
    }
  }

  private static Path install() {
    return ServerInstallation.ofDependencies(
        "spark-" + VERSION + "-iceberg-" + ICEBERG,
        "spark/pom.xml",
        Map.of(
            "spark.version",
            VERSION,
            "spark.line",
            VERSION.substring(0, VERSION.lastIndexOf('.')),
            "iceberg.version",
            ICEBERG,
            "sqlite.version",
            ServerVersions.of("sqlite")));
  }

  private static String unpack(String name, Path folder) {
    Path file = folder.resolve(name);
    Unchecked.run(
        () -> {
          try (InputStream resource = SparkServer.class.getResourceAsStream("spark/" + name)) {
            Files.copy(resource, file);
          }
        });
    return file.toString();
  }
}
