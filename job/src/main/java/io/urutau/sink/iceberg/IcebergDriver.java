package io.urutau.sink.iceberg;

import io.urutau.lake.Lake;
import io.urutau.plan.SinkPlan;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkDriver;
import java.nio.file.Path;
import java.util.Set;

/** Iceberg tables in a REST, JDBC or Glue catalog. */
public final class IcebergDriver implements SinkDriver {
  @Override
  public Set<String> types() {
    return Lake.TYPES;
  }

  @Override
  public Sink open(String pipeline, SinkPlan plan, Path scratch) {
    return new IcebergSink(pipeline, plan, scratch);
  }
}
