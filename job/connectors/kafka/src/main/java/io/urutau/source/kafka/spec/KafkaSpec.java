package io.urutau.source.kafka.spec;

import io.urutau.config.SpecKey;
import io.urutau.config.SpecLocation;
import io.urutau.config.SpecSection;
import io.urutau.plan.ColumnCast;
import io.urutau.plan.MessageField;
import io.urutau.plan.Secret;
import io.urutau.plan.SourceSettings;
import io.urutau.plan.TlsFiles;
import io.urutau.source.MessageSourceSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Validates a Kafka source's spec keys, and compiles them into {@link KafkaSettings}. */
public final class KafkaSpec implements MessageSourceSpec {

  private static final MessageField PAYLOAD =
      new MessageField(
          "payload",
          List.of("payload"),
          false,
          new MessageField.ScalarForm(ColumnCast.to(ColumnCast.CastKind.STRING), null));

  private static final Pattern BROKER =
      Pattern.compile("(\\[[0-9A-Fa-f:.]+]|[A-Za-z0-9_.-]+)(?::([0-9]{1,5}))?");
  private static final int DEFAULT_PORT = 9092;
  private static final int LAST_PORT = 65_535;

  @Override
  public List<SpecKey<?>> keys() {
    return KafkaKeys.ALL;
  }

  @Override
  public Optional<SourceSettings> compile(SpecSection source, SourceContext context) {
    Optional<List<String>> brokers =
        source.has(URI)
            ? source.value(URI).flatMap(list -> brokers(list.reveal(), source.at(URI)))
            : source.at(URI).refuse("required: the brokers, here or in " + URI.variable());
    Optional<SpecSection> block = source.value(KafkaKeys.BLOCK);
    TlsFiles tls =
        block
            .filter(section -> section.mentions(KafkaKeys.TLS))
            .flatMap(section -> section.value(KafkaKeys.TLS))
            .map(KafkaSpec::tls)
            .orElse(null);
    KafkaSettings.Sasl sasl =
        block.flatMap(section -> section.value(KafkaKeys.SASL)).map(KafkaSpec::sasl).orElse(null);
    String format = source.valueOrDefault(KafkaKeys.FORMAT);
    KafkaSettings.RegistrySettings registry = registry(source, format).orElse(null);
    return brokers.map(
        all ->
            new KafkaSettings(
                all,
                tls,
                sasl,
                KafkaSettings.MessageFormat.valueOf(format.toUpperCase(Locale.ROOT)),
                registry,
                onDecodeError(source)));
  }

  @Override
  public boolean sendsDeadLetters(SpecSection source) {
    return onDecodeError(source) == KafkaSettings.OnDecodeError.DEAD_LETTER;
  }

  @Override
  public Optional<String> positionProblem(String position, String table) {
    return position.matches(Pattern.quote(table) + ":[p0-9=,]*")
        ? Optional.empty()
        : Optional.of("must be the last offsets that were read, such as " + table + ":p0=41,p1=7");
  }

  @Override
  public List<MessageField> defaultColumns(SpecSection source) {
    return source.value(KafkaKeys.FORMAT).equals(Optional.of("raw")) ? List.of(PAYLOAD) : List.of();
  }

  @Override
  public void checkUpsert(SpecSection source) {
    if (source.value(KafkaKeys.PARTITIONED_BY_KEY).equals(Optional.of(false))) {
      source
          .at(KafkaKeys.PARTITIONED_BY_KEY)
          .refuse(
              "must be true for upsert tables, since Kafka keeps the order of a key's changes only within one partition");
    }
  }

  private static KafkaSettings.OnDecodeError onDecodeError(SpecSection source) {
    return switch (source.valueOrDefault(KafkaKeys.ON_DECODE_ERROR)) {
      case "skip" -> KafkaSettings.OnDecodeError.SKIP;
      case "deadLetter" -> KafkaSettings.OnDecodeError.DEAD_LETTER;
      default -> KafkaSettings.OnDecodeError.FAIL;
    };
  }

  private static Optional<List<String>> brokers(String list, SpecLocation location) {
    List<String> brokers = new ArrayList<>();
    for (String item : list.strip().replaceFirst("(?i)^kafka://", "").split(",", -1)) {
      Matcher broker = BROKER.matcher(item.strip());
      int port =
          !broker.matches()
              ? 0
              : broker.group(2) == null ? DEFAULT_PORT : Integer.parseInt(broker.group(2));
      if (port < 1 || port > LAST_PORT) {
        return location.refuse(
            "must be host:port, or several of those separated by commas; a login and TLS go under source.kafka");
      }
      brokers.add(broker.group(1) + ":" + port);
    }
    return Optional.of(brokers);
  }

  private static Optional<KafkaSettings.RegistrySettings> registry(
      SpecSection source, String format) {
    SpecLocation location = source.at(KafkaKeys.REGISTRY);
    if (!format.equals("avro")) {
      source.refuseWithoutEffect(KafkaKeys.REGISTRY, "unless source.format is avro");
      source.refuseWithoutEffect(KafkaKeys.REGISTRY_AUTH, "unless source.format is avro");
      return Optional.empty();
    }
    String uri = source.value(KafkaKeys.REGISTRY).map(Secret::reveal).orElse("").strip();
    if (uri.isEmpty()) {
      return location.refuse("required when source.format is avro");
    }
    if (uri.contains("@")) {
      return location.refuse("cannot hold a login; put that under source.schemaRegistryAuth");
    }
    if (!uri.matches("(?i)https?://(\\[[0-9a-f:.]+]|[a-z0-9.-]+)(:[0-9]{1,5})?(/[\\w./~-]*)?")) {
      return location.refuse(
          "must be one http:// or https:// URL, with no underscore in its host and no parameters");
    }
    return source
        .value(KafkaKeys.REGISTRY_AUTH)
        .map(
            auth -> {
              if (auth.has(KafkaKeys.PASSWORD) && !auth.has(KafkaKeys.USERNAME)) {
                auth.at(KafkaKeys.USERNAME).refuse("required with password");
              }
              if (!uri.regionMatches(true, 0, "https", 0, "https".length())) {
                Stream.of(KafkaKeys.CA, KafkaKeys.CERT, KafkaKeys.KEY, KafkaKeys.SKIP_VERIFY)
                    .forEach(
                        key ->
                            auth.refuseWithoutEffect(
                                key, "unless source.schemaRegistry starts with https://"));
              }
              return new KafkaSettings.RegistrySettings(
                  uri.replaceFirst("/+$", ""),
                  auth.value(KafkaKeys.USERNAME).orElse(null),
                  auth.value(KafkaKeys.PASSWORD).orElse(new Secret("")),
                  tls(auth));
            });
  }

  private static TlsFiles tls(SpecSection block) {
    boolean verify = !block.valueOrDefault(KafkaKeys.SKIP_VERIFY);
    if (!verify) {
      block.refuseWithoutEffect(KafkaKeys.CA, "with insecureSkipVerify");
    }
    if (block.has(KafkaKeys.CERT) != block.has(KafkaKeys.KEY)) {
      block
          .at(block.has(KafkaKeys.CERT) ? KafkaKeys.KEY : KafkaKeys.CERT)
          .refuse("cert and key go together; give both");
    }
    return new TlsFiles(
        file(block, KafkaKeys.CA), file(block, KafkaKeys.CERT), file(block, KafkaKeys.KEY), verify);
  }

  private static @Nullable String file(SpecSection block, SpecKey<String> key) {
    return block.absolutePath(key).orElse(null);
  }

  private static KafkaSettings.Sasl sasl(SpecSection block) {
    return new KafkaSettings.Sasl(
        block.value(KafkaKeys.MECHANISM).orElse("").toUpperCase(Locale.ROOT),
        block.value(KafkaKeys.USERNAME).orElse(""),
        block.value(KafkaKeys.PASSWORD).orElse(new Secret("")));
  }
}
