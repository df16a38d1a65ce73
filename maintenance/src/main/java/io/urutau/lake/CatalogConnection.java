package io.urutau.lake;

import io.urutau.error.UrutauException;
import io.urutau.plan.SecretFile;
import io.urutau.plan.TableName;
import io.urutau.sink.SinkCodes;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.iceberg.aws.s3.signer.S3V4RestSignerClient;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.common.DynFields;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.relocated.com.google.common.base.Throwables;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens a catalog at its first use, and again whenever it has to sign in anew. Thread-safe. */
final class CatalogConnection implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(CatalogConnection.class);

  private final LakeSettings settings;
  private final IcebergErrors errors;
  private final AccessDelegation delegation;

  /** Tables that an earlier catalog loaded may still be in use, so each stays open. */
  private final Queue<Catalog> opened = new ConcurrentLinkedQueue<>();

  private final AtomicBoolean signedIn = new AtomicBoolean();
  private volatile @Nullable Catalog catalog;
  private volatile boolean closed;

  CatalogConnection(LakeSettings settings, IcebergErrors errors) {
    this.settings = settings;
    this.errors = errors;
    this.delegation = new AccessDelegation(settings);
  }

  /**
   * Returns the catalog, or empty if it does not exist and {@code create} is false.
   *
   * @param table the table that an error names
   */
  synchronized Optional<Catalog> catalog(TableName table, boolean create) {
    if (catalog == null && !closed) {
      Optional<Catalog> open = open(table, create);
      open.ifPresent(opened::add);
      catalog = open.orElse(null);
    }
    if (closed) {
      close();
      throw new UncheckedIOException(new IOException("the connection has been closed"));
    }
    return Optional.ofNullable(catalog);
  }

  /**
   * Runs work that uses the catalog. If a token's refresh fails, as in an outage, Iceberg never
   * refreshes it again. So after a refused token the next work opens the catalog again, which signs
   * in.
   */
  <T> T inSession(Supplier<T> work) {
    Catalog used = catalog;
    try {
      return work.get();
    } catch (RuntimeException e) {
      if (Throwables.getRootCause(e) instanceof NotAuthorizedException
          && used != null
          && (signedIn.getAndSet(false) || used != catalog)) {
        catalog = null;
        forgetSignerSessions();
        throw LakeCodes.SESSION_EXPIRED.error(settings.location());
      }
      throw e;
    }
  }

  /** Loads or creates a table, and asks for as much access to its storage as the catalog gives. */
  <T> T withStorageAccess(Supplier<T> request) {
    T answer = delegation.negotiate(request, this::reconnect);
    signedIn.set(true);
    return answer;
  }

  @Override
  public void close() {
    closed = true;
    for (Catalog each = opened.poll(); each != null; each = opened.poll()) {
      try {
        ((Closeable) each).close();
      } catch (IOException | RuntimeException e) {
        LOG.debug("Closing the catalog failed with {}", e.getClass().getName());
      }
    }
  }

  private Optional<Catalog> open(TableName table, boolean create) {
    Map<String, String> login = new HashMap<>(delegation.properties());
    if (settings.clientSecret() != null) {
      String secret = settings.clientSecret().reveal();
      errors.hide(secret);
      login.put(
          "credential", (settings.clientId() == null ? "" : settings.clientId() + ":") + secret);
    }
    try {
      return CatalogFactory.open(settings, create, login);
    } catch (RuntimeException e) {
      if (settings.clientSecret() instanceof SecretFile file) {
        UrutauException coded = errors.classify(table, e);
        if (coded.is(LakeCodes.DENIED)) {
          throw SinkCodes.LOGIN_REFUSED.error(
              settings.location(), file.path(), coded.event().fields().getOrDefault("reason", ""));
        }
      }
      throw e;
    }
  }

  /** The client that has requests to S3 signed keeps its sessions in a static field. */
  private static void forgetSignerSessions() {
    DynFields.builder()
        .hiddenImpl(S3V4RestSignerClient.class, "authManager")
        .buildStatic()
        .set(null);
  }

  private synchronized void reconnect(Runnable meanwhile) {
    catalog = null;
    meanwhile.run();
  }
}
