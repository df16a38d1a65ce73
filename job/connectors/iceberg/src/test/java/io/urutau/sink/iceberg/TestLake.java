package io.urutau.sink.iceberg;

import io.urutau.lake.LakeSettings;
import io.urutau.plan.SinkPlan;
import io.urutau.testing.servers.AzuriteServer;
import io.urutau.testing.servers.FakeGcs;
import io.urutau.testing.servers.HiveMetastoreServer;
import java.nio.file.Path;
import java.util.Map;

/** The lakes whose catalog or storage needs a jar of the sdk folder. */
enum TestLake {
  HIVE,
  AZURE,
  GCS;

  /** Returns the plan of an empty lake. */
  SinkPlan create(Path folder) {
    return switch (this) {
      case HIVE ->
          IcebergTestPlans.of(
              LakeSettings.HIVE,
              HiveMetastoreServer.shared().uri(),
              folder.resolve("warehouse").toString(),
              HiveMetastoreServer.shared().newCatalog(folder));
      case AZURE ->
          inSqlite(
              folder,
              AzuriteServer.shared().newWarehouse(),
              AzuriteServer.shared().fileIoProperties());
      case GCS ->
          inSqlite(folder, FakeGcs.shared().newWarehouse(), FakeGcs.shared().fileIoProperties());
    };
  }

  static SinkPlan inSqlite(Path folder, String warehouse, Map<String, String> properties) {
    return IcebergTestPlans.of(
        LakeSettings.JDBC, "jdbc:sqlite:" + folder.resolve("catalog.db"), warehouse, properties);
  }
}
