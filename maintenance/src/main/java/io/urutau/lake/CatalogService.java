package io.urutau.lake;

import io.urutau.plan.Secret;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The hosted catalogs that accept less than Iceberg's own, as their documentation says. This class
 * loads without Iceberg's libraries.
 */
public enum CatalogService {
  S3_TABLES("Amazon S3 Tables", 4L << 20, "5 MB"),
  GLUE("AWS Glue", 4L << 20, "20 MB, or 5 MB in a federated catalog"),
  BIGLAKE("BigLake", 768L << 10, "1 MB"),
  DATABRICKS("Databricks Unity Catalog", 4L << 20, null),
  /** Any other catalog. */
  GENERIC("the catalog", 4L << 20, null);

  /** Matches the REST endpoints of AWS. The groups are the name to sign with, and the region. */
  static final Pattern AWS_ENDPOINT =
      Pattern.compile(
          "https://(s3tables|glue)(?:-fips)?\\.([a-z0-9-]+)\\.(?:amazonaws\\.com(?:\\.cn)?|api\\.aws)(?:/.*)?");

  private final String label;
  private final long defaultMaxMetadataSize;
  private final @Nullable String metadataLimit;

  CatalogService(String label, long defaultMaxMetadataSize, @Nullable String metadataLimit) {
    this.metadataLimit = metadataLimit;
    this.label = label;
    this.defaultMaxMetadataSize = defaultMaxMetadataSize;
  }

  /** Recognizes a service by the settings that its own documentation tells clients to use. */
  public static CatalogService of(
      String type, String uri, @Nullable String warehouse, Map<String, Secret> properties) {
    Secret signing = properties.get("rest.signing-name");
    Matcher aws = AWS_ENDPOINT.matcher(uri);
    String signingName = signing != null ? signing.reveal() : aws.matches() ? aws.group(1) : "";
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

  /** Whether a schema may name the columns that identify a row. */
  public boolean allowsIdentifierFields() {
    return this != DATABRICKS;
  }

  /** Whether clients may set the table properties that tune files and commits. */
  public boolean allowsTuning() {
    return this != DATABRICKS;
  }

  /** Returns the largest metadata that the service accepts, in its own words, if that is known. */
  Optional<String> metadataLimit() {
    return Optional.ofNullable(metadataLimit);
  }

  /** Returns the service's rule for names, if this name of a table or a namespace breaks it. */
  Optional<String> ruleBrokenBy(String name, boolean namespace) {
    return switch (this) {
      case S3_TABLES ->
          namespace && name.startsWith("aws")
              ? Optional.of("a namespace must not begin with aws")
              : unless(
                  name,
                  "[a-z0-9][a-z0-9_]{0,254}",
                  "a name has up to 255 lower-case letters, digits and underscores, and begins with a letter or a digit");
      case GLUE ->
          unless(
              name,
              "[a-z0-9_]{1,255}",
              "a name has up to 255 lower-case letters, digits and underscores");
      case DATABRICKS ->
          unless(
              name,
              "[^./ \\p{Cntrl}]{1,255}",
              "a name has up to 255 characters, and no period, space, slash or control character");
      case BIGLAKE, GENERIC -> Optional.empty();
    };
  }

  private static Optional<String> unless(String name, String pattern, String rule) {
    return name.matches(pattern) ? Optional.empty() : Optional.of(rule);
  }

  @Override
  public String toString() {
    return label;
  }
}
