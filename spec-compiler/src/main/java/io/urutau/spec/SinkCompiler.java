package io.urutau.spec;

import io.urutau.plan.Secret;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.Place;
import io.urutau.spec.model.Section;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Checks the keys of {@code sink} against each other. */
final class SinkCompiler {
  private static final Map<String, Key<?>> PROPERTIES_WITH_A_KEY =
      Map.of(
          "type", SinkKeys.TYPE,
          "catalog-impl", SinkKeys.TYPE,
          "uri", SinkKeys.URI,
          "warehouse", SinkKeys.WAREHOUSE);
  private static final Map<String, Key<?>> PROPERTIES_BESIDE_A_KEY =
      Map.of("credential", SinkKeys.CLIENT_SECRET, "scope", SinkKeys.SCOPE);
  private static final List<String> FILE_FORMAT_PROPERTIES =
      List.of("write.format.default", "write.delete.format.default");

  private SinkCompiler() {}

  static Optional<SinkPlan> compile(Section sink, List<String> targetNamespaces, Path baseFolder) {
    Map<String, Secret> properties = sink.value(SinkKeys.PROPERTIES).orElse(Map.of());
    if (sink.value(SinkKeys.TYPE).map(SinkKeys.TYPES.builtIn()::contains).orElse(true)) {
      properties.keySet().forEach(name -> checkProperty(sink, name));
    }
    Map<String, String> tableProperties = sink.value(SinkKeys.TABLE_PROPERTIES).orElse(Map.of());
    tableProperties.forEach(
        (name, value) -> checkTableProperty(name, value, sink.at(SinkKeys.TABLE_PROPERTIES, name)));
    if (sink.has(SinkKeys.CLIENT_ID) && !sink.has(SinkKeys.CLIENT_SECRET)) {
      sink.at(SinkKeys.CLIENT_SECRET)
          .refuse("required with clientId, here or in " + SinkKeys.CLIENT_SECRET.variable());
    }
    MaintenanceCompiler.check(sink);
    Optional<String> type = sink.value(SinkKeys.TYPE);
    if (type.isEmpty()) {
      return Optional.empty();
    }
    if (List.of(SinkKeys.CLICKHOUSE, SinkKeys.COUCHBASE).contains(type.get())) {
      sink.refuseIdle(SinkKeys.PROPERTIES, "when sink.type is " + type.get());
    }
    if (type.get().equals(SinkKeys.COUCHBASE)) {
      if (!sink.has(SinkKeys.CLIENT_ID)) {
        sink.at(SinkKeys.CLIENT_ID)
            .refuse("required: the Couchbase user, here or in " + SinkKeys.CLIENT_ID.variable());
      }
      if (!sink.has(SinkKeys.NAMESPACE)) {
        sink.at(SinkKeys.NAMESPACE).refuse("required: the Couchbase bucket");
      }
    }
    SinkLocations locations = new SinkLocations(sink, type.get(), baseFolder);
    Optional<String> uri = locations.uri();
    Optional<String> warehouse = locations.warehouse();
    Optional<String> namespace = recordNamespace(sink, targetNamespaces);
    if (namespace.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new SinkPlan(
            type.get(),
            new Secret(uri.orElse("")),
            namespace.get(),
            warehouse.orElse(null),
            sink.value(SinkKeys.CLIENT_ID).orElse(null),
            sink.value(SinkKeys.CLIENT_SECRET).orElse(null),
            sink.value(SinkKeys.SCOPE).orElse(null),
            properties,
            tableProperties,
            sink.value(SinkKeys.FORMAT_VERSION).orElse(0L).intValue(),
            fileSize(sink).orElse(0L),
            sink.value(SinkKeys.COMMIT_MODE).equals(Optional.of("atomic"))));
  }

  static Optional<Long> fileSize(Section sink) {
    return sink.value(SinkKeys.DEFAULTS)
        .flatMap(defaults -> defaults.value(SinkKeys.TARGET_FILE_SIZE));
  }

  // Any rule that chose among several would move the record when a target is added or removed.
  private static Optional<String> recordNamespace(Section sink, List<String> ofTargets) {
    if (sink.has(SinkKeys.NAMESPACE)) {
      return sink.value(SinkKeys.NAMESPACE);
    }
    if (ofTargets.size() > 1) {
      return sink.at(SinkKeys.NAMESPACE)
          .refuse(
              "required when targets are in several namespaces, since it holds the pipeline record; set it to %s or, if the pipeline has run, to the namespace that has its %s table"
                  .formatted(ofTargets.get(0), TableName.RECORD_PREFIX + "*"));
    }
    return ofTargets.stream().findFirst();
  }

  private static void checkProperty(Section sink, String name) {
    Key<?> instead = PROPERTIES_WITH_A_KEY.get(name);
    if (instead != null) {
      sink.at(SinkKeys.PROPERTIES, name).refuse("set sink." + instead.name() + " instead");
    }
    Key<?> rival = PROPERTIES_BESIDE_A_KEY.get(name);
    if (rival != null && (sink.isWritten(rival) || sink.value(rival).isPresent())) {
      sink.at(SinkKeys.PROPERTIES, name).refuse("sink." + rival.name() + " is set too; keep one");
    }
  }

  private static void checkTableProperty(String name, String value, Place place) {
    if (name.equals("format-version")) {
      place.refuse("set sink.formatVersion instead");
    } else if (name.startsWith("cdc.") || name.startsWith("urutau.")) {
      place.refuse("cdc.* and urutau.* hold the state of the pipeline; remove it");
    } else if (FILE_FORMAT_PROPERTIES.contains(name) && !value.equalsIgnoreCase("parquet")) {
      place.refuse("must be parquet, the only format that is written");
    }
  }
}
