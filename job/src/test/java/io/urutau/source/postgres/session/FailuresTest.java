package io.urutau.source.postgres.session;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.plan.DatabaseUri;
import io.urutau.testing.PostgresServer;
import io.urutau.testing.TestDatabase;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailuresTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELECT 'private'::int                                  | invalid input syntax for type integer. Fix
          SELECT '99999999999'::int                              | value is out of range for type integer. Fix
          SELECT convert_from(decode('e92074', 'hex'), 'UTF8')   | invalid byte sequence for encoding "UTF8". Fix
          """)
  void theValueAtFaultIsLeftOut(String statement, String message) {
    try (TestDatabase database = PostgresServer.shared().newDatabase();
        Server server = new Server(DatabaseUri.parse(database.uri()), null);
        Session session = server.open()) {
      assertThatThrownBy(() -> session.execute(statement))
          .hasMessageContaining(message)
          .hasNoCause();
    }
  }
}
