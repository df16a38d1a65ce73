package io.urutau.testing.servers;

import com.couchbase.mock.BucketConfiguration;
import com.couchbase.mock.CouchbaseMock;
import com.couchbase.mock.httpio.HandlerUtil;
import com.couchbase.mock.httpio.HttpServer;
import com.couchbase.mock.memcached.MemcachedServer;
import io.urutau.testing.ChildProcess;
import io.urutau.testing.ExitCleanup;
import io.urutau.testing.Loopback;
import io.urutau.testing.SharedFixture;
import io.urutau.testing.Unchecked;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Couchbase's own mock of a single node. The mock binds every interface, so it runs in a separate
 * network namespace, and Unix sockets relay its ports to loopback.
 */
public final class CouchbaseMockServer {
  /** The bucket's name, which is also the name of its user. */
  public static final String BUCKET = "mirror";

  /** No output may ever contain it. */
  public static final String PASSWORD = "s3cret-of-couchbase";

  private static final SharedFixture<CouchbaseMockServer> SHARED =
      new SharedFixture<>(CouchbaseMockServer::new);

  private final int managerPort = Loopback.freePort();
  private final int dataPort = Loopback.freePort();

  private CouchbaseMockServer() {

    Path folder = ExitCleanup.temporaryFolder("couchbase");
    ProcessBuilder mock =
        ChildProcess.java(
            MockMain.class,
            folder.toString(),
            Integer.toString(managerPort),
            Integer.toString(dataPort));
    ChildProcess.start("couchbase", NetworkNamespace.isolate(mock)).awaitOutput("ready");
    for (int port : List.of(managerPort, dataPort)) {
      NetworkNamespace.relay(
          new InetSocketAddress(Loopback.HOST, port),
          UnixDomainSocketAddress.of(folder.resolve(Integer.toString(port))));
    }
  }

  /** The mock that all tests of this JVM share. */
  public static CouchbaseMockServer shared() {
    return SHARED.value();
  }

  public String uri() {
    return "couchbase://%1$s:%2$d=kv,%1$s:%3$d=manager"
        .formatted(Loopback.HOST, dataPort, managerPort);
  }

  /**
   * Sets the statuses with which the management API answers a request to list collections, and one
   * to create a scope or a collection. The mock itself has neither request.
   */
  public void answerCollectionRequests(int list, int create) {
    send("/statuses/%d/%d".formatted(list, create));
  }

  /**
   * Makes the mock refuse the next operation on a document, as a server does for a missing role.
   */
  public void forbidNextOperation() {
    send("/mock/opfail?code=36&count=1");
  }

  private void send(String path) {
    Unchecked.run(
        () ->
            URI.create("http://" + Loopback.HOST + ":" + managerPort + path)
                .toURL()
                .openStream()
                .close());
  }

  /** Runs the mock, given the folder and the two ports. */
  static final class MockMain {
    public static void main(String[] arguments) throws Exception {
      BucketConfiguration bucket = new BucketConfiguration();
      bucket.name = BUCKET;
      bucket.password = PASSWORD;
      bucket.hostname = Loopback.HOST;
      bucket.numNodes = 1;
      bucket.numReplicas = 0;
      bucket.numVBuckets = 16;
      bucket.bucketStartPort = Integer.parseInt(arguments[2]);
      CouchbaseMock mock = new CouchbaseMock(Integer.parseInt(arguments[1]), List.of(bucket));
      mock.start();
      mock.waitForStartup();
      // The mock has no public way to add a request.
      Field managementApi = CouchbaseMock.class.getDeclaredField("httpServer");
      managementApi.setAccessible(true);
      serveCollections((HttpServer) managementApi.get(mock));
      for (MemcachedServer node : mock.getBuckets().get(BUCKET).getServers()) {
        node.setCccpEnabled(true);
        node.setSaslMechanisms(List.of("SCRAM-SHA512"));
      }
      for (String port : List.of(arguments[1], arguments[2])) {
        NetworkNamespace.relay(
            UnixDomainSocketAddress.of(Path.of(arguments[0], port)),
            new InetSocketAddress(Loopback.HOST, Integer.parseInt(port)));
      }
      System.out.println("ready");
      Thread.currentThread().join();
    }

    /** The bodies have the form that Couchbase Server gives them. */
    private static void serveCollections(HttpServer server) {
      String manifest =
          """
          {"uid": "0", "scopes": [{"name": "_default", "uid": "0",
            "collections": [{"name": "_default", "uid": "0", "maxTTL": 0}]}]}""";
      String refusal = "{\"message\": \"Forbidden. User needs the following permissions\"}";
      Map<String, Integer> statuses = new ConcurrentHashMap<>();
      server.register(
          "/statuses/*",
          (request, response, context) -> {
            String[] path = request.getRequestLine().getUri().split("/", -1);
            statuses.putAll(
                Map.of("GET", Integer.valueOf(path[2]), "POST", Integer.valueOf(path[3])));
            response.setStatusCode(200);
          });
      server.register(
          "/pools/default/buckets/" + BUCKET + "/scopes*",
          (request, response, context) -> {
            int status = statuses.getOrDefault(request.getRequestLine().getMethod(), 404);
            HandlerUtil.makeJsonResponse(
                response, status == 200 ? manifest : status == 403 ? refusal : "");
            response.setStatusCode(status);
          });
    }
  }
}
