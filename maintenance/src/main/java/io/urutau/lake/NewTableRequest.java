package io.urutau.lake;

import io.urutau.plan.TableName;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/** Fits the request to create a table to the catalog: its location, schema and properties. */
record NewTableRequest(LakeSettings settings, TableName name) {
  /**
   * Returns where the table is to be stored, or null if the catalog chooses that.
   *
   * @param wanted the caller's choice, if it has one
   */
  @Nullable String location(@Nullable String wanted, SupportsNamespaces catalog) {
    if (settings.service().managesFiles()) {
      return null;
    }
    if (wanted != null) {
      return wanted;
    }
    String table = LakeClient.sanitizeName(name.name());
    String root = settings.newTableRoot();
    if (root == null && settings.type().equals(LakeSettings.JDBC)) {
      // A JDBC catalog would put the names into the path unchanged, including any slashes.
      root = settings.warehouse();
    }
    if (root != null) {
      return String.join(
          "/",
          LocationUtil.stripTrailingSlash(root),
          LakeClient.sanitizeName(name.namespace()),
          table);
    }
    if (!settings.type().equals(LakeSettings.REST) || settings.service() != CatalogService.GLUE) {
      return null;
    }
    Map<String, String> database = catalog.loadNamespaceMetadata(Namespace.of(name.namespace()));
    return Stream.of("location", "locationUri")
        .map(database::get)
        .filter(folder -> folder != null && !folder.isBlank())
        .findFirst()
        .map(folder -> LocationUtil.stripTrailingSlash(folder) + "/" + table)
        .orElseThrow(() -> LakeCodes.NO_LOCATION.error(settings.service(), name, name.namespace()));
  }

  Schema schema(Schema wanted) {
    return settings.service().allowsIdentifierFields() ? wanted : new Schema(wanted.columns());
  }

  /**
   * Leaves out Urutau's own tuning where the service allows none. What the spec sets is still sent.
   */
  Map<String, String> properties(Map<String, String> wanted) {
    Map<String, String> properties = new HashMap<>(wanted);
    if (!settings.service().allowsTuning()) {
      properties
          .keySet()
          .removeIf(
              key ->
                  key.matches("(write|commit|read)\\..*")
                      && !settings.tableProperties().containsKey(key));
    }
    return properties;
  }
}
