package io.urutau.web;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.eclipse.jetty.http.HttpStatus;

/** A whole answer to a request. */
record Reply(int status, String type, ByteBuffer body) {
  static Reply text(int status, String text) {
    return new Reply(
        status, "text/plain; charset=utf-8", StandardCharsets.UTF_8.encode(text + "\n"));
  }

  static Reply json(Object value) {
    return json(HttpStatus.OK_200, value);
  }

  static Reply error(int status, String message) {
    return json(status, Map.of("ok", false, "error", message));
  }

  private static Reply json(int status, Object value) {
    return new Reply(
        status, "application/json", StandardCharsets.UTF_8.encode(Json.of(value) + "\n"));
  }
}
