package io.urutau.spec;

import io.urutau.spec.model.Key;
import io.urutau.spec.model.ListType;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Section;
import io.urutau.spec.model.Shape;
import java.time.Duration;
import java.util.List;

/** The top level of a spec. */
final class PipelineKeys {
  static final Key<String> PIPELINE =
      Key.of(
              "pipeline",
              Scalars.matching(
                  "[A-Za-z0-9][A-Za-z0-9_.-]{0,127}",
                  "up to 128 ASCII letters, digits, dashes, underscores and dots, starting with a"
                      + " letter or digit"),
              "the name of the pipeline")
          .required();
  static final Key<Section> SOURCE =
      Key.of("source", SourceKeys.SHAPE, "the database to read").required();
  static final Key<Section> SINK = Key.of("sink", SinkKeys.SHAPE, "the destination").required();
  static final Key<List<Section>> TABLES =
      Key.of("tables", new ListType<>(TableKeys.SHAPE), "the tables to mirror");
  static final Key<Duration> COMMIT_INTERVAL =
      Key.of("commitInterval", Scalars.DURATION, "the time between two commits").byDefault("10s");

  static final Shape SHAPE = Shape.of(PIPELINE, SOURCE, SINK, TABLES, COMMIT_INTERVAL);

  private PipelineKeys() {}
}
