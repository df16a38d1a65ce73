package io.urutau.spec;

import io.urutau.spec.model.Place;
import io.urutau.spec.model.ScalarType;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Words;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;

/**
 * The query parameters that one kind of source takes.
 *
 * @param tlsOff the {@code name=value} that leaves the {@code ssl*} parameters without effect
 * @param certificate the client certificate's parameter, which goes with {@code key}
 */
record UriParameters(
    Map<String, ScalarType<?>> types,
    Map.Entry<String, String> tlsOff,
    String certificate,
    String key) {
  private static final ScalarType<String> FILE = Scalars.matching(".+", "the path of a file");

  static final ScalarType<String> SSL_MODE =
      Scalars.choice(List.of("disable", "allow", "prefer", "require", "verify-ca", "verify-full"));

  static final UriParameters POSTGRES =
      new UriParameters(
          Map.of(
              "sslmode",
              SSL_MODE,
              "sslrootcert",
              FILE,
              "sslcert",
              FILE,
              "sslkey",
              FILE,
              "sslpassword",
              Scalars.TEXT,
              "sslnegotiation",
              Scalars.choice(List.of("postgres", "direct")),
              "channel_binding",
              Scalars.choice(List.of("disable", "prefer", "require")),
              "connect_timeout",
              Scalars.number(0, 86_400),
              "application_name",
              Scalars.TEXT,
              "options",
              Scalars.TEXT),
          Map.entry("sslmode", "disable"),
          "sslcert",
          "sslkey");

  static final UriParameters MYSQL =
      new UriParameters(
          Map.of(
              "timezone",
              new ScalarType<>(
                  "a time zone such as UTC, Europe/Paris or +02:00", UriParameters::zone),
              "tls",
              Scalars.choice(List.of("false", "true", "verify-ca", "verify-full", "skip-verify")),
              "ssl-ca",
              FILE,
              "ssl-cert",
              FILE,
              "ssl-key",
              FILE,
              "ssl-server-name",
              Scalars.matching(".+", "a host name")),
          Map.entry("tls", "false"),
          "ssl-cert",
          "ssl-key");

  /** The valid parameters, with each choice in lower case. No problem quotes a value. */
  Map<String, String> check(Map<String, String> given, Place place) {
    Map<String, String> valid = new LinkedHashMap<>();
    given.forEach(
        (name, text) -> {
          ScalarType<?> type = types.get(name);
          if (type == null) {
            // An unescaped & makes a parameter of a password's second half.
            boolean shown = Words.isPlain(name) && !followsPassword(name, given);
            place.refuse(
                "unknown parameter%s (known: %s)"
                    .formatted(
                        shown ? " \"" + name + "\"" : "",
                        String.join(", ", new TreeSet<>(types.keySet()))));
            return;
          }
          type.parser()
              .apply(text)
              .ifPresentOrElse(
                  value -> valid.put(name, value.toString()),
                  () -> place.refuse("parameter " + name + " must be " + type.description()));
        });
    if (valid.entrySet().contains(tlsOff)) {
      valid.keySet().stream()
          .filter(name -> name.startsWith("ssl") && !name.equals(tlsOff.getKey()))
          .forEach(name -> place.refuse("parameter " + name + " has no effect with " + tlsOff));
    } else if (given.containsKey(certificate) != given.containsKey(key)) {
      place.refuse("parameters " + certificate + " and " + key + " go together; give both");
    }
    return valid;
  }

  private static boolean followsPassword(String name, Map<String, String> given) {
    return given.keySet().stream()
        .takeWhile(earlier -> !earlier.equals(name))
        .anyMatch(earlier -> earlier.endsWith("password"));
  }

  private static Optional<ZoneId> zone(String text) {
    try {
      return Optional.of(ZoneId.of(text));
    } catch (DateTimeException unknown) {
      return Optional.empty();
    }
  }
}
