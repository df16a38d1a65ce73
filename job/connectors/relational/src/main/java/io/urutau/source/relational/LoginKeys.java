package io.urutau.source.relational;

import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.PasswordSource;
import io.urutau.plan.SecretFile;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The spec's keys {@code source.passwordFile} and {@code source.auth}, as one spec has them.
 *
 * <p>They apply to {@code source.uri}. They also apply to a {@code source.snapshotUri} that has no
 * password, if that could work: a file holds the password of one user only.
 */
public final class LoginKeys {
  private static final String AWS_IAM = "aws-iam";

  public static final SpecKey<String> PASSWORD_FILE =
      SpecKey.of(
          "passwordFile",
          ScalarTypes.TEXT,
          "a file that holds the password, and is read for each connection");
  public static final SpecKey<String> AUTH =
      SpecKey.of(
              "auth", ScalarTypes.choice(List.of("password", AWS_IAM)), "how the account logs in")
          .byDefault("password");

  private final SpecSection source;
  private final TlsParameter tls;
  private final Optional<PasswordSource> passwords;

  /**
   * The URI parameter that says whether a connection is encrypted.
   *
   * @param optional its values that allow a connection without TLS
   * @param required its weakest value that does not
   * @param implying the other parameters, each of which makes TLS required by default
   */
  public record TlsParameter(
      String name, Set<String> optional, String required, Set<String> implying) {}

  public LoginKeys(SpecSection source, TlsParameter tls) {
    this.source = source;
    this.tls = tls;
    if (source.value(AUTH).equals(Optional.of(AWS_IAM))) {
      source.refuseWithoutEffect(PASSWORD_FILE, "with auth: " + AWS_IAM);
      passwords = Optional.of(new PasswordSource.AwsIam());
    } else {
      passwords =
          source
              .absolutePath(PASSWORD_FILE)
              .map(path -> new SecretFile(path, "source.passwordFile"));
    }
  }

  /** Returns {@code source.uri} with the login that the keys ask for. */
  public DatabaseUri applyTo(DatabaseUri uri) {
    if (passwords.isEmpty()) {
      return uri;
    }
    DatabaseUri login = uri.withPasswordSource(passwords.get());
    if (!uri.password().isEmpty()) {
      source
          .at(login.usesAwsIam() ? AUTH : PASSWORD_FILE)
          .refuse("the source's address has a password too; keep one");
    }
    return login.usesAwsIam() ? encrypted(login) : login;
  }

  /** Returns {@code source.snapshotUri} with its login. */
  public DatabaseUri applyToSnapshot(DatabaseUri snapshot, DatabaseUri primary) {
    return snapshot.password().isEmpty()
            && (primary.usesAwsIam() || snapshot.user().equals(primary.user()))
        ? applyTo(snapshot)
        : snapshot;
  }

  /** A token goes to the server as it is, where a password would be hashed. */
  private DatabaseUri encrypted(DatabaseUri uri) {
    String mode = uri.parameters().get(tls.name());
    if (mode != null && tls.optional().contains(mode)) {
      source
          .at(AUTH)
          .refuse(
              "%s needs TLS; remove %s=%s from the source's address"
                  .formatted(AWS_IAM, tls.name(), mode));
    }
    if (mode != null || !Collections.disjoint(uri.parameters().keySet(), tls.implying())) {
      return uri;
    }
    Map<String, String> parameters = new LinkedHashMap<>(uri.parameters());
    parameters.put(tls.name(), tls.required());
    return uri.withParameters(parameters);
  }
}
