package io.urutau.sink.couchbase;

import com.couchbase.client.core.env.PasswordAuthenticator;
import com.couchbase.client.core.env.UsernameAndPassword;
import com.couchbase.client.core.error.AuthenticationFailureException;
import com.couchbase.client.core.error.CollectionNotFoundException;
import com.couchbase.client.core.error.CouchbaseException;
import com.couchbase.client.core.error.DurabilityImpossibleException;
import com.couchbase.client.core.error.DurabilityLevelNotAvailableException;
import com.couchbase.client.core.error.FeatureNotAvailableException;
import com.couchbase.client.core.error.HttpStatusCodeException;
import com.couchbase.client.core.error.InvalidArgumentException;
import com.couchbase.client.core.error.QuotaLimitedException;
import com.couchbase.client.core.error.TimeoutException;
import com.couchbase.client.core.error.context.KeyValueErrorContext;
import com.couchbase.client.core.msg.ResponseStatus;
import com.couchbase.client.core.msg.kv.DurabilityLevel;
import com.couchbase.client.core.retry.RetryReason;
import com.couchbase.client.java.Bucket;
import com.couchbase.client.java.Cluster;
import com.couchbase.client.java.ClusterOptions;
import com.couchbase.client.java.env.ClusterEnvironment;
import com.couchbase.client.java.transactions.TransactionKeyspace;
import com.couchbase.client.java.transactions.config.TransactionsCleanupConfig;
import com.couchbase.client.java.transactions.config.TransactionsConfig;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.SecretFile;
import io.urutau.sink.SinkCodes;
import java.net.HttpURLConnection;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The Couchbase SDK's connection to one bucket, which is opened at its first use. It also turns the
 * SDK's exceptions into errors with codes.
 */
final class CouchbaseConnection implements AutoCloseable {
  private static final Log LOG = Log.of(CouchbaseConnection.class);
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final Duration TRANSACTION_TIMEOUT = Duration.ofMinutes(2);

  /** What a call needs the account to be allowed, and the roles that allow it. */
  record Permission(String action, String roles) {
    static final Permission DOCUMENTS =
        new Permission("read and write documents", "the roles Data Reader and Data Writer");
    static final Permission LIST =
        new Permission("list collections", "the role Data Monitor or Manage Scopes");
    static final Permission CREATE =
        new Permission("create or drop a collection", "the role Manage Scopes");
  }

  private final CouchbaseSettings settings;
  private final Map<String, String> parameters = new HashMap<>();
  private @Nullable Cluster cluster;
  private boolean closed;

  CouchbaseConnection(CouchbaseSettings settings) {
    this.settings = settings;
    String[] parts = settings.uri().split("\\?", 2);
    for (String pair : parts.length == 1 ? new String[0] : parts[1].split("&", -1)) {
      parameters.put(pair.substring(0, pair.indexOf('=')), pair.substring(pair.indexOf('=') + 1));
    }
  }

  DurabilityLevel durability() {
    return switch (parameters.getOrDefault("durability", "")) {
      case "none" -> DurabilityLevel.NONE;
      case "majorityAndPersistActive" -> DurabilityLevel.MAJORITY_AND_PERSIST_TO_ACTIVE;
      case "persistToMajority" -> DurabilityLevel.PERSIST_TO_MAJORITY;
      default -> DurabilityLevel.MAJORITY;
    };
  }

  Bucket bucket() {
    return cluster().bucket(settings.bucket());
  }

  synchronized Cluster cluster() {
    if (closed) {
      throw CouchbaseCodes.UNAVAILABLE.error(settings.location(), "the connection has been closed");
    }
    if (cluster == null) {
      String network =
          parameters.containsKey("network") ? "?network=" + parameters.get("network") : "";
      cluster =
          Cluster.connect(
              settings.location() + network,
              ClusterOptions.clusterOptions(authenticator()).environment(this::configure));
    }
    return cluster;
  }

  /** Runs calls of the SDK that read or write documents, and gives their failures a code. */
  <T> T call(Supplier<T> calls) {
    return call(Permission.DOCUMENTS, calls);
  }

  /** The same, for calls that need another permission. */
  <T> T call(Permission needed, Supplier<T> calls) {
    try {
      return calls.get();
    } catch (UrutauException e) {
      throw e;
    } catch (RuntimeException e) {
      throw classify(e, needed);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    try {
      if (cluster != null) {
        cluster.disconnect(TIMEOUT);
      }
    } catch (RuntimeException e) {
      LOG.debug("cannot disconnect from Couchbase", e);
    }
    cluster = null;
  }

  /** The SDK asks for the password for each connection, on threads that must not fail. */
  private PasswordAuthenticator authenticator() {
    AtomicReference<String> password = new AtomicReference<>(settings.password().reveal());
    return PasswordAuthenticator.builder(
            () -> {
              try {
                password.set(settings.password().reveal());
              } catch (UrutauException e) {
                LOG.event(e.event());
              }
              return new UsernameAndPassword(settings.user(), password.get());
            })
        .build();
  }

  private void configure(ClusterEnvironment.Builder environment) {
    environment
        .disableAppTelemetry(true)
        .timeoutConfig(
            timeouts ->
                timeouts
                    .kvTimeout(TIMEOUT)
                    .kvDurableTimeout(TIMEOUT.multipliedBy(2))
                    .managementTimeout(TIMEOUT)
                    .kvScanTimeout(Duration.ofMinutes(5)))
        .loggingMeterConfig(meter -> meter.enabled(false))
        .thresholdLoggingTracerConfig(tracer -> tracer.enabled(false))
        .transactionsConfig(
            TransactionsConfig.durabilityLevel(durability())
                .timeout(TRANSACTION_TIMEOUT)
                // By default the SDK cleans up a killed run's transaction only after its own first
                // write, which that transaction blocks.
                .cleanupConfig(
                    settings.atomic()
                        ? TransactionsCleanupConfig.addCollection(
                            TransactionKeyspace.create(settings.bucket()))
                        : TransactionsCleanupConfig.builder()));
    String certificate = parameters.get("ca");
    if (certificate != null) {
      environment.securityConfig(security -> security.trustCertificate(Path.of(certificate)));
    }
  }

  private RuntimeException classify(RuntimeException failure, Permission needed) {
    boolean fromServer = false;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      String message = String.valueOf(cause.getMessage());
      if (cause instanceof UrutauException coded) {
        return coded;
      }
      if (cause instanceof DurabilityImpossibleException
          || cause instanceof DurabilityLevelNotAvailableException
          || (cause instanceof FeatureNotAvailableException && message.contains("Durability"))) {
        return CouchbaseCodes.NOT_DURABLE.error(
            settings.location(), durability().name().toLowerCase(Locale.ROOT));
      }
      if (isForbidden(cause)) {
        return CouchbaseCodes.MISSING_ROLE.error(
            settings.location(), needed.action(), needed.roles(), settings.bucket());
      }
      if (cause instanceof AuthenticationFailureException
          || httpStatus(cause) == HttpURLConnection.HTTP_UNAUTHORIZED
          || message.contains("AUTHENTICATION_ERROR")
          || (cause instanceof TimeoutException && isLoginRefused())) {
        String reason = "the login failed, or lacks a right";
        return settings.password() instanceof SecretFile file
            ? SinkCodes.LOGIN_REFUSED.error(settings.location(), file.path(), reason)
            : CouchbaseCodes.DENIED.error(settings.location(), reason);
      }
      // The SDK retries on a missing collection until it times out, and then lists its reasons.
      if (cause instanceof CollectionNotFoundException
          || message.contains(RetryReason.COLLECTION_NOT_FOUND.name())) {
        return SinkCodes.MOVED.error("a collection at " + settings.location());
      }
      if (cause instanceof InvalidArgumentException || cause instanceof QuotaLimitedException) {
        return CouchbaseCodes.DENIED.error(settings.location(), withoutContext(cause));
      }
      if (cause instanceof FeatureNotAvailableException) {
        return CouchbaseCodes.TOO_OLD.error(settings.location(), withoutContext(cause));
      }
      fromServer |= cause instanceof CouchbaseException || cause instanceof InterruptedException;
    }
    return fromServer
        ? CouchbaseCodes.UNAVAILABLE.error(settings.location(), withoutContext(failure))
        : failure;
  }

  /**
   * A request waits for a connection until it times out, and does not always say why it got none.
   */
  private synchronized boolean isLoginRefused() {
    return cluster != null
        && cluster.diagnostics().endpoints().values().stream()
            .flatMap(List::stream)
            .flatMap(endpoint -> endpoint.lastConnectAttemptFailure().stream())
            .anyMatch(AuthenticationFailureException.class::isInstance);
  }

  /** The SDK has no exception class for a missing role. Only the server's status tells it. */
  private static boolean isForbidden(Throwable failure) {
    return httpStatus(failure) == HttpURLConnection.HTTP_FORBIDDEN
        || (failure instanceof CouchbaseException refusal
            && refusal.context() instanceof KeyValueErrorContext context
            && context.responseStatus() == ResponseStatus.NO_ACCESS);
  }

  /** Returns 0 unless the cluster's management API refused a request. */
  private static int httpStatus(Throwable failure) {
    return failure instanceof HttpStatusCodeException refusal ? refusal.httpStatusCode() : 0;
  }

  /** Removes the JSON context at the end of the SDK's message, because it may quote a document. */
  private static String withoutContext(Throwable failure) {
    return String.valueOf(failure.getMessage()).replaceFirst("(?s) *\\{.*", "");
  }
}
