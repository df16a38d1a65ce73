package io.urutau.sink.iceberg;

import io.urutau.lake.LakeSettings;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.PartitionField;
import io.urutau.plan.ReaderLimits;
import io.urutau.plan.Secret;
import io.urutau.plan.SecretSource;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableInput;
import io.urutau.plan.TableName;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TestRows;
import io.urutau.testing.servers.RestCatalogServer;
import io.urutau.testing.servers.TestCatalog;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Builds sink plans and table routes for tests. */
final class IcebergTestPlans {
  static final TableName TARGET = new TableName("lake", "orders");

  private IcebergTestPlans() {}

  static SinkPlan of(LakeSettings settings) {
    return new SinkPlan(settings.type(), settings.namespace(), settings);
  }

  static LakeSettings settings(SinkPlan plan) {
    return plan.settings(LakeSettings.class);
  }

  static SinkPlan sqlite(Path folder, int formatVersion) {
    return of(
        new LakeSettings(
            "iceberg+jdbc",
            new Secret("jdbc:sqlite:" + folder.resolve("lake/catalog.db")),
            "lake",
            folder.resolve("ware house").toString(),
            null,
            null,
            null,
            Map.of("jdbc.synchronous", new Secret("OFF")),
            Map.of(),
            formatVersion,
            1 << 20));
  }

  static SinkPlan of(String type, String uri, String warehouse, Map<String, String> properties) {
    return of(
        new LakeSettings(
            type,
            new Secret(uri),
            "lake",
            warehouse,
            null,
            null,
            null,
            secrets(properties),
            Map.of("owner", "tests"),
            2,
            1 << 20));
  }

  static SinkPlan rest(
      RestCatalogServer server, String uri, String clientSecret, int formatVersion) {
    return rest(server, uri, new Secret(clientSecret), formatVersion);
  }

  static SinkPlan rest(
      RestCatalogServer server, String uri, SecretSource clientSecret, int formatVersion) {
    return of(
        new LakeSettings(
            "iceberg+rest",
            new Secret(uri),
            "lake",
            server.warehouse(),
            RestCatalogServer.CLIENT_ID,
            clientSecret,
            "catalog",
            secrets(server.fileIoProperties()),
            Map.of(),
            formatVersion,
            1 << 20));
  }

  static SinkPlan of(
      TestCatalog.Address catalog, String namespace, Map<String, String> tableProperties) {
    return of(
        new LakeSettings(
            "iceberg+rest",
            new Secret(catalog.uri()),
            namespace,
            catalog.warehouse(),
            null,
            null,
            null,
            secrets(catalog.properties()),
            tableProperties,
            catalog.formatVersion(),
            1 << 20));
  }

  static SinkPlan withFileSize(SinkPlan plan, long bytes) {
    return with(settings(plan), settings(plan).properties(), bytes);
  }

  static SinkPlan withMaxMetadataSize(SinkPlan plan, long bytes) {
    LakeSettings usual = settings(plan);
    return of(
        new LakeSettings(
            usual.type(),
            usual.uri(),
            usual.namespace(),
            usual.warehouse(),
            usual.clientId(),
            usual.clientSecret(),
            usual.scope(),
            usual.properties(),
            usual.tableProperties(),
            usual.formatVersion(),
            usual.targetFileSize(),
            bytes,
            null,
            null));
  }

  static SinkPlan withProperty(SinkPlan plan, String name, String value) {
    Map<String, Secret> properties = new HashMap<>(settings(plan).properties());
    properties.put(name, new Secret(value));
    return with(settings(plan), properties, settings(plan).targetFileSize());
  }

  private static SinkPlan with(LakeSettings plan, Map<String, Secret> properties, long bytes) {
    return of(
        new LakeSettings(
            plan.type(),
            plan.uri(),
            plan.namespace(),
            plan.warehouse(),
            plan.clientId(),
            plan.clientSecret(),
            plan.scope(),
            properties,
            plan.tableProperties(),
            plan.formatVersion(),
            bytes));
  }

  static SinkHarness run(SinkPlan plan, Path folder) {
    return new SinkHarness(plan, folder, route(TARGET, TestRows.ID_AND_TEXT), TestRows.ID_AND_TEXT);
  }

  static TableRoute route(TableName target, TableSchema schema, PartitionField... partitionBy) {
    List<String> key = schema.keyColumns().stream().map(Column::name).toList();
    return new TableRoute(
        new TableName("shop", "orders"),
        target,
        key.isEmpty() ? WriteMode.APPEND : WriteMode.UPSERT,
        key,
        List.of(partitionBy),
        true,
        1);
  }

  static TableRoute with(
      TableRoute route, boolean equalityDeletes, List<MaintenanceTask> maintenance) {
    return with(route, equalityDeletes, maintenance, ReaderLimits.NONE);
  }

  static TableRoute with(
      TableRoute route,
      boolean equalityDeletes,
      List<MaintenanceTask> maintenance,
      ReaderLimits readers) {
    TablePolicies usual = route.policies();
    return new TableRoute(
        route.source(),
        route.target(),
        route.writeMode(),
        route.primaryKey(),
        route.partitionBy(),
        true,
        1,
        route.selection(),
        route.metadata(),
        new TablePolicies(
            true,
            true,
            false,
            true,
            usual.onTruncate(),
            usual.bootstrap(),
            null,
            equalityDeletes,
            maintenance,
            TablePolicies.DeadLetters.NONE,
            readers),
        TableInput.LOG);
  }

  /** Leaves out io-impl, so that the sink chooses the storage by the location. */
  private static Map<String, Secret> secrets(Map<String, String> properties) {
    return properties.entrySet().stream()
        .filter(entry -> !entry.getKey().equals("io-impl"))
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> new Secret(entry.getValue())));
  }
}
