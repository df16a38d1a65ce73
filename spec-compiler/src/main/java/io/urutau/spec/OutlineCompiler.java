package io.urutau.spec;

import io.urutau.plan.Tick;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.Section;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Makes the {@link Outline} of a spec that has no problem, though it may lack values. */
final class OutlineCompiler {
  private OutlineCompiler() {}

  static void checkBounds(Section workers) {
    long number = workers.value(TableKeys.WORKER_NUMBER).orElse(1L);
    if (workers.value(TableKeys.WORKER_MAX).orElse(number) < number) {
      workers
          .at(TableKeys.WORKER_MAX)
          .refuse("must be at least workers.number, which is " + number);
    }
  }

  static Outline compile(Section spec, RouteCompiler.Tables tables) {
    List<Section> workers =
        spec.value(PipelineKeys.TABLES).orElse(List.of()).stream()
            .flatMap(table -> table.value(TableKeys.WORKERS).stream())
            .toList();
    long number = most(workers, TableKeys.WORKER_NUMBER).orElse(1L);
    return new Outline(
        spec.value(PipelineKeys.SOURCE).flatMap(source -> claim(spec, source)),
        spec.value(PipelineKeys.SINK)
            .filter(sink -> !sink.isWritten(SinkKeys.URI))
            .flatMap(sink -> sink.value(SinkKeys.TYPE))
            .filter(type -> !type.equals(SinkKeys.GLUE))
            .isPresent(),
        new Outline.Workers(
            number,
            Math.max(number, most(workers, TableKeys.WORKER_MAX).orElse(number)),
            most(workers, TableKeys.WORKER_CPU),
            most(workers, TableKeys.WORKER_MEMORY)),
        tables
            .entries()
            .flatMap(route -> route.policies().maintenance().stream())
            .map(Tick::interval)
            .min(Comparator.naturalOrder()));
  }

  private static Optional<Outline.Claim> claim(Section spec, Section source) {
    if (!source.value(SourceKeys.KIND).equals(Optional.of(SourceKeys.MYSQL))) {
      return source
          .value(SourceKeys.SLOT_NAME)
          .map(slot -> new Outline.Claim("source.slotName", slot));
    }
    Optional<Long> id =
        source.has(SourceKeys.SERVER_ID)
            ? source.value(SourceKeys.SERVER_ID)
            : spec.value(PipelineKeys.PIPELINE).map(SourceCompiler::derivedServerId);
    return id.map(value -> new Outline.Claim("source.serverId", value.toString()));
  }

  private static <T extends Comparable<T>> Optional<T> most(List<Section> workers, Key<T> key) {
    workers.stream()
        .filter(section -> section.has(key) && section.value(key).isEmpty())
        .forEach(
            section -> section.at(key).refuse("cannot be a variable, since Pods are made by it"));
    return workers.stream()
        .flatMap(section -> section.value(key).stream())
        .max(Comparator.naturalOrder());
  }
}
