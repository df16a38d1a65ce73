package io.urutau.sink.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.DatabaseUri;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.StateRegister;
import io.urutau.testing.servers.ClickHouseServer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StateRegisterTableTest {
  private final ClickHouseServer server = ClickHouseServer.shared();
  private final String database = server.newDatabase();
  private final String uri = server.uri();

  @Test
  void ofTwoWhoOfferTheSameVersionTheFirstWins() {
    try (ClickHouseClient connection = new ClickHouseClient(DatabaseUri.parse(uri))) {
      StateRegisterTable registers = new StateRegisterTable(connection, database);
      StateRegister.VersionedText none = registers.read("r");
      registers.offer("r", none, "first");
      registers.offer("r", none, "late");
      assertThat(registers.read("r").text()).contains("first");

      // One that had checked its condition before the first one's row was there.
      server.query(
          "INSERT INTO "
              + database
              + "._urutau_state SETTINGS insert_deduplication_token = 'r/1/0' SELECT 'r', 1, 'rival' WHERE (SELECT 1) = 1");
      assertThat(registers.read("r").text()).contains("first");
    }
  }

  @Test
  void aRaceHasOneWinnerWhateverTheProfileSaysOfDeduplication() {
    for (Map<String, String> profile :
        List.of(
            Map.of("deduplicate_insert", "disable"),
            Map.of("deduplicate_insert_select", "disable"),
            Map.of("compatibility", "25.8", "insert_deduplicate", "0"))) {
      try (ClickHouseClient connection =
          new ClickHouseClient(DatabaseUri.parse(server.newAccount(profile, false)))) {
        StateRegisterTable registers = new StateRegisterTable(connection, server.newDatabase());
        registers.offer("r", registers.read("r"), "first");
        connection.execute(
            "INSERT INTO %s SETTINGS insert_deduplication_token = 'r/1/0' SELECT 'r', 1, 'rival'"
                .formatted(ClickHouseQuoting.name(registers.table())));

        assertThat(registers.read("r").text()).as("%s", profile).contains("first");
      }
    }
  }

  @Test
  void noStateIsWrittenWhereARaceWouldHaveTwoWinners() {
    String proxied = server.newAccount(Map.of("deduplicate_insert", "disable"), true);
    try (ClickHouseClient connection = new ClickHouseClient(DatabaseUri.parse(proxied))) {
      assertThat(SinkHarness.failure(ClickHouseCodes.SETTING_OVERRULED, connection::capabilities))
          .contains("did not become");
    }
    try (ClickHouseClient connection = new ClickHouseClient(DatabaseUri.parse(uri))) {
      StateRegisterTable registers = new StateRegisterTable(connection, database);
      registers.create();
      String alter = "ALTER TABLE %s MODIFY SETTING non_replicated_deduplication_window = %s";
      server.query(alter.formatted(registers.table(), 0));
      SinkHarness.failure(
          ClickHouseCodes.NO_DEDUPLICATION, () -> registers.offer("r", registers.read("r"), "a"));
      assertThat(registers.read("r").text()).isEmpty();

      server.query(alter.formatted(registers.table(), 1000));
      assertThat(registers.offer("r", registers.read("r"), "b").text()).contains("b");
    }
  }

  @Test
  void aTokenWhoseRowsTheServerLostStopsNoWrite() {
    try (ClickHouseClient connection = new ClickHouseClient(DatabaseUri.parse(uri))) {
      StateRegisterTable registers = new StateRegisterTable(connection, database);
      registers.create();
      server.query(
          "INSERT INTO "
              + database
              + "._urutau_state SETTINGS insert_deduplication_token = 'r/1/0' SELECT 'lost', 1, ''");

      assertThat(registers.offer("r", registers.read("r"), "kept").text()).contains("kept");
    }
  }
}
