package io.urutau.lake;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_CLIENT_TIMEOUT;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_INTERNAL_ERROR;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;

import io.urutau.error.ErrorCode;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A cloud service's answer with an HTTP error status. It is read from an SDK's exception by the
 * names of its methods, so the SDK's classes need not be present.
 *
 * @param reason the service's own name for the error, such as NoSuchBucket, or empty
 */
record StorageRefusal(int status, String reason, Throwable exception) {
  private static final int HTTP_TOO_MANY_REQUESTS = 429;
  private static final int LAST_STATUS = 599;

  // AWS gives some of these reasons with the status 400.
  private static final Pattern DENIED =
      Pattern.compile("AccessDenied|UnrecognizedClient|Signature|Token");
  private static final Pattern EXPIRED = Pattern.compile("Expired|TokenRefreshRequired");
  private static final Pattern TEMPORARY =
      Pattern.compile(
          "Timeout|ConcurrentModification|InternalService|Throttl|TooManyRequests|SlowDown"
              + "|(Request|Bandwidth|[rR]ate)LimitExceeded|ThroughputExceeded|PriorRequest");

  // Azure and Google say these things only in the message.
  private static final Pattern EXPIRED_TEXT =
      Pattern.compile("Signed expiry time|not valid in the specified time frame|token is expired");
  private static final Pattern NO_BUCKET =
      Pattern.compile("NoSuchBucket|(Container|Filesystem)NotFound|bucket does not exist");

  static Optional<StorageRefusal> of(Throwable exception) {
    String reason =
        valuesOf(exception, "awsErrorDetails.errorCode", "getErrorCode", "getReason")
            .map(Object::toString)
            .findFirst()
            .orElse("");
    return valuesOf(
            exception, "statusCode", "getStatusCode", "getResponse.getStatusCode", "getCode")
        .filter(Integer.class::isInstance)
        .map(Integer.class::cast)
        .filter(status -> status >= HTTP_BAD_REQUEST && status <= LAST_STATUS)
        .findFirst()
        .map(status -> new StorageRefusal(status, reason, exception));
  }

  ErrorCode code() {
    String text = reason + " " + exception.getMessage();
    if (status == HTTP_NOT_FOUND) {
      return NO_BUCKET.matcher(text).find() ? LakeCodes.NO_BUCKET : LakeCodes.FILE_ACCESS;
    }
    // The reply to a HEAD request has no body, so S3 shows an expired token only as status 400.
    boolean bareS3Refusal =
        status == HTTP_BAD_REQUEST
            && reason.isEmpty()
            && exception.getClass().getName().startsWith("software.amazon.");
    if (bareS3Refusal || EXPIRED.matcher(reason).find() || EXPIRED_TEXT.matcher(text).find()) {
      return LakeCodes.NO_CREDENTIALS;
    }
    if (status >= HTTP_INTERNAL_ERROR
        || status == HTTP_CLIENT_TIMEOUT
        || status == HTTP_TOO_MANY_REQUESTS
        || TEMPORARY.matcher(reason).find()) {
      return LakeCodes.UNAVAILABLE;
    }
    return status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN || DENIED.matcher(reason).find()
        ? LakeCodes.DENIED
        : LakeCodes.REFUSED;
  }

  /** Returns the result of each chain of methods, such as {@code a.b}, that the exception has. */
  private static Stream<Object> valuesOf(Throwable exception, String... chains) {
    return Stream.of(chains)
        .flatMap(
            chain -> {
              Optional<Object> value = Optional.of(exception);
              for (String method : chain.split("\\.", -1)) {
                value = value.flatMap(owner -> call(owner, method));
              }
              return value.stream();
            });
  }

  /** Looks for the method in a public class, since the object's own class may be hidden. */
  private static Optional<Object> call(Object owner, String method) {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      try {
        return Optional.ofNullable(type.getMethod(method).invoke(owner));
      } catch (IllegalAccessException hidden) {
        // Its superclass is next.
      } catch (ReflectiveOperationException | LinkageError absent) {
        break;
      }
    }
    return Optional.empty();
  }
}
