package io.urutau.spec;

import io.urutau.plan.Policies;
import io.urutau.plan.Secret;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.TablePattern;
import io.urutau.spec.model.DriverType;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.ListType;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Section;
import io.urutau.spec.model.Shape;
import java.net.URI;
import java.util.List;

/** The keys under {@code source}. */
final class SourceKeys {
  static final String POSTGRES = "postgres";
  static final String MYSQL = "mysql";
  static final String KAFKA = "kafka";
  static final DriverType KINDS = new DriverType("source kind", List.of(POSTGRES, MYSQL, KAFKA));

  static final Key<String> KIND = Key.of("kind", KINDS, "the kind of source").required();
  static final Key<Secret> URI =
      Key.of("uri", Scalars.SECRET, "the server and the login, or the brokers")
          .orVariable("URUTAU_SOURCE_URI");
  static final Key<String> SLOT_NAME =
      Key.of(
              "slotName",
              Scalars.matching(
                  "[a-z0-9_]{1,63}", "up to 63 lower-case letters, digits and underscores"),
              "the replication slot")
          .onlyWhen(KIND, POSTGRES);
  static final Key<String> PUBLICATION =
      Key.of("publication", Scalars.TEXT, "a publication that an administrator made")
          .onlyWhen(KIND, POSTGRES);
  static final Key<Long> SERVER_ID =
      Key.of(
              "serverId",
              Scalars.number(1, 0xFFFF_FFFFL),
              "the replica id, by default derived from the name of the pipeline")
          .onlyWhen(KIND, MYSQL);
  static final Key<Secret> SNAPSHOT_URI =
      Key.of("snapshotUri", Scalars.SECRET, "another account, or a replica, for copying");
  static final Key<List<TablePattern>> EXCLUDE =
      Key.of(
          "exclude",
          new ListType<>(TableNames.EXCLUDED),
          "patterns of tables that wildcards leave out");
  static final Key<String> SNAPSHOT_MODE =
      Key.of(
              "snapshotMode",
              Scalars.choice(List.of("initial", "none")),
              "whether a new target gets a first copy")
          .byDefault("initial");
  static final Key<Policies.OnTruncate> ON_TRUNCATE =
      Key.of(
          "onTruncate",
          Scalars.choice(List.of(Policies.OnTruncate.values())),
          "what TRUNCATE does; by default propagate for upsert tables and ignore for append tables");
  static final Key<SourcePlan.ReplicaIdentityMode> REPLICA_IDENTITY =
      PostgresKeys.REPLICA_IDENTITY.onlyWhen(KIND, POSTGRES);
  static final Key<Long> MAX_RECONNECT_ATTEMPTS =
      Key.of(
          "maxReconnectAttempts",
          PostgresKeys.ATTEMPTS,
          "attempts in a row after which a run gives up on the source; by default it never does");

  static final Key<Section> POSTGRES_BLOCK =
      Key.of("postgres", PostgresKeys.SHAPE, "the connection in parts, a tunnel, and discovery")
          .onlyWhen(KIND, POSTGRES);

  static final Shape SHAPE =
      Shape.of(
          KIND,
          URI,
          SLOT_NAME,
          PUBLICATION,
          SERVER_ID,
          SNAPSHOT_URI,
          EXCLUDE,
          SNAPSHOT_MODE,
          ON_TRUNCATE,
          REPLICA_IDENTITY,
          POSTGRES_BLOCK,
          MAX_RECONNECT_ATTEMPTS,
          Key.unsupported("bootstrapServers", "not supported, since source.uri lists the brokers")
              .onlyWhen(KIND, KAFKA),
          Key.unsupported(
                  "groupId",
                  "has no effect, since offsets are kept in the destination and no group is joined")
              .onlyWhen(KIND, KAFKA),
          KafkaKeys.FORMAT.onlyWhen(KIND, KAFKA),
          KafkaKeys.REGISTRY.onlyWhen(KIND, KAFKA),
          KafkaKeys.REGISTRY_AUTH.onlyWhen(KIND, KAFKA),
          KafkaKeys.BLOCK.onlyWhen(KIND, KAFKA),
          KafkaKeys.PARTITIONED_BY_KEY.onlyWhen(KIND, KAFKA),
          KafkaKeys.ON_DECODE_ERROR.onlyWhen(KIND, KAFKA));

  private SourceKeys() {}
}
