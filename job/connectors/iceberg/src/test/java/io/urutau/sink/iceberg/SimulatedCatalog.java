package io.urutau.sink.iceberg;

import com.sun.net.httpserver.HttpServer;
import io.urutau.lake.LakeSettings;
import io.urutau.plan.Secret;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.testing.Loopback;
import io.urutau.testing.servers.RestCatalogMain;
import io.urutau.testing.servers.RestCatalogRoutes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.jdbc.JdbcCatalog;

/**
 * Iceberg's JDBC catalog with injected faults. It is used directly, or behind the REST protocol,
 * which checks only what a commit asserts.
 */
final class SimulatedCatalog implements AutoCloseable {
  private static final String WAREHOUSE = "/simulated/";

  private final FaultInjector faultInjector;
  private final JdbcCatalog catalog = new JdbcCatalog();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Map<String, String> storage;
  private HttpServer server;

  SimulatedCatalog(FaultInjector faultInjector, boolean rest) throws IOException {
    this.faultInjector = faultInjector;
    storage =
        Map.of(
            "io-impl",
            SimulatedStorage.class.getName(),
            SimulatedStorage.FAULT_INJECTOR,
            faultInjector.name);
    Map<String, String> properties = new HashMap<>(storage);
    properties.putAll(
        Map.of(
            "uri",
            SimulatedDatabase.uri(faultInjector.name),
            "warehouse",
            WAREHOUSE + faultInjector.name));
    catalog.initialize("urutau", properties);
    if (rest) {
      RestCatalogRoutes routes = new RestCatalogRoutes(catalog);
      server =
          RestCatalogMain.serve(
              0,
              threads,
              (method, uri, body) -> {
                Supplier<Object> answer =
                    () -> {
                      List<Object> reply = new ArrayList<>();
                      faultInjector.during(null, () -> reply.add(routes.answer(method, uri, body)));
                      return reply.get(0);
                    };
                return method.equals("POST") ? faultInjector.commit(answer) : read(answer);
              });
    }
  }

  SinkPlan plan(int formatVersion) {
    Map<String, Secret> properties = new HashMap<>();
    storage.forEach((name, value) -> properties.put(name, new Secret(value)));
    Map.of(
            "token",
            RestCatalogMain.TOKEN,
            "rest.auth.type",
            "oauth2",
            "token-refresh-enabled",
            "false",
            "rest-metrics-reporting-enabled",
            "false",
            "rest.client.socket-timeout-ms",
            "600000")
        .forEach((name, value) -> properties.put(name, new Secret(value)));
    String uri =
        server == null
            ? SimulatedDatabase.SCHEME + faultInjector.name
            : "http://" + Loopback.HOST + ":" + server.getAddress().getPort();
    return IcebergTestPlans.of(
        new LakeSettings(
            server == null ? "iceberg+jdbc" : "iceberg+rest",
            new Secret(uri),
            "lake",
            WAREHOUSE + faultInjector.name,
            null,
            null,
            null,
            properties,
            Map.of(),
            formatVersion,
            1 << 20));
  }

  Optional<Table> target(TableName name) {
    try {
      return Optional.of(catalog.loadTable(TableIdentifier.of(name.namespace(), name.name())));
    } catch (NoSuchTableException e) {
      return Optional.empty();
    }
  }

  @Override
  public void close() {
    if (server != null) {
      server.stop(0);
    }
    threads.shutdown();
    catalog.close();
  }

  /**
   * Reports a failed read as a server error. After any other kind of failure, the client would
   * sleep for a second.
   */
  private Object read(Supplier<Object> answer) {
    try {
      return faultInjector.request("look", answer);
    } catch (FaultInjector.SimulatedOutage outage) {
      throw new ServiceFailureException("%s", outage);
    }
  }
}
