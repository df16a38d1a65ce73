package io.urutau.lake;

import io.urutau.lake.storage.LakeSdks;
import io.urutau.lake.storage.SchemeFileIO;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.rest.RESTCatalog;

/** Opens the REST, JDBC, Glue or Hive catalog that the sink's settings describe. */
final class CatalogFactory {

  private static final String NAME = "catalog-name";
  private static final Set<String> KNOWN_STORAGE =
      Set.of(SchemeFileIO.class.getName(), S3FileIO.class.getName());
  private static final Map<String, String> DEFAULTS =
      Map.of(
          NAME,
          "urutau",
          CatalogProperties.FILE_IO_IMPL,
          SchemeFileIO.class.getName(),
          "rest.client.connection-timeout-ms",
          "4000",
          "rest.client.socket-timeout-ms",
          "12000",
          "rest.client.max-retries",
          "1",
          "token-exchange-enabled",
          "false",
          "http-client.apache.connection-timeout-ms",
          "3000",
          "http-client.apache.socket-timeout-ms",
          "12000",
          "s3.retry.num-retries",
          "2",
          "s3.retry.min-wait-ms",
          "200");

  private CatalogFactory() {}

  /**
   * Connects to the catalog. Returns empty if it is a JDBC catalog whose tables do not exist yet,
   * unless {@code create} is true.
   *
   * @param login the properties with which a REST catalog is signed in to, and asked for access to
   *     the storage
   */
  static Optional<Catalog> open(LakeSettings settings, boolean create, Map<String, String> login) {
    Map<String, String> properties = properties(settings);
    String name = Objects.requireNonNull(properties.remove(NAME));
    if (settings.type().equals(LakeSettings.REST)) {
      properties.putAll(login);
      RestAuthentication.addDefaults(settings.uri().reveal(), properties);
      return Optional.of(initialize(new RESTCatalog(), name, properties));
    }
    checkWarehouse(settings, properties);
    if (settings.type().equals(LakeSettings.GLUE)) {
      return Optional.of(
          CatalogUtil.loadCatalog(CatalogUtil.ICEBERG_CATALOG_GLUE, name, properties, null));
    }
    if (settings.type().equals(LakeSettings.HIVE)) {
      LakeSdks.HIVE.require();
      return Optional.of(HiveMetastoreCatalog.open(name, properties));
    }
    JdbcCatalogDatabase database = new JdbcCatalogDatabase(settings.uri().reveal(), properties);
    if (!create && !database.holdsCatalog()) {
      return Optional.empty();
    }
    return Optional.of(initialize(database.newCatalog(), name, properties));
  }

  private static Catalog initialize(Catalog catalog, String name, Map<String, String> properties) {
    catalog.initialize(name, properties);
    return catalog;
  }

  /**
   * Fails at once if the warehouse cannot be used. Iceberg would retry a refused read of table
   * metadata for minutes.
   */
  private static void checkWarehouse(LakeSettings settings, Map<String, String> properties) {
    String warehouse = properties.get(CatalogProperties.WAREHOUSE_LOCATION);
    boolean customFileIo = !KNOWN_STORAGE.contains(properties.get(CatalogProperties.FILE_IO_IMPL));
    if (warehouse == null || !(customFileIo || SchemeFileIO.serves(warehouse))) {
      throw LakeCodes.NO_WAREHOUSE.error(settings.type());
    }
    if (!customFileIo) {
      try (SchemeFileIO storage = new SchemeFileIO()) {
        storage.initialize(properties);
        storage.probe(warehouse);
      }
    }
  }

  private static Map<String, String> properties(LakeSettings settings) {
    Map<String, String> properties = new HashMap<>(DEFAULTS);
    if (!settings.uri().isEmpty()) {
      properties.put(
          settings.type().equals(LakeSettings.GLUE) ? "glue.endpoint" : CatalogProperties.URI,
          settings.uri().reveal());
    }
    if (settings.warehouse() != null) {
      properties.put(CatalogProperties.WAREHOUSE_LOCATION, settings.warehouse());
    }

    if (settings.scope() != null) {
      properties.put("scope", settings.scope());
    }
    settings.properties().forEach((name, value) -> properties.put(name, value.reveal()));
    return properties;
  }
}
