package io.urutau.source.postgres.spec;

import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.NamePattern;
import io.urutau.plan.SourceSettings;
import io.urutau.source.DatabaseSpec;
import io.urutau.source.DatabaseUriSyntax;
import io.urutau.source.relational.LoginKeys;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Validates the keys of a Postgres source against each other, and compiles them into {@link
 * PostgresSettings}.
 */
public final class PostgresSpec implements DatabaseSpec {
  /** Postgres silently truncates a longer name. */
  private static final int MAX_NAME_BYTES = 63;

  private static final int MAX_SLOT_BEFORE_SUFFIX = MAX_NAME_BYTES - "_pub".length();
  private static final DatabaseUriSyntax URIS =
      new DatabaseUriSyntax(
          List.of("postgres", "postgresql"), 5432, true, PostgresSpecKeys.PARAMETERS);
  private static final LoginKeys.TlsParameter TLS =
      new LoginKeys.TlsParameter(
          "sslmode", Set.of("disable", "allow", "prefer"), "require", Set.of("sslrootcert"));

  @Override
  public List<SpecKey<?>> keys() {
    return List.of(
        URI,
        LoginKeys.PASSWORD_FILE,
        LoginKeys.AUTH,
        PostgresSpecKeys.SLOT_NAME,
        PostgresSpecKeys.PUBLICATION,
        SNAPSHOT_URI,
        PostgresSpecKeys.REPLICA_IDENTITY,
        PostgresSpecKeys.BLOCK);
  }

  @Override
  public Optional<SourceSettings> compile(SpecSection source, SourceContext context) {
    if (!context.readsLog()) {
      Stream.of(SNAPSHOT_URI, PostgresSpecKeys.PUBLICATION, PostgresSpecKeys.REPLICA_IDENTITY)
          .forEach(
              key -> source.refuseWithoutEffect(key, "when every table's mode is incremental"));
    } else if (!source.has(PostgresSpecKeys.SLOT_NAME)) {
      source.at(PostgresSpecKeys.SLOT_NAME).refuse("required when source.kind is postgres");
    }
    checkNameLengths(source);
    Optional<SpecSection> block = source.value(PostgresSpecKeys.BLOCK);
    LoginKeys login = new LoginKeys(source, TLS);
    Optional<DatabaseUri> uri = connection(source).map(login::applyTo);
    Optional<DatabaseUri> snapshotUri = URIS.read(source, SNAPSHOT_URI);
    Optional<SshSettings> tunnel =
        block.map(PostgresSpecBlockCompiler::new).flatMap(PostgresSpecBlockCompiler::tunnel);
    Optional<ReplicaIdentityMode> identity =
        inEitherPlace(source, PostgresSpecKeys.REPLICA_IDENTITY, PostgresSpecKeys.REPLICA_IDENTITY);
    return uri.map(
        server ->
            new PostgresSettings(
                server,
                source.value(PostgresSpecKeys.SLOT_NAME).orElse(null),
                source.value(PostgresSpecKeys.PUBLICATION).orElse(null),
                snapshotUri.map(other -> login.applyToSnapshot(other, server)).orElse(null),
                identity.orElse(ReplicaIdentityMode.AUTO),
                tunnel.orElse(null),
                block
                    .flatMap(keys -> keys.value(PostgresSpecKeys.MAX_THREADS))
                    .orElse(0L)
                    .intValue()));
  }

  @Override
  public Optional<Long> maxReconnectAttempts(SpecSection source) {
    return inEitherPlace(source, MAX_RECONNECT_ATTEMPTS, PostgresSpecKeys.RETRY_COUNT);
  }

  @Override
  public Optional<String> positionProblem(String position, String table) {
    return position.matches("(?i)[0-9a-f]{1,8}/[0-9a-f]{1,8}")
        ? Optional.empty()
        : Optional.of("must be an LSN such as 0/16B3748");
  }

  @Override
  public Optional<Claim> claim(SpecSection source, Optional<String> pipeline) {
    return source.value(PostgresSpecKeys.SLOT_NAME).map(slot -> new Claim("source.slotName", slot));
  }

  @Override
  public boolean needsUriVariable(SpecSection source) {
    return !source.isWritten(URI) && connectionInParts(source).isEmpty();
  }

  @Override
  public DatabaseUriSyntax uriSyntax() {
    return URIS;
  }

  @Override
  public SourceSettings querySettings(DatabaseUri uri) {
    return new PostgresSettings(uri, null, null);
  }

  @Override
  public List<NamePattern> systemNamespaces() {
    return List.of(new NamePattern("pg_*", true), NamePattern.exactly("information_schema"));
  }

  @Override
  public Optional<Discovery> discovery(SpecSection source) {
    return source.value(PostgresSpecKeys.BLOCK).flatMap(PostgresSpec::discoveryIn);
  }

  @Override
  public List<String> starterLines(String pipeline) {
    return List.of(
        "# The slot keeps the log for this pipeline, also while it is stopped. `urutau release` drops it.",
        "slotName: urutau_" + pipeline);
  }

  private static Optional<Discovery> discoveryIn(SpecSection block) {
    if (!block.value(PostgresSpecKeys.DISCOVER).orElse(false)) {
      block.refuseWithoutEffect(PostgresSpecKeys.SCHEMAS, "unless discover is true");
      return Optional.empty();
    }
    List<NamePattern> schemas =
        block
            .value(PostgresSpecKeys.SCHEMAS)
            .filter(given -> !given.isEmpty())
            .orElse(List.of(NamePattern.ANY));
    return Optional.of(new Discovery("source.postgres.discover", schemas));
  }

  private static Optional<DatabaseUri> connection(SpecSection source) {
    Optional<PostgresSpecBlockCompiler> parts = connectionInParts(source);
    if (parts.isEmpty()) {
      return URIS.readRequired(source);
    }
    return source.isWritten(URI)
        ? source.at(URI).refuse("source.postgres describes the connection too; keep one")
        : parts.get().uri();
  }

  private static Optional<PostgresSpecBlockCompiler> connectionInParts(SpecSection source) {
    return source
        .value(PostgresSpecKeys.BLOCK)
        .map(PostgresSpecBlockCompiler::new)
        .filter(PostgresSpecBlockCompiler::describesConnection);
  }

  /**
   * Reads a setting that may be given under {@code source} or under {@code source.postgres}, but
   * not under both.
   */
  private static <T> Optional<T> inEitherPlace(
      SpecSection source, SpecKey<T> outer, SpecKey<T> inner) {
    Optional<SpecSection> block =
        source.value(PostgresSpecKeys.BLOCK).filter(keys -> keys.has(inner));
    if (block.isEmpty()) {
      return source.value(outer);
    }
    return source.has(outer)
        ? source.at(outer).refuse("is set under source.postgres too; keep one")
        : block.get().value(inner);
  }

  private static void checkNameLengths(SpecSection source) {
    String publication = source.value(PostgresSpecKeys.PUBLICATION).orElse("");
    if (publication.getBytes(StandardCharsets.UTF_8).length > MAX_NAME_BYTES) {
      source
          .at(PostgresSpecKeys.PUBLICATION)
          .refuse("must be at most " + MAX_NAME_BYTES + " bytes long");
    }
    if (!source.has(PostgresSpecKeys.PUBLICATION)
        && source.value(PostgresSpecKeys.SLOT_NAME).orElse("").length() > MAX_SLOT_BEFORE_SUFFIX) {
      source
          .at(PostgresSpecKeys.SLOT_NAME)
          .refuse(
              "must be at most %s characters long, since publications are named after it"
                  .formatted(MAX_SLOT_BEFORE_SUFFIX));
    }
  }
}
