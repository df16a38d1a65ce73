package io.urutau.source.postgres;

import static io.urutau.source.postgres.PostgresSourceHarness.ONE_CHUNK;
import static io.urutau.source.postgres.PostgresSourceHarness.assertFails;
import static io.urutau.source.postgres.PostgresSourceHarness.route;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.RowFilter;
import io.urutau.plan.TableRoute;
import io.urutau.plan.TableSelection;
import io.urutau.source.postgres.session.PostgresTableCodes;
import io.urutau.source.postgres.session.ReplicationCodes;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.PostgresServer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Encodings that have two codes for one Unicode text. */
class PostgresMultibyteTest {
  @AutoClose private final TestDatabase database = PostgresServer.shared().newDatabase();

  @ParameterizedTest
  @CsvSource({
    "EUC_JP, adb7, 8ff4a1, Ⅲ",
    "EUC_TW, c4a1, 8ea1c4a1, 一",
    "EUC_JIS_2004, abc4, a9dcabdc, æ̀"
  })
  void refusesAKeyThatUnicodeDoesNotTellFromAnother(
      String encoding, String usual, String other, String text) {
    create(encoding, "(id text PRIMARY KEY, note text)");
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("表", "id"));
    try (ChangeRecorder changes = pipeline.follow()) {
      database.executeAsAdmin("INSERT INTO 表 VALUES (%s, %s)".formatted(of(usual), of(other)));
      assertThat(pipeline.copy(ONE_CHUNK)).containsExactly(List.of(text, text));
      assertThat(changes.catchUp()).containsExactly("insert [" + text + ", " + text + "]");

      database.executeAsAdmin("INSERT INTO 表 VALUES (%s)".formatted(of(other)));
      assertFails(
          () -> pipeline.copy(ONE_CHUNK), PostgresTableCodes.AMBIGUOUS_KEY, "id is " + text);
      assertFails(changes::catchUp, PostgresTableCodes.AMBIGUOUS_KEY, "public.表", "id is " + text);
    }
  }

  @Test
  void computesAndFiltersWithTheStoredCodeAndIgnoresAnUndefinedOneThatIsExcluded() {
    create(
        "EUC_JP",
        "(id int PRIMARY KEY, x text, secret text, bytes int GENERATED ALWAYS AS (octet_length(x)) STORED)");
    RowFilter filter = new RowFilter.Where("x", RowFilter.Operator.NEQ, List.of("Ⅲ"));
    TableRoute route =
        route("表", "id")
            .with(new TableSelection(List.of(), List.of("secret"), filter, Map.of(), false, null));
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route);
    database.executeAsAdmin(
        "INSERT INTO 表 VALUES (1, 'Ⅲ', ''), (2, %s, '日本' || %s), (3, 'aｱ語', NULL)"
            .formatted(of("8ff4a1"), of("a9a1")));

    List<List<Object>> rows = List.of(List.of(2, "Ⅲ", 3), List.of(3, "aｱ語", 5));
    assertThat(pipeline.copy(ONE_CHUNK)).isEqualTo(rows);
    try (ChangeRecorder changes = pipeline.follow()) {
      changes.catchUp();
      assertThat(changes.inserted(0)).isEqualTo(rows);
    }
  }

  @Test
  void refusesAPublicationWhoseNameKeepsKeysFromBeingChecked() {
    create("EUC_JP", "(id text PRIMARY KEY)");
    database.executeAsAdmin(
        "CREATE PUBLICATION 湖 FOR TABLE 表 WITH (publish_via_partition_root = true)");
    PostgresSourceHarness pipeline =
        PostgresSourceHarness.attach(
            PostgresSourceHarness.sourceOf(database, database.uri(), "湖"), route("表", "id"));

    try (ChangeRecorder changes = pipeline.follow()) {
      assertFails(changes::catchUp, ReplicationCodes.PUBLICATION_NOT_ASCII, "湖", "EUC_JP");
    }
  }

  private void create(String encoding, String columns) {
    database.executeAsAdmin(
        "UPDATE pg_database SET encoding = pg_char_to_encoding('%s'),".formatted(encoding)
            + " datcollate = 'C', datctype = 'C' WHERE datname = current_database()");
    database.executeAsAdmin(
        "CREATE TABLE 表 " + columns, "ALTER TABLE 表 OWNER TO " + database.pipelineUser());
  }

  private static String of(String hex) {
    return "convert_from(decode('%s', 'hex'), getdatabaseencoding())".formatted(hex);
  }
}
