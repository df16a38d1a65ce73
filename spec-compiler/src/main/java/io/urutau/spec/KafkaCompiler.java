package io.urutau.spec;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.KafkaPlan;
import io.urutau.plan.Secret;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.TlsFiles;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.Place;
import io.urutau.spec.model.Section;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns {@code source} into the plan of a Kafka source. */
record KafkaCompiler(Section source, Path baseFolder) {
  private static final Pattern BROKER =
      Pattern.compile("(\\[[0-9A-Fa-f:.]+]|[A-Za-z0-9_.-]+)(?::([0-9]{1,5}))?");
  private static final int DEFAULT_PORT = 9092;
  private static final int LAST_PORT = 65_535;

  Optional<SourcePlan> compile() {
    Optional<List<DatabaseUri>> brokers =
        source.has(SourceKeys.URI)
            ? source.value(SourceKeys.URI).flatMap(list -> brokers(list.reveal()))
            : source
                .at(SourceKeys.URI)
                .refuse("required: the brokers, here or in " + SourceKeys.URI.variable());
    Optional<Section> block = source.value(KafkaKeys.BLOCK);
    TlsFiles tls =
        block
            .filter(section -> section.names(KafkaKeys.TLS))
            .flatMap(section -> section.value(KafkaKeys.TLS))
            .map(this::tls)
            .orElse(null);
    KafkaPlan.Sasl sasl =
        block
            .flatMap(section -> section.value(KafkaKeys.SASL))
            .map(KafkaCompiler::sasl)
            .orElse(null);
    String format = source.value(KafkaKeys.FORMAT).orElse("debezium");
    KafkaPlan.Registry registry = registry(format).orElse(null);
    return brokers.map(
        all ->
            new SourcePlan(
                SourceKeys.KAFKA,
                all.get(0),
                null,
                null,
                0,
                null,
                SourcePlan.ReplicaIdentityMode.AUTO,
                null,
                0,
                source.value(SourceKeys.MAX_RECONNECT_ATTEMPTS).orElse(0L),
                new KafkaPlan(
                    all.stream().map(DatabaseUri::address).toList(),
                    tls,
                    sasl,
                    KafkaPlan.Format.valueOf(format.toUpperCase(Locale.ROOT)),
                    registry,
                    source.value(KafkaKeys.ON_DECODE_ERROR).equals(Optional.of("skip")))));
  }

  private Optional<List<DatabaseUri>> brokers(String list) {
    List<DatabaseUri> brokers = new ArrayList<>();
    for (String item : list.strip().replaceFirst("(?i)^kafka://", "").split(",", -1)) {
      Matcher broker = BROKER.matcher(item.strip());
      int port =
          !broker.matches()
              ? 0
              : broker.group(2) == null ? DEFAULT_PORT : Integer.parseInt(broker.group(2));
      if (port < 1 || port > LAST_PORT) {
        return source
            .at(SourceKeys.URI)
            .refuse(
                "must be host:port, or several with commas between; a login and TLS go under source.kafka");
      }
      brokers.add(
          new DatabaseUri(
              broker.group(1).replaceAll("[\\[\\]]", ""), port, "", "", new Secret(""), Map.of()));
    }
    return Optional.of(brokers);
  }

  private Optional<KafkaPlan.Registry> registry(String format) {
    Place place = source.at(KafkaKeys.REGISTRY);
    if (!format.equals("avro")) {
      source.refuseIdle(KafkaKeys.REGISTRY, "unless source.format is avro");
      source.refuseIdle(KafkaKeys.REGISTRY_AUTH, "unless source.format is avro");
      return Optional.empty();
    }
    String uri = source.value(KafkaKeys.REGISTRY).map(Secret::reveal).orElse("").strip();
    if (uri.isEmpty()) {
      return place.refuse("required when source.format is avro");
    }
    if (uri.contains("@")) {
      return place.refuse("cannot hold a login; put that under source.schemaRegistryAuth");
    }
    if (!uri.matches("(?i)https?://(\\[[0-9a-f:.]+]|[a-z0-9.-]+)(:[0-9]{1,5})?(/[\\w./~-]*)?")) {
      return place.refuse(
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
                            auth.refuseIdle(
                                key, "unless source.schemaRegistry starts with https://"));
              }
              return new KafkaPlan.Registry(
                  uri.replaceFirst("/+$", ""),
                  auth.value(KafkaKeys.USERNAME).orElse(null),
                  auth.value(KafkaKeys.PASSWORD).orElse(new Secret("")),
                  tls(auth));
            });
  }

  private TlsFiles tls(Section block) {
    boolean verify = !block.value(KafkaKeys.SKIP_VERIFY).orElse(false);
    if (!verify) {
      block.refuseIdle(KafkaKeys.CA, "with insecureSkipVerify");
    }
    if (block.has(KafkaKeys.CERT) != block.has(KafkaKeys.KEY)) {
      block
          .at(block.has(KafkaKeys.CERT) ? KafkaKeys.KEY : KafkaKeys.CERT)
          .refuse("cert and key go together; give both");
    }
    return new TlsFiles(
        file(block, KafkaKeys.CA), file(block, KafkaKeys.CERT), file(block, KafkaKeys.KEY), verify);
  }

  private @Nullable String file(Section block, Key<String> key) {
    return block
        .value(key)
        .flatMap(path -> LocalPaths.absolute(baseFolder, path, block.at(key)))
        .orElse(null);
  }

  private static KafkaPlan.Sasl sasl(Section block) {
    return new KafkaPlan.Sasl(
        block.value(KafkaKeys.MECHANISM).orElse("").toUpperCase(Locale.ROOT),
        block.value(KafkaKeys.USERNAME).orElse(""),
        block.value(KafkaKeys.PASSWORD).orElse(new Secret("")));
  }
}
