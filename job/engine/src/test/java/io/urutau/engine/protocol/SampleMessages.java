package io.urutau.engine.protocol;

import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TestRows;
import io.urutau.source.SourceTable;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.time.Instant;
import java.util.List;

/** The messages of epoch 1 for append tables with one writer. Table 7 has the name {@code t7}. */
public final class SampleMessages {
  private static final TableSchema SCHEMA =
      new TableSchema(TestRows.ID_AND_TEXT.columns(), List.of());

  private SampleMessages() {}

  public static DataMessage assign(int table) {
    TableAssignment assignment = assignment(table);
    return new DataMessage.AssignTable(1, assignment, 0, assignment.followed(), 1, 0);
  }

  public static DataMessage insert(int table, int id) {
    RowBatch rows = new RowBatch();
    rows.add(TestRows.pack(SCHEMA, TestRows.row(id, "x")));
    return new DataMessage.ChangeBatch(1, assignment(table).table(), 0, rows);
  }

  public static DataMessage boundary(int table, long number) {
    TableAssignment assignment = assignment(table);
    return new DataMessage.CommitBoundary(
        1,
        assignment.table(),
        0,
        number,
        Instant.EPOCH,
        assignment.followed(),
        0,
        List.of(),
        false,
        1,
        0);
  }

  public static DataMessage end(int table) {
    return new DataMessage.TableEnded(1, assignment(table), 0);
  }

  private static TableAssignment assignment(int table) {
    TableName name = new TableName("public", "t" + table);
    TableContents contents =
        new TableContents(new StoredPosition("0", "0"), new SourceTable(name, SCHEMA, ""), "");
    return new TableAssignment(
        new TableGeneration(table, 1),
        "run",
        new TableRoute(name, name, WriteMode.APPEND, List.of(), List.of(), true, 1),
        new StoredTable(new TableState("p", 1, "run", contents, null), "1"),
        "0",
        "0",
        false,
        contents);
  }
}
