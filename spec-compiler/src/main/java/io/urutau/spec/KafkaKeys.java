package io.urutau.spec;

import io.urutau.plan.Secret;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Section;
import io.urutau.spec.model.Shape;
import java.util.List;

/** The keys under {@code source} that are Kafka's alone. */
final class KafkaKeys {
  static final Key<String> FORMAT =
      Key.of(
              "format",
              Scalars.choice(List.of("debezium", "raw", "avro")),
              "how messages are written")
          .byDefault("debezium");
  static final Key<Secret> REGISTRY =
      Key.of("schemaRegistry", Scalars.SECRET, "the URL of a Confluent-compatible schema registry");
  static final Key<Boolean> PARTITIONED_BY_KEY =
      Key.of(
              "partitionedByPrimaryKey",
              Scalars.BOOLEAN,
              "a promise that all messages of one key are in one partition")
          .byDefault("false");
  static final Key<String> ON_DECODE_ERROR =
      Key.of(
              "onDecodeError",
              Scalars.choice(List.of("fail", "skip")),
              "what becomes of a message that does not decode")
          .byDefault("fail");

  static final Key<String> CA = Key.of("ca", Scalars.TEXT, "the file of trusted certificates");
  static final Key<String> CERT =
      Key.of("cert", Scalars.TEXT, "the file of the client's certificate");
  static final Key<String> KEY = Key.of("key", Scalars.TEXT, "the file of the client's key");
  static final Key<Boolean> SKIP_VERIFY =
      Key.of(
              "insecureSkipVerify",
              Scalars.BOOLEAN,
              "whether any certificate is accepted from the server")
          .byDefault("false");
  static final Key<String> USERNAME = Key.of("username", Scalars.TEXT, "the account");
  static final Key<Secret> PASSWORD = Key.of("password", Scalars.SECRET, "the account's password");
  static final Key<String> MECHANISM =
      Key.of(
              "mechanism",
              Scalars.choice(List.of("plain", "scram-sha-256", "scram-sha-512")),
              "how the login is proved")
          .required();

  static final Key<Section> REGISTRY_AUTH =
      Key.of(
          "schemaRegistryAuth",
          Shape.of(USERNAME, PASSWORD, CA, CERT, KEY, SKIP_VERIFY),
          "the login and TLS of the schema registry");
  static final Key<Section> TLS =
      Key.of("tls", Shape.of(CA, CERT, KEY, SKIP_VERIFY), "TLS, which is on if this key is there");
  static final Key<Section> SASL =
      Key.of("sasl", Shape.of(MECHANISM, USERNAME.required(), PASSWORD.required()), "the login");
  static final Key<Section> BLOCK =
      Key.of("kafka", Shape.of(TLS, SASL), "the security of the connection to the brokers");

  private KafkaKeys() {}
}
