package io.urutau.spec;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.Secret;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.SshTunnel;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.Place;
import io.urutau.spec.model.Section;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/** Checks the keys of {@code source} against each other. */
final class SourceCompiler {
  /** Postgres cuts a longer name short without an error. */
  private static final int MAX_NAME_BYTES = 63;

  private static final int MAX_SLOT_BEFORE_SUFFIX = MAX_NAME_BYTES - "_pub".length();

  /** Keeps derived ids clear of the small ones that people give their servers. */
  private static final long FIRST_DERIVED_ID = 100_000;

  private SourceCompiler() {}

  /** {@code readsLog} is false if every table is polled. */
  static Optional<SourcePlan> compile(
      Section source, String pipeline, boolean readsLog, Path baseFolder) {
    if (source.value(SourceKeys.KIND).equals(Optional.of(SourceKeys.KAFKA))) {
      source.refuseIdle(SourceKeys.SNAPSHOT_URI, "when source.kind is kafka");
      return new KafkaCompiler(source, baseFolder).compile();
    }
    if (!readsLog) {
      Stream.of(
              SourceKeys.SNAPSHOT_URI,
              SourceKeys.PUBLICATION,
              SourceKeys.REPLICA_IDENTITY,
              SourceKeys.ON_TRUNCATE)
          .forEach(key -> source.refuseIdle(key, "when every table's mode is incremental"));
    } else if (source.value(SourceKeys.KIND).equals(Optional.of(SourceKeys.POSTGRES))
        && !source.has(SourceKeys.SLOT_NAME)) {
      source.at(SourceKeys.SLOT_NAME).refuse("required when source.kind is postgres");
    }
    checkNameLengths(source);
    Optional<Section> postgres = source.value(SourceKeys.POSTGRES_BLOCK);
    Optional<PostgresBlock> block = postgres.map(section -> new PostgresBlock(section, baseFolder));
    Optional<DatabaseUri> uri =
        connection(source, block.filter(PostgresBlock::describesConnection));
    Optional<DatabaseUri> snapshotUri = uriAt(source, SourceKeys.SNAPSHOT_URI);
    Optional<SshTunnel> tunnel = block.flatMap(PostgresBlock::tunnel);
    Optional<SourcePlan.ReplicaIdentityMode> identity =
        inEitherPlace(source, SourceKeys.REPLICA_IDENTITY, PostgresKeys.REPLICA_IDENTITY);
    Optional<Long> attempts =
        inEitherPlace(source, SourceKeys.MAX_RECONNECT_ATTEMPTS, PostgresKeys.RETRY_COUNT);
    Optional<String> kind = source.value(SourceKeys.KIND);
    if (kind.isEmpty() || uri.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new SourcePlan(
            kind.get(),
            uri.get(),
            source.value(SourceKeys.SLOT_NAME).orElse(null),
            source.value(SourceKeys.PUBLICATION).orElse(null),
            source.value(SourceKeys.SERVER_ID).orElse(derivedServerId(pipeline)),
            snapshotUri.orElse(null),
            identity.orElse(SourcePlan.ReplicaIdentityMode.AUTO),
            tunnel.orElse(null),
            postgres
                .flatMap(section -> section.value(PostgresKeys.MAX_THREADS))
                .orElse(0L)
                .intValue(),
            attempts.orElse(0L),
            null));
  }

  private static Optional<DatabaseUri> connection(Section source, Optional<PostgresBlock> parts) {
    Place place = source.at(SourceKeys.URI);
    if (parts.isPresent()) {
      return source.isWritten(SourceKeys.URI)
          ? place.refuse("source.postgres describes the connection too; keep one")
          : parts.get().uri();
    }
    return source.has(SourceKeys.URI)
        ? uriAt(source, SourceKeys.URI)
        : place.refuse(
            "required: the server and the login, here or in " + SourceKeys.URI.variable());
  }

  private static <T> Optional<T> inEitherPlace(Section source, Key<T> own, Key<T> ofPostgres) {
    Optional<Section> block =
        source.value(SourceKeys.POSTGRES_BLOCK).filter(section -> section.has(ofPostgres));
    if (block.isEmpty()) {
      return source.value(own);
    }
    return source.has(own)
        ? source.at(own).refuse("is set under source.postgres too; keep one")
        : block.get().value(ofPostgres);
  }

  private static Optional<DatabaseUri> uriAt(Section source, Key<Secret> key) {
    return source
        .value(SourceKeys.KIND)
        .flatMap(
            kind ->
                source
                    .value(key)
                    .flatMap(text -> uri(text.reveal().strip(), kind, source.at(key))));
  }

  static Optional<DatabaseUri> uri(String text, String kind, Place place) {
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
    if (!SourceKeys.KINDS.builtIn().contains(kind)) {
      return Optional.of(uri);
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

  static long derivedServerId(String pipeline) {
    CRC32 checksum = new CRC32();
    checksum.update(pipeline.getBytes(StandardCharsets.UTF_8));
    return FIRST_DERIVED_ID + checksum.getValue() % (Integer.MAX_VALUE - FIRST_DERIVED_ID);
  }
}
