package io.urutau.engine.enrich;

import io.urutau.metrics.MetricSample;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.ConsistentCopy;
import io.urutau.source.LogPosition;
import io.urutau.source.SourceTable;
import io.urutau.source.TableCopier;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Wraps a source's copier so that the copied rows are joined with their reference tables. */
record EnrichedTableCopier(TableCopier inner, PipelinePlan plan, ReferenceTableCache references)
    implements TableCopier {
  @Override
  public void awaitVisible(LogPosition position) throws InterruptedException {
    inner.awaitVisible(position);
  }

  @Override
  public ChunkPlan planChunks(SourceTable table, ChunkSizing sizing) {
    return inner.planChunks(JoinedColumns.removeFrom(table), sizing);
  }

  @Override
  public ChunkReader openChunkReader() {
    return new EnrichedChunkReader(inner.openChunkReader());
  }

  @Override
  public Optional<ConsistentCopy> openConsistentCopy(
      SourceTable table, ChunkSizing sizing, Duration timeout) {
    return inner
        .openConsistentCopy(JoinedColumns.removeFrom(table), sizing, timeout)
        .map(
            copy ->
                new ConsistentCopy(
                    copy.position(),
                    copy.plan(),
                    copy.readers().stream().<ChunkReader>map(EnrichedChunkReader::new).toList()));
  }

  private final class EnrichedChunkReader implements ChunkReader {
    private final ChunkReader reader;
    private @Nullable ReferenceJoiner lastJoiner;

    EnrichedChunkReader(ChunkReader reader) {
      this.reader = reader;
    }

    @Override
    public void read(SourceTable table, ChunkPlan chunks, int chunk, Consumer<Row> rows) {
      TableRoute route = table.routeIn(plan);
      ReferenceJoiner joiner =
          new ReferenceJoiner(
              route,
              table.schema(),
              references.load(route, table.schema()).references(),
              /* sharesThread= */ false);
      lastJoiner = joiner;
      RowsAwaitingLookup held = new RowsAwaitingLookup();
      reader.read(
          JoinedColumns.removeFrom(table),
          chunks,
          chunk,
          row -> {
            Row joined = joiner.joinIfKnown(row);
            if (joined != null) {
              rows.accept(joined);
              return;
            }
            Row kept = held.keepToJoin(row);
            held.add(() -> Optional.ofNullable(joiner.join(kept)).ifPresent(rows));
            if (held.bytes() >= RowsAwaitingLookup.MAX_BYTES) {
              held.release(joiner);
            }
          });
      held.release(joiner);
    }

    @Override
    public void report(Consumer<MetricSample> metrics) {
      if (lastJoiner != null) {
        lastJoiner.report(metrics);
      }
    }

    @Override
    public void close() {
      reader.close();
    }
  }
}
