package io.urutau.lake;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_INTERNAL_ERROR;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;

import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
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
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.ApiCallAttemptTimeoutException;
import software.amazon.awssdk.core.exception.ApiCallTimeoutException;
import software.amazon.awssdk.core.exception.SdkClientException;

/**
 * Turns the exceptions of Iceberg, JDBC drivers and the AWS SDK into coded errors, and removes
 * secrets from their text. The code decides whether the pipeline retries or stops.
 */
final class IcebergErrors {
  private static final int MAX_CAUSES = 16;
  private static final int MAX_REASON_LENGTH = 400;
  private static final Pattern SECRET_NAME =
      Pattern.compile("(?i)secret|password|token$|credential$|key|authorization");
  private static final Pattern URI_PASSWORD =
      Pattern.compile("(?i)password=([^&;]+)|//[^/:@]*:([^@]+)@");
  private static final Pattern AWS_DENIED =
      Pattern.compile("AccessDenied|UnrecognizedClient|Signature|Token");
  private static final Pattern AWS_EXPIRED = Pattern.compile("Expired|TokenRefreshRequired");
  private static final Pattern AWS_TEMPORARY =
      Pattern.compile("Timeout|ConcurrentModification|InternalService");
  private static final Pattern SQL_TEMPORARY =
      Pattern.compile("^(08|40|53|57|58)|SQLITE_(BUSY|LOCKED|FULL|IOERR)");

  private final String catalog;
  private final String uri;
  private final List<String> secrets = new ArrayList<>();

  IcebergErrors(LakeSettings settings) {
    catalog = settings.location();
    uri = settings.uri().reveal();
    URI_PASSWORD
        .matcher(uri)
        .results()
        .forEach(match -> secrets.add(match.group(match.group(1) != null ? 1 : 2)));
    if (settings.clientSecret() != null) {
      secrets.add(settings.clientSecret().reveal());
    }
    settings
        .properties()
        .forEach(
            (name, value) -> {
              if (SECRET_NAME.matcher(name).find()) {
                secrets.add(value.reveal());
              }
            });
    secrets.removeIf(String::isEmpty);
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
    String reason = withoutSecrets(root.getClass().getSimpleName() + ": " + root.getMessage());
    reason = reason.substring(0, Math.min(reason.length(), MAX_REASON_LENGTH));
    UrutauException error =
        code.equals(LakeCodes.FILE_ACCESS)
            ? code.error(table, catalog, reason)
            : code.error(catalog, table, reason);
    String trace = Throwables.getStackTraceAsString(failure);
    return withoutSecrets(trace).equals(trace) ? error.because(failure) : error;
  }

  private String withoutSecrets(String text) {
    String safe = uri.isEmpty() ? text : text.replace(uri, catalog);
    for (String secret : secrets) {
      safe = safe.replace(secret, "***");
    }
    return safe;
  }

  private static Optional<ErrorCode> codeOf(Throwable cause) {
    String text = cause.toString();
    if (cause instanceof NotAuthorizedException || cause instanceof ForbiddenException) {
      return Optional.of(LakeCodes.DENIED);
    }
    if (cause instanceof SQLException sql) {
      return Optional.of(ofSql(sql));
    }
    if (cause instanceof AwsServiceException aws) {
      return Optional.of(ofAws(aws));
    }
    if (cause instanceof SdkClientException && text.contains("Unable to load credentials")) {
      return Optional.of(LakeCodes.NO_CREDENTIALS);
    }
    if (cause instanceof ApiCallTimeoutException
        || cause instanceof ApiCallAttemptTimeoutException) {
      return Optional.of(LakeCodes.UNAVAILABLE);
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
            || cause instanceof TimeoutException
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

  private static ErrorCode ofAws(AwsServiceException failure) {
    String code =
        failure.awsErrorDetails() == null
            ? ""
            : Objects.requireNonNullElse(failure.awsErrorDetails().errorCode(), "");
    int status = failure.statusCode();
    if (code.equals("NoSuchKey")) {
      return LakeCodes.FILE_ACCESS;
    }
    if (code.equals("NoSuchBucket")) {
      return LakeCodes.NO_BUCKET;
    }
    // The reply to a HEAD request has no body, so an expired token shows only as status 400.
    if (AWS_EXPIRED.matcher(code).find() || (status == HTTP_BAD_REQUEST && code.isEmpty())) {
      return LakeCodes.NO_CREDENTIALS;
    }
    if (status == HTTP_UNAUTHORIZED
        || status == HTTP_FORBIDDEN
        || AWS_DENIED.matcher(code).find()) {
      return LakeCodes.DENIED;
    }
    boolean temporary =
        status >= HTTP_INTERNAL_ERROR
            || failure.isThrottlingException()
            || AWS_TEMPORARY.matcher(code).find();
    return temporary ? LakeCodes.UNAVAILABLE : LakeCodes.REFUSED;
  }
}
