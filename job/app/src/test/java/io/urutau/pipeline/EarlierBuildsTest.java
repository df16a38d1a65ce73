package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.source.SourceTable;
import io.urutau.source.postgres.catalog.PostgresTableDefinition;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TableState;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.MovableFileIO;
import io.urutau.testing.servers.MySqlServer;
import io.urutau.testing.servers.PostgresServer;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Continues pipelines from lakes that earlier builds wrote. A failure here means that users cannot
 * upgrade: fix the product, and never a kept lake or the statements that it was written from.
 *
 * <p>{@code -DkeepLakes=VERSION} adds those of this build.
 */
class EarlierBuildsTest {
  private static final Path KEPT = Path.of("src/test/resources/lakes");
  private static final String KEEP = "keepLakes";
  private static final int ITEMS = 20_000;

  @TempDir Path folder;

  static List<String> versions() throws IOException {
    try (Stream<Path> kept = Files.list(KEPT)) {
      return kept.map(version -> version.getFileName().toString()).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("versions")
  void aMySqlPipelineGoesOnAndCopiesNothingAgain(String version) throws IOException {
    goOnFromMySql(version, false);
  }

  @Test
  void afterAFailoverOnlyTheUnfinishedCopyBeginsAgain() throws IOException {
    goOnFromMySql(versions().get(0), true);
  }

  private void goOnFromMySql(String version, boolean failedOver) throws IOException {
    restore(version, SqlEngine.MYSQL);
    try (MySqlServer server = MySqlServer.start(Map.of());
        TestPipeline mirror = mirror(SqlEngine.MYSQL, server.newDatabase());
        JdbcCatalog catalog = catalog()) {
      if (!failedOver) {
        nameServer(mirror.source.query("SELECT @@server_uuid").get(0).get(0));
      }
      fill(mirror);
      change(mirror);
      fillItems(mirror);
      mirror.table("items", "primaryKey: [id]");
      LakeReader lake = LakeReader.in(catalog);
      assertThat(lake.table("orders").currentSnapshot().summary().get("total-position-deletes"))
          .isNotEqualTo("0");
      assertThat(mirror.state("items").copy().finishedChunks().get(0)).isTrue();
      assertThat(mirror.state("items").copy().allChunksFinished()).isFalse();
      // Only a new copy would bring these into the lake.
      markFirstRows(mirror, "note = upper(note)");
      boolean old =
          mirror.source.query("SELECT version()").get(0).get(0).toString().startsWith("8.0.");
      mirror.source.executeAsAdmin(
          old ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS",
          "SET GLOBAL gtid_purged = '" + mirror.record().progress().position().label() + "'");

      mirror.source.execute(
          "UPDATE orders SET total = 0 WHERE id % 7 = 0",
          "DELETE FROM orders WHERE id % 11 = 0",
          "ALTER TABLE orders ADD extra int",
          "INSERT INTO orders VALUES (3, 3, '2024-03-03', 'back', 3)",
          "INSERT INTO journal VALUES (3, 'later')",
          "UPDATE items SET note = 'later' WHERE id IN (2, " + ITEMS + ")",
          "DELETE FROM items WHERE id = 3");
      mirror.catchUp();

      markFirstRows(mirror, "note = lower(note)");
      if (failedOver) {
        mirror.source.execute("UPDATE items SET note = upper(note) WHERE id = 1");
      }
      for (String table : List.of("orders", "journal", "items")) {
        lake.assertHolds(table, mirror.source.query("SELECT * FROM " + table));
      }
      assertThat(lake.table("journal").schema().columns()).as("the columns that it had").hasSize(2);

      assertThat(catalog.listTables(Namespace.of("lake")))
          .map(TableIdentifier::name)
          .containsExactlyInAnyOrder("orders", "journal", "items", "urutau_pipeline_test1");
      markFirstRows(mirror, "note = 'after the upgrade'");
      mirror.catchUp();
      for (String table : List.of("orders", "journal", "items")) {
        assertThat(lake.table(table).refs()).containsOnlyKeys("main");
      }
    }
  }

  /** No new server can be given the identifier and the slot of the one that wrote it. */
  @ParameterizedTest
  @MethodSource("versions")
  void aPostgresPipelinesStateOpensWhole(String version) throws IOException {
    restore(version, SqlEngine.POSTGRES);
    try (PostgresServer server = PostgresServer.start(Map.of());
        TestPipeline mirror = mirror(SqlEngine.POSTGRES, server.newDatabase());
        JdbcCatalog catalog = catalog()) {
      fill(mirror);
      change(mirror);
      PipelineRecord.RecordedProgress progress = mirror.record().progress();

      for (String table : List.of("orders", "journal")) {
        TableState state = mirror.state(table);
        SourceTable source = state.published().source();
        assertThat(progress.tables().get("lake." + table).sequence()).isEqualTo(state.sequence());
        assertThat(
                Lsn.parse(progress.position().token())
                    .covers(Lsn.parse(state.published().position().token())))
            .isTrue();
        assertThat(PostgresTableDefinition.of(source).schema()).isEqualTo(source.schema());
        LakeReader.in(catalog).assertHolds(table, mirror.source.query("SELECT * FROM " + table));
      }
      assertThatThrownBy(mirror::catchUp).hasMessageContaining(PostgresCodes.OTHER_SERVER.id());
    }
  }

  @Test
  @EnabledIfSystemProperty(named = KEEP, matches = ".+")
  void keepsALakeOfMySqlWithHalfACopy() throws IOException {
    try (MySqlServer server = MySqlServer.start(Map.of());
        TestPipeline mirror = mirror(SqlEngine.MYSQL, server.newDatabase())) {
      // Made first, so that the record ends as far in the log as the copy stands.
      fillItems(mirror);
      mirrorChanges(mirror);
      mirror.table("items", "primaryKey: [id]");
      try (TestJob job = TestJob.start(mirror.run(false, 500, 1))) {
        job.awaitThat(
            () -> assertThat(mirror.state("items").copy().finishedChunks().get(0)).isTrue());
      }
      assertThat(mirror.state("items").copy().allChunksFinished()).isFalse();
    }
    keep(SqlEngine.MYSQL);
  }

  @Test
  @EnabledIfSystemProperty(named = KEEP, matches = ".+")
  void keepsALakeOfPostgres() throws IOException {
    try (PostgresServer server = PostgresServer.start(Map.of());
        TestPipeline mirror = mirror(SqlEngine.POSTGRES, server.newDatabase())) {
      mirrorChanges(mirror);
      assertThat(mirror.state("orders").published()).isNotNull();
    }
    keep(SqlEngine.POSTGRES);
  }

  /** The database is its server's first, and so has the same name each time. */
  private TestPipeline mirror(SqlEngine engine, TestDatabase database) {
    TestPipeline mirror = new TestPipeline(engine, database, folder);
    mirror.sinkKeys.put("warehouse", MovableFileIO.WAREHOUSE);
    mirror.sinkKeys.put("properties", MovableFileIO.in(folder.resolve("warehouse")));
    mirror.sinkKeys.put("formatVersion", engine == SqlEngine.MYSQL ? 2 : 3);
    return mirror.table("orders", "primaryKey: [id]").table("journal", "writeMode: append");
  }

  private JdbcCatalog catalog() {
    Map<String, String> properties = new HashMap<>(MovableFileIO.in(folder.resolve("warehouse")));
    properties.put("uri", "jdbc:sqlite:" + folder.resolve("catalog.db"));
    properties.put("warehouse", MovableFileIO.WAREHOUSE);
    JdbcCatalog catalog = new JdbcCatalog();
    catalog.initialize("urutau", properties);
    return catalog;
  }

  private static void mirrorChanges(TestPipeline mirror) {
    fill(mirror);
    mirror.catchUp();
    change(mirror);
    mirror.catchUp();
  }

  private static void fill(TestPipeline mirror) {
    mirror.source.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, total decimal(9, 2), due date, note varchar(20))",
        "CREATE TABLE journal (id int, note varchar(20))",
        "INSERT INTO orders SELECT n, n * 1.25, DATE '2024-02-29', concat('order ', n) FROM "
            + mirror.engine.numbers(50),
        "INSERT INTO journal VALUES (1, 'copied')");
  }

  private static void change(TestPipeline mirror) {
    mirror.source.execute(
        "UPDATE orders SET note = 'changed' WHERE id % 5 = 0",
        "DELETE FROM orders WHERE id % 3 = 0", "INSERT INTO journal VALUES (2, 'logged')");
  }

  private static void fillItems(TestPipeline mirror) {
    mirror.source.execute(
        "CREATE TABLE items (id int PRIMARY KEY, note varchar(20))",
        "INSERT INTO items SELECT n, 'item' FROM " + mirror.engine.numbers(ITEMS),
        "ANALYZE TABLE items");
  }

  private static void markFirstRows(TestPipeline mirror, String assignment) {
    for (String table : List.of("orders", "journal", "items")) {
      mirror.source.execute("UPDATE %s SET %s WHERE id = 1".formatted(table, assignment));
    }
  }

  private static Path archive(String version, SqlEngine engine) {
    return KEPT.resolve(version).resolve(engine.name().toLowerCase(Locale.ROOT) + ".zip.gz");
  }

  private void restore(String version, SqlEngine engine) throws IOException {
    try (ZipInputStream zip =
        new ZipInputStream(new GZIPInputStream(Files.newInputStream(archive(version, engine))))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        Path file = folder.resolve(entry.getName());
        Files.createDirectories(file.getParent());
        Files.copy(zip, file);
      }
    }
  }

  /** A position names the server that it was read on, and each new server has another name. */
  private void nameServer(Object uuid) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(each -> each.toString().endsWith(".metadata.json")).toList()) {
        Files.writeString(
            file, Files.readString(file).replaceAll(";on=[0-9a-f-]{36}", ";on=" + uuid));
      }
    }
  }

  /** Fails rather than replace a lake that is kept. */
  private void keep(SqlEngine engine) throws IOException {
    List<Path> files;
    try (Stream<Path> warehouse = Files.walk(folder.resolve("warehouse"))) {
      files =
          Stream.concat(Stream.of(folder.resolve("catalog.db")), warehouse)
              .filter(Files::isRegularFile)
              .sorted()
              .toList();
    }
    for (Path file : files) {
      assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
          .doesNotContain(folder.toString(), TestDatabase.PASSWORD);
    }
    Path archive = archive(System.getProperty(KEEP), engine);
    Files.createDirectories(archive.getParent());
    try (ZipOutputStream zip =
        new ZipOutputStream(
            new GZIPOutputStream(Files.newOutputStream(archive, StandardOpenOption.CREATE_NEW)))) {
      // The files are much alike, and so are compressed together.
      zip.setLevel(Deflater.NO_COMPRESSION);
      for (Path file : files) {
        zip.putNextEntry(new ZipEntry(folder.relativize(file).toString()));
        Files.copy(file, zip);
      }
    }
  }
}
