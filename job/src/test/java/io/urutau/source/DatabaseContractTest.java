package io.urutau.source;

import io.urutau.testing.MySqlServer;
import io.urutau.testing.PostgresServer;
import io.urutau.testing.TestDatabase;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;

class DatabaseContractTest {
  @Nested
  class Postgres extends OfDatabase {
    Postgres() {
      super(PostgresServer.shared().newDatabase());
    }

    @Override
    protected String sourceKeys() {
      return "kind: postgres, uri: '%s', slotName: %s".formatted(database.uri(), database.name());
    }

    @Override
    protected String tableNamed(String name) {
      return "public." + name;
    }
  }

  @Nested
  class MySql extends OfDatabase {
    MySql() {
      super(MySqlServer.shared().newDatabase());
    }

    @Override
    protected String sourceKeys() {
      return "kind: mysql, uri: '%s'".formatted(database.uri());
    }

    @Override
    protected String tableNamed(String name) {
      return database.name() + "." + name;
    }
  }

  abstract static class OfDatabase extends SourceContract {
    final TestDatabase database;

    OfDatabase(TestDatabase database) {
      this.database = database;
      database.execute("CREATE TABLE t (id bigint PRIMARY KEY, text varchar(20))");
    }

    @AfterEach
    void dropDatabase() {
      database.close();
    }

    @Override
    protected void insert(long id, String text) {
      database.execute("INSERT INTO t VALUES (%d, '%s')".formatted(id, text));
    }

    @Override
    protected void update(long id, String text) {
      database.execute(
          "UPDATE t SET text = '%s' WHERE id = %d".formatted(text.replace("'", "''"), id));
    }

    @Override
    protected void delete(long id) {
      database.execute("DELETE FROM t WHERE id = " + id);
    }

    @Override
    protected void insertWithMore(long id, int more) {
      database.execute(
          "ALTER TABLE t ADD more int",
          "INSERT INTO t (id, more) VALUES (%d, %d)".formatted(id, more));
    }
  }
}
