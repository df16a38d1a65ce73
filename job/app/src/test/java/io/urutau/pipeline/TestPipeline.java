package io.urutau.pipeline;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.urutau.connector.InstalledDrivers;
import io.urutau.engine.MonitoringSettings;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.RecordRequests;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.sink.StoredTable;
import io.urutau.spec.ConnectorSpecs;
import io.urutau.spec.SpecCompiler;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TablePhase;
import io.urutau.state.TableState;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.KafkaServer;
import io.urutau.testing.servers.RestCatalogServer;
import io.urutau.testing.servers.TestCatalog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.jdbc.JdbcCatalog;

/** A test's source database, its lake, and the spec of a pipeline between them. */
final class TestPipeline implements AutoCloseable {
  final SqlEngine engine;
  final TestDatabase source;
  final Path folder;
  final Map<String, Object> sourceKeys = new LinkedHashMap<>();
  final Map<String, Object> sinkKeys = new LinkedHashMap<>();

  final Map<String, Object> topLevelKeys = new LinkedHashMap<>();
  private final Map<String, String> tables = new LinkedHashMap<>();
  private final String prefix;
  private LakeReader lake;
  private String commitInterval = "200ms";
  private String newName;

  /** Creates a pipeline from Kafka topics, which has no SQL engine and no source database. */
  static TestPipeline ofTopics(Path folder) {
    return new TestPipeline(null, folder);
  }

  TestPipeline(SqlEngine engine, Path folder) {
    this(engine, engine == null ? null : engine.newDatabase(), folder);
  }

  TestPipeline(SqlEngine engine, TestDatabase source, Path folder) {
    this.engine = engine;
    this.folder = folder;
    this.source = source;
    prefix =
        engine == null
            ? KafkaServer.shared().newPrefix()
            : engine == SqlEngine.POSTGRES ? "public." : source.name() + ".";
    lake = LakeReader.inSqlite(folder.resolve("catalog.db"));
    sourceKeys.putAll(
        engine == null
            ? Map.of(
                "kind",
                "kafka",
                "uri",
                KafkaServer.shared().address(),
                "partitionedByPrimaryKey",
                true)
            : Map.of("kind", engine.name().toLowerCase(Locale.ROOT), "uri", source.uri()));
    if (engine == SqlEngine.POSTGRES) {
      sourceKeys.put("slotName", source.name());
    }
    sinkKeys.put("type", "iceberg+jdbc");
    sinkKeys.put("uri", "jdbc:sqlite:" + folder.resolve("catalog.db"));
    sinkKeys.put("warehouse", folder.resolve("warehouse").toString());
    sinkKeys.put("namespace", "lake");
  }

  /** Lists a table, with further keys as YAML such as {@code primaryKey: [id]}. */
  TestPipeline table(String name, String keys) {
    tables.put(name, keys);
    return this;
  }

  TestPipeline without(String name) {
    tables.remove(name);
    return this;
  }

  /** Gives the spec another {@code pipeline}. {@link #name} stays the original one. */
  TestPipeline renamed(String name) {
    newName = name;
    return this;
  }

  TestPipeline commitInterval(String interval) {
    commitInterval = interval;
    return this;
  }

  TestPipeline into(RestCatalogServer server, Catalog client) {
    sinkKeys.put("type", "iceberg+rest");
    sinkKeys.put("uri", server.uri());
    sinkKeys.put("warehouse", server.warehouse());
    sinkKeys.put("clientId", RestCatalogServer.CLIENT_ID);
    sinkKeys.put("clientSecret", RestCatalogServer.CLIENT_SECRET);
    sinkKeys.put("properties", server.fileIoProperties());
    lake = LakeReader.in(client);
    return this;
  }

  TestPipeline into(TestCatalog.Address catalog) {
    sinkKeys.putAll(
        Map.of(
            "type",
            "iceberg+rest",
            "uri",
            catalog.uri(),
            "warehouse",
            catalog.warehouse(),
            "properties",
            catalog.properties(),
            "formatVersion",
            catalog.formatVersion()));
    return this;
  }

  /** Reads the lake through this from now on. */
  void readWith(LakeReader reader) {
    lake = reader;
  }

  LakeReader lake() {
    return lake;
  }

  /** Writes the spec as it is now, and returns its path. */
  String file() {
    ObjectMapper json = new ObjectMapper();
    StringBuilder spec = new StringBuilder();
    spec.append("pipeline: ")
        .append(newName == null ? name() : newName)
        .append("\ncommitInterval: ")
        .append(commitInterval);
    topLevelKeys.forEach((key, value) -> spec.append("\n" + key + ": " + value));
    spec.append("\nsource: ").append(json.valueToTree(sourceKeys).toString());
    spec.append("\nsink: ").append(json.valueToTree(sinkKeys).toString()).append("\ntables:\n");

    tables.forEach(
        (name, keys) -> spec.append("  - {source: '%s%s', %s}\n".formatted(prefix, name, keys)));
    try {
      return Files.writeString(folder.resolve("pipeline.yaml"), spec).toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String name() {
    return source == null ? prefix.replace(".", "-topics") : source.name().replace('_', '-');
  }

  String topic(String table) {
    return prefix + table;
  }

  PipelinePlan plan() {
    ConnectorSpecs drivers = ConnectorSpecs.installed();
    return new SpecCompiler(drivers, Map.of()).compile(Path.of(file()));
  }

  PipelineRun run(boolean untilCaughtUp, long chunkRows, int parallelChunks) {
    return new PipelineRun(
        PipelineRun.newId(),
        plan(),
        untilCaughtUp,
        true,
        chunkRows,
        parallelChunks,
        PipelineRun.DEFAULT_TASK_MAX_RETRIES,
        folder.resolve("index").toString(),
        MonitoringSettings.plain());
  }

  TestJob start() {
    return TestJob.start(run(false, 0, 0));
  }

  void catchUp() {
    try (TestJob job = TestJob.start(run(true, 0, 0))) {
      job.awaitEnd();
    }
  }

  /** A listed table's stored state, or null if it has none yet. */
  TableState state(String table) {
    PipelinePlan plan = plan();
    TableRoute route =
        plan.routes().stream()
            .filter(each -> each.target().name().equals(table))
            .findFirst()
            .orElseThrow();
    try (Sink sink =
        InstalledDrivers.sink(plan.originalName(), plan.sink(), folder.resolve("index"))) {
      return io.urutau.sink.SinkHarness.inspect(sink, route).map(StoredTable::state).orElse(null);
    }
  }

  PipelineRecord record() {
    try (Sink sink = InstalledDrivers.sink(name(), plan().sink(), folder.resolve("index"))) {
      return sink.record().orElse(null);
    }
  }

  /** The target's phase according to the pipeline record, or null if the record lacks it. */
  TablePhase phase(String table) {
    PipelineRecord record = record();
    DetachedTable detached = record.detached().get("lake." + table);
    if (detached != null) {
      return detached.phase();
    }
    PipelineRecord.RecordedTable listed = record.progress().tables().get("lake." + table);
    return listed == null
        ? null
        : listed.snapshot() == null ? TablePhase.COPYING : TablePhase.STREAMING;
  }

  TestPipeline resync(String table) {
    return request(
        (sink, targets) ->
            RecordRequests.recopy(
                sink, Map.of(targets.get(0), new RecopyRequest("a test asked", true, false))),
        table);
  }

  /** Stores a user's request for these targets, such as {@link RecordRequests#pause}. */
  TestPipeline request(BiConsumer<Sink, List<TableName>> request, String... targets) {
    try (Sink sink = InstalledDrivers.sink(name(), plan().sink(), folder.resolve("index"))) {
      request.accept(sink, Stream.of(targets).map(table -> new TableName("lake", table)).toList());
    }
    return this;
  }

  /** Opens the SQLite catalog, so that a test can write to the lake as another engine would. */
  JdbcCatalog openCatalog() {
    JdbcCatalog catalog = new JdbcCatalog();
    catalog.setConf(new Configuration());
    catalog.initialize(
        "urutau",
        Map.of(
            "uri", (String) sinkKeys.get("uri"), "warehouse", (String) sinkKeys.get("warehouse")));
    return catalog;
  }

  void assertEqual(String table) {
    lake.assertHolds(table, source.query("SELECT * FROM " + table));
  }

  void assertAllEqual() {
    tables.keySet().forEach(this::assertEqual);
  }

  @Override
  public void close() {
    source.close();
  }
}
