package io.urutau.spec;

import io.urutau.plan.Secret;
import io.urutau.spec.model.DriverType;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Shape;
import java.util.Set;

/** The keys under {@code source}. */
final class SourceKeys {
  static final String POSTGRES = "postgres";
  static final String MYSQL = "mysql";
  static final String KAFKA = "kafka";
  static final DriverType KINDS = new DriverType("source kind", Set.of(KAFKA));

  static final Key<String> KIND = Key.of("kind", KINDS, "the kind of database").required();
  static final Key<Secret> URI =
      Key.of("uri", Scalars.SECRET, "the server and the login")
          .orVariable("URUTAU_SOURCE_URI")
          .required();
  static final Key<String> SLOT_NAME =
      Key.of(
              "slotName",
              Scalars.matching(
                  "[a-z0-9_]{1,63}", "up to 63 lower-case letters, digits and underscores"),
              "the replication slot")
          .onlyWhen(KIND, POSTGRES)
          .required();
  static final Key<String> PUBLICATION =
      Key.of("publication", Scalars.TEXT, "a publication that an administrator made")
          .onlyWhen(KIND, POSTGRES);
  static final Key<Long> SERVER_ID =
      Key.of(
              "serverId",
              Scalars.number(1, 0xFFFF_FFFFL),
              "the replica id, by default derived from the name of the pipeline")
          .onlyWhen(KIND, MYSQL);

  static final Shape SHAPE =
      Shape.of(
          KIND,
          URI,
          SLOT_NAME,
          PUBLICATION,
          SERVER_ID,
          Key.unsupported("snapshotUri"),
          Key.unsupported("exclude"),
          Key.unsupported("snapshotMode"),
          Key.unsupported("maxReconnectAttempts"),
          Key.unsupported("onTruncate"),
          Key.unsupported("replicaIdentity").onlyWhen(KIND, POSTGRES),
          Key.unsupported("postgres").onlyWhen(KIND, POSTGRES),
          Key.unsupported("format").onlyWhen(KIND, KAFKA),
          Key.unsupported("schemaRegistry").onlyWhen(KIND, KAFKA),
          Key.unsupported("schemaRegistryAuth").onlyWhen(KIND, KAFKA),
          Key.unsupported("kafka").onlyWhen(KIND, KAFKA),
          Key.unsupported("partitionedByPrimaryKey").onlyWhen(KIND, KAFKA),
          Key.unsupported("onDecodeError").onlyWhen(KIND, KAFKA));

  private SourceKeys() {}
}
