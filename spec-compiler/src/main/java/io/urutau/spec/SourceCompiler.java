package io.urutau.spec;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.SourcePlan;
import io.urutau.spec.model.Place;
import io.urutau.spec.model.Section;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32;

/** Checks the keys of {@code source} against each other. */
final class SourceCompiler {
  /** Postgres cuts a longer name short without an error. */
  private static final int MAX_NAME_BYTES = 63;

  private static final int MAX_SLOT_BEFORE_SUFFIX = MAX_NAME_BYTES - "_pub".length();

  /** Keeps derived ids clear of the small ones that people give their servers. */
  private static final long FIRST_DERIVED_ID = 100_000;

  private SourceCompiler() {}

  static Optional<SourcePlan> compile(Section source, String pipeline) {
    checkNameLengths(source);
    Optional<String> kind = source.value(SourceKeys.KIND);
    if (kind.isEmpty()) {
      return Optional.empty();
    }
    return source
        .value(SourceKeys.URI)
        .flatMap(text -> uri(text.reveal().strip(), kind.get(), source.at(SourceKeys.URI)))
        .map(
            uri ->
                new SourcePlan(
                    kind.get(),
                    uri,
                    source.value(SourceKeys.SLOT_NAME).orElse(null),
                    source.value(SourceKeys.PUBLICATION).orElse(null),
                    source.value(SourceKeys.SERVER_ID).orElse(derivedServerId(pipeline))));
  }

  private static Optional<DatabaseUri> uri(String text, String kind, Place place) {
    boolean postgres = kind.equals(SourceKeys.POSTGRES);
    List<String> schemes =
        postgres ? List.of("postgres://", "postgresql://") : List.of(kind + "://");
    if (schemes.stream()
        .noneMatch(start -> text.regionMatches(true, 0, start, 0, start.length()))) {
      return place.refuse("must start with " + schemes.get(0) + " when source.kind is " + kind);
    }
    DatabaseUri uri;
    try {
      uri = DatabaseUri.parse(text);
    } catch (IllegalArgumentException refusal) {
      return place.refuse(String.valueOf(refusal.getMessage()));
    }
    if (postgres && uri.database().isEmpty()) {
      place.refuse("names no database; write /database after the host");
    }
    UriParameters known = postgres ? UriParameters.POSTGRES : UriParameters.MYSQL;
    return Optional.of(
        new DatabaseUri(
            uri.host(),
            uri.port(),
            uri.database(),
            uri.user(),
            uri.password(),
            known.check(uri.parameters(), place)));
  }

  private static void checkNameLengths(Section source) {
    String publication = source.value(SourceKeys.PUBLICATION).orElse("");
    if (publication.getBytes(StandardCharsets.UTF_8).length > MAX_NAME_BYTES) {
      source.at(SourceKeys.PUBLICATION).refuse("must be at most " + MAX_NAME_BYTES + " bytes long");
    }
    if (!source.has(SourceKeys.PUBLICATION)
        && source.value(SourceKeys.SLOT_NAME).orElse("").length() > MAX_SLOT_BEFORE_SUFFIX) {
      source
          .at(SourceKeys.SLOT_NAME)
          .refuse(
              "must be at most %s characters long, since publications are named after it"
                  .formatted(MAX_SLOT_BEFORE_SUFFIX));
    }
  }

  private static long derivedServerId(String pipeline) {
    CRC32 checksum = new CRC32();
    checksum.update(pipeline.getBytes(StandardCharsets.UTF_8));
    return FIRST_DERIVED_ID + checksum.getValue() % (Integer.MAX_VALUE - FIRST_DERIVED_ID);
  }
}
