package io.urutau.spec;

import io.urutau.config.SpecSection;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.SourceSettings;
import io.urutau.source.SourceSpec;
import java.util.Optional;

/** Compiles {@code source} into a {@link SourcePlan}. The connector checks its own keys. */
final class SourceCompiler {
  private SourceCompiler() {}

  static Optional<SourcePlan> compile(
      ChosenConnectors chosen, SpecSection source, SourceSpec.SourceContext context) {
    if (!context.readsLog() && !chosen.readsTopics()) {
      source.refuseWithoutEffect(SourceKeys.ON_TRUNCATE, "when every table's mode is incremental");
    }
    if (chosen.sourceSpec().isEmpty()
        && !source.has(SourceKeys.KIND)
        && !source.has(SourceSpec.URI)
        && chosen.needsSourceUri(source)) {
      // The kind is missing too. Most sources need a URI, so report both keys at once.
      source
          .at(SourceSpec.URI)
          .refuse("required: the server and the login, here or in " + SourceSpec.URI.variable());
    }
    return chosen
        .sourceSpec()
        .flatMap(
            spec -> {
              Optional<SourceSettings> settings = spec.compile(source, context);
              long attempts = spec.maxReconnectAttempts(source).orElse(0L);
              return settings.map(
                  compiled ->
                      new SourcePlan(
                          chosen.sourceKind(),
                          compiled,
                          attempts,
                          source.valueOrDefault(SourceKeys.MAX_HELD_LOG)));
            });
  }
}
