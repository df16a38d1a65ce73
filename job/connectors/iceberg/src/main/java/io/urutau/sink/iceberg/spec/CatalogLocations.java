package io.urutau.sink.iceberg.spec;

import io.urutau.config.SpecLocation;
import io.urutau.config.SpecSection;
import io.urutau.lake.CatalogService;
import io.urutau.lake.LakeSettings;
import io.urutau.sink.SinkSpec;
import java.util.Optional;

/**
 * Validates {@code sink.uri} and {@code sink.warehouse}. Local paths are made absolute, because the
 * job runs in other processes and folders than the command that starts it.
 */
record CatalogLocations(SpecSection sink, String type) {
  private static final String SQLITE = "jdbc:sqlite:";
  private static final String WITH_LOGIN = "(?s)[^/]*//[^/:]*:.*@.*";
  private static final String NO_LOGIN = "cannot hold a login; put credentials in sink.properties";

  Optional<String> uri() {
    if (type.equals(LakeSettings.GLUE) && !sink.has(SinkSpec.URI)) {
      return Optional.empty();
    }
    SpecLocation place = sink.at(SinkSpec.URI);
    return SinkSpec.requiredUri(sink, "catalog")
        .flatMap(
            text ->
                switch (type) {
                  case LakeSettings.JDBC -> jdbcUri(text, place);
                  case LakeSettings.HIVE -> thriftUri(text, place);
                  default -> httpUri(text, place);
                });
  }

  Optional<String> warehouse() {
    SpecLocation place = sink.at(IcebergKeys.WAREHOUSE);
    Optional<String> warehouse = sink.value(IcebergKeys.WAREHOUSE).map(String::strip);
    if (warehouse.filter(text -> text.matches(WITH_LOGIN)).isPresent()) {
      return place.refuse(NO_LOGIN);
    }
    // A REST catalog defines for itself what a warehouse's name means.
    if (type.equals(LakeSettings.REST)) {
      return warehouse;
    }
    if (!sink.has(IcebergKeys.WAREHOUSE)) {
      return place.refuse("required when sink.type is " + type);
    }
    return warehouse.flatMap(text -> storage(text, place));
  }

  Optional<String> newTableRoot(CatalogService service) {
    SpecLocation place = sink.at(IcebergKeys.LOCATION);
    return sink.value(IcebergKeys.LOCATION)
        .map(String::strip)
        .flatMap(
            text -> {
              if (service.managesFiles()) {
                return place.refuse(service + " chooses where tables are stored; remove it");
              }
              return text.matches(WITH_LOGIN) ? place.refuse(NO_LOGIN) : storage(text, place);
            });
  }

  private Optional<String> storage(String text, SpecLocation place) {
    if (text.startsWith("file:")) {
      return text.matches("file:(///|/)[^/].*")
          ? Optional.of(text)
          : place.refuse("must be file:///absolute/folder, or a plain path");
    }
    if (text.matches("(abfs|wasb)s?:.*") && !text.matches("\\w+://[^/@]+@[^/@]+(/.*)?")) {
      return place.refuse("must be abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/FOLDER");
    }
    if (text.matches("[A-Za-z][A-Za-z0-9+.-]+:.*")) {
      return text.matches("[^:]+://[^/].*")
          ? Optional.of(text)
          : place.refuse("must be a folder, or a URI such as s3://bucket/folder");
    }
    return place.absolutePath(text);
  }

  private Optional<String> httpUri(String text, SpecLocation place) {
    if (text.contains("@")) {
      return place.refuse("cannot hold a login; credentials have their own keys");
    }
    if (!text.matches("(?i)https?://[^/\\s]\\S*")) {
      String hint =
          text.startsWith("jdbc:") ? "; for JDBC, set sink.type to " + LakeSettings.JDBC : "";
      return place.refuse("must be an http:// or https:// URI when sink.type is " + type + hint);
    }
    return Optional.of(text);
  }

  private Optional<String> thriftUri(String text, SpecLocation place) {
    String one = "thrift://[^/\\s,@]+:\\d{1,5}";
    return text.matches(one + "(," + one + ")*")
        ? Optional.of(text)
        : place.refuse(
            "must be thrift://HOST:PORT, or several with commas between them, when sink.type is "
                + type);
  }

  private Optional<String> jdbcUri(String text, SpecLocation place) {
    if (!text.startsWith("jdbc:")) {
      return place.refuse("must start with jdbc: when sink.type is " + type);
    }
    if (!text.regionMatches(true, 0, SQLITE, 0, SQLITE.length())) {
      return Optional.of(text);
    }
    String rest = text.substring(SQLITE.length());
    String file = rest.split("\\?", 2)[0];
    String query = rest.substring(file.length());
    if (file.matches("(file:)?(:.*)?") || query.contains("mode=memory")) {
      return place.refuse("must name a file, since every process needs the same catalog");
    }
    if (file.startsWith("file:")) {
      String path = rest.substring("file:".length());
      String folder = place.baseFolder().toUri().getRawPath().replaceFirst("/?$", "/");
      return Optional.of(SQLITE + "file:" + (path.startsWith("/") ? path : folder + path));
    }
    return place.absolutePath(file).map(path -> SQLITE + path + query);
  }
}
