package io.urutau.plan;

import java.io.Serializable;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A database's address and login, parsed from a URI. Every part is percent-decoded.
 *
 * @param host a name or an IP address; an IPv6 address has no brackets
 * @param database empty if the URI names none
 * @param password empty if the URI has none
 * @param parameters the URI's query parameters. A value may be a secret, such as that of {@code
 *     sslpassword}
 * @param passwordSource where each connection gets its password in place of {@code password}, or
 *     null
 */
public record DatabaseUri(
    String host,
    int port,
    String database,
    String user,
    Secret password,
    Map<String, String> parameters,
    @Nullable PasswordSource passwordSource)
    implements Serializable {

  // java.net.URI does not do: it finds no host in "my_db", and its errors quote the password.
  private static final Pattern PARTS =
      Pattern.compile(
          "(?<scheme>[A-Za-z][A-Za-z0-9+.-]*)://(?<authority>[^/?]*)(?:/(?<path>[^?]*))?(?:\\?(?<query>.*))?");
  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?:\\[(?<ipv6>[0-9A-Fa-f:.]+)]|(?<name>[A-Za-z0-9_.-]+))(?::(?<port>[0-9]{1,5}))?");

  public DatabaseUri {
    parameters = Collections.unmodifiableMap(new LinkedHashMap<>(parameters));
  }

  public DatabaseUri(
      String host,
      int port,
      String database,
      String user,
      Secret password,
      Map<String, String> parameters) {
    this(host, port, database, user, password, parameters, null);
  }

  /**
   * Reads {@code scheme://user[:password]@host[:port][/database][?name=value&...]}.
   *
   * @throws IllegalArgumentException with a message for users, which quotes no part of the text
   */
  public static DatabaseUri parse(String text, int defaultPort) {
    Matcher parts = PARTS.matcher(text.strip());
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "must be one line, such as scheme://user:password@host/database");
    }
    // A later @ may end a password that has a / in it, whose start would pass for the host.
    String rest = text.strip().substring(parts.end("authority"));
    if (rest.contains("@") || rest.contains("#")) {
      throw new IllegalArgumentException(
          "has a special character that must be percent-encoded: in a password, database or"
              + " parameter write / as %2F, ? as %3F, @ as %40 and # as %23");
    }
    String authority = parts.group("authority");
    int at = authority.lastIndexOf('@');
    String[] login = authority.substring(0, Math.max(at, 0)).split(":", 2);
    if (login[0].isEmpty()) {
      throw new IllegalArgumentException("names no user; write user:password@ before the host");
    }
    Matcher address = ADDRESS.matcher(authority.substring(at + 1));
    if (!address.matches()) {
      throw new IllegalArgumentException(
          "needs one host, host:port or [IPv6 address]:port after the @");
    }
    int port =
        address.group("port") == null ? defaultPort : Integer.parseInt(address.group("port"));
    if (port < 1 || port > 65535) {
      throw new IllegalArgumentException("needs a port from 1 to 65535");
    }
    return new DatabaseUri(
        address.group("ipv6") == null ? address.group("name") : address.group("ipv6"),
        port,
        parts.group("path") == null ? "" : decode(parts.group("path")),
        decode(login[0]),
        new Secret(login.length == 2 ? decode(login[1]) : ""),
        parts.group("query") == null ? Map.of() : parseQuery(parts.group("query")));
  }

  /** Like {@link #parse(String, int)}, for a URI that must have a port. */
  public static DatabaseUri parse(String text) {
    return parse(text, 0);
  }

  public DatabaseUri withParameters(Map<String, String> others) {
    return new DatabaseUri(host, port, database, user, password, others, passwordSource);
  }

  public DatabaseUri withPasswordSource(PasswordSource source) {
    return new DatabaseUri(host, port, database, user, password, parameters, source);
  }

  public boolean usesAwsIam() {
    return passwordSource instanceof PasswordSource.AwsIam;
  }

  /** Returns {@code host:port}, with an IPv6 address in brackets. */
  public String address() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }

  /**
   * Returns {@code user@host:port/database}. It is safe to print, since it omits the password and
   * the parameters.
   */
  @Override
  public String toString() {
    return user + "@" + address() + (database.isEmpty() ? "" : "/" + database);
  }

  private static Map<String, String> parseQuery(String query) {
    Map<String, String> parameters = new LinkedHashMap<>();
    for (String pair : query.split("&", -1)) {
      if (pair.isEmpty()) {
        continue;
      }
      String[] parts = pair.split("=", 2);
      if (parts.length < 2) {
        throw new IllegalArgumentException(
            "has a parameter that is not name=value; inside a value write & as %26");
      }
      if (parameters.put(decode(parts[0]), decode(parts[1])) != null) {
        throw new IllegalArgumentException("has the same parameter twice");
      }
    }
    return parameters;
  }

  private static String decode(String text) {
    try {
      // A plus is a space only in HTML forms.
      return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
    } catch (IllegalArgumentException quotesTheText) {
      throw new IllegalArgumentException("has a % that starts no escape; write it as %25");
    }
  }
}
