package io.urutau.sink.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.TableName;
import io.urutau.sink.SinkHarness;
import io.urutau.testing.servers.ClickHouseServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class ClickHouseClientTest {
  private final ClickHouseServer server = ClickHouseServer.shared();
  private String uri = server.uri();

  @Test
  void aLimitOfTheProfileFailsAStatementAndNeverShortensIt() {
    uri = server.newAccount(Map.of("max_result_rows", "5", "result_overflow_mode", "break"), false);
    try (ClickHouseClient connection = new ClickHouseClient(DatabaseUri.parse(uri))) {
      SinkHarness.failure(
          ClickHouseCodes.REFUSED, () -> connection.rows("SELECT * FROM numbers(1000000)"));
    }
  }

  @Test
  void aClosedConnectionIsNotOpenedAgain() {
    ClickHouseClient connection = new ClickHouseClient(DatabaseUri.parse(uri));
    connection.close();

    assertThat(
            SinkHarness.failure(ClickHouseCodes.UNAVAILABLE, () -> connection.execute("SELECT 1")))
        .contains("has been closed");
  }

  @Test
  void aValueThatTheServerQuotesStaysOutOfTheMessage() {
    try (ClickHouseClient connection = new ClickHouseClient(DatabaseUri.parse(uri))) {
      assertThat(
              SinkHarness.failure(
                  ClickHouseCodes.REFUSED, () -> connection.execute("SELECT toInt32('private')")))
          .contains("Cannot parse")
          .doesNotContain("private");
    }
  }

  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aServerThatStopsReadingBlocksNoRequestForever() {
    // More than the buffers of both sockets hold.
    int size = 32 << 20;
    try (ClickHouseClient connection =
        new ClickHouseClient(DatabaseUri.parse(server.newDeafAccount()), Duration.ofSeconds(1))) {
      for (Runnable request :
          List.<Runnable>of(
              () ->
                  connection.insert(
                      new TableName("shop", "orders"), List.of("id"), new byte[size], size),
              () -> connection.execute(" ".repeat(size) + "SELECT 1"))) {
        assertThat(SinkHarness.failure(ClickHouseCodes.UNAVAILABLE, request))
            .contains("did not accept a large request");
      }
    }
  }
}
