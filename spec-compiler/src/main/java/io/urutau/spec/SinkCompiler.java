package io.urutau.spec;

import io.urutau.config.SpecSection;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.sink.SinkSpec;
import java.util.List;
import java.util.Optional;

/** Compiles {@code sink} into a {@link SinkPlan}. The connector checks its own keys. */
final class SinkCompiler {

  private SinkCompiler() {}

  static Optional<SinkPlan> compile(
      ChosenConnectors chosen, SpecSection sink, List<String> targetNamespaces) {
    MaintenanceCompiler.check(sink);
    ReaderConflicts.checkDeleteMode(sink, chosen.readerLimits());
    Optional<SinkSpec> spec = chosen.sinkSpec();
    if (spec.isEmpty()) {
      return Optional.empty();
    }
    Optional<String> namespace = recordNamespace(sink, targetNamespaces);
    SinkSpec.SinkContext context =
        new SinkSpec.SinkContext(namespace.orElse(""), fileSize(sink).orElse(0L));
    return spec.get()
        .compile(sink, context)
        .flatMap(
            settings -> namespace.map(name -> new SinkPlan(chosen.sinkType(), name, settings)));
  }

  static Optional<Long> fileSize(SpecSection sink) {
    return sink.value(SinkKeys.DEFAULTS)
        .flatMap(defaults -> defaults.value(SinkKeys.TARGET_FILE_SIZE));
  }

  // The user must choose among several namespaces. Any rule of ours would move the record when a
  // target is added or removed.
  private static Optional<String> recordNamespace(SpecSection sink, List<String> ofTargets) {
    if (sink.has(SinkSpec.NAMESPACE)) {
      return sink.value(SinkSpec.NAMESPACE);
    }
    if (ofTargets.size() > 1) {
      return sink.at(SinkSpec.NAMESPACE)
          .refuse(
              "required when targets are in several namespaces, since it holds the pipeline record; set it to %s or, if the pipeline has run, to the namespace that has its %s table"
                  .formatted(ofTargets.get(0), TableName.RECORD_PREFIX + "*"));
    }
    return ofTargets.stream().findFirst();
  }
}
