package io.urutau.source.relational;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.Secret;
import io.urutau.plan.SecretFile;
import java.time.Clock;
import org.jspecify.annotations.Nullable;

/** Gives each new connection to one server its password. Any thread may call it. */
public final class DatabasePasswords implements AutoCloseable {
  private final DatabaseUri uri;
  private @Nullable RdsTokenSigner signer;

  public DatabasePasswords(DatabaseUri uri) {
    this.uri = uri;
  }

  /** Returns the URI's own password, the present content of its file, or a new token. */
  public Secret current() {
    if (uri.passwordSource() instanceof SecretFile file) {
      return file.read();
    }
    return uri.usesAwsIam() ? signer().sign(uri, Clock.systemUTC()) : uri.password();
  }

  private synchronized RdsTokenSigner signer() {
    if (signer == null) {
      signer = new RdsTokenSigner();
    }
    return signer;
  }

  @Override
  public synchronized void close() {
    if (signer != null) {
      signer.close();
      signer = null;
    }
  }
}
