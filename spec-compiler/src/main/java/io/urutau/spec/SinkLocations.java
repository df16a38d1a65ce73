package io.urutau.spec;

import io.urutau.spec.model.Place;
import io.urutau.spec.model.Section;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Checks where the catalog and the warehouse are. Local paths come out absolute, since the job runs
 * in other processes and folders than the command that starts it.
 */
record SinkLocations(Section sink, String type, Path baseFolder) {
  private static final String SQLITE = "jdbc:sqlite:";

  Optional<String> uri() {
    Place place = sink.at(SinkKeys.URI);
    if (!sink.has(SinkKeys.URI) && !type.equals(SinkKeys.GLUE)) {
      return place.refuse(
          "required: the "
              + (type.startsWith("iceberg") ? "catalog" : "server")
              + ", here or in "
              + SinkKeys.URI.variable());
    }
    return sink.value(SinkKeys.URI)
        .map(secret -> secret.reveal().strip())
        .flatMap(
            text ->
                switch (type) {
                  case SinkKeys.REST, SinkKeys.GLUE -> httpUri(text, place);
                  case SinkKeys.JDBC -> jdbcUri(text, place);
                  case SinkKeys.CLICKHOUSE -> ClickHouseUri.check(text, place, baseFolder);
                  case SinkKeys.COUCHBASE -> CouchbaseUri.check(text, place, baseFolder);
                  default -> Optional.of(text);
                });
  }

  Optional<String> warehouse() {
    Place place = sink.at(SinkKeys.WAREHOUSE);
    Optional<String> warehouse = sink.value(SinkKeys.WAREHOUSE).map(String::strip);
    if (warehouse.filter(text -> text.matches("(?s)[^/]*//[^/:]*:.*@.*")).isPresent()) {
      return place.refuse("cannot hold a login; put credentials in sink.properties");
    }
    // To a REST catalog the warehouse is a name of its own choosing.
    if (!type.equals(SinkKeys.JDBC) && !type.equals(SinkKeys.GLUE)) {
      return warehouse;
    }
    if (!sink.has(SinkKeys.WAREHOUSE)) {
      return place.refuse("required when sink.type is " + type);
    }
    return warehouse.flatMap(text -> storage(text, place));
  }

  private Optional<String> storage(String text, Place place) {
    if (text.startsWith("file:")) {
      return text.matches("file:(///|/)[^/].*")
          ? Optional.of(text)
          : place.refuse("must be file:///absolute/folder, or a plain path");
    }
    if (text.matches("[A-Za-z][A-Za-z0-9+.-]+:.*")) {
      return text.matches("[^:]+://[^/].*")
          ? Optional.of(text)
          : place.refuse("must be a folder, or a URI such as s3://bucket/folder");
    }
    return LocalPaths.absolute(baseFolder, text, place);
  }

  private Optional<String> httpUri(String text, Place place) {
    if (text.contains("@")) {
      return place.refuse("cannot hold a login; credentials have their own keys");
    }
    if (!text.matches("(?i)https?://[^/\\s]\\S*")) {
      String hint = text.startsWith("jdbc:") ? "; for JDBC, set sink.type to " + SinkKeys.JDBC : "";
      return place.refuse("must be an http:// or https:// URI when sink.type is " + type + hint);
    }
    return Optional.of(text);
  }

  private Optional<String> jdbcUri(String text, Place place) {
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
      String folder = baseFolder.toUri().getRawPath().replaceFirst("/?$", "/");
      return Optional.of(SQLITE + "file:" + (path.startsWith("/") ? path : folder + path));
    }
    return LocalPaths.absolute(baseFolder, file, place).map(path -> SQLITE + path + query);
  }
}
