package io.urutau.sink.clickhouse;

import com.clickhouse.client.api.ServerException;
import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.plan.DatabaseUri;
import io.urutau.row.RowLimit;
import io.urutau.sink.SinkCodes;
import java.security.GeneralSecurityException;
import java.util.Set;
import javax.net.ssl.SSLException;

/**
 * Turns the client library's exceptions into errors with codes. The numbers are those of
 * ClickHouse's ErrorCodes.cpp.
 */
record ClickHouseErrors(DatabaseUri server) {
  private static final int MAX_REASON_LENGTH = 400;
  private static final int UNKNOWN_TABLE = 60;
  private static final int UNKNOWN_SETTING = 115;
  private static final int TABLE_IS_DROPPED = 218;
  private static final int MEMORY_LIMIT_EXCEEDED = 241;
  private static final int SETTING_CONSTRAINT_VIOLATION = 452;
  private static final Set<Integer> DENIALS = Set.of(164, 192, 193, 194, 195, 497, 516);

  /**
   * Errors that a retry may fix: timeouts, limits, lost replicas or Keeper sessions, and
   * interrupted statements.
   */
  private static final Set<Integer> TEMPORARY =
      Set.of(
          3, 32, 33, 159, 201, 202, 203, 209, 210, 236, 241, 242, 243, 252, 285, 286, 289, 319, 341,
          394, 425, 439, 473, 499, 517, 999, 1000);

  /** Whether an error from {@link #classify} says that the server reached a memory limit. */
  static boolean isMemoryLimit(UrutauException failure) {
    return String.valueOf(failure.getMessage()).contains("error " + MEMORY_LIMIT_EXCEEDED + ": ");
  }

  UrutauException classify(Exception failure) {
    if (failure instanceof InterruptedException) {
      Thread.currentThread().interrupt();
    }
    RowLimit.noteOutOfMemory(failure);
    Throwable root = failure;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      root = cause;
      if (cause instanceof UrutauException coded) {
        return coded;
      }
      if (String.valueOf(cause.getMessage()).contains("is for clickhouse-client")) {
        return ClickHouseCodes.NATIVE_PORT.error(server.address());
      }
      if (cause instanceof ServerException serverError) {
        return fromServerError(serverError.getCode(), reason(serverError));
      }
      if (cause instanceof GeneralSecurityException
          || (cause instanceof SSLException
              && String.valueOf(cause.getMessage()).contains("unrecognized"))) {
        return ClickHouseCodes.TLS_FAILED.error(server, reason(cause));
      }
    }
    return ClickHouseCodes.UNAVAILABLE.error(
        server, root.getClass().getSimpleName() + ": " + reason(root));
  }

  private UrutauException fromServerError(int number, String reason) {
    if (number == UNKNOWN_TABLE || number == TABLE_IS_DROPPED) {
      // Another run has dropped a batch table, or someone has dropped the target.
      return SinkCodes.MOVED.error("a table at " + server);
    }
    if (number == UNKNOWN_SETTING) {
      // An old server refuses one of the settings, so it cannot even be asked for its version.
      return ClickHouseCodes.UNSUPPORTED_SERVER.error(
          server, "of a version that lacks a setting that Urutau sends");
    }
    if (number == SETTING_CONSTRAINT_VIOLATION) {
      return ClickHouseCodes.SETTING_OVERRULED.error(server, reason);
    }
    ErrorCode code =
        TEMPORARY.contains(number) || number == 0
            ? ClickHouseCodes.UNAVAILABLE
            : ClickHouseCodes.REFUSED;
    return (DENIALS.contains(number) ? ClickHouseCodes.DENIED : code).error(server, reason);
  }

  /**
   * Shortens the server's message so that it holds no data. The server puts the statement and the
   * offending values in quotes, or after its first sentence.
   */
  private static String reason(Throwable failure) {
    String text =
        String.valueOf(failure.getMessage())
            .replaceFirst("^Code: (\\d+)\\. DB::\\w+: ", "error $1: ")
            .replaceAll("(?s)(?<=\\s)['\"].*", "…")
            .split("\\. |: while |\\R", 2)[0];
    return text.substring(0, Math.min(text.length(), MAX_REASON_LENGTH));
  }
}
