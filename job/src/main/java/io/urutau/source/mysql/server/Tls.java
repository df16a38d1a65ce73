package io.urutau.source.mysql.server;

import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** The TLS parameters of a URI, applied alike to the SQL and the binlog connections. */
public final class Tls {
  static final List<String> PARAMETERS =
      List.of("tls", "ssl-ca", "ssl-cert", "ssl-key", "ssl-server-name");

  private static final char[] NO_PASSWORD = {};

  private enum Mode {
    OFF,
    WHERE_OFFERED,
    UNVERIFIED,
    VERIFY_AUTHORITY,
    VERIFY_NAME
  }

  private final Map<String, String> parameters;
  private final Mode mode;

  Tls(Map<String, String> parameters) {
    this.parameters = parameters;
    this.mode =
        switch (parameters.getOrDefault("tls", "").toLowerCase(Locale.ROOT)) {
          case "" -> impliedMode(parameters);
          case "false" -> Mode.OFF;
          case "skip-verify" -> Mode.UNVERIFIED;
          case "verify-ca" -> Mode.VERIFY_AUTHORITY;
          default -> Mode.VERIFY_NAME;
        };
  }

  private static Mode impliedMode(Map<String, String> parameters) {
    if (parameters.containsKey("ssl-server-name")) {
      return Mode.VERIFY_NAME;
    }
    if (parameters.containsKey("ssl-ca")) {
      return Mode.VERIFY_AUTHORITY;
    }
    return parameters.containsKey("ssl-cert") ? Mode.UNVERIFIED : Mode.WHERE_OFFERED;
  }

  /** Whether to ask for TLS, by the name that both client libraries have for it. */
  public String negotiation() {
    return switch (mode) {
      case OFF -> "DISABLED";
      case WHERE_OFFERED -> "PREFERRED";
      default -> "REQUIRED";
    };
  }

  /** Lays TLS over a connected socket. The handshake, still to be started, verifies the server. */
  public SSLSocket secure(Socket socket, String host) throws IOException {
    SSLContext context;
    try {
      context = SSLContext.getInstance("TLS");
      context.init(identity(), trust(), null);
    } catch (GeneralSecurityException e) {
      throw new IOException(e);
    }
    String name = parameters.getOrDefault("ssl-server-name", host);
    SSLSocket secured =
        (SSLSocket) context.getSocketFactory().createSocket(socket, name, socket.getPort(), true);
    if (mode == Mode.VERIFY_NAME) {
      SSLParameters settings = secured.getSSLParameters();
      settings.setEndpointIdentificationAlgorithm("HTTPS");
      secured.setSSLParameters(settings);
    }
    return secured;
  }

  private TrustManager @Nullable [] trust() throws GeneralSecurityException, IOException {
    if (mode == Mode.WHERE_OFFERED || mode == Mode.UNVERIFIED) {
      return new TrustManager[] {new AnyServer()};
    }
    String file = parameters.get("ssl-ca");
    if (file == null) {
      return null;
    }
    KeyStore store = emptyStore();
    for (Certificate authority : certificates(file, "ssl-ca")) {
      store.setCertificateEntry("authority" + store.size(), authority);
    }
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(store);
    return factory.getTrustManagers();
  }

  private KeyManager @Nullable [] identity() throws GeneralSecurityException, IOException {
    String certificateFile = parameters.get("ssl-cert");
    String keyFile = parameters.get("ssl-key");
    if (certificateFile == null || keyFile == null) {
      return null;
    }
    Certificate[] chain = certificates(certificateFile, "ssl-cert");
    KeyStore store = emptyStore();
    store.setKeyEntry("client", key(keyFile, chain[0]), NO_PASSWORD, chain);
    KeyManagerFactory factory =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(store, NO_PASSWORD);
    return factory.getKeyManagers();
  }

  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    return store;
  }

  private static Certificate[] certificates(String file, String parameter) {
    try (InputStream in = Files.newInputStream(Path.of(file))) {
      var found = CertificateFactory.getInstance("X.509").generateCertificates(in);
      if (found.isEmpty()) {
        throw MySqlCodes.TLS_FILE.error(file, parameter, "it holds no certificate");
      }
      return found.toArray(Certificate[]::new);
    } catch (IOException | CertificateException e) {
      throw MySqlCodes.TLS_FILE.error(file, parameter, e);
    }
  }

  private static PrivateKey key(String file, Certificate certificate) {
    try {
      String body = Files.readString(Path.of(file)).replaceAll("-----[A-Z ]+-----", "");
      return KeyFactory.getInstance(certificate.getPublicKey().getAlgorithm())
          .generatePrivate(new PKCS8EncodedKeySpec(Base64.getMimeDecoder().decode(body)));
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      throw MySqlCodes.TLS_FILE.error(file, "ssl-key", e);
    }
  }

  /** For the modes that encrypt without asking who the server is. */
  private static final class AnyServer implements X509TrustManager {
    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) {}

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) {}

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return new X509Certificate[0];
    }
  }
}
