package io.urutau.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.plan.DatabaseUri;
import io.urutau.row.JavaValues;
import io.urutau.testing.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** {@link SourceContract} for a database that takes plain SQL. */
public abstract class SqlSourceContract extends SourceContract {
  protected final TestDatabase database;

  protected SqlSourceContract(TestDatabase database) {
    this.database = database;
    database.execute("CREATE TABLE t (id bigint PRIMARY KEY, text varchar(20))");
  }

  @Test
  void aColumnThatIsAddedDuringACopyIsLeftOutOfItsChunksAndRefusesASnapshot() {
    attach();
    TableCopier copier = source.copier().orElseThrow();
    ChunkSizing sizing = new ChunkSizing(0, 1);
    ChunkPlan plan = copier.planChunks(table, sizing);
    database.execute("ALTER TABLE t ADD more int");

    List<Object> rows = new ArrayList<>();
    try (ChunkReader reader = copier.openChunkReader()) {
      reader.read(table, plan, 0, row -> rows.add(JavaValues.of(row, table.schema().columns())));
    }

    assertThat(rows).containsExactly(List.of(0L, "before"));
    assertThatThrownBy(() -> copier.openConsistentCopy(table, sizing, Duration.ofSeconds(30)))
        .hasMessageContaining(SourceCodes.COPY_OUTDATED.id());
  }

  @Override
  protected String address() {
    return DatabaseUri.parse(database.uri()).address();
  }

  /** Returns the database's URI with another {@code host:port}. */
  protected DatabaseUri uriAt(String address) {
    return DatabaseUri.parse(database.uri().replace(address(), address));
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
