package io.urutau.spec;

import io.urutau.plan.Enrichment;
import io.urutau.plan.SourcePlan;
import io.urutau.spec.model.Place;
import io.urutau.spec.model.Section;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Turns a table's {@code enrich} into its joins. */
final class EnrichCompiler {
  private EnrichCompiler() {}

  /** {@code kind} is that of the pipeline's source. */
  static List<Enrichment> compile(Section table, String kind) {
    List<Enrichment> joins = new ArrayList<>();
    Set<String> names = new HashSet<>();
    for (Section item : table.value(EnrichKeys.ENRICH).orElse(List.of())) {
      String name = item.value(EnrichKeys.TABLE).orElse("");
      if (!name.isEmpty() && !names.add(name)) {
        item.at(EnrichKeys.TABLE)
            .refuse(name + " is listed already; give each reference a name of its own");
      }
      joins.add(join(item, name, kind));
    }
    return joins;
  }

  private static Enrichment join(Section item, String name, String kind) {
    Enrichment.Join join =
        switch (item.value(EnrichKeys.JOIN_TYPE).orElse("")) {
          case "inner" -> Enrichment.Join.INNER;
          case "left semi" -> Enrichment.Join.SEMI;
          case "left anti" -> Enrichment.Join.ANTI;
          default -> Enrichment.Join.LEFT;
        };
    List<String> select = item.value(EnrichKeys.SELECT).orElse(List.of());
    if (!join.addsColumns()) {
      Stream.of(EnrichKeys.SELECT, EnrichKeys.AS)
          .forEach(key -> item.refuseIdle(key, "in a semi or anti join, which adds no column"));
    } else if (select.isEmpty()) {
      item.at(EnrichKeys.SELECT).refuse("required: " + EnrichKeys.SELECT.description());
    } else if (Set.copyOf(select).size() < select.size()
        || (select.contains(Enrichment.ALL) && select.size() > 1)) {
      item.at(EnrichKeys.SELECT).refuse("names a column twice");
    }
    if (item.value(EnrichKeys.ON).filter(Map::isEmpty).isPresent()) {
      item.at(EnrichKeys.ON).refuse("needs at least one column");
    }
    Optional<Section> source = item.value(EnrichKeys.SOURCE);
    return new Enrichment(
        name,
        source.flatMap(block -> database(block, kind)).orElse(null),
        source
            .flatMap(block -> block.value(EnrichKeys.QUERY))
            .orElse("")
            .replaceFirst("[;\\s]+$", ""),
        new TreeMap<>(item.value(EnrichKeys.ON).orElse(Map.of())),
        join,
        select,
        renames(item, name, select),
        item.value(EnrichKeys.REFRESH).orElse(Duration.ZERO),
        item.value(EnrichKeys.MAX_ROWS).orElse(0L));
  }

  /** A column may be named with the reference's prefix or without. */
  private static Map<String, String> renames(Section item, String name, List<String> select) {
    Map<String, String> renames = new TreeMap<>();
    item.value(EnrichKeys.AS)
        .orElse(Map.of())
        .forEach(
            (old, next) -> {
              String column =
                  old.startsWith(name + ".") && !select.contains(old)
                      ? old.substring(name.length() + 1)
                      : old;
              if (!select.isEmpty()
                  && !select.contains(column)
                  && !select.contains(Enrichment.ALL)) {
                item.at(EnrichKeys.AS, old).refuse("renames a column that select does not list");
              }
              renames.put(column, next);
            });
    return renames;
  }

  private static Optional<SourcePlan> database(Section source, String kind) {
    Place place = source.at(EnrichKeys.URI);
    if (!source.has(EnrichKeys.URI)) {
      return kind.equals(SourceKeys.KAFKA)
          ? place.refuse("required when source.kind is kafka")
          : Optional.empty();
    }
    return source
        .value(EnrichKeys.URI)
        .map(secret -> secret.reveal().strip())
        .flatMap(
            text -> {
              if (!text.matches("(?is)(postgres(ql)?|mysql)://.*")) {
                return place.refuse("must start with postgres:// or mysql://");
              }
              String own = text.matches("(?is)mysql.*") ? SourceKeys.MYSQL : SourceKeys.POSTGRES;
              return SourceCompiler.uri(text, own, place)
                  .map(uri -> new SourcePlan(own, uri, null, null, 0));
            });
  }
}
