package io.urutau.testing.servers;

import io.urutau.testing.Unchecked;
import java.net.URI;
import java.util.Map;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.RESTCatalogProperties.SnapshotMode;
import org.apache.iceberg.rest.RESTSerializers;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.RenameTableRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.shaded.com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import org.apache.iceberg.shaded.com.fasterxml.jackson.annotation.PropertyAccessor;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.PropertyNamingStrategies;

/** Hands each REST request to Iceberg's own server-side handler, which decides every commit. */
public final class RestCatalogRoutes implements RestCatalogMain.Routes {
  static final Object NO_CONTENT = new Object();

  static final ObjectMapper JSON =
      new ObjectMapper()
          .setVisibility(PropertyAccessor.FIELD, Visibility.ANY)
          .setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE);

  static {
    RESTSerializers.registerAll(JSON);
  }

  private final JdbcCatalog catalog;

  public RestCatalogRoutes(JdbcCatalog catalog) {
    this.catalog = catalog;
  }

  @Override
  public Object answer(String method, URI uri, String body) {
    String[] path = uri.getRawPath().substring("/v1/".length()).split("/");
    Map<String, String> query =
        uri.getRawQuery() == null ? Map.of() : RESTUtil.decodeFormData(uri.getRawQuery());
    String route = method + " " + pattern(path);
    return switch (route) {
      case "GET config" -> ConfigResponse.builder().build();
      case "GET namespaces" -> CatalogHandlers.listNamespaces(catalog, parent(query));
      case "POST namespaces" ->
          CatalogHandlers.createNamespace(catalog, parse(body, CreateNamespaceRequest.class));
      case "GET namespaces/*" -> CatalogHandlers.loadNamespace(catalog, namespace(path));
      case "DELETE namespaces/*" ->
          done(() -> CatalogHandlers.dropNamespace(catalog, namespace(path)));
      case "GET namespaces/*/tables" -> CatalogHandlers.listTables(catalog, namespace(path));
      case "POST namespaces/*/tables" ->
          create(namespace(path), parse(body, CreateTableRequest.class));
      case "GET namespaces/*/tables/*" ->
          CatalogHandlers.loadTable(catalog, table(path), SnapshotMode.ALL);
      case "POST namespaces/*/tables/*" ->
          CatalogHandlers.updateTable(catalog, table(path), parse(body, UpdateTableRequest.class));
      case "DELETE namespaces/*/tables/*" ->
          done(() -> CatalogHandlers.dropTable(catalog, table(path)));
      case "POST namespaces/*/tables/*/metrics" -> NO_CONTENT;
      case "POST tables/rename" ->
          done(() -> CatalogHandlers.renameTable(catalog, parse(body, RenameTableRequest.class)));
      default -> throw new UnsupportedOperationException("This catalog does not serve " + route);
    };
  }

  private Object create(Namespace namespace, CreateTableRequest request) {
    return request.stageCreate()
        ? CatalogHandlers.stageTableCreate(catalog, namespace, request)
        : CatalogHandlers.createTable(catalog, namespace, request);
  }

  /** The path with a star for each name in it. */
  static String pattern(String[] path) {
    String[] pattern = path.clone();
    for (int i = 1; i < path.length && path[0].equals("namespaces"); i += 2) {
      pattern[i] = "*";
    }
    return String.join("/", pattern);
  }

  private static Namespace parent(Map<String, String> query) {
    return query.containsKey("parent")
        ? RESTUtil.namespaceFromQueryParam(query.get("parent"))
        : Namespace.empty();
  }

  static Namespace namespace(String[] path) {
    return RESTUtil.decodeNamespace(path[1], "%1F");
  }

  static TableIdentifier table(String[] path) {
    return TableIdentifier.of(namespace(path), RESTUtil.decodeString(path[3]));
  }

  static <T> T parse(String body, Class<T> type) {
    return Unchecked.call(() -> JSON.readValue(body, type));
  }

  private static Object done(Runnable action) {
    action.run();
    return NO_CONTENT;
  }
}
