package io.urutau.sink.clickhouse;

import io.urutau.plan.TableName;
import io.urutau.sink.StateRegister;
import io.urutau.sink.StateRegister.VersionedText;
import io.urutau.sink.StoredValue;
import java.util.Optional;
import java.util.UUID;

/**
 * The table {@code _urutau_state} of one database. It holds named values, called registers, each of
 * which is replaced by compare-and-set.
 */
record StateRegisterTable(ClickHouseClient client, String database) {
  /**
   * How many deduplication tokens one write tries. A server that crashes during an insert may keep
   * its token and lose its rows, so that this token never works again.
   */
  static final int MAX_TOKENS = 5;

  private static final String TABLE = TableName.RECORD_PREFIX + "state";
  private static final String SELF_TEST_NAME = "trial";

  /** The register of this name, for a {@link StoredValue}. */
  StateRegister register(String name) {
    return register(name, table().toString());
  }

  /** The same, with another {@link StateRegister#location} than this table's name. */
  StateRegister register(String name, String location) {
    return new StateRegister() {
      @Override
      public VersionedText read() {
        return StateRegisterTable.this.read(name);
      }

      @Override
      public boolean replace(VersionedText found, String next) {
        return offer(name, found, next).text().equals(Optional.of(next));
      }

      @Override
      public String location() {
        return location;
      }
    };
  }

  /** Reads a register. Its version grows by one with each write, and is 0 before the first. */
  VersionedText read(String name) {

    if (!exists()) {
      return VersionedText.NONE;
    }
    return client
        .rows(
            "SELECT version, value FROM %s WHERE name = %s ORDER BY version DESC LIMIT 1"
                .formatted(ClickHouseQuoting.name(table()), ClickHouseQuoting.text(name)))
        .stream()
        .findFirst()
        .map(row -> new VersionedText(row.get(0).asLong(), row.get(1).asText()))
        .orElse(VersionedText.NONE);
  }

  /**
   * Stores the value if the register still has the version that was found, and returns what the
   * register holds afterwards.
   *
   * <p>The insert's WHERE clause stops a writer that comes late. Its deduplication token stops one
   * of two writers that come at the same time.
   */
  VersionedText offer(String name, VersionedText found, String value) {
    if (found.version() == 0) {
      create();
    }
    client.checkOnce("deduplication in " + database, this::requireDeduplication);
    long next = found.version() + 1;
    VersionedText now = found;
    for (int attempt = 0; attempt < MAX_TOKENS && now.version() == found.version(); attempt++) {
      insert(name, next, value, name + "/" + next + "/" + attempt);
      now = read(name);
    }
    return now;
  }

  /**
   * Creates the table, and the database if it is missing. It checks first, so an account that may
   * not create a database can use an existing one.
   */
  void create() {
    if (!exists()) {
      if (client
          .rows("SELECT 1 FROM system.databases WHERE name = " + ClickHouseQuoting.text(database))
          .isEmpty()) {
        client.execute("CREATE DATABASE IF NOT EXISTS " + ClickHouseQuoting.name(database));
      }
      client.execute(
          "CREATE TABLE IF NOT EXISTS %s (name String, version UInt64, value String) ENGINE = ReplacingMergeTree(version) ORDER BY name SETTINGS %s"
              .formatted(
                  ClickHouseQuoting.name(table()), ClickHouseTableLayout.DURABILITY_SETTINGS));
    }
  }

  /**
   * Deletes a register. Its name must not be used again, because the server remembers its
   * deduplication tokens.
   */
  void remove(String name) {
    if (read(name).version() > 0) {
      client.execute(
          "ALTER TABLE %s DELETE WHERE name = %s SETTINGS mutations_sync = 1"
              .formatted(ClickHouseQuoting.name(table()), ClickHouseQuoting.text(name)));
    }
  }

  private void insert(String name, long version, String value, String token) {
    client.execute(
        """
        INSERT INTO %1$s SETTINGS insert_deduplication_token = %5$s
        SELECT %2$s, %3$s, %4$s WHERE (SELECT max(version) FROM %1$s WHERE name = %2$s) = %3$s - 1
        """
            .formatted(
                ClickHouseQuoting.name(table()),
                ClickHouseQuoting.text(name),
                version,
                ClickHouseQuoting.text(value),
                ClickHouseQuoting.text(token)));
  }

  /**
   * Tests the mechanism that decides a race: of two inserts with the same token, the server must
   * drop the second. The first leaves a row, which later tests replace.
   */
  private void requireDeduplication() {
    String token = SELF_TEST_NAME + "/" + UUID.randomUUID();
    client.execute(
        "INSERT INTO %s SETTINGS insert_deduplication_token = %s SELECT %s, 1, ''"
            .formatted(
                ClickHouseQuoting.name(table()),
                ClickHouseQuoting.text(token),
                ClickHouseQuoting.text(SELF_TEST_NAME)));
    insert(token, 1, "", token);
    if (read(token).version() > 0) {
      throw remembersTokens()
          ? ClickHouseCodes.TOKEN_IGNORED.error(table())
          : ClickHouseCodes.NO_DEDUPLICATION.error(table());
    }
  }

  private boolean remembersTokens() {
    return ClickHouseTableInfo.find(client, table())
        .filter(
            found -> found.engine().matches("(?s).*non_replicated_deduplication_window = [1-9].*"))
        .isPresent();
  }

  private boolean exists() {
    return !client
        .rows(
            "SELECT 1 FROM system.tables WHERE database = %s AND name = %s"
                .formatted(ClickHouseQuoting.text(database), ClickHouseQuoting.text(TABLE)))
        .isEmpty();
  }

  TableName table() {
    return new TableName(database, TABLE);
  }
}
