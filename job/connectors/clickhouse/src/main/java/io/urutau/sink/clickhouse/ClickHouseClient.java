package io.urutau.sink.clickhouse;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.insert.InsertResponse;
import com.clickhouse.client.api.insert.InsertSettings;
import com.clickhouse.client.api.query.QueryResponse;
import com.clickhouse.client.api.query.QuerySettings;
import com.clickhouse.data.ClickHouseFormat;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.urutau.concurrent.DaemonThreads;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.DurationText;
import io.urutau.plan.TableName;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs statements on one ClickHouse server over HTTP, and gives each failure a code. It connects at
 * its first use. Any thread may use it.
 */
final class ClickHouseClient implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(4);
  private static final Duration QUICK_QUERY_TIMEOUT = Duration.ofSeconds(14);
  private static final Duration STATEMENT_TIMEOUT = Duration.ofMinutes(10);
  private static final int MAX_CONNECTIONS = 64;

  /** A request up to this size fits in the socket's buffer, so sending it cannot block. */
  private static final int SMALL_REQUEST_BYTES = 8 << 10;

  private final DatabaseUri uri;
  private final Duration largeRequestTimeout;
  private final ScheduledThreadPoolExecutor deadlines =
      new ScheduledThreadPoolExecutor(1, DaemonThreads.named("clickhouse-deadline"));
  private final ClickHouseErrors errors;
  private final Set<String> passedChecks = ConcurrentHashMap.newKeySet();
  private @Nullable Client client;
  private boolean closed;
  private volatile @Nullable ServerCapabilities capabilities;

  /** Reads the body of a response. */
  interface ResponseReader<T> {
    T from(InputStream response) throws IOException;
  }

  ClickHouseClient(DatabaseUri uri) {
    // As long for sending a request as for waiting for its response.
    this(uri, STATEMENT_TIMEOUT.multipliedBy(2));
  }

  ClickHouseClient(DatabaseUri uri, Duration largeRequestTimeout) {
    this.uri = uri;
    this.largeRequestTimeout = largeRequestTimeout;
    deadlines.setRemoveOnCancelPolicy(true);
    errors = new ClickHouseErrors(uri);
  }

  /** Asks the server once, before the first statement. Fails if the server is not supported. */
  ServerCapabilities capabilities() {
    ServerCapabilities known = capabilities;
    if (known == null) {
      known =
          ServerCapabilities.of(
              uri, (sql, settings) -> rows(sql, settings, QUICK_QUERY_TIMEOUT).get(0));
      capabilities = known;
    }
    return known;
  }

  /** Runs a check, unless one of that name has already passed with this client. */
  void checkOnce(String name, Runnable check) {
    if (!passedChecks.contains(name)) {
      check.run();
      passedChecks.add(name);
    }
  }

  /** Runs a statement that may take long. */
  void execute(String sql) {
    query(
        sql,
        capabilities().settings(),
        ClickHouseFormat.TabSeparated,
        STATEMENT_TIMEOUT,
        InputStream::readAllBytes);
  }

  /** Runs a quick query, and returns each row as a JSON array. */
  List<JsonNode> rows(String sql) {
    return rows(sql, capabilities().settings(), QUICK_QUERY_TIMEOUT);
  }

  /** Runs a query that may take long, and returns its one number. */
  long count(String sql) {
    return rows(sql, capabilities().settings(), STATEMENT_TIMEOUT).get(0).get(0).asLong();
  }

  <T> T readBinary(String sql, ResponseReader<T> reader) {
    return query(
        sql, capabilities().settings(), ClickHouseFormat.RowBinary, STATEMENT_TIMEOUT, reader);
  }

  /** Inserts rows in the RowBinary format. */
  void insert(TableName table, List<String> columns, byte[] rows, int length) {
    // Two inserts into an append table may have equal rows. A unique token keeps the server from
    // dropping the second.
    InsertSettings settings =
        new InsertSettings().setDeduplicationToken(UUID.randomUUID().toString());
    capabilities().settings().forEach(settings::serverSetting);
    try (InsertResponse done =
        send(
            length,
            id ->
                client()
                    .insert(
                        ClickHouseQuoting.name(table),
                        columns.stream().map(ClickHouseQuoting::name).toList(),
                        new ByteArrayInputStream(rows, 0, length),
                        ClickHouseFormat.RowBinary,
                        settings.setQueryId(id)))) {
      Objects.requireNonNull(done);
    } catch (Exception e) {
      throw errors.classify(e);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    deadlines.shutdownNow();
    if (client != null) {
      client.close();
      client = null;
    }
  }

  private List<JsonNode> rows(String sql, Map<String, String> serverSettings, Duration timeout) {
    return query(
        sql,
        serverSettings,
        ClickHouseFormat.JSONCompactEachRow,
        timeout,
        response -> {
          List<JsonNode> rows = new ArrayList<>();
          for (String line :
              new String(response.readAllBytes(), StandardCharsets.UTF_8).lines().toList()) {
            rows.add(JSON.readTree(line));
          }
          return rows;
        });
  }

  private <T> T query(
      String sql,
      Map<String, String> serverSettings,
      ClickHouseFormat format,
      Duration timeout,
      ResponseReader<T> reader) {
    QuerySettings settings = new QuerySettings().setFormat(format);
    serverSettings.forEach(settings::serverSetting);
    settings.setNetworkTimeout(timeout.toMillis(), ChronoUnit.MILLIS);
    try (QueryResponse response =
        send(sql.length(), id -> client().query(sql, settings.setQueryId(id)))) {
      return reader.from(response.getInputStream());
    } catch (Exception e) {
      throw errors.classify(e);
    }
  }

  /**
   * Sends a request under a new query id, and waits for the start of its response. A socket's
   * timeout covers only reads. So a large request has a deadline too, or it would block forever on
   * a server that has stopped reading.
   */
  private <T> T send(int size, Function<String, Future<T>> request)
      throws ExecutionException, InterruptedException {
    String id = UUID.randomUUID().toString();
    if (size <= SMALL_REQUEST_BYTES) {
      return request.apply(id).get();
    }
    Client connected = client();
    ScheduledFuture<?> deadline =
        deadlines.schedule(
            () -> connected.cancelTransportRequest(id),
            largeRequestTimeout.toMillis(),
            TimeUnit.MILLISECONDS);
    try {
      return request.apply(id).get();
    } catch (RuntimeException | ExecutionException e) {
      if (deadline.getDelay(TimeUnit.NANOSECONDS) <= 0) {
        throw ClickHouseCodes.UNAVAILABLE.error(
            uri,
            "it did not accept a large request within " + DurationText.text(largeRequestTimeout));
      }
      throw e;
    } finally {
      deadline.cancel(false);
    }
  }

  private synchronized Client client() {
    if (closed) {
      throw ClickHouseCodes.UNAVAILABLE.error(uri, "the connection has been closed");
    }
    if (client == null) {
      Map<String, String> parameters = uri.parameters();
      boolean secure = "true".equals(parameters.get("secure"));
      Client.Builder builder =
          new Client.Builder()
              .addEndpoint((secure ? "https://" : "http://") + uri.address())
              .setUsername(uri.user())
              .setPassword(uri.password().reveal())
              .setClientName("urutau")
              .compressServerResponse(false)
              .setConnectTimeout(CONNECT_TIMEOUT.toMillis())
              .setSocketTimeout(STATEMENT_TIMEOUT.toMillis())
              .setMaxConnections(MAX_CONNECTIONS)
              // A statement that is sent twice may take effect twice.
              .setMaxRetries(0);

      if (parameters.containsKey("sslrootcert")) {
        builder.setRootCertificate(parameters.get("sslrootcert"));
      }
      client = builder.build();
    }
    return client;
  }
}
