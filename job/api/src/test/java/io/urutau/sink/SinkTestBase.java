package io.urutau.sink;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;

/** The base of tests that drive one table through a sink. */
public abstract class SinkTestBase {

  @TempDir protected Path folder;

  /** Something that a sink may lack. The tests that need it are then skipped. */
  public enum Ability {
    KEYED_TABLES,
    MOVED_ROWS,
    SCAN,
    DECLARATIONS,
    SOURCE_DROPPED,
    RENAME,
    TIME_OF_DAY
  }

  protected Set<Ability> lacks() {
    return Set.of();
  }

  /** Skips the test unless the sink has all of these. */
  protected void needs(Ability... abilities) {
    for (Ability ability : abilities) {
      assumeFalse(lacks().contains(ability), "the sink lacks " + ability);
    }
  }

  /**
   * Returns the sink's settings. They must name the same destination throughout one test, and an
   * empty one for each test.
   */
  protected abstract SinkPlan plan();

  protected TableName target() {
    return new TableName(plan().namespace(), "or`d'ers ü");
  }

  /** Starts a new run on the test's one table. */
  protected SinkHarness run(TableSchema schema) {
    return run(schema, target());
  }

  /** Starts a new run on another table of the same namespace. */
  protected SinkHarness run(TableSchema schema, String table) {
    return run(schema, new TableName(target().namespace(), table));
  }

  private SinkHarness run(TableSchema schema, TableName target) {
    List<String> key = schema.keyColumns().stream().map(Column::name).toList();
    TableRoute route =
        new TableRoute(
            new TableName("shop", "orders"),
            target,
            key.isEmpty() ? WriteMode.APPEND : WriteMode.UPSERT,
            key,
            List.of(),
            true,
            1);
    return new SinkHarness(plan(), folder, route, schema);
  }
}
