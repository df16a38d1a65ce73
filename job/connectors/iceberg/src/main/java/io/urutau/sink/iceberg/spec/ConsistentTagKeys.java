package io.urutau.sink.iceberg.spec;

import io.urutau.config.MappingType;
import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.lake.CatalogService;
import io.urutau.plan.ByteSizeText;
import io.urutau.plan.ReaderLimits.TableFeature;
import io.urutau.plan.TagSchedule;
import java.time.Duration;
import java.util.Optional;

/** Declares {@code sink.consistentTags}, and checks it against the catalog. */
final class ConsistentTagKeys {
  /** The names of two tags differ by a second at least. */
  private static final Duration SHORTEST_PERIOD = Duration.ofSeconds(1);

  /** Twice what a tag and its snapshot take in the metadata, to leave room for the rest. */
  private static final long BYTES_PER_TAG = 2 << 10;

  private static final SpecKey<Duration> EVERY =
      SpecKey.of("every", ScalarTypes.DURATION, "the time from one tag to the next").required();

  /** While a new tag is being added, the tables must still have an older one in common. */
  private static final SpecKey<Long> KEEP =
      SpecKey.of(
              "keep",
              ScalarTypes.number(2, 100_000),
              "how many of the newest tags each table keeps")
          .byDefault("48");

  static final SpecKey<SpecSection> CONSISTENT_TAGS =
      SpecKey.of(
          "consistentTags",
          MappingType.of(EVERY, KEEP),
          "tags all tables at one source position with one name, so that plain SQL can join them");

  private ConsistentTagKeys() {}

  static Optional<TagSchedule> compile(
      SpecSection sink, CatalogService service, long maxMetadataSize) {
    SpecSection tags = sink.value(CONSISTENT_TAGS).orElse(null);
    if (tags == null) {
      return Optional.empty();
    }
    if (!service.allowsTags()) {
      return sink.at(CONSISTENT_TAGS)
          .refuse(
              "tables in "
                  + service
                  + " must not have tags; remove it, and join the snapshots that the pipeline record names");
    }
    ReadersCompiler.limits(sink)
        .refusal(TableFeature.TAGS)
        .ifPresent(sink.at(CONSISTENT_TAGS)::refuse);
    long keep = tags.valueOrDefault(KEEP);
    if (keep * BYTES_PER_TAG > maxMetadataSize) {
      tags.at(KEEP)
          .refuse(
              "at most %d tags fit in %s of metadata; lower it, or raise sink.maxMetadataSize"
                  .formatted(maxMetadataSize / BYTES_PER_TAG, ByteSizeText.text(maxMetadataSize)));
    }
    return tags.value(EVERY)
        .flatMap(
            every ->
                every.compareTo(SHORTEST_PERIOD) < 0
                    ? tags.at(EVERY).refuse("must be at least 1s")
                    : Optional.of(new TagSchedule(every, (int) keep)));
  }
}
