package io.urutau.lake;

import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.lake.storage.LakeSdks;
import io.urutau.plan.Secret;
import io.urutau.plan.TableName;
import io.urutau.sink.SdkJar;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.relocated.com.google.common.base.Throwables;

/**
 * Turns the exceptions of Iceberg, JDBC drivers, Hive and the clouds' SDKs into coded errors, and
 * removes secrets from their text. The code decides whether the pipeline retries or stops.
 */
final class IcebergErrors {
  private static final int MAX_CAUSES = 16;
  private static final int MAX_REASON_LENGTH = 400;
  private static final Pattern SECRET_NAME =
      Pattern.compile(
          "(?i)secret|password|token$|sas-token\\.|connection-string|credential$|credentials-json|key|authorization");
  private static final Pattern URI_PASSWORD =
      Pattern.compile("(?i)password=([^&;]+)|//[^/:@]*:([^@]+)@");
  private static final Pattern SIGNATURE = Pattern.compile("(?<=[?&]sig=)[^&\\s\"]+");

  private static final Pattern NO_CREDENTIALS =
      Pattern.compile(
          "Unable to load credentials|CredentialUnavailableException|default credentials were not found|does not support refreshing the access token");
  private static final Pattern FIXED_TOKEN =
      Pattern.compile("gcs\\.oauth2\\.token|adls\\.sas-token\\..*|s3\\.session-token");
  private static final Pattern HIVE_DENIED =
      Pattern.compile("AccessControlException|Permission denied|GSS initiate failed");
  private static final Pattern HIVE_TEMPORARY =
      Pattern.compile(
          "(?i)TTransportException|ConnectException|(could not|failed to|unable to) connect|connection (refused|reset|is)|timed out|deadlock |table has been modified|NoSuchLock");
  private static final Pattern SQL_TEMPORARY =
      Pattern.compile("^(08|40|53|57|58)|SQLITE_(BUSY|LOCKED|FULL|IOERR)");

  private final String catalog;
  private final String uri;

  /** Whether the storage is reached with a token of the spec, which nothing renews. */
  private final boolean hasFixedToken;

  private final Set<String> secrets = new CopyOnWriteArraySet<>();

  IcebergErrors(LakeSettings settings) {
    catalog = settings.location();
    uri = settings.uri().reveal();
    hasFixedToken =
        !settings.type().equals(LakeSettings.REST)
            && settings.properties().keySet().stream().anyMatch(FIXED_TOKEN.asMatchPredicate());
    URI_PASSWORD
        .matcher(uri)
        .results()
        .forEach(match -> secrets.add(match.group(match.group(1) != null ? 1 : 2)));

    settings
        .properties()
        .forEach(
            (name, value) -> {
              if (SECRET_NAME.matcher(name).find()) {
                secrets.add(value.reveal());
              }
            });
    if (settings.clientSecret() instanceof Secret secret) {
      secrets.add(secret.reveal());
    }
    secrets.removeIf(String::isEmpty);
  }

  /** Keeps one more secret out of all later errors. */
  void hide(String secret) {
    if (!secret.isEmpty()) {
      secrets.add(secret);
    }
  }

  UrutauException classify(TableName table, Throwable failure) {
    List<Throwable> causes =
        Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES).toList();
    Throwable root = causes.get(causes.size() - 1);
    ErrorCode code = LakeCodes.REFUSED;
    // The innermost cause that we recognize decides the code.
    for (Throwable cause : causes) {
      if (cause instanceof UrutauException coded) {
        return coded;
      }
      if (cause instanceof VirtualMachineError fatal) {
        throw fatal;
      }
      code = codeOf(cause).orElse(code);
    }
    if (hasFixedToken && code.equals(LakeCodes.NO_CREDENTIALS)) {
      code = LakeCodes.DENIED;
    }
    String trace = Throwables.getStackTraceAsString(failure);
    Optional<SdkJar> missing = LakeSdks.missingIn(trace);
    if (missing.isPresent()) {
      return missing.get().missing();
    }
    String reason = withoutSecrets(root.getClass().getSimpleName() + ": " + root.getMessage());
    reason = reason.substring(0, Math.min(reason.length(), MAX_REASON_LENGTH));
    UrutauException error =
        code.equals(LakeCodes.FILE_ACCESS)
            ? code.error(table, catalog, reason)
            : code.error(catalog, table, reason);

    return withoutSecrets(trace).equals(trace) ? error.because(failure) : error;
  }

  private String withoutSecrets(String text) {
    String safe = uri.isEmpty() ? text : text.replace(uri, catalog);
    for (String secret : secrets) {
      safe = safe.replace(secret, "***");
    }
    return SIGNATURE.matcher(safe).replaceAll("***");
  }

  private static Optional<ErrorCode> codeOf(Throwable cause) {
    String text = cause.toString();
    if (cause instanceof NotAuthorizedException || cause instanceof ForbiddenException) {
      return Optional.of(LakeCodes.DENIED);
    }
    if (cause instanceof SQLException sql) {
      return Optional.of(ofSql(sql));
    }
    Optional<StorageRefusal> refusal = StorageRefusal.of(cause);
    if (refusal.isPresent()) {
      return refusal.map(StorageRefusal::code);
    }
    if (NO_CREDENTIALS.matcher(text).find()) {
      return Optional.of(LakeCodes.NO_CREDENTIALS);
    }
    if (cause.getClass().getName().matches("org\\.apache\\.(thrift|hadoop\\.hive)\\..*")) {
      return Optional.of(ofHive(text));
    }
    if (cause instanceof RESTException) {
      return Optional.of(ofRest(cause, text));
    }
    if (cause instanceof FileSystemException
        || cause instanceof FileNotFoundException
        || cause instanceof NotFoundException) {
      return Optional.of(
          text.contains("No space left") ? LakeCodes.UNAVAILABLE : LakeCodes.FILE_ACCESS);
    }
    // Avro's own exceptions, some of which are IOExceptions, mean that a manifest is damaged.
    if (cause.getClass().getName().contains(".apache.avro.")) {
      return Optional.of(LakeCodes.FILE_ACCESS);
    }
    // A retry fixes neither an untrusted certificate nor a reply that is not JSON.
    if (cause instanceof CertificateException || text.contains("jackson")) {
      return Optional.of(LakeCodes.REFUSED);
    }
    boolean temporary =
        cause instanceof IOException
            || cause.getClass().getSimpleName().endsWith("TimeoutException")
            || cause instanceof InterruptedException
            || cause instanceof CommitStateUnknownException
            || cause instanceof CommitFailedException;
    return temporary ? Optional.of(LakeCodes.UNAVAILABLE) : Optional.empty();
  }

  /** Iceberg has no exception class for most HTTP statuses, so the status is read from the text. */
  private static ErrorCode ofRest(Throwable cause, String text) {
    if (text.matches("(?s).*(invalid_client|invalid_grant|invalid_scope|unauthorized_client).*")) {
      return LakeCodes.DENIED;
    }
    if (cause instanceof ServiceFailureException || cause instanceof ServiceUnavailableException) {
      return LakeCodes.UNAVAILABLE;
    }
    if (text.matches("(?s).*code: (401|403)\\b.*")) {
      return LakeCodes.DENIED;
    }
    return text.matches("(?s).*code: (408|429|5\\d\\d)\\b.*")
        ? LakeCodes.UNAVAILABLE
        : LakeCodes.REFUSED;
  }

  private static ErrorCode ofSql(SQLException failure) {
    String state = Objects.requireNonNullElse(failure.getSQLState(), "");
    if (state.startsWith("28") || state.equals("42501") || state.equals("08004")) {
      return LakeCodes.DENIED;
    }
    return SQL_TEMPORARY.matcher(state + " " + failure.getMessage()).find()
        ? LakeCodes.UNAVAILABLE
        : LakeCodes.REFUSED;
  }

  /** A metastore sends most of its failures as one class of exception, with the cause as text. */
  private static ErrorCode ofHive(String text) {
    if (HIVE_DENIED.matcher(text).find()) {
      return LakeCodes.DENIED;
    }
    return HIVE_TEMPORARY.matcher(text).find() ? LakeCodes.UNAVAILABLE : LakeCodes.REFUSED;
  }
}
