package io.urutau.engine.committer;

import io.urutau.engine.protocol.Message;
import io.urutau.meter.Metric;
import io.urutau.meter.Sample;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.sink.TableCommitter;
import java.util.List;
import java.util.stream.Stream;

/** What a commit adds to the metrics. */
final class Figures {
  private Figures() {}

  static List<Sample> of(Route route, Backlog.Work work, TableCommitter.Deletes deletes) {
    TableName table = route.target();
    return Stream.of(
            Metric.ROWS_WRITTEN.sample(
                (double) work.chunks().stream().mapToLong(Message.Chunk::rows).sum(),
                table,
                "copy"),
            Metric.ROWS_WRITTEN.sample(
                (double) work.cuts().stream().mapToLong(Message.Cut::rows).sum(),
                table,
                route.keyed() ? "upsert" : "append"),
            Metric.ROWS_WRITTEN.sample(
                (double) work.cuts().stream().mapToLong(Message.Cut::deletes).sum(),
                table,
                "delete"),
            Metric.POSITION_DELETES.sample((double) deletes.byPosition(), table),
            Metric.EQUALITY_DELETES.sample((double) deletes.byKey(), table))
        .filter(sample -> sample.value() > 0)
        .toList();
  }
}
