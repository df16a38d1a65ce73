package io.urutau.sink.clickhouse;

import io.urutau.event.Code;
import io.urutau.plan.SinkPlan;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkDriver;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** MergeTree tables, over ClickHouse's HTTP interface. */
public final class ClickHouseDriver implements SinkDriver {
  @Override
  public Set<String> types() {
    return Set.of("clickhouse");
  }

  @Override
  public List<Code> codes() {
    return Code.declaredIn(ClickHouseCodes.class);
  }

  @Override
  public Sink open(String pipeline, SinkPlan plan, Path scratch) {
    return new ClickHouseSink(pipeline, plan);
  }
}
