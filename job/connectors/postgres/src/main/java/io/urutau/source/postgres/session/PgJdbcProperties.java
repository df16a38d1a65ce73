package io.urutau.source.postgres.session;

import io.urutau.plan.DatabaseUri;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeSet;
import org.postgresql.PGProperty;
import org.postgresql.ssl.DefaultJavaSSLFactory;

/** Translates a URI with libpq's parameter names into the JDBC driver's properties. */
final class PgJdbcProperties {
  private static final Map<String, PGProperty> PARAMETERS =
      Map.of(
          "sslmode", PGProperty.SSL_MODE,
          "sslrootcert", PGProperty.SSL_ROOT_CERT,
          "sslcert", PGProperty.SSL_CERT,
          "sslkey", PGProperty.SSL_KEY,
          "sslpassword", PGProperty.SSL_PASSWORD,
          "sslnegotiation", PGProperty.SSL_NEGOTIATION,
          "channel_binding", PGProperty.CHANNEL_BINDING,
          "application_name", PGProperty.APPLICATION_NAME,
          "connect_timeout", PGProperty.LOGIN_TIMEOUT,
          "options", PGProperty.OPTIONS);

  private static final List<String> SSL_MODES =
      List.of("disable", "allow", "prefer", "require", "verify-ca", "verify-full");

  private PgJdbcProperties() {}

  static Properties of(DatabaseUri uri) {
    Properties properties = new Properties();
    PGProperty.USER.set(properties, uri.user());

    PGProperty.APPLICATION_NAME.set(properties, "urutau");
    PGProperty.ASSUME_MIN_SERVER_VERSION.set(properties, "10");
    PGProperty.LOGIN_TIMEOUT.set(properties, 10);
    PGProperty.SOCKET_TIMEOUT.set(properties, 10);
    PGProperty.TCP_KEEP_ALIVE.set(properties, true);
    PGProperty.SOCKET_FACTORY.set(properties, KeepAliveSocketFactory.class.getName());
    PGProperty.LOG_SERVER_ERROR_DETAIL.set(properties, false);
    uri.parameters()
        .forEach(
            (name, value) -> {
              PGProperty property = PARAMETERS.get(name);
              if (property == null) {
                throw PostgresCodes.BAD_PARAMETER.error(
                    "parameter " + name, String.join(", ", new TreeSet<>(PARAMETERS.keySet())));
              }
              property.set(properties, value);
            });
    setTrust(uri.parameters(), properties);
    setKeyAlgorithm(uri, properties);
    return properties;
  }

  /**
   * Sets the TLS mode. {@code sslrootcert} makes {@code require} the default, and, as in libpq,
   * turns {@code require} into {@code verify-ca}.
   */
  private static void setTrust(Map<String, String> parameters, Properties properties) {
    String authority = parameters.get("sslrootcert");
    boolean system = "system".equals(authority);
    String implied = authority == null ? "prefer" : "require";
    String mode = parameters.getOrDefault("sslmode", system ? "verify-full" : implied);
    if (!SSL_MODES.contains(mode)) {
      throw PostgresCodes.BAD_PARAMETER.error("sslmode " + mode, String.join(", ", SSL_MODES));
    }
    if (system) {
      PGProperty.SSL_FACTORY.set(properties, DefaultJavaSSLFactory.class.getName());
    }
    PGProperty.SSL_MODE.set(
        properties, mode.equals("require") && authority != null ? "verify-ca" : mode);
  }

  /**
   * Tells the JDBC driver the client key's algorithm. Otherwise it assumes that every PEM key is
   * RSA.
   */
  private static void setKeyAlgorithm(DatabaseUri uri, Properties properties) {
    String certificate = uri.parameters().get("sslcert");
    if (certificate == null) {
      return;
    }
    try (InputStream file = Files.newInputStream(Path.of(certificate))) {
      PGProperty.PEM_KEY_ALGORITHM.set(
          properties,
          CertificateFactory.getInstance("X.509")
              .generateCertificate(file)
              .getPublicKey()
              .getAlgorithm());
    } catch (IOException | CertificateException e) {
      throw PostgresCodes.BAD_CLIENT_KEY
          .error(uri, certificate + " is not a readable certificate")
          .because(e);
    }
  }
}
