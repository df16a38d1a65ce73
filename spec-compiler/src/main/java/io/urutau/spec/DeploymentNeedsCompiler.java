package io.urutau.spec;

import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.plan.MaintenanceTask;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Works out the {@link DeploymentNeeds} of a valid spec, in which the values of variables may still
 * be unknown.
 */
final class DeploymentNeedsCompiler {
  private DeploymentNeedsCompiler() {}

  static void checkBounds(SpecSection workers) {
    long number = workers.valueOrDefault(TableKeys.WORKER_NUMBER);
    if (workers.value(TableKeys.WORKER_MAX).orElse(number) < number) {
      workers
          .at(TableKeys.WORKER_MAX)
          .refuse("must be at least workers.number, which is " + number);
    }
  }

  /** A variable's content is never read as YAML, so it cannot stand for a whole section. */
  static void checkSections(SpecSection spec) {
    for (SpecKey<SpecSection> key : List.of(PipelineKeys.SOURCE, PipelineKeys.SINK)) {
      if (spec.value(key).isEmpty()) {
        spec.at(key).refuse("cannot be a variable; write its keys, whose values may be variables");
      }
    }
  }

  static DeploymentNeeds compile(
      SpecSection spec, ChosenConnectors chosen, RouteCompiler.CompiledTables tables) {
    List<SpecSection> workers =
        spec.value(PipelineKeys.TABLES).orElse(List.of()).stream()
            .flatMap(table -> table.value(TableKeys.WORKERS).stream())
            .toList();
    long number =
        highest(workers, TableKeys.WORKER_NUMBER).orElse((long) TableKeys.DEFAULT_WORKERS);
    SpecSection source = chosen.source().orElseThrow();
    SpecSection sink = chosen.sink().orElseThrow();
    return new DeploymentNeeds(
        chosen.claim(source, PipelineKeys.originalName(spec)),
        chosen.needsSourceUri(source),
        chosen.sinkSpec().filter(own -> own.needsUriVariable(sink)).isPresent(),
        new DeploymentNeeds.WorkerNeeds(
            number,
            Math.max(number, highest(workers, TableKeys.WORKER_MAX).orElse(number)),
            highest(workers, TableKeys.WORKER_CPU),
            highest(workers, TableKeys.WORKER_MEMORY)),
        shortestMaintenanceInterval(chosen, tables));
  }

  /**
   * A plugin that is known by name alone may have no maintenance, so its job is left to run
   * whatever it has.
   */
  private static Optional<Duration> shortestMaintenanceInterval(
      ChosenConnectors chosen, RouteCompiler.CompiledTables tables) {
    if (chosen.hasUncheckedSink()) {
      return Optional.empty();
    }
    return tables
        .entries()
        .flatMap(route -> route.policies().maintenance().stream())
        .map(MaintenanceTask::interval)
        .min(Comparator.naturalOrder());
  }

  private static <T extends Comparable<T>> Optional<T> highest(
      List<SpecSection> workers, SpecKey<T> key) {
    workers.stream()
        .filter(section -> section.has(key) && section.value(key).isEmpty())
        .forEach(
            section ->
                section
                    .at(key)
                    .refuse("cannot be a variable, since its value is needed to create the Pods"));
    return workers.stream()
        .flatMap(section -> section.value(key).stream())
        .max(Comparator.naturalOrder());
  }
}
