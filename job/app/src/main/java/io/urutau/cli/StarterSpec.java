package io.urutau.cli;

import io.urutau.config.SpecException;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.SourcePlan;
import io.urutau.source.DatabaseSpec;
import io.urutau.spec.ConnectorSpecs;
import io.urutau.spec.SpecCompiler;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/**
 * Builds the text of the spec that {@code urutau init} writes, around the table entries of {@link
 * StarterTableEntries}. Passwords in the URI are replaced by references to environment variables.
 */
final class StarterSpec {
  static final String URI_VARIABLE = "URUTAU_SOURCE_URI";

  private static final String PASSWORD_VARIABLE = "DB_PASSWORD";
  private static final String KEY_PASSWORD_VARIABLE = "DB_KEY_PASSWORD";
  private static final String KEY_PASSWORD = "sslpassword";
  private static final int MAX_NAME_LENGTH = 48;

  private static final String TEXT =
      """
      # `urutau check` says what a start would do, and `urutau run` starts.
      pipeline: %s
      commitInterval: 10s

      source:
        kind: %s
      %s
      # A lake in a folder beside this file, which needs no server. Other types: iceberg+rest, iceberg+glue, iceberg+hive.
      sink:
        type: iceberg+jdbc
        uri: jdbc:sqlite:lake/catalog.db
        warehouse: lake/warehouse
        namespace: lake

      # Remove the tables that you do not need. Further keys of a table include target, partitionBy,
      # columnExclude, filter and cast.
      tables:
      %s""";

  private final DatabaseUri uri;
  private final String kind;
  private final DatabaseSpec database;
  private final boolean fromEnvironment;
  private final SpecCompiler compiler;
  private final SourcePlan source;

  /**
   * Checks the URI by the same rules as a URI in a spec.
   *
   * @throws IllegalArgumentException if the URI is invalid; the message contains no secret
   */
  StarterSpec(String uriText, boolean fromEnvironment) {
    ConnectorSpecs connectors = ConnectorSpecs.installed();
    kind =
        connectors
            .databaseKindOf(uriText)
            .orElseThrow(() -> new IllegalArgumentException(connectors.unknownSchemeProblem()));
    database = Objects.requireNonNull(connectors.databases().get(kind));
    uri = DatabaseUri.parse(uriText, database.uriSyntax().defaultPort());
    this.fromEnvironment = fromEnvironment;
    compiler = SpecFileOption.compiler(Map.of(URI_VARIABLE, uriText));
    try {
      source = compile("  - {source: a.b, writeMode: append}\n").source();
    } catch (SpecException e) {
      throw new IllegalArgumentException(
          String.join("; ", e.problems()).replaceAll("spec: source\\.uri: | \\(line \\d+\\)", ""),
          e);
    }
  }

  SourcePlan source() {
    return source;
  }

  /** Returns whether the spec should list the tables of this schema or database. */
  boolean includesNamespace(String namespace) {
    return database.namespaceOf(uri).map(namespace::equals).orElse(true);
  }

  /** Returns whether the entry compiles back to exactly this table and key. */
  boolean accepts(DiscoveredTable table, String entry) {
    try {
      return compile(entry).routes().stream()
          .anyMatch(route -> new DiscoveredTable(route.source(), route.primaryKey()).equals(table));
    } catch (SpecException refused) {
      return false;
    }
  }

  String text(String entries) {
    StringBuilder lines = new StringBuilder();
    secretInstructions().forEach(line -> lines.append("  # ").append(line).append('\n'));
    if (!fromEnvironment) {
      lines.append("  uri: ").append(YamlQuoting.quoted(uriWithoutSecrets())).append('\n');
    }
    return text(lines.toString(), entries);
  }

  /** Returns one line for each environment variable that the user must set for this spec. */
  List<String> secretInstructions() {
    if (fromEnvironment) {
      return List.of("The file has no URI: keep " + URI_VARIABLE + " set.");
    }
    List<String> lines = new ArrayList<>();
    String advice = "The file does not hold %s: set %s to it, percent-encoded as in a URI.";
    if (!uri.password().isEmpty()) {
      lines.add(advice.formatted("the password", PASSWORD_VARIABLE));
    }
    if (uri.parameters().containsKey(KEY_PASSWORD)) {
      lines.add(advice.formatted("the key's password", KEY_PASSWORD_VARIABLE));
    }
    return lines;
  }

  private PipelinePlan compile(String entries) {
    return compiler.compile(text("", entries), Path.of(""));
  }

  private String text(String uriLines, String entries) {
    String words =
        uri.database()
            .toLowerCase(Locale.ROOT)
            .replaceAll("[^a-z0-9]+", "_")
            .replaceAll("^_|_$", "");
    String name =
        words.isEmpty() ? "mirror" : words.substring(0, Math.min(words.length(), MAX_NAME_LENGTH));
    String ownLines =
        database.starterLines(name).stream()
            .map(line -> "  " + line + "\n")
            .collect(Collectors.joining());
    return TEXT.formatted(YamlQuoting.scalar(name), kind, uriLines + ownLines, entries);
  }

  private String uriWithoutSecrets() {
    StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
    uri.parameters()
        .forEach(
            (name, value) ->
                query.add(
                    name
                        + "="
                        + (name.equals(KEY_PASSWORD)
                            ? "${" + KEY_PASSWORD_VARIABLE + "}"
                            : encode(value).replace("%2F", "/"))));
    return "%s://%s%s@%s/%s%s"
        .formatted(
            source.kind(),
            encode(uri.user()),
            uri.password().isEmpty() ? "" : ":${" + PASSWORD_VARIABLE + "}",
            uri.address(),
            encode(uri.database()),
            query);
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
  }
}
