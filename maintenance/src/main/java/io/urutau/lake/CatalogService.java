package io.urutau.lake;

import io.urutau.plan.Secret;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The hosted catalogs that accept less than Iceberg's own, as their documentation says. This class
 * loads without Iceberg's libraries.
 */
public enum CatalogService {
  S3_TABLES("Amazon S3 Tables", 4L << 20),
  GLUE("AWS Glue", 4L << 20),
  BIGLAKE("BigLake", 768L << 10),
  DATABRICKS("Databricks Unity Catalog", 4L << 20),
  /** Any other catalog. */
  GENERIC("the catalog", 4L << 20);

  private final String label;
  private final long defaultMaxMetadataSize;

  CatalogService(String label, long defaultMaxMetadataSize) {
    this.label = label;
    this.defaultMaxMetadataSize = defaultMaxMetadataSize;
  }

  /** Recognizes a service by the settings that its own documentation tells clients to use. */
  public static CatalogService of(
      String type, String uri, @Nullable String warehouse, Map<String, Secret> properties) {
    Secret signing = properties.get("rest.signing-name");
    String signingName = signing == null ? "" : signing.reveal();
    if (signingName.equals("s3tables")
        || (warehouse != null && warehouse.matches("arn:[^:]*:s3tables:.*|.*s3tablescatalog/.*"))) {
      return S3_TABLES;
    }
    if (type.equals(LakeSettings.GLUE) || signingName.equals("glue")) {
      return GLUE;
    }
    if (uri.matches(".*/iceberg/v1[a-z0-9]*/restcatalog/?")) {
      return BIGLAKE;
    }
    return uri.matches(".*/unity-catalog/iceberg-rest/?") ? DATABRICKS : GENERIC;
  }

  public long defaultMaxMetadataSize() {
    return defaultMaxMetadataSize;
  }

  /** Whether the service removes unused files itself, and lets no client list or delete any. */
  public boolean managesFiles() {
    return this == S3_TABLES || this == DATABRICKS;
  }

  /** Whether a table may have tags. A tag stops the snapshot expiry of S3 Tables. */
  public boolean allowsTags() {
    return this != S3_TABLES && this != DATABRICKS;
  }

  @Override
  public String toString() {
    return label;
  }
}
