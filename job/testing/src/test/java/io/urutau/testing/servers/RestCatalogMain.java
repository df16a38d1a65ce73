package io.urutau.testing.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.urutau.testing.Loopback;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.OAuthTokenResponse;

/** The process behind {@link RestCatalogServer}: HTTP, OAuth2 and the protocol's error format. */
public final class RestCatalogMain {
  static final String READY = "The catalog is listening";

  public static final String TOKEN = "token-of-the-catalog";

  private static final Map<Class<?>, Integer> STATUSES =
      Map.of(
          IllegalArgumentException.class,
          400,
          ValidationException.class,
          400,
          NotAuthorizedException.class,
          401,
          NoSuchNamespaceException.class,
          404,
          NoSuchTableException.class,
          404,
          UnsupportedOperationException.class,
          406,
          AlreadyExistsException.class,
          409,
          CommitFailedException.class,
          409,
          NamespaceNotEmptyException.class,
          409,
          ServiceFailureException.class,
          507);

  private final Routes routes;

  /** Gives the body of a reply. */
  public interface Routes {
    Object answer(String method, URI uri, String body);

    /** The token that is issued and accepted now. */
    default String token() {
      return TOKEN;
    }

    /** Checks who sent the request, and answers it. */
    default Object answer(HttpExchange exchange, String body) {
      if (!hasToken(exchange, token())) {
        throw new NotAuthorizedException("The request has no valid bearer token");
      }
      return answer(exchange.getRequestMethod(), exchange.getRequestURI(), body);
    }
  }

  private RestCatalogMain(Routes routes) {
    this.routes = routes;
  }

  /** Takes the port, then the backing JDBC catalog's properties as {@code name=value}. */
  public static void main(String[] args) throws IOException {
    Map<String, String> properties = new HashMap<>();
    for (int i = 1; i < args.length; i++) {
      String[] property = args[i].split("=", 2);
      properties.put(property[0], property[1]);
    }
    properties.put("jdbc.strict-mode", "true");
    JdbcCatalog catalog = new JdbcCatalog();
    catalog.setConf(new Configuration());
    catalog.initialize("backend", properties);

    serve(
        Integer.parseInt(args[0]), Executors.newCachedThreadPool(), new RestCatalogRoutes(catalog));
    System.out.println(READY);
  }

  public static HttpServer serve(int port, Executor threads, Routes routes) throws IOException {
    HttpServer server = HttpServer.create(new InetSocketAddress(Loopback.HOST, port), 0);
    server.createContext("/", new RestCatalogMain(routes)::handle);
    server.setExecutor(threads);
    server.start();
    return server;
  }

  private void handle(HttpExchange exchange) throws IOException {
    String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    try {
      if (exchange.getRequestURI().getPath().endsWith("/v1/oauth/tokens")) {
        issueToken(exchange, RESTUtil.decodeFormData(body));
      } else {
        send(exchange, 200, routes.answer(exchange, body));
      }
    } catch (RuntimeException e) {
      int status = STATUSES.getOrDefault(e.getClass(), 500);
      send(
          exchange,
          status,
          ErrorResponse.builder()
              .responseCode(status)
              .withType(e.getClass().getSimpleName())
              .withMessage(e.getMessage())
              .build());
    } finally {
      exchange.close();
    }
  }

  private void issueToken(HttpExchange exchange, Map<String, String> form) throws IOException {
    if (RestCatalogServer.CLIENT_ID.equals(form.get("client_id"))
        && RestCatalogServer.CLIENT_SECRET.equals(form.get("client_secret"))) {
      send(
          exchange,
          200,
          OAuthTokenResponse.builder().withToken(routes.token()).withTokenType("bearer").build());
    } else {
      send(exchange, 401, Map.of("error", "invalid_client", "error_description", "Unknown client"));
    }
  }

  static boolean hasToken(HttpExchange exchange, String token) {
    return ("Bearer " + token).equals(exchange.getRequestHeaders().getFirst("Authorization"));
  }

  private static void send(HttpExchange exchange, int status, Object body) throws IOException {
    if (body == RestCatalogRoutes.NO_CONTENT) {
      exchange.sendResponseHeaders(204, -1);
    } else if (exchange.getRequestMethod().equals("HEAD")) {
      exchange.sendResponseHeaders(status, -1);
    } else {
      byte[] json = RestCatalogRoutes.JSON.writeValueAsBytes(body);
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(status, json.length);
      exchange.getResponseBody().write(json);
    }
  }
}
