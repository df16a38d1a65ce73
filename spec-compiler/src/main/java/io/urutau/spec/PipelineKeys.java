package io.urutau.spec;

import io.urutau.config.ListType;
import io.urutau.config.MappingType;
import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.config.ValueType;
import io.urutau.plan.PipelinePlan;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The top-level keys of a spec. The keys under {@code source}, {@code sink} and {@code tables}
 * depend on the connectors, so {@link PipelineSchema} fills them in.
 */
final class PipelineKeys {
  private static final ValueType<String> NAME =
      ScalarTypes.matching(
          "[A-Za-z0-9][A-Za-z0-9_.-]{0,127}",
          "up to 128 ASCII letters, digits, dashes, underscores and dots, starting with a letter or digit");

  static final SpecKey<String> PIPELINE =
      SpecKey.of("pipeline", NAME, "the name of the pipeline").required();
  static final SpecKey<String> ORIGINAL_NAME =
      SpecKey.of(
          "originalName",
          NAME,
          "the first name of a pipeline that was renamed, under which its state is stored");
  static final SpecKey<SpecSection> SOURCE =
      SpecKey.of("source", MappingType.of(), "the database or broker to read").required();
  static final SpecKey<SpecSection> SINK =
      SpecKey.of("sink", MappingType.of(), "the destination").required();
  static final SpecKey<List<SpecSection>> TABLES =
      SpecKey.of("tables", new ListType<>(MappingType.of()), "the tables to mirror");
  static final SpecKey<Duration> COMMIT_INTERVAL =
      SpecKey.of("commitInterval", ScalarTypes.DURATION, "the time between two commits")
          .byDefault("10s");

  static final SpecKey<PipelinePlan.OnTableError> ON_TABLE_ERROR =
      SpecKey.of(
              "onTableError",
              ScalarTypes.choice(List.of(PipelinePlan.OnTableError.values())),
              "whether an error of one table fails only that table, or ends the run")
          .byDefault("isolate");

  private PipelineKeys() {}

  /** Returns the name under which the pipeline's state is stored. */
  static Optional<String> originalName(SpecSection spec) {
    return spec.value(spec.has(ORIGINAL_NAME) ? ORIGINAL_NAME : PIPELINE);
  }
}
