package io.urutau.sink.iceberg.spec;

import io.urutau.config.SpecSection;
import io.urutau.plan.ReaderLimits;
import io.urutau.plan.ReaderLimits.TableFeature;
import java.util.List;
import java.util.Optional;

/** Compiles {@code sink.readers}, and chooses the format version that all those engines read. */
final class ReadersCompiler {
  private ReadersCompiler() {}

  static ReaderLimits limits(SpecSection sink) {
    Optional<List<QueryEngine>> named = sink.value(IcebergKeys.READERS);
    return new ReaderLimits(
        QueryEngine.lackedBy(named.orElse(QueryEngine.DEFAULT)), named.isPresent());
  }

  /** Returns the format version of new tables, and reports it if no version suits every engine. */
  static int formatVersion(SpecSection sink) {
    if (sink.value(IcebergKeys.READERS).filter(List::isEmpty).isPresent()) {
      sink.at(IcebergKeys.READERS).refuse("needs at least one engine");
    }
    ReaderLimits readers = limits(sink);
    Optional<String> againstTwo = readers.objection(TableFeature.FORMAT_2_DELETES);
    Optional<String> againstThree = readers.objection(TableFeature.FORMAT_3);
    int version =
        sink.value(IcebergKeys.FORMAT_VERSION)
            .map(Long::intValue)
            .orElse(againstTwo.isPresent() ? 3 : 2);
    if (againstTwo.isPresent() && againstThree.isPresent()) {
      sink.at(IcebergKeys.READERS)
          .refuse(
              "%s, and %s; remove one of them, or give each a pipeline of its own"
                  .formatted(againstTwo.get(), againstThree.get()));
    } else {
      readers
          .refusal(version == 2 ? TableFeature.FORMAT_2_DELETES : TableFeature.FORMAT_3)
          .ifPresent(sink.at(IcebergKeys.FORMAT_VERSION)::refuse);
    }
    return version;
  }
}
