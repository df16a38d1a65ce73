package io.urutau.sink.iceberg;

import io.urutau.event.Code;
import io.urutau.lake.Lake;
import io.urutau.lake.LakeCodes;
import io.urutau.lake.upkeep.UpkeepCodes;
import io.urutau.plan.SinkPlan;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkDriver;
import io.urutau.sink.iceberg.files.FileCodes;
import java.nio.file.Path;
import java.util.List;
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

  @Override
  public List<Code> codes() {
    return Code.declaredIn(LakeCodes.class, FileCodes.class, IcebergCodes.class, UpkeepCodes.class);
  }
}
