package io.urutau.sink;

import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.plan.Secret;
import io.urutau.plan.SecretFile;
import io.urutau.plan.SecretSource;
import java.util.Optional;

/**
 * The keys {@code sink.clientSecret} and {@code sink.clientSecretFile}, of which a spec gives one.
 */
public final class ClientSecretKeys {
  public static final SpecKey<String> FILE =
      SpecKey.of(
          "clientSecretFile",
          ScalarTypes.TEXT,
          "a file in place of clientSecret, which is read for each sign-in");

  private ClientSecretKeys() {}

  /**
   * Returns the secret, or empty if the spec has none.
   *
   * @param id the key of the client's name, which needs a secret
   * @param inline the key that holds the secret itself
   */
  public static Optional<SecretSource> compile(
      SpecSection sink, SpecKey<String> id, SpecKey<Secret> inline) {
    if (sink.has(FILE)) {
      return sink.isWritten(inline)
          ? sink.at(FILE).refuse("sink." + inline.name() + " is set too; keep one")
          : sink.absolutePath(FILE).map(path -> new SecretFile(path, "sink." + FILE.name()));
    }
    if (sink.has(id) && !sink.has(inline)) {
      return sink.at(inline).refuse("required with clientId, here or in " + inline.variable());
    }
    return sink.value(inline).map(SecretSource.class::cast);
  }
}
