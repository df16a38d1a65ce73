package io.urutau.testing.servers;

import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Loopback;
import io.urutau.testing.SharedFixture;
import io.urutau.testing.TestDatabase;
import java.io.File;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** Apache's standalone Hive Metastore in its own JVM, on a database of the tests' Postgres. */
public final class HiveMetastoreServer {
  private static final SharedFixture<HiveMetastoreServer> SHARED =
      new SharedFixture<>(HiveMetastoreServer::new);
  private static final String VERSION = ServerVersions.of("hive");

  private final AtomicInteger catalogs = new AtomicInteger(1000);
  private final TestDatabase database = PostgresServer.shared().newDatabase();
  private final int port = Loopback.freePort();

  private HiveMetastoreServer() {
    Path release =
        ServerInstallation.ofMavenArchive(
                "hive-" + VERSION,
                "org.apache.hive:hive-standalone-metastore-server:" + VERSION + ":tar.gz:bin")
            .resolve("apache-hive-metastore-" + VERSION + "-bin");
    database.execute(
        ChildProcess.read(
            release.resolve("scripts/metastore/upgrade/postgres/hive-schema-4.0.0.postgres.sql")));

    Path folder = ExitCleanup.temporaryFolder("metastore");
    URI login = URI.create(database.applicationUri());
    List<String> command =
        new ArrayList<>(
            List.of(
                ChildProcess.java(),
                "-Xmx512m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                release.resolve("lib") + "/*" + File.pathSeparator + libraries()));
    Map.of(
            "javax.jdo.option.ConnectionDriverName",
            "org.postgresql.Driver",
            "javax.jdo.option.ConnectionURL",
            "jdbc:postgresql://" + login.getHost() + ":" + login.getPort() + login.getPath(),
            "javax.jdo.option.ConnectionUserName",
            login.getUserInfo().split(":")[0],
            "javax.jdo.option.ConnectionPassword",
            TestDatabase.PASSWORD,
            "metastore.thrift.bind.host",
            Loopback.HOST,
            "metastore.warehouse.dir",
            folder.toUri().toString(),
            "metastore.expression.proxy",
            "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy",
            "metastore.task.threads.always",
            "org.apache.hadoop.hive.metastore.events.EventCleanerTask",
            "metastore.housekeeping.threads.on",
            "false")
        .forEach((name, value) -> command.add("-D" + name + "=" + value));
    command.addAll(
        List.of("org.apache.hadoop.hive.metastore.HiveMetaStore", "-p", Integer.toString(port)));
    ChildProcess.start("metastore", new ProcessBuilder(command).directory(folder.toFile()))
        .awaitWhileAlive(
            "listen",
            () -> {
              try (Socket socket = new Socket(Loopback.HOST, port)) {
                return socket.isConnected();
              }
            });
  }

  /** The server that all tests of this JVM share. */
  public static HiveMetastoreServer shared() {
    return SHARED.value();
  }

  public String uri() {
    return "thrift://" + Loopback.HOST + ":" + port;
  }

  /** Creates an empty catalog in the metastore, and returns the properties that choose it. */
  public Map<String, String> newCatalog(Path folder) {
    int id = catalogs.incrementAndGet();
    database.execute(
        "INSERT INTO \"CTLGS\" (\"CTLG_ID\", \"NAME\", \"LOCATION_URI\") VALUES (%d, 'test_%d', '%s')"
            .formatted(id, id, folder.toUri()));
    return Map.of("metastore.catalog.default", "test_" + id);
  }

  private static String libraries() {
    String hadoop = ServerVersions.of("hive-hadoop");
    return ServerInstallation.ofDependencies(
            "hive-libraries-" + hadoop, "hive/pom.xml", Map.of("hadoop.version", hadoop))
        + "/*";
  }
}
