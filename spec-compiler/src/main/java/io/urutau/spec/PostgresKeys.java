package io.urutau.spec;

import io.urutau.plan.NamePattern;
import io.urutau.plan.Secret;
import io.urutau.plan.SourcePlan.ReplicaIdentityMode;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.ListType;
import io.urutau.spec.model.MapType;
import io.urutau.spec.model.ScalarType;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Section;
import io.urutau.spec.model.Shape;
import java.util.List;
import java.util.Map;

/** The keys under {@code source.postgres}. */
final class PostgresKeys {
  static final ScalarType<Long> ATTEMPTS = Scalars.number(1, Integer.MAX_VALUE);

  private static final ScalarType<String> ADDRESS =
      Scalars.matching(
          "[A-Za-z0-9_.-]+|[0-9A-Fa-f.]*:[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*",
          "a host name or an IP address, without a port or brackets");
  private static final ScalarType<Long> PORTS = Scalars.number(1, 65_535);

  static final Key<String> HOST = Key.of("host", ADDRESS, "the server");
  static final Key<Long> PORT = Key.of("port", PORTS, "the server's port").byDefault("5432");
  static final Key<String> DATABASE = Key.of("database", Scalars.TEXT, "the database");
  static final Key<String> USERNAME = Key.of("username", Scalars.TEXT, "the account");
  static final Key<Secret> PASSWORD =
      Key.of("password", Scalars.SECRET, "the account's password, not percent-encoded");
  static final Key<Map<String, String>> PARAMS =
      Key.of("params", new MapType<>(Scalars.TEXT), "parameters, as in a URI");

  static final Key<String> SSL_MODE =
      Key.of("mode", UriParameters.SSL_MODE, "whether TLS is used, and what is verified");
  static final Key<String> SSL_CA = Key.of("ca", Scalars.TEXT, "the file of trusted certificates");
  static final Key<String> SSL_CERT =
      Key.of("cert", Scalars.TEXT, "the file of the client's certificate");
  static final Key<String> SSL_KEY = Key.of("key", Scalars.TEXT, "the file of the client's key");
  static final Key<Section> SSL =
      Key.of("ssl", Shape.of(SSL_MODE, SSL_CA, SSL_CERT, SSL_KEY), "TLS");

  static final Key<String> SSH_HOST = Key.of("host", ADDRESS, "the jump host").required();
  static final Key<Long> SSH_PORT = Key.of("port", PORTS, "the jump host's port").byDefault("22");
  static final Key<String> SSH_USERNAME =
      Key.of("username", Scalars.TEXT, "the account on the jump host").required();
  static final Key<Secret> SSH_PASSWORD =
      Key.of("password", Scalars.SECRET, "that account's password");
  static final Key<Secret> SSH_PRIVATE_KEY =
      Key.of("privateKey", Scalars.SECRET, "a key file, or the key's own text")
          .orVariable("URUTAU_SSH_PRIVATE_KEY");
  static final Key<Secret> SSH_PASSPHRASE =
      Key.of("passphrase", Scalars.SECRET, "the passphrase of the key");
  static final Key<String> SSH_KNOWN_HOSTS =
      Key.of(
              "knownHosts",
              Scalars.TEXT,
              "the file that vouches for the jump host, by default ~/.ssh/known_hosts")
          .orVariable("URUTAU_SSH_KNOWN_HOSTS");
  static final Key<Section> SSH =
      Key.of(
          "ssh",
          Shape.of(
              SSH_HOST,
              SSH_PORT,
              SSH_USERNAME,
              SSH_PASSWORD,
              SSH_PRIVATE_KEY,
              SSH_PASSPHRASE,
              SSH_KNOWN_HOSTS),
          "a tunnel through which the server is reached");

  static final Key<Long> MAX_THREADS =
      Key.of("maxThreads", Scalars.number(1, 1024), "the most chunks that are read at once");
  static final Key<Long> RETRY_COUNT =
      Key.of("retryCount", ATTEMPTS, "the same as source.maxReconnectAttempts");

  static final Key<Boolean> DISCOVER =
      Key.of("discover", Scalars.BOOLEAN, "whether every table is mirrored").byDefault("false");
  static final Key<List<NamePattern>> SCHEMAS =
      Key.of(
          "schemas", new ListType<>(TableNames.SCHEMA), "the schemas to discover, by default all");
  static final Key<ReplicaIdentityMode> REPLICA_IDENTITY =
      Key.of(
              "replicaIdentity",
              Scalars.choice(List.of(ReplicaIdentityMode.values())),
              "when a table gets REPLICA IDENTITY FULL")
          .byDefault("auto");
  static final Key<Section> CDC =
      Key.of(
          "cdc",
          Shape.of(
              Key.of("plugin", Scalars.choice(List.of("pgoutput"), "wal2json"), "the output plugin")
                  .byDefault("pgoutput"),
              Key.unsupported(
                  "initialWaitTime",
                  "not supported, since slot and publication are checked at the start, and a silent log is no error")),
          "logical decoding");

  /** The keys that say what {@code source.uri} says. */
  static final List<Key<?>> CONNECTION =
      List.of(HOST, PORT, DATABASE, USERNAME, PASSWORD, PARAMS, SSL);

  static final Shape SHAPE =
      Shape.of(
          HOST,
          PORT,
          DATABASE,
          USERNAME,
          PASSWORD,
          PARAMS,
          SSL,
          SSH,
          MAX_THREADS,
          DISCOVER,
          SCHEMAS,
          REPLICA_IDENTITY,
          CDC,
          RETRY_COUNT);

  private PostgresKeys() {}
}
