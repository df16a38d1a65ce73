package io.urutau.testing.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.urutau.testing.Loopback;
import io.urutau.testing.SharedFixture;
import io.urutau.testing.Unchecked;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An imitation of the part of Google Cloud Storage's JSON API that Iceberg's client uses, with one
 * bucket. It takes only {@link #TOKEN}.
 */
public final class FakeGcs {
  /** No output may ever contain it. */
  public static final String TOKEN = "s3cret-of-google";

  private static final SharedFixture<FakeGcs> SHARED = new SharedFixture<>(FakeGcs::new);
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern PATH = Pattern.compile(".*/storage/v1/b/([^/]+)/o(?:/(.+))?");
  private static final Pattern RANGE = Pattern.compile("bytes=(\\d+)-(\\d*)");

  private record Blob(byte[] bytes, Instant created) {}

  private record Upload(String name, ByteArrayOutputStream bytes) {}

  private final Map<String, Blob> blobs = new TreeMap<>();
  private final Map<String, Upload> uploads = new HashMap<>();
  private final AtomicInteger warehouses = new AtomicInteger();
  private final HttpServer server;

  private FakeGcs() {
    server = Unchecked.call(() -> HttpServer.create(new InetSocketAddress(Loopback.HOST, 0), 0));
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            serve(exchange);
          }
        });
    server.start();
  }

  /** The server that all tests of this JVM share. */
  public static FakeGcs shared() {
    return SHARED.value();
  }

  /** A {@code gs://} location in the bucket that no other test uses. */
  public String newWarehouse() {
    return "gs://lake/warehouse-" + warehouses.incrementAndGet();
  }

  /** With a project and a token, Google's SDK does not ask a metadata server for either. */
  public Map<String, String> fileIoProperties() {
    return Map.of(
        "gcs.service.host", endpoint(), "gcs.project-id", "tests", "gcs.oauth2.token", TOKEN);
  }

  private String endpoint() {
    return "http://" + Loopback.HOST + ":" + server.getAddress().getPort();
  }

  private void serve(HttpExchange exchange) throws IOException {
    byte[] body = exchange.getRequestBody().readAllBytes();
    Matcher path = PATH.matcher(exchange.getRequestURI().getPath());
    String session = parameter(exchange, "upload_id");
    if (!session.isEmpty()) {
      receive(exchange, uploads.get(session), body);
    } else if (!("Bearer " + TOKEN)
        .equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
      refuse(exchange, 401, "authError", "Invalid Credentials");
    } else if (!path.matches() || !path.group(1).equals("lake")) {
      refuse(exchange, 404, "notFound", "The specified bucket does not exist.");
    } else if (exchange.getRequestMethod().equals("POST")) {
      String id = UUID.randomUUID().toString();
      uploads.put(id, new Upload(parameter(exchange, "name"), new ByteArrayOutputStream()));
      exchange.getResponseHeaders().set("Location", endpoint() + path.group() + "?upload_id=" + id);
      exchange.sendResponseHeaders(200, -1);
    } else if (path.group(2) == null) {
      ObjectNode page = JSON.createObjectNode();
      ArrayNode items = page.putArray("items");
      String prefix = parameter(exchange, "prefix");
      blobs.keySet().stream()
          .filter(name -> name.startsWith(prefix))
          .forEach(name -> items.add(describe(name)));
      send(exchange, 200, page);
    } else {
      serveObject(exchange, path.group(2));
    }
  }

  private void serveObject(HttpExchange exchange, String name) throws IOException {
    if (!blobs.containsKey(name)) {
      refuse(exchange, 404, "notFound", "No such object: lake/" + name);
    } else if (exchange.getRequestMethod().equals("DELETE")) {
      blobs.remove(name);
      exchange.sendResponseHeaders(204, -1);
    } else if (parameter(exchange, "alt").equals("media")) {
      download(exchange, blobs.get(name).bytes());
    } else {
      send(exchange, 200, describe(name));
    }
  }

  /** Takes one chunk of a resumable upload. Only the last one states the total size. */
  private void receive(HttpExchange exchange, Upload upload, byte[] chunk) throws IOException {
    upload.bytes().write(chunk);
    if (exchange.getRequestHeaders().getFirst("Content-Range").endsWith("/*")) {
      exchange.getResponseHeaders().set("Range", "bytes=0-" + (upload.bytes().size() - 1));
      exchange.sendResponseHeaders(308, -1);
      return;
    }
    blobs.put(
        upload.name(),
        new Blob(upload.bytes().toByteArray(), Instant.now().truncatedTo(ChronoUnit.MILLIS)));
    send(exchange, 200, describe(upload.name()));
  }

  private static void download(HttpExchange exchange, byte[] bytes) throws IOException {
    Matcher range =
        RANGE.matcher(Objects.toString(exchange.getRequestHeaders().getFirst("Range"), ""));
    if (!range.matches()) {
      send(exchange, 200, bytes);
      return;
    }
    int from = Integer.parseInt(range.group(1));
    int to =
        range.group(2).isEmpty()
            ? bytes.length
            : (int) Math.min(bytes.length - 1, Long.parseLong(range.group(2))) + 1;
    if (from >= bytes.length) {
      refuse(exchange, 416, "requestedRangeNotSatisfiable", "The range cannot be satisfied.");
      return;
    }
    exchange
        .getResponseHeaders()
        .set("Content-Range", "bytes " + from + "-" + (to - 1) + "/" + bytes.length);
    send(exchange, 206, Arrays.copyOfRange(bytes, from, to));
  }

  private JsonNode describe(String name) {
    Blob blob = blobs.get(name);
    return JSON.createObjectNode()
        .put("bucket", "lake")
        .put("name", name)
        .put("generation", "1")
        .put("size", Integer.toString(blob.bytes().length))
        .put("timeCreated", blob.created().toString());
  }

  private static String parameter(HttpExchange exchange, String name) {
    return Arrays.stream(Objects.toString(exchange.getRequestURI().getRawQuery(), "").split("&"))
        .filter(pair -> pair.startsWith(name + "="))
        .map(pair -> URLDecoder.decode(pair.substring(name.length() + 1), UTF_8))
        .findFirst()
        .orElse("");
  }

  private static void refuse(HttpExchange exchange, int status, String reason, String message)
      throws IOException {
    ObjectNode answer = JSON.createObjectNode();
    ObjectNode error = answer.putObject("error").put("code", status).put("message", message);
    error.putArray("errors").addObject().put("reason", reason).put("message", message);
    send(exchange, status, answer);
  }

  private static void send(HttpExchange exchange, int status, JsonNode answer) throws IOException {
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    send(exchange, status, JSON.writeValueAsBytes(answer));
  }

  private static void send(HttpExchange exchange, int status, byte[] body) throws IOException {
    exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
    exchange.getResponseBody().write(body);
  }
}
