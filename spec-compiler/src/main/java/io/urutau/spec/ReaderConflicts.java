package io.urutau.spec;

import io.urutau.config.SpecSection;
import io.urutau.plan.ColumnCast;
import io.urutau.plan.ReaderLimits;
import io.urutau.plan.ReaderLimits.TableFeature;
import java.util.Map;
import java.util.Optional;

/** Refuses the keys that ask for something that an engine in {@code sink.readers} cannot read. */
final class ReaderConflicts {
  private static final Map<ColumnCast.CastKind, TableFeature> CAST_FEATURES =
      Map.of(
          ColumnCast.CastKind.TIME,
          TableFeature.TIME_TYPE,
          ColumnCast.CastKind.UUID,
          TableFeature.UUID_TYPE);

  private ReaderConflicts() {}

  static void checkDeleteMode(SpecSection sink, ReaderLimits readers) {
    if (sink.value(SinkKeys.DELETE_MODE).equals(Optional.of("equality"))) {
      readers
          .refusal(TableFeature.EQUALITY_DELETES)
          .ifPresent(sink.at(SinkKeys.DELETE_MODE)::refuse);
    }
  }

  static void checkCasts(SpecSection table, ReaderLimits readers) {
    table
        .value(TableKeys.CAST)
        .orElse(Map.of())
        .forEach(
            (column, cast) -> {
              TableFeature feature = CAST_FEATURES.get(cast.kind());
              if (feature != null) {
                readers.refusal(feature).ifPresent(table.at(TableKeys.CAST, column)::refuse);
              }
            });
  }
}
