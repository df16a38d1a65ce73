package io.urutau.lake;

import io.urutau.plan.ByteSizeText;
import io.urutau.plan.ConnectorSettings;
import io.urutau.plan.DurationText;
import io.urutau.plan.Secret;
import io.urutau.plan.SecretSource;
import io.urutau.plan.TableName;
import io.urutau.plan.TagSchedule;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The settings of an Iceberg sink: how to reach the catalog, and how to create tables in it. This
 * class loads without Iceberg's libraries.
 *
 * @param type one of {@link #TYPES}
 * @param uri the catalog's URI, which may be empty for Glue. It is a secret, because a JDBC URI can
 *     contain a password
 * @param namespace the namespace of the table that holds the pipeline record
 * @param warehouse a URI, an absolute local folder, or a name that a REST catalog knows
 * @param properties passed to the catalog and its FileIO
 * @param tableProperties set on new tables
 * @param formatVersion the Iceberg format version of new tables
 * @param targetFileSize the size at which a data file is closed, in bytes
 * @param maxMetadataSize the size in bytes under which a table's metadata is kept
 * @param newTableRoot the folder under which new tables go, if the spec names one
 * @param consistentTags null unless the spec asks for them
 */
public record LakeSettings(
    String type,
    Secret uri,
    String namespace,
    @Nullable String warehouse,
    @Nullable String clientId,
    @Nullable SecretSource clientSecret,
    @Nullable String scope,
    Map<String, Secret> properties,
    Map<String, String> tableProperties,
    int formatVersion,
    long targetFileSize,
    long maxMetadataSize,
    @Nullable String newTableRoot,
    @Nullable TagSchedule consistentTags)
    implements ConnectorSettings {
  public static final String REST = "iceberg+rest";
  public static final String JDBC = "iceberg+jdbc";
  public static final String GLUE = "iceberg+glue";
  public static final String HIVE = "iceberg+hive";

  /** With this property, Iceberg's client leaves it to Glue to judge a name. */
  private static final String GLUE_ANY_NAME = "glue.skip-name-validation";

  /** The values of {@code sink.type} that name an Iceberg catalog. */
  public static final List<String> TYPES = List.of(REST, JDBC, GLUE, HIVE);

  public LakeSettings {
    properties = Map.copyOf(properties);
    tableProperties = Map.copyOf(tableProperties);
  }

  /** Creates settings with the defaults of all other keys. */
  public LakeSettings(
      String type,
      Secret uri,
      String namespace,
      @Nullable String warehouse,
      @Nullable String clientId,
      @Nullable SecretSource clientSecret,
      @Nullable String scope,
      Map<String, Secret> properties,
      Map<String, String> tableProperties,
      int formatVersion,
      long targetFileSize) {
    this(
        type,
        uri,
        namespace,
        warehouse,
        clientId,
        clientSecret,
        scope,
        properties,
        tableProperties,
        formatVersion,
        targetFileSize,
        CatalogService.of(type, uri.reveal(), warehouse, properties).defaultMaxMetadataSize(),
        null,
        null);
  }

  public CatalogService service() {
    return CatalogService.of(type, uri.reveal(), warehouse, properties);
  }

  /** Returns the catalog's rule for names, if it is known and this name breaks it. */
  public Optional<String> ruleBrokenBy(TableName table) {
    if (properties.containsKey(GLUE_ANY_NAME)) {
      return Optional.empty();
    }
    CatalogService service = service();
    return service
        .ruleBrokenBy(table.namespace(), true)
        .or(() -> service.ruleBrokenBy(table.name(), false));
  }

  /**
   * Returns the URI without its login and parameters, so that it is safe to print. If there is no
   * URI, it returns the type.
   */
  @Override
  public String location() {
    String text = uri.reveal();
    if (text.isEmpty()) {
      return type;
    }
    String bare = text.split("[?;#(]", 2)[0];
    int at = text.lastIndexOf('@');
    if (at < 0 || text.startsWith("jdbc:sqlite:")) {
      return bare;
    }
    String scheme = text.replaceFirst("(?s)^((?:jdbc:)?[A-Za-z0-9+]+:(?://)?)?.*", "$1");
    // An @ among the parameters may end a password or be part of one, so the text on both sides of
    // it is hidden.
    return scheme + (at < bare.length() ? bare.substring(at + 1) : uri.toString());
  }

  @Override
  public List<Detail> details() {
    List<Detail> details = new ArrayList<>();
    if (warehouse != null) {
      details.add(new Detail("warehouse", warehouse));
    }
    details.add(new Detail("new tables", "format version " + formatVersion));
    if (newTableRoot != null) {
      details.add(new Detail("", "under " + newTableRoot));
    }
    new TreeMap<>(tableProperties)
        .forEach((name, value) -> details.add(new Detail("", name + " = " + value)));
    details.add(
        new Detail(
            "data files", "Parquet, about " + ByteSizeText.text(targetFileSize) + " at most"));
    details.add(new Detail("metadata", ByteSizeText.text(maxMetadataSize) + " at most"));
    if (consistentTags != null) {
      details.add(
          new Detail(
              "tags",
              "every %s, the newest %d are kept"
                  .formatted(DurationText.text(consistentTags.every()), consistentTags.keep())));
    }
    if (!properties.isEmpty()) {
      details.add(new Detail("properties", String.join(", ", new TreeSet<>(properties.keySet()))));
    }
    return details;
  }

  @Override
  public Map<String, Secret> storageProperties() {
    return properties;
  }
}
