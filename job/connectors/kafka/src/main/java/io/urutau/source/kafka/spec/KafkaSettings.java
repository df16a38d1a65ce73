package io.urutau.source.kafka.spec;

import io.urutau.plan.Secret;
import io.urutau.plan.SourceSettings;
import io.urutau.plan.TlsFiles;
import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The compiled settings of a Kafka source: how to connect, and how to decode messages.
 *
 * @param brokers the bootstrap brokers, each as {@code host:port}
 * @param tls the TLS files, or null for a connection without TLS
 */
public record KafkaSettings(
    List<String> brokers,
    @Nullable TlsFiles tls,
    @Nullable Sasl sasl,
    MessageFormat format,
    @Nullable RegistrySettings registry,
    OnDecodeError onDecodeError)
    implements SourceSettings {
  @Override
  public String location() {
    return String.join(",", brokers);
  }

  @Override
  public List<Detail> details() {
    String schemas = registry == null ? "" : ", with schemas from " + registry.uri();
    return List.of(new Detail("format", format.name().toLowerCase(Locale.ROOT) + schemas));
  }

  public enum MessageFormat {
    DEBEZIUM,
    RAW,
    AVRO
  }

  /** What becomes of a message that cannot be decoded. */
  public enum OnDecodeError {
    FAIL,
    SKIP,
    /** It is skipped, and recorded in the target's table of dead letters. */
    DEAD_LETTER
  }

  /** A SASL login. The mechanism has Kafka's spelling, such as {@code SCRAM-SHA-256}. */
  public record Sasl(String mechanism, String username, Secret password) implements Serializable {}

  /**
   * How to connect to a schema registry.
   *
   * @param uri the registry's URL, without a login or a trailing slash
   */
  public record RegistrySettings(
      String uri, @Nullable String username, Secret password, TlsFiles tls)
      implements Serializable {}
}
