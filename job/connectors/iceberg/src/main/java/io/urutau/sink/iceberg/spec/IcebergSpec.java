package io.urutau.sink.iceberg.spec;

import io.urutau.config.SpecKey;
import io.urutau.config.SpecLocation;
import io.urutau.config.SpecSection;
import io.urutau.lake.CatalogService;
import io.urutau.lake.LakeSettings;
import io.urutau.plan.ByteSizeText;
import io.urutau.plan.ConnectorSettings;
import io.urutau.plan.ReaderLimits;
import io.urutau.plan.Secret;
import io.urutau.plan.SecretSource;
import io.urutau.plan.TableName;
import io.urutau.sink.ClientSecretKeys;
import io.urutau.sink.SinkSpec;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Validates the spec keys of an Iceberg sink, and compiles them into {@link LakeSettings}.
 *
 * @param type one of {@link LakeSettings#TYPES}
 */
public record IcebergSpec(String type) implements SinkSpec {
  private static final Map<String, String> PROPERTIES_WITH_A_KEY =
      Map.of("type", "type", "catalog-impl", "type", "uri", "uri", "warehouse", "warehouse");
  private static final Map<String, List<SpecKey<?>>> PROPERTIES_BESIDE_A_KEY =
      Map.of(
          "credential",
          List.of(IcebergKeys.CLIENT_SECRET, ClientSecretKeys.FILE),
          "scope",
          List.of(IcebergKeys.SCOPE));

  private static final List<String> FILE_FORMAT_PROPERTIES =
      List.of("write.format.default", "write.delete.format.default");

  @Override
  public List<SpecKey<?>> keys() {
    List<SpecKey<?>> keys =
        new ArrayList<>(List.of(URI, IcebergKeys.WAREHOUSE, IcebergKeys.LOCATION));
    if (type.equals(LakeSettings.REST)) {
      keys.addAll(
          List.of(
              IcebergKeys.CLIENT_ID,
              IcebergKeys.CLIENT_SECRET,
              ClientSecretKeys.FILE,
              IcebergKeys.SCOPE));
    }
    keys.addAll(
        List.of(
            IcebergKeys.PROPERTIES,
            IcebergKeys.TABLE_PROPERTIES,
            IcebergKeys.FORMAT_VERSION,
            IcebergKeys.READERS,
            IcebergKeys.MAX_METADATA_SIZE,
            ConsistentTagKeys.CONSISTENT_TAGS));
    return keys;
  }

  @Override
  public Optional<ConnectorSettings> compile(SpecSection sink, SinkContext context) {
    Map<String, Secret> properties = sink.value(IcebergKeys.PROPERTIES).orElse(Map.of());
    properties.keySet().forEach(name -> checkProperty(sink, name));
    Map<String, String> tableProperties = sink.value(IcebergKeys.TABLE_PROPERTIES).orElse(Map.of());
    tableProperties.forEach(
        (name, value) ->
            checkTableProperty(name, value, sink.at(IcebergKeys.TABLE_PROPERTIES, name)));
    Optional<SecretSource> clientSecret =
        ClientSecretKeys.compile(sink, IcebergKeys.CLIENT_ID, IcebergKeys.CLIENT_SECRET);
    CatalogLocations locations = new CatalogLocations(sink, type);
    String uri = locations.uri().orElse("");
    String warehouse = locations.warehouse().orElse(null);
    CatalogService service = CatalogService.of(type, uri, warehouse, properties);
    long maxMetadataSize = maxMetadataSize(sink, service);
    LakeSettings settings =
        new LakeSettings(
            type,
            new Secret(uri),
            context.namespace(),
            warehouse,
            sink.value(IcebergKeys.CLIENT_ID).orElse(null),
            clientSecret.orElse(null),
            sink.value(IcebergKeys.SCOPE).orElse(null),
            properties,
            tableProperties,
            ReadersCompiler.formatVersion(sink),
            context.targetFileSize(),
            maxMetadataSize,
            locations.newTableRoot(service).orElse(null),
            ConsistentTagKeys.compile(sink, service, maxMetadataSize).orElse(null));
    if (!context.namespace().isEmpty()) {
      settings
          .ruleBrokenBy(new TableName(context.namespace(), "table"))
          .ifPresent(rule -> sink.at(NAMESPACE).refuse("in " + service + ", " + rule));
    }
    return Optional.of(settings);
  }

  @Override
  public Set<Feature> features() {
    return Set.of(Feature.PARTITIONING, Feature.EQUALITY_DELETES, Feature.MAINTENANCE);
  }

  @Override
  public ReaderLimits readerLimits(SpecSection sink) {
    return ReadersCompiler.limits(sink);
  }

  /** Glue needs no URI, because the AWS SDK finds its endpoint. */
  @Override
  public boolean needsUriVariable(SpecSection sink) {
    return !type.equals(LakeSettings.GLUE) && !sink.isWritten(URI);
  }

  @Override
  public boolean isDefault() {
    return type.equals(LakeSettings.REST);
  }

  private static long maxMetadataSize(SpecSection sink, CatalogService service) {
    long size = sink.value(IcebergKeys.MAX_METADATA_SIZE).orElse(service.defaultMaxMetadataSize());
    if (size < IcebergKeys.LEAST_METADATA_SIZE) {
      sink.at(IcebergKeys.MAX_METADATA_SIZE)
          .refuse("must be at least " + ByteSizeText.text(IcebergKeys.LEAST_METADATA_SIZE));
    }
    return size;
  }

  private static void checkProperty(SpecSection sink, String name) {
    String instead = PROPERTIES_WITH_A_KEY.get(name);
    if (instead != null) {
      sink.at(IcebergKeys.PROPERTIES, name).refuse("set sink." + instead + " instead");
    }
    for (SpecKey<?> conflicting : PROPERTIES_BESIDE_A_KEY.getOrDefault(name, List.of())) {
      if (sink.isWritten(conflicting) || sink.value(conflicting).isPresent()) {
        sink.at(IcebergKeys.PROPERTIES, name)
            .refuse("sink." + conflicting.name() + " is set too; keep one");
      }
    }
  }

  private static void checkTableProperty(String name, String value, SpecLocation place) {
    if (name.equals("format-version")) {
      place.refuse("set sink.formatVersion instead");
    } else if (name.startsWith("cdc.") || name.startsWith("urutau.")) {
      place.refuse("cdc.* and urutau.* hold the state of the pipeline; remove it");
    } else if (FILE_FORMAT_PROPERTIES.contains(name) && !value.equalsIgnoreCase("parquet")) {
      place.refuse("must be parquet, the only format that is written");
    }
  }
}
