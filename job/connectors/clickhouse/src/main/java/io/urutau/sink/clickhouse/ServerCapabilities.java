package io.urutau.sink.clickhouse;

import com.fasterxml.jackson.databind.JsonNode;
import io.urutau.plan.DatabaseUri;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What differs between the supported versions of ClickHouse, as one server showed it.
 *
 * @param settings the {@link StatementSettings} that the server has
 * @param showsAllYears whether it shows a time before 1900 or after 2299 as that time, and not as
 *     another
 */
record ServerCapabilities(Map<String, String> settings, boolean showsAllYears) {
  private static final int[] OLDEST_VERSION = {24, 8};
  private static final Pattern NUMBER = Pattern.compile("\\d+");

  /** It returns one row, so that a profile's limit on result rows does not stop it. */
  private static final String QUERY =
      """
      SELECT version(),
        startsWith(toString(fromUnixTimestamp64Micro(toInt64(253402214400000000), 'UTC')), '9999-12-31'),
        mapFromArrays(groupArray(name), groupArray(value))
      FROM system.settings WHERE name IN ('cloud_mode', %s)
      """
          .formatted(
              ClickHouseQuoting.list(
                  Stream.concat(
                      StatementSettings.COMMON.keySet().stream(),
                      StatementSettings.NEWER.keySet().stream()),
                  ClickHouseQuoting::text));

  /**
   * Asks a server. Fails if it is not supported, or if a setting does not take effect on it.
   *
   * @param ask runs a query with the given settings, and returns its one row
   */
  static ServerCapabilities of(
      DatabaseUri server, BiFunction<String, Map<String, String>, JsonNode> ask) {
    JsonNode answer = ask.apply(QUERY, StatementSettings.COMMON);
    requireSupported(
        server, answer.path(0).asText(), answer.path(2).path("cloud_mode").asText().equals("1"));

    Map<String, String> settings = new TreeMap<>(StatementSettings.NEWER);
    settings.keySet().removeIf(name -> !answer.path(2).has(name));
    settings.putAll(StatementSettings.COMMON);
    JsonNode inEffect = ask.apply(QUERY, settings).path(2);
    settings.forEach(
        (name, value) -> {
          if (!value.equals(inEffect.path(name).textValue())) {
            throw ClickHouseCodes.SETTING_OVERRULED.error(
                server, "%s did not become '%s'".formatted(name, value));
          }
        });
    return new ServerCapabilities(
        Collections.unmodifiableMap(settings), answer.path(1).asInt() == 1);
  }

  private static void requireSupported(DatabaseUri server, String version, boolean cloud) {
    int[] parts =
        NUMBER
            .matcher(version)
            .results()
            .mapToInt(part -> Integer.parseInt(part.group()))
            .toArray();
    if (cloud || Arrays.compare(parts, OLDEST_VERSION) < 0) {
      throw ClickHouseCodes.UNSUPPORTED_SERVER.error(
          server, cloud ? "ClickHouse Cloud" : "version " + version);
    }
  }
}
