package io.urutau.testing.servers;

import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Loopback;
import io.urutau.testing.SharedFixture;
import java.nio.file.Path;

/**
 * Nessie in its own JVM. It keeps its catalog in memory, and signs its clients' requests to MinIO.
 */
public final class NessieServer {
  private static final SharedFixture<NessieServer> SHARED = new SharedFixture<>(NessieServer::new);
  private static final String VERSION = ServerVersions.of("nessie");

  /** Nessie needs a newer Java than the build does. */
  private static final ServerProgram JAVA =
      new ServerProgram(
          "openjdk",
          ServerVersions.of("nessie-java"),
          "java",
          "eclipse-temurin:" + ServerVersions.of("nessie-java"));

  private final int port = Loopback.freePort();

  private NessieServer() {
    Path jar =
        ServerInstallation.ofMavenFile(
                "nessie-" + VERSION,
                "org.projectnessie.nessie:nessie-quarkus:" + VERSION + ":jar:runner")
            .resolve("nessie-quarkus-" + VERSION + "-runner.jar");
    MinioServer minio = MinioServer.shared();
    String s3 = "-Dnessie.catalog.service.s3.default-options.";
    ProcessBuilder nessie =
        new ProcessBuilder(
            JAVA.install(),
            "-Xmx512m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-Dquarkus.http.host=" + Loopback.HOST,
            "-Dquarkus.http.port=" + port,
            "-Dquarkus.http.access-log.enabled=false",
            "-Dquarkus.management.host=" + Loopback.HOST,
            "-Dquarkus.management.port=" + Loopback.freePort(),
            "-Dquarkus.otel.sdk.disabled=true",
            "-Dnessie.catalog.default-warehouse=lake",
            "-Dnessie.catalog.warehouses.lake.location=" + minio.newWarehouse(),
            s3 + "region=us-east-1",
            s3 + "path-style-access=true",
            s3 + "endpoint=" + minio.endpoint(),
            s3 + "access-key=urn:nessie-secret:quarkus:minio",
            "-Dminio.name=" + MinioServer.ACCESS_KEY,
            "-Dminio.secret=" + MinioServer.SECRET_KEY,
            "-jar",
            jar.toString());
    ChildProcess.start("nessie", nessie.directory(ExitCleanup.temporaryFolder("nessie").toFile()))
        .awaitOutput("Listening on");
  }

  /** The server that all tests of this JVM share. */
  public static NessieServer shared() {
    return SHARED.value();
  }

  public String uri() {
    return "http://" + Loopback.HOST + ":" + port + "/iceberg";
  }
}
