package io.urutau.spec;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.config.ConditionalType;
import io.urutau.config.DriverNameType;
import io.urutau.config.JsonSchemas;
import io.urutau.config.ListType;
import io.urutau.config.MappingType;
import io.urutau.config.NameTypes;
import io.urutau.config.ScalarType;
import io.urutau.config.SpecException;
import io.urutau.config.SpecKey;
import io.urutau.plan.TablePattern;
import io.urutau.sink.SinkSpec;
import io.urutau.source.DatabaseSpec;
import io.urutau.source.MessageSourceSpec;
import io.urutau.source.SourceSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * All keys that a spec may have: those that every pipeline has, and those of the installed
 * connectors.
 */
public final class PipelineSchema {
  private static final ScalarType<TablePattern> TABLE_OR_TOPIC =
      new ScalarType<>(
          NameTypes.SOURCE.description(),
          text ->
              NameTypes.SOURCE.parser().apply(text).or(() -> NameTypes.TOPIC.parser().apply(text)));

  private final ConnectorSpecs connectors;
  private final SpecKey<String> sourceKind;
  private final SpecKey<String> sinkType;

  public PipelineSchema(ConnectorSpecs connectors) {
    this.connectors = connectors;
    sourceKind =
        SourceKeys.KIND.withType(
            new DriverNameType("source kind", connectors.sourceKinds(any -> true)));
    SpecKey<String> type =
        SinkKeys.TYPE.withType(new DriverNameType("sink type", connectors.sinkTypes(any -> true)));
    sinkType =
        connectors.sinkTypes(SinkSpec::isDefault).stream()
            .findFirst()
            .map(type::byDefault)
            .orElseGet(type::required);
  }

  /**
   * Returns the keys as JSON Schema, for editors. It describes each key's value, but none of the
   * rules between keys.
   */
  public String json() {
    ObjectNode schema =
        JsonSchemas.empty()
            .put("$schema", "http://json-schema.org/draft-07/schema#")
            .put("title", "Urutau pipeline");
    schema.setAll(root().schema());
    ObjectNode definitions = JsonSchemas.definitions();
    definitions.set(FilterType.DEFINITION, FilterType.definition());
    definitions.set(MessageColumnsType.DEFINITION, MessageColumnsType.definition());
    return schema.set("definitions", definitions).toPrettyString() + "\n";
  }

  MappingType root() {
    return MappingType.of(
        PipelineKeys.PIPELINE,
        PipelineKeys.ORIGINAL_NAME,
        PipelineKeys.SOURCE.withType(source()),
        PipelineKeys.SINK.withType(sink()),
        PipelineKeys.TABLES.withType(new ListType<>(table())),
        PipelineKeys.COMMIT_INTERVAL,
        PipelineKeys.ON_TABLE_ERROR);
  }

  private MappingType source() {
    List<SpecKey<?>> keys =
        withConnectorKeys(
            sourceKind,
            connectors.sources(),
            SourceSpec::keys,
            List.of(sourceKind),
            List.of(
                SourceKeys.EXCLUDE,
                SourceKeys.SNAPSHOT_MODE,
                SourceKeys.ON_TRUNCATE,
                SourceKeys.MAX_HELD_LOG,
                SourceSpec.MAX_RECONNECT_ATTEMPTS));
    return new MappingType(keys, sourceIs(UncheckedPluginSpecs.SOURCE::equals));
  }

  private MappingType sink() {
    SpecKey.Condition maintained = sinkHas(SinkSpec.Feature.MAINTENANCE);
    List<SpecKey<?>> keys =
        withConnectorKeys(
            sinkType,
            connectors.sinks(),
            SinkSpec::keys,
            List.of(sinkType, SinkSpec.NAMESPACE),
            List.of(
                SinkKeys.DELETE_MODE.onlyWhen(sinkHas(SinkSpec.Feature.EQUALITY_DELETES)),
                SinkKeys.DEFAULTS.withType(
                    MappingType.of(
                        SinkKeys.DEFAULT_WRITE_MODE,
                        SinkKeys.TARGET_FILE_SIZE.onlyWhen(maintained))),
                SinkKeys.EVOLVE_SCHEMA,
                MaintenanceKeys.MAINTENANCE.onlyWhen(maintained)));
    return new MappingType(
        keys,
        new SpecKey.Condition(sinkType, connectors.sinkTypes(UncheckedPluginSpecs.SINK::equals)));
  }

  private MappingType table() {
    Predicate<SourceSpec> unchecked = UncheckedPluginSpecs.SOURCE::equals;
    SpecKey.Condition mayHaveTopics = sourceIs(unchecked.or(MessageSourceSpec.class::isInstance));
    SpecKey.Condition mayCascade =
        sourceIs(
            unchecked.or(
                spec -> spec instanceof DatabaseSpec database && database.hasUnloggedCascades()));
    return MappingType.of(
        TableKeys.SOURCE.withType(
            new ConditionalType<>(
                sourceIs(MessageSourceSpec.class::isInstance),
                NameTypes.TOPIC,
                new ConditionalType<>(sourceIs(unchecked), TABLE_OR_TOPIC, NameTypes.SOURCE))),
        TableKeys.TARGET,
        TableKeys.WRITE_MODE,
        TableKeys.PRIMARY_KEY,
        TableKeys.PARTITION_BY.onlyWhen(sinkHas(SinkSpec.Feature.PARTITIONING)),
        TableKeys.CREATE_IF_NOT_EXISTS,
        TableKeys.WORKERS,
        TableKeys.ON_DELETE,
        TableKeys.COLUMN_FILTER,
        TableKeys.COLUMN_EXCLUDE,
        TableKeys.FILTER,
        TableKeys.FILTER_IMMUTABLE,
        TableKeys.CAST,
        TableKeys.CHUNK_COLUMN,
        TableKeys.ON_BAD_VALUE,
        TableKeys.RECOPY,
        TableKeys.CASCADES.onlyWhen(mayCascade),
        TableKeys.METADATA,
        TableKeys.BOOTSTRAP,
        MaintenanceKeys.MAINTENANCE.onlyWhen(sinkHas(SinkSpec.Feature.MAINTENANCE)),
        TableKeys.MODE,
        TableKeys.CURSOR,
        TableKeys.LATE_WINDOW,
        EnrichKeys.ENRICH,
        TableKeys.IDENTITY.onlyWhen(mayHaveTopics),
        TableKeys.COLUMNS.onlyWhen(mayHaveTopics));
  }

  /**
   * Puts the connectors' own keys between the common keys {@code before} and {@code after}. Each
   * gets the condition that {@code selector} names a connector which declares it.
   *
   * @throws SpecException if a connector declares a key with the name of a common one
   */
  private static <T> List<SpecKey<?>> withConnectorKeys(
      SpecKey<String> selector,
      Map<String, T> connectors,
      Function<T, List<SpecKey<?>>> keysOf,
      List<SpecKey<?>> before,
      List<SpecKey<?>> after) {
    List<String> reserved =
        Stream.concat(before.stream(), after.stream()).map(SpecKey::name).toList();
    Map<SpecKey<?>, List<String>> declaredBy = new LinkedHashMap<>();
    connectors.forEach(
        (name, connector) -> {
          for (SpecKey<?> key : keysOf.apply(connector)) {
            if (reserved.contains(key.name())) {
              throw new SpecException(
                  "the connector %s declares the key %s, which is one of Urutau's own; its author must rename the key"
                      .formatted(name, key.name()));
            }
            declaredBy.computeIfAbsent(key, unused -> new ArrayList<>()).add(name);
          }
        });
    List<SpecKey<?>> keys = new ArrayList<>(before);
    declaredBy.forEach(
        (key, names) ->
            keys.add(
                names.size() == connectors.size()
                    ? key
                    : key.onlyWhen(new SpecKey.Condition(selector, names))));
    keys.addAll(after);
    return keys;
  }

  private SpecKey.Condition sourceIs(Predicate<SourceSpec> test) {
    return new SpecKey.Condition(sourceKind, connectors.sourceKinds(test));
  }

  private SpecKey.Condition sinkHas(SinkSpec.Feature feature) {
    return new SpecKey.Condition(
        sinkType, connectors.sinkTypes(spec -> spec.features().contains(feature)));
  }
}
