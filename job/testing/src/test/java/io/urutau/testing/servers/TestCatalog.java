package io.urutau.testing.servers;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The REST catalogs that the Iceberg sink is tested with. Nessie and Unity Catalog are the real
 * servers. Each of the others is an {@link ImitatedCatalog}.
 */
public enum TestCatalog {
  NESSIE,
  UNITY,
  S3_TABLES,
  GLUE,
  BIGLAKE,
  DATABRICKS,
  POLARIS,
  LAKEKEEPER;

  /** What a spec says to reach a catalog. */
  public record Address(
      String uri, String warehouse, Map<String, String> properties, int formatVersion) {}

  /**
   * Returns those that {@code -Dcatalogs=all} or {@code -Dcatalogs=nessie,glue} names, or else the
   * usual ones.
   */
  public static List<TestCatalog> chosen(TestCatalog... usual) {
    String names = System.getProperty("catalogs", "").toUpperCase(Locale.ROOT);
    if (names.isEmpty()) {
      return List.of(usual);
    }
    return names.equals("ALL")
        ? List.of(values())
        : Stream.of(names.split(",")).map(TestCatalog::valueOf).toList();
  }

  /** Starts the catalog, unless an earlier test of this JVM has. */
  public Address address() {
    return switch (this) {
      // Nessie ignores the token. Iceberg's signer keeps the first kind of login that a JVM uses.
      case NESSIE ->
          new Address(
              NessieServer.shared().uri(), "lake", Map.of("token", RestCatalogMain.TOKEN), 2);
      case UNITY ->
          new Address(UnityCatalogServer.shared().uri(), UnityCatalogServer.CATALOG, Map.of(), 2);
      default -> ImitatedCatalog.shared(this).address();
    };
  }
}
