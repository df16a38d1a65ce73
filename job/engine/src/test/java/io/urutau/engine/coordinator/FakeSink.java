package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.managed;

import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.TableSchema;
import io.urutau.sink.ConsistentTags;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.TableWriter;
import io.urutau.sink.TargetLookup;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredDeclaration;
import io.urutau.state.TableState;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A destination in memory. It keeps the pipeline record and the targets' states, and no rows. */
final class FakeSink implements Sink {
  final Map<TableName, TargetLookup> targets = new ConcurrentHashMap<>();
  final Set<TableName> markedDropped = ConcurrentHashMap.newKeySet();
  volatile PipelineRecord stored;
  volatile ConsistentTags tags;

  /**
   * Runs before each write of the record, so that a test can get in first or make the write fail.
   */
  volatile Runnable beforeWrite = () -> {};

  TableState stateOf(TableName target) {
    return ((TargetLookup.Managed) targets.get(target)).stored().state();
  }

  @Override
  public Optional<PipelineRecord> record() {
    return Optional.ofNullable(stored);
  }

  @Override
  public void replaceRecord(PipelineRecord expected, PipelineRecord next) {
    beforeWrite.run();
    if (!Objects.equals(stored, expected)) {
      throw SinkCodes.MOVED.error("the pipeline record");
    }
    stored = next;
  }

  @Override
  public TargetLookup find(TableRoute route) {
    return targets.getOrDefault(route.target(), new TargetLookup.Absent());
  }

  @Override
  public StoredTable adopt(TableRoute route, TableState next) {
    return store(route, next);
  }

  @Override
  public void check(TableRoute route, TableSchema schema) {}

  @Override
  public StoredTable beginCopy(TableRoute route, TableState expected, TableState next) {
    return store(route, next);
  }

  @Override
  public Optional<StoredDeclaration> declare(TableRoute route, StoredDeclaration next) {
    return Optional.empty();
  }

  @Override
  public void markSourceDropped(TableRoute route, Instant at) {
    markedDropped.add(route.target());
  }

  @Override
  public TableCommitter openCommitter(TableRoute route, TableState state) {
    return commit -> store(route, commit.next());
  }

  @Override
  public TableWriter openWriter(TableRoute route, TableState state) {
    throw new AssertionError("the coordinator writes no rows");
  }

  @Override
  public Optional<ConsistentTags> consistentTags() {
    return Optional.ofNullable(tags);
  }

  @Override
  public TableSize size(TableRoute route) {
    return new TableSize(0, 0, 0);
  }

  @Override
  public void close() {}

  private StoredTable store(TableRoute route, TableState state) {
    TargetLookup.Managed target = managed(state);
    targets.put(route.target(), target);
    return target.stored();
  }
}
