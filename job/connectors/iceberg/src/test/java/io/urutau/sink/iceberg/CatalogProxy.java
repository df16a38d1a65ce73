package io.urutau.sink.iceberg;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.urutau.testing.Loopback;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/** A proxy in front of a REST catalog, which can delay or lose the next commit or its reply. */
final class CatalogProxy implements AutoCloseable {
  private static final int GATEWAY_TIMEOUT = 504;

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final AtomicReference<Runnable> beforeCommit = new AtomicReference<>();
  private final AtomicBoolean loseReply = new AtomicBoolean();
  private final AtomicBoolean loseRequest = new AtomicBoolean();
  private final AtomicBoolean rejectTokens = new AtomicBoolean();
  private final Queue<String> calls = new ConcurrentLinkedQueue<>();
  private final String target;
  private final HttpServer server;

  CatalogProxy(String target) throws IOException {
    this.target = target;
    server = HttpServer.create(new InetSocketAddress(Loopback.HOST, 0), 0);
    server.createContext("/", this::forward);
    server.start();
  }

  String uri() {
    return "http://" + Loopback.HOST + ":" + server.getAddress().getPort();
  }

  /** Runs the action when the next commit arrives, before the catalog receives that commit. */
  void beforeNextCommit(Runnable action) {
    beforeCommit.set(action);
  }

  /** Returns the method of each request since the last call, and forgets them. */
  List<String> takeCalls() {
    return Stream.generate(calls::poll).takeWhile(Objects::nonNull).toList();
  }

  void loseNextReply() {
    loseReply.set(true);
  }

  void loseNextRequest() {
    loseRequest.set(true);
  }

  /** Makes the catalog reject every token, until a client signs in again. */
  void rejectTokens() {
    rejectTokens.set(true);
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private void forward(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().toString();
      calls.add(exchange.getRequestMethod());
      HttpRequest.Builder request =
          HttpRequest.newBuilder(URI.create(target).resolve(path))
              .method(
                  exchange.getRequestMethod(),
                  HttpRequest.BodyPublishers.ofByteArray(exchange.getRequestBody().readAllBytes()));
      if (path.contains("/oauth/")) {
        rejectTokens.set(false);
      }
      for (String header : List.of("Authorization", "Content-Type")) {
        exchange
            .getRequestHeaders()
            .getOrDefault(header, List.of())
            .forEach(value -> request.header(header, rejectTokens.get() ? "Bearer old" : value));
      }
      boolean commit =
          exchange.getRequestMethod().equals("POST") && path.matches(".*/tables/[^/]+");
      if (commit && loseRequest.getAndSet(false)) {
        exchange.sendResponseHeaders(GATEWAY_TIMEOUT, -1);
        return;
      }
      if (commit) {
        Optional.ofNullable(beforeCommit.getAndSet(null)).ifPresent(Runnable::run);
      }
      HttpResponse<byte[]> response =
          client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray()).join();
      if (commit && loseReply.getAndSet(false)) {
        exchange.sendResponseHeaders(GATEWAY_TIMEOUT, -1);
        return;
      }
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(
          response.statusCode(), response.body().length == 0 ? -1 : response.body().length);
      exchange.getResponseBody().write(response.body());
    }
  }
}
