package io.urutau.engine.cascade;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.row.TableSchema;
import io.urutau.sink.Sink;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TargetLookup;
import io.urutau.source.CascadeAction;
import io.urutau.source.CascadingForeignKeys;
import io.urutau.source.LogPosition;
import io.urutau.source.NumberedPosition;
import io.urutau.source.SourceTable;
import io.urutau.state.CopyState;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A table is being copied into a sink that cannot read a copy back, as Couchbase cannot. */
class ChildTableCascaderTest {
  private static final TableName NAME = new TableName("public", "t");
  private static final TableRoute ROUTE =
      new TableRoute(NAME, NAME, WriteMode.UPSERT, List.of("id"), List.of(), true, 1);
  private static final TableSchema SCHEMA =
      new TableSchema(
          List.of(new Column(1, "id", ColumnType.of(ColumnType.Kind.LONG))), List.of(0));
  private static final LogPosition POSITION = new NumberedPosition(1);

  @TempDir Path folder;

  /** The calls that have asked for a repair or a new copy. */
  private final List<String> requests = new ArrayList<>();

  private TableContents contents =
      new TableContents(StoredPosition.of(POSITION), new SourceTable(NAME, SCHEMA, ""), "");
  private CurrentChildRows rows;
  private ChildTableCascader cascader;

  @BeforeEach
  void beginCopy() {
    TableState state = new TableState("p", 1, "author", null, CopyState.begin(contents));
    Map<String, Object> answers =
        Map.of(
            "scansCopies", false, "find", new TargetLookup.Managed(new StoredTable(state, null)));
    Sink sink = fake(Sink.class, (self, method, arguments) -> answers.get(method.getName()));
    CascadeTarget targets =
        fake(CascadeTarget.class, (self, method, arguments) -> answer(method.getName(), arguments));
    CascadeContext context = new CascadeContext(targets, null, sink, folder, () -> {});
    rows = new CurrentChildRows(context, ROUTE);
    cascader = new ChildTableCascader(context, rows);
    cascader.setForeignKeys(
        new CascadingForeignKeys(
            SCHEMA.columns(),
            List.of(
                new CascadingForeignKeys.CascadingKey(
                    List.of(0), List.of(CascadingForeignKeys.Comparison.EXACT), false))));
    assertThat(rows.projection()).isNotNull();
  }

  @AfterEach
  void closeRows() {
    rows.close();
  }

  @Test
  void aCopyWithUncheckedKeysIsPublishedAndRepairedLater() throws InterruptedException {
    cascader.expect(row(), "its key is computed");

    assertThat(cascader.isReadyToPublish(POSITION)).isTrue();
    assertThat(cascader.isReadyToPublish(POSITION)).isTrue();
    assertThat(requests).containsExactly("repairLater");
  }

  @Test
  void aCopyThatMissedACascadeIsNotPublished() throws InterruptedException {
    cascader.apply(
        new CascadeAction(0, row(), null, "a parent was deleted"), (before, after) -> {});
    cascader.expect(row(), "its key is computed");

    assertThat(cascader.isReadyToPublish(POSITION)).isFalse();
    assertThat(requests).containsExactly("cascaded");
  }

  private Object answer(String method, Object[] arguments) {
    return switch (method) {
      case "contents" -> contents;
      case "isCopying" -> true;
      case "isMuted" -> false;
      case "setRepairReason" ->
          contents = contents.withRepairReason((TableContents.RepairReason) arguments[0]);
      default -> requests.add(method);
    };
  }

  private static Row row() {
    RowBuilder row = new RowBuilder().begin(1);
    row.setLong(0, 7);
    return row.row();
  }

  private static <T> T fake(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
