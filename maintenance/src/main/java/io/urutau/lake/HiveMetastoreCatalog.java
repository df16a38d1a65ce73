package io.urutau.lake;

import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.IMetaStoreClient;
import org.apache.hadoop.hive.metastore.api.InvalidOperationException;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.common.DynFields;
import org.apache.iceberg.hive.HiveCatalog;
import org.apache.iceberg.hive.HiveClientPool;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.thrift.TException;

/**
 * Iceberg's catalog for a Hive Metastore, with connections of its own. Iceberg would share them
 * across the process, and close them on a thread that outlives the job.
 */
final class HiveMetastoreCatalog extends HiveCatalog {
  private static final int CONNECTIONS = 8;
  private static final Map<String, String> DEFAULTS =
      Map.of(
          "hive.metastore.client.socket.timeout", "120s",
          "hive.metastore.connect.retries", "1",
          "iceberg.hive.lock-timeout-ms", "30000",
          "iceberg.hive.lock-creation-timeout-ms", "30000");

  private final Connections connections;

  private HiveMetastoreCatalog(String name, Map<String, String> properties) {
    Configuration configuration = new Configuration();
    DEFAULTS.forEach(configuration::set);
    properties.forEach(configuration::set);
    setConf(configuration);
    initialize(name, properties);
    int size =
        PropertyUtil.propertyAsInt(properties, CatalogProperties.CLIENT_POOL_SIZE, CONNECTIONS);
    connections = new Connections(size, getConf());
    DynFields.builder().hiddenImpl(HiveCatalog.class, "clients").build(this).set(connections);
  }

  /** Each property is both a property of the catalog and a setting of Hive and Hadoop. */
  static Catalog open(String name, Map<String, String> properties) {
    return new HiveMetastoreCatalog(name, properties);
  }

  /** The metastore ignores case, so {@code Orders} and {@code orders} would share one table. */
  @Override
  public TableOperations newTableOps(TableIdentifier table) {
    String name = table.toString();
    if (!name.matches("[a-z0-9_]{1,128}\\.[a-z0-9_]{1,128}")) {
      throw LakeCodes.HIVE_NAME.error(
          name, name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9_.]", "_"));
    }
    return super.newTableOps(table);
  }

  @Override
  public void close() throws IOException {
    try (connections) {
      super.close();
    }
  }

  private static final class Connections extends HiveClientPool {
    private static final String COLUMN_CHECK =
        "hive.metastore.disallow.incompatible.col.type.changes";

    Connections(int size, Configuration configuration) {
      super(size, configuration);
    }

    /**
     * The metastore compares a table's old and new columns by position, and so refuses most changes
     * that drop or move one. Iceberg finds columns by their ids, so this turns that check off for
     * the connection.
     */
    @Override
    public <R> R run(Action<R, IMetaStoreClient, TException> action, boolean retry)
        throws TException, InterruptedException {
      return super.run(
          client -> {
            try {
              return action.run(client);
            } catch (InvalidOperationException refused) {
              if (!String.valueOf(refused.getMessage()).contains("types incompatible")) {
                throw refused;
              }
              client.setMetaConf(COLUMN_CHECK, "false");
              return action.run(client);
            }
          },
          retry);
    }
  }
}
