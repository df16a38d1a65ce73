package io.urutau.spec;

import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.plan.WriteMode;
import io.urutau.spec.model.Section;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Turns {@code tables} into routes, no two of which share a source or a target. */
final class RouteCompiler {
  private final Optional<Section> sink;
  private final Map<TableName, String> sources = new HashMap<>();
  private final Map<TableName, String> targets = new HashMap<>();

  private RouteCompiler(Optional<Section> sink) {
    this.sink = sink;
  }

  static List<Route> compile(Section spec) {
    Optional<List<Section>> tables = spec.value(PipelineKeys.TABLES);
    if (tables.filter(List::isEmpty).isPresent()) {
      spec.at(PipelineKeys.TABLES).refuse("needs at least one table");
    }
    RouteCompiler compiler = new RouteCompiler(spec.value(PipelineKeys.SINK));
    List<Route> routes = new ArrayList<>();
    for (Section table : tables.orElse(List.of())) {
      compiler.route(table).ifPresent(routes::add);
    }
    return routes;
  }

  private Optional<Route> route(Section table) {
    Optional<WriteMode> mode =
        table.has(TableKeys.WRITE_MODE)
            ? table.value(TableKeys.WRITE_MODE)
            : sink.flatMap(section -> section.value(SinkKeys.DEFAULTS))
                .flatMap(defaults -> defaults.value(SinkKeys.DEFAULT_WRITE_MODE));
    List<String> key = mode.equals(Optional.of(WriteMode.UPSERT)) ? primaryKey(table) : List.of();
    Optional<TableName> source = table.value(TableKeys.SOURCE);
    Optional<TableName> target = target(table);
    if (source.isEmpty()) {
      return Optional.empty();
    }
    String sameSource = sources.putIfAbsent(source.get(), table.path());
    String sameTarget = target.map(name -> targets.putIfAbsent(name, table.path())).orElse(null);
    if (sameSource != null) {
      table.at(TableKeys.SOURCE).refuse(source.get() + " is already listed as " + sameSource);
    } else if (sameTarget != null) {
      table
          .at(TableKeys.TARGET)
          .refuse(
              "%s is already the target of %s; give each source its own"
                  .formatted(target.orElseThrow(), sameTarget));
    }
    Optional<Boolean> create = table.value(TableKeys.CREATE_IF_NOT_EXISTS);
    Optional<Long> writers =
        table.value(TableKeys.WORKERS).flatMap(workers -> workers.value(TableKeys.WORKER_NUMBER));
    if (target.isEmpty() || mode.isEmpty() || create.isEmpty() || writers.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new Route(
            source.get(),
            target.get(),
            mode.get(),
            key,
            table.value(TableKeys.PARTITION_BY).orElse(List.of()),
            create.get(),
            writers.get().intValue()));
  }

  private static List<String> primaryKey(Section table) {
    Optional<List<String>> key = table.value(TableKeys.PRIMARY_KEY);
    if (!table.has(TableKeys.PRIMARY_KEY) || key.filter(List::isEmpty).isPresent()) {
      table.at(TableKeys.PRIMARY_KEY).refuse("required when writeMode is upsert");
    }
    List<String> columns = key.orElse(List.of());
    if (Set.copyOf(columns).size() < columns.size()) {
      table.at(TableKeys.PRIMARY_KEY).refuse("names a column twice");
    }
    return columns;
  }

  private Optional<TableName> target(Section table) {
    if (table.has(TableKeys.TARGET)) {
      return table
          .value(TableKeys.TARGET)
          .flatMap(
              parts ->
                  parts.size() == 2
                      ? Optional.of(new TableName(parts.get(0), parts.get(1)))
                      : inSinkNamespace(table, parts.get(0)));
    }
    Optional<String> name = table.value(TableKeys.SOURCE).map(TableName::name);
    if (name.isPresent() && !TableNames.isSafeFolder(name.get())) {
      return table
          .at(TableKeys.TARGET)
          .refuse("required, since the source's name cannot be a folder in the warehouse");
    }
    return name.flatMap(found -> inSinkNamespace(table, found));
  }

  private Optional<TableName> inSinkNamespace(Section table, String name) {
    if (sink.isPresent() && !sink.get().has(SinkKeys.NAMESPACE)) {
      return table
          .at(TableKeys.TARGET)
          .refuse("needs a namespace; write namespace.table, or set sink.namespace");
    }
    return sink.flatMap(section -> section.value(SinkKeys.NAMESPACE))
        .map(namespace -> new TableName(namespace, name));
  }
}
