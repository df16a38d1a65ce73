package io.urutau.demo;

import java.util.ArrayList;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.row.Column;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import io.urutau.plan.Route;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import io.urutau.source.SourceTable;
import io.urutau.sink.StoredTable;
import io.urutau.row.Values;

/** Both sides of a small table that nobody is writing, compared row by row in memory. */
public record Comparison(long sourceRows, long lakeRows, long differing) {

  public static Comparison of(Route route, Source source, Sink sink) {
    StoredTable stored = sink.inspect(route).orElseThrow();
    SourceTable table = stored.state().followed().source();
    List<Column> columns = table.schema().columns();
    List<List<@Nullable Object>> inSource = new ArrayList<>();
    ChunkPlan plan = source.planChunks(table, new ChunkSizing(0, 1));
    try (ChunkReader reader = source.openChunkReader()) {
      for (int chunk = 0; chunk < plan.chunks(); chunk++) {
        reader.read(table, plan, chunk, row -> inSource.add(Values.of(row, columns)));
      }
    }
    List<List<@Nullable Object>> inLake = new ArrayList<>();
    sink.scan(route, stored, row -> inLake.add(Values.of(row, columns)));

    Map<List<@Nullable Object>, Integer> surplus = new HashMap<>();
    inSource.forEach(row -> surplus.merge(row, 1, Integer::sum));
    inLake.forEach(row -> surplus.merge(row, -1, Integer::sum));
    long differing = surplus.values().stream().mapToLong(Math::abs).sum();
    return new Comparison(inSource.size(), inLake.size(), differing);
  }
}
