package io.urutau.spec;

import io.urutau.config.ListType;
import io.urutau.config.MappingType;
import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.plan.PipelinePlan;
import java.time.Duration;
import java.util.List;

/**
 * The top-level keys of a spec. The keys under {@code source}, {@code sink} and {@code tables}
 * depend on the connectors, so {@link PipelineSchema} fills them in.
 */
final class PipelineKeys {
  static final SpecKey<String> PIPELINE =
      SpecKey.of(
              "pipeline",
              ScalarTypes.matching(
                  "[A-Za-z0-9][A-Za-z0-9_.-]{0,127}",
                  "up to 128 ASCII letters, digits, dashes, underscores and dots, starting with a"
                      + " letter or digit"),
              "the name of the pipeline")
          .required();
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
}
