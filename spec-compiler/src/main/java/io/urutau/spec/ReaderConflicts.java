package io.urutau.spec;

import io.urutau.config.SpecLocation;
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
      refuseIfLacking(sink.at(SinkKeys.DELETE_MODE), readers, TableFeature.EQUALITY_DELETES);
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
                refuseIfLacking(table.at(TableKeys.CAST, column), readers, feature);
              }
            });
  }

  private static void refuseIfLacking(
      SpecLocation key, ReaderLimits readers, TableFeature feature) {
    readers
        .objection(feature)
        .ifPresent(
            objection ->
                key.refuse(objection + "; remove this, or remove that engine from sink.readers"));
  }
}
