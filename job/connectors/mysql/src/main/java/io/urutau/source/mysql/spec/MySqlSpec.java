package io.urutau.source.mysql.spec;

import io.urutau.config.ScalarType;
import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.config.UriParameters;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.NamePattern;
import io.urutau.plan.SourceSettings;
import io.urutau.source.DatabaseSpec;
import io.urutau.source.DatabaseUriSyntax;
import io.urutau.source.relational.LoginKeys;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/**
 * Declares and validates a MySQL source's spec keys, and compiles them into {@link MySqlSettings}.
 */
public final class MySqlSpec implements DatabaseSpec {
  /**
   * An id that is derived from the pipeline's name is at least this, to avoid the small ids that
   * people give their servers.
   */
  private static final long FIRST_DERIVED_ID = 100_000;

  private static final SpecKey<Long> SERVER_ID =
      SpecKey.of(
          "serverId",
          ScalarTypes.number(1, 0xFFFF_FFFFL),
          "the replica id, by default derived from the name of the pipeline");
  private static final UriParameters PARAMETERS =
      new UriParameters(
          Map.of(
              "timezone",
              new ScalarType<>("a time zone such as UTC, Europe/Paris or +02:00", MySqlSpec::zone),
              "tls",
              ScalarTypes.choice(
                  List.of("false", "true", "verify-ca", "verify-full", "skip-verify")),
              "ssl-ca",
              UriParameters.FILE,
              "ssl-cert",
              UriParameters.FILE,
              "ssl-key",
              UriParameters.FILE,
              "ssl-server-name",
              ScalarTypes.matching(".+", "a host name")),
          Map.entry("tls", "false"),
          "ssl-cert",
          "ssl-key");
  private static final DatabaseUriSyntax URIS =
      new DatabaseUriSyntax(List.of("mysql"), 3306, false, PARAMETERS);
  private static final LoginKeys.TlsParameter TLS =
      new LoginKeys.TlsParameter(
          "tls", Set.of("false"), "skip-verify", Set.of("ssl-ca", "ssl-server-name"));

  @Override
  public List<SpecKey<?>> keys() {
    return List.of(URI, LoginKeys.PASSWORD_FILE, LoginKeys.AUTH, SERVER_ID, SNAPSHOT_URI);
  }

  @Override
  public Optional<SourceSettings> compile(SpecSection source, SourceContext context) {
    if (!context.readsLog()) {
      source.refuseWithoutEffect(SNAPSHOT_URI, "when every table's mode is incremental");
    }
    LoginKeys login = new LoginKeys(source, TLS);
    Optional<DatabaseUri> uri = URIS.readRequired(source).map(login::applyTo);
    Optional<DatabaseUri> snapshotUri = URIS.read(source, SNAPSHOT_URI);
    long serverId = source.value(SERVER_ID).orElse(derivedServerId(context.pipeline()));
    return uri.map(
        server ->
            new MySqlSettings(
                server,
                snapshotUri.map(other -> login.applyToSnapshot(other, server)).orElse(null),
                serverId));
  }

  @Override
  public Optional<String> positionProblem(String position, String table) {
    return position.matches("(?i)[0-9a-f-]{36}:[\\w\\s:,-]*[0-9]")
        ? Optional.empty()
        : Optional.of("must be a GTID set, as SELECT @@gtid_executed prints it");
  }

  @Override
  public Optional<Claim> claim(SpecSection source, Optional<String> pipeline) {
    Optional<Long> id =
        source.has(SERVER_ID) ? source.value(SERVER_ID) : pipeline.map(MySqlSpec::derivedServerId);
    return id.map(value -> new Claim("source.serverId", value.toString()));
  }

  @Override
  public DatabaseUriSyntax uriSyntax() {
    return URIS;
  }

  @Override
  public SourceSettings querySettings(DatabaseUri uri) {
    return new MySqlSettings(uri, null, 0);
  }

  @Override
  public List<NamePattern> systemNamespaces() {
    return Stream.of("mysql", "sys", "information_schema", "performance_schema")
        .map(NamePattern::exactly)
        .toList();
  }

  @Override
  public boolean hasUnloggedCascades() {
    return true;
  }

  @Override
  public Optional<String> namespaceOf(DatabaseUri uri) {
    return Optional.of(uri.database()).filter(name -> !name.isEmpty());
  }

  private static long derivedServerId(String pipeline) {
    CRC32 checksum = new CRC32();
    checksum.update(pipeline.getBytes(StandardCharsets.UTF_8));
    return FIRST_DERIVED_ID + checksum.getValue() % (Integer.MAX_VALUE - FIRST_DERIVED_ID);
  }

  private static Optional<ZoneId> zone(String text) {
    try {
      return Optional.of(ZoneId.of(text));
    } catch (DateTimeException unknown) {
      return Optional.empty();
    }
  }
}
