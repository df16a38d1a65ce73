package io.urutau.engine.protocol;

import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.sink.Sink;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.TableWriter;
import io.urutau.sink.TargetLookup;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TableState;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** A sink for the workers. The description of a segment's files is the list of its rows' ids. */
public final class ScriptedSink implements Sink {
  private final Consumer<String> beforeEach;

  /** {@code beforeEach} gets the table's name at each write or commit, and may wait or throw. */
  public ScriptedSink(Consumer<String> beforeEach) {
    this.beforeEach = beforeEach;
  }

  @Override
  public TableWriter openWriter(TableRoute route, TableState state) {
    List<Long> ids = new ArrayList<>();
    return new TableWriter() {
      @Override
      public void write(Row row) {
        ids.add(row.longAt(0));
      }

      @Override
      public byte[] finish() {
        beforeEach.accept(route.target().name());
        return ids.toString().getBytes(StandardCharsets.UTF_8);
      }
    };
  }

  @Override
  public TableCommitter openCommitter(TableRoute route, TableState state) {
    return commit -> {
      beforeEach.accept(route.target().name());
      return StoredTable.withoutSnapshots(commit.next());
    };
  }

  @Override
  public Optional<PipelineRecord> record() {
    throw notForWorkers();
  }

  @Override
  public void replaceRecord(PipelineRecord expected, PipelineRecord next) {
    throw notForWorkers();
  }

  @Override
  public TargetLookup find(TableRoute route) {
    throw notForWorkers();
  }

  @Override
  public void check(TableRoute route, TableSchema schema) {
    throw notForWorkers();
  }

  @Override
  public StoredTable beginCopy(TableRoute route, TableState expected, TableState next) {
    throw notForWorkers();
  }

  @Override
  public TableSize size(TableRoute route) {
    throw notForWorkers();
  }

  private static AssertionError notForWorkers() {
    return new AssertionError("a writer or a committer does not call this");
  }
}
