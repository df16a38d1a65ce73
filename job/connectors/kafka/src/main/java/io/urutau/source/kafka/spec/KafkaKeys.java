package io.urutau.source.kafka.spec;

import io.urutau.config.MappingType;
import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.plan.Secret;
import io.urutau.source.SourceSpec;
import java.util.List;

/** The spec keys under {@code source} that only the Kafka source has. */
final class KafkaKeys {
  static final SpecKey<String> FORMAT =
      SpecKey.of(
              "format",
              ScalarTypes.choice(List.of("debezium", "raw", "avro")),
              "how messages are written")
          .byDefault("debezium");
  static final SpecKey<Secret> REGISTRY =
      SpecKey.of(
          "schemaRegistry",
          ScalarTypes.SECRET,
          "the URL of a Confluent-compatible schema registry");
  static final SpecKey<Boolean> PARTITIONED_BY_KEY =
      SpecKey.of(
              "partitionedByPrimaryKey",
              ScalarTypes.BOOLEAN,
              "a promise that all messages of one key are in one partition")
          .byDefault("false");
  static final SpecKey<String> ON_DECODE_ERROR =
      SpecKey.of(
              "onDecodeError",
              ScalarTypes.choice(List.of("fail", "skip", "deadLetter")),
              "what becomes of a message that does not decode")
          .byDefault("fail");

  static final SpecKey<String> CA =
      SpecKey.of("ca", ScalarTypes.TEXT, "the file of trusted certificates");
  static final SpecKey<String> CERT =
      SpecKey.of("cert", ScalarTypes.TEXT, "the file of the client's certificate");
  static final SpecKey<String> KEY =
      SpecKey.of("key", ScalarTypes.TEXT, "the file of the client's key");
  static final SpecKey<Boolean> SKIP_VERIFY =
      SpecKey.of(
              "insecureSkipVerify",
              ScalarTypes.BOOLEAN,
              "whether any certificate is accepted from the server")
          .byDefault("false");
  static final SpecKey<String> USERNAME = SpecKey.of("username", ScalarTypes.TEXT, "the account");
  static final SpecKey<Secret> PASSWORD =
      SpecKey.of("password", ScalarTypes.SECRET, "the account's password");
  static final SpecKey<String> MECHANISM =
      SpecKey.of(
              "mechanism",
              ScalarTypes.choice(List.of("plain", "scram-sha-256", "scram-sha-512")),
              "how the login is proved")
          .required();

  static final SpecKey<SpecSection> REGISTRY_AUTH =
      SpecKey.of(
          "schemaRegistryAuth",
          MappingType.of(USERNAME, PASSWORD, CA, CERT, KEY, SKIP_VERIFY),
          "the login and TLS of the schema registry");
  static final SpecKey<SpecSection> TLS =
      SpecKey.of(
          "tls",
          MappingType.of(CA, CERT, KEY, SKIP_VERIFY),
          "TLS, which is on if this key is there");
  static final SpecKey<SpecSection> SASL =
      SpecKey.of(
          "sasl", MappingType.of(MECHANISM, USERNAME.required(), PASSWORD.required()), "the login");
  static final SpecKey<SpecSection> BLOCK =
      SpecKey.of(
          "kafka", MappingType.of(TLS, SASL), "the security of the connection to the brokers");

  static final List<SpecKey<?>> ALL =
      List.of(
          SourceSpec.URI,
          SpecKey.unsupported(
              "bootstrapServers", "not supported, since source.uri lists the brokers"),
          SpecKey.unsupported(
              "groupId",
              "has no effect, since offsets are kept in the destination and no group is joined"),
          FORMAT,
          REGISTRY,
          REGISTRY_AUTH,
          BLOCK,
          PARTITIONED_BY_KEY,
          ON_DECODE_ERROR);

  private KafkaKeys() {}
}
