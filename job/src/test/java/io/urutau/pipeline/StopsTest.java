package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What cannot be carried stops the run with a code, each time, and leaves the table as it was. */
class StopsTest {
  private static final List<List<Object>> FIRST_ROW = List.of(List.of(1, 1));

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          POSTGRES | ALTER TABLE t ADD extra int DEFAULT 7 | URU0014
          MYSQL    | ALTER TABLE t ADD extra int DEFAULT 7 | URU0014
          POSTGRES | DROP TABLE t                          | URU0
          POSTGRES | TRUNCATE t                            | URU0015
          MYSQL    | TRUNCATE t                            | URU0015
          """)
  void aChangeThatCannotBeCarried(Engine engine, String statement, String code) {
    try (Mirror mirror = mirrorOfOneRow(engine)) {
      mirror.source.execute(statement);

      assertThatThrownBy(mirror::catchUp).hasMessageContaining("code=" + code);
      assertThatThrownBy(mirror::catchUp).hasMessageContaining("code=" + code);
      assertThat(mirror.lake().rows("t")).isEqualTo(FIRST_ROW);
    }
  }

  @Test
  void aValueThatTheSourceDidNotSendOrTheColumnCannotHold() {
    try (Mirror mirror = new Mirror(Engine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, price numeric(9, 2), body text)",
          "INSERT INTO t SELECT 1, 'NaN', string_agg(md5(g::text), '') FROM generate_series(1, 999) g");
      mirror.table("t", "primaryKey: [id]");
      assertThatThrownBy(mirror::catchUp)
          .hasMessageContainingAll("code=URU0017", "price", "public.t", "(id=1)", "NaN");

      mirror.source.execute("UPDATE t SET price = 1");
      assertThatThrownBy(mirror::catchUp).hasMessageContainingAll("code=URU0016", "body", "(id=1)");
    }
  }

  @Test
  void anotherKeyInTheSpec() {
    try (Mirror mirror = mirrorOfOneRow(Engine.POSTGRES)) {
      mirror.table("t", "writeMode: append");

      assertThatThrownBy(mirror::catchUp).hasMessageContainingAll("code=URU0020", "upsert by [id]");
    }
  }

  @Test
  void aSlotThatWasMadeAgain() {
    try (Mirror mirror = mirrorOfOneRow(Engine.POSTGRES)) {
      mirror.source.execute("INSERT INTO t VALUES (2, 2)");
      await()
          .ignoreExceptions()
          .untilAsserted(
              () ->
                  mirror.source.executeAsAdmin(
                      "SELECT pg_drop_replication_slot(current_database())"));
      mirror.source.executeAsAdmin(
          "SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput')");

      assertThatThrownBy(mirror::catchUp).hasMessageContainingAll("code=URU01", "slot");
      assertThat(mirror.lake().rows("t")).isEqualTo(FIRST_ROW);
    }
  }

  private Mirror mirrorOfOneRow(Engine engine) {
    Mirror mirror = new Mirror(engine, folder).commitInterval("10s");
    mirror.source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 1)");
    mirror.table("t", "primaryKey: [id]").catchUp();
    return mirror;
  }
}
