package io.urutau.testing.servers;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Loopback;
import io.urutau.testing.Unchecked;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.credentials.ImmutableCredential;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.RemoteSignRequestParser;
import org.apache.iceberg.rest.requests.RenameTableRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.GetNamespaceResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;

/**
 * The test catalog over MinIO, made to behave as a hosted service does: how clients sign in, how
 * they get at the storage, and its {@link ImitatedRules}. It runs in the test's JVM.
 */
public final class ImitatedCatalog implements RestCatalogMain.Routes, AutoCloseable {
  /**
   * MinIO accepts keys for this long after the time that the catalog tells, so that a slow test
   * passes too.
   */
  private static final Duration GRACE = Duration.ofSeconds(5);

  private static final Map<TestCatalog, ImitatedCatalog> SHARED = new ConcurrentHashMap<>();
  private static final String DELEGATION = "X-Iceberg-Access-Delegation";
  private static final String SIGNER = "/v1/signer";

  private final TestCatalog service;
  private final ImitatedRules rules;
  private final MinioServer minio = MinioServer.shared();
  private final String warehouse = minio.newWarehouse();
  private final AwsAccess aws = new AwsAccess();
  private final JdbcCatalog backend = new JdbcCatalog();
  private final RestCatalogRoutes routes = new RestCatalogRoutes(backend);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;
  private volatile Duration lifetime = Duration.ofHours(1);
  private volatile String token = RestCatalogMain.TOKEN;
  private volatile boolean vends = true;
  private volatile UnaryOperator<UpdateTableRequest> commits = UnaryOperator.identity();

  public ImitatedCatalog(TestCatalog service) {
    this.service = service;
    this.rules = new ImitatedRules(service);
    Map<String, String> properties = new HashMap<>(minio.fileIoProperties());
    properties.put(
        "uri",
        "jdbc:sqlite:"
            + ExitCleanup.temporaryFolder("catalog").resolve("catalog.db")
            + "?busy_timeout=30000&synchronous=OFF");
    properties.put("warehouse", warehouse);
    properties.put("jdbc.strict-mode", "true");
    backend.initialize("backend", properties);
    server = Unchecked.call(() -> RestCatalogMain.serve(0, threads, this));
  }

  static ImitatedCatalog shared(TestCatalog service) {
    return SHARED.computeIfAbsent(
        service, unused -> ExitCleanup.atExit(new ImitatedCatalog(service)));
  }

  /** Returns what the service's own guide tells a client to set, with this machine as the host. */
  public TestCatalog.Address address() {
    Map<String, String> properties = new HashMap<>();
    if (signingName().isEmpty()) {
      properties.put(
          "credential", RestCatalogServer.CLIENT_ID + ":" + RestCatalogServer.CLIENT_SECRET);
    } else {
      properties.put("rest.signing-name", signingName());
    }
    if (!signingName().isEmpty()) {
      properties.putAll(minio.fileIoProperties());
      properties.remove("io-impl");
    }
    return new TestCatalog.Address(
        uri(), "analytics", properties, service == TestCatalog.DATABRICKS ? 3 : 2);
  }

  /** Makes the keys that it vends from now on expire after this time. */
  public void vendFor(Duration lifetime) {
    this.lifetime = lifetime;
  }

  /**
   * Makes it refuse each request for access to the storage, as Polaris does for a store without
   * STS.
   */
  public void stopVending() {
    vends = false;
  }

  /** Refuses the tokens that it has issued so far. */
  public void revokeTokens() {
    token += "-again";
  }

  @Override
  public String token() {
    return token;
  }

  /** Passes each commit through a function, which may leave updates out or throw. */
  public void onCommit(UnaryOperator<UpdateTableRequest> commits) {
    this.commits = commits;
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
    backend.close();
  }

  @Override
  public Object answer(HttpExchange exchange, String body) {
    if (!(signingName().isEmpty()
        ? RestCatalogMain.hasToken(exchange, token)
        : AwsAccess.isSigned(exchange, body, signingName()))) {
      throw new NotAuthorizedException("The request has no valid token or signature");
    }
    String target = exchange.getRequestURI().toString().substring(prefix().length());
    if (target.equals(SIGNER)) {
      return AwsAccess.sign(RemoteSignRequestParser.fromJson(body));
    }
    Object answer = answer(exchange.getRequestMethod(), URI.create(target), body);
    boolean commit = exchange.getRequestMethod().equals("POST") && !target.endsWith("/tables");
    return answer instanceof LoadTableResponse table && !commit
        ? withAccess(
            table.tableMetadata(),
            Objects.requireNonNullElse(exchange.getRequestHeaders().getFirst(DELEGATION), ""))
        : answer;
  }

  @Override
  public Object answer(String method, URI uri, String body) {
    String[] path = uri.getRawPath().substring("/v1/".length()).split("/");
    String route = method + " " + RestCatalogRoutes.pattern(path);
    if (route.endsWith("tables/*")) {
      rules.checkName(RestCatalogRoutes.table(path).name());
    }
    switch (route) {
      case "POST namespaces" ->
          rules.checkName(
              RestCatalogRoutes.parse(body, CreateNamespaceRequest.class).namespace().toString());
      case "GET namespaces/*" -> {
        // A Glue database may have no location. Here those whose names begin with bare have none.
        Namespace namespace = RestCatalogRoutes.namespace(path);
        Map<String, String> properties = new HashMap<>(backend.loadNamespaceMetadata(namespace));
        properties.keySet().removeIf(name -> namespace.toString().startsWith("bare"));
        return GetNamespaceResponse.builder()
            .withNamespace(namespace)
            .setProperties(properties)
            .build();
      }
      case "POST namespaces/*/tables" ->
          rules.checkCreate(RestCatalogRoutes.parse(body, CreateTableRequest.class));
      case "POST namespaces/*/tables/*" -> {
        TableIdentifier table = RestCatalogRoutes.table(path);
        UpdateTableRequest request =
            commits.apply(RestCatalogRoutes.parse(body, UpdateTableRequest.class));
        rules.checkCommit(((BaseTable) backend.loadTable(table)).operations().current(), request);
        return CatalogHandlers.updateTable(backend, table, request);
      }
      case "POST tables/rename" ->
          rules.checkRename(
              RestCatalogRoutes.parse(body, RenameTableRequest.class).destination().name());
      case "DELETE namespaces/*/tables/*" ->
          rules.checkDrop(String.valueOf(uri.getQuery()).contains("purgeRequested=true"));
      default -> {}
    }
    return routes.answer(method, uri, body);
  }

  private LoadTableResponse withAccess(TableMetadata table, String asked) {
    LoadTableResponse.Builder answer = LoadTableResponse.builder().withTableMetadata(table);
    if (!signingName().isEmpty()) {
      return answer.build();
    }
    answer.addAllConfig(
        Map.of(
            "s3.endpoint",
            minio.endpoint(),
            "s3.path-style-access",
            "true",
            "client.region",
            "us-east-1"));
    if (service == TestCatalog.LAKEKEEPER && asked.contains("remote-signing")) {
      return answer
          .addAllConfig(
              Map.of(
                  "s3.remote-signing-enabled",
                  "true",
                  "signer.uri",
                  uri(),
                  "signer.endpoint",
                  SIGNER.substring(1)))
          .build();
    }
    if (asked.isEmpty()) {
      return answer.build();
    }
    if (!asked.equals("vended-credentials")) {
      throw new IllegalArgumentException("Unsupported access delegation mode: REMOTE_SIGNING");
    }
    if (!vends) {
      throw new IllegalArgumentException(
          "Credential vending was requested for the table, but no credentials are available");
    }
    Instant expires = Instant.now().plus(lifetime);
    List<String> actions =
        service == TestCatalog.DATABRICKS
            ? List.of("s3:GetObject", "s3:PutObject")
            : List.of("s3:*");
    Map<String, String> keys =
        new HashMap<>(aws.vend(table.location(), actions, expires.plus(GRACE)));
    keys.put("s3.session-token-expires-at-ms", Long.toString(expires.toEpochMilli()));
    return (service == TestCatalog.POLARIS
            ? answer.addCredential(
                ImmutableCredential.builder().prefix(table.location()).config(keys).build())
            : answer.addAllConfig(keys))
        .build();
  }

  private String uri() {
    return "http://" + Loopback.HOST + ":" + server.getAddress().getPort() + prefix();
  }

  private String prefix() {
    return switch (service) {
      case BIGLAKE -> "/iceberg/v1/restcatalog";
      case DATABRICKS -> "/api/2.1/unity-catalog/iceberg-rest";
      case POLARIS -> "/api/catalog";
      case LAKEKEEPER -> "/catalog";
      default -> "/iceberg";
    };
  }

  private String signingName() {
    return service == TestCatalog.S3_TABLES
        ? "s3tables"
        : service == TestCatalog.GLUE ? "glue" : "";
  }
}
