package io.urutau.sink.iceberg;

import io.urutau.error.ErrorCode;
import io.urutau.lake.LakeCodes;
import io.urutau.lake.LakeSettings;
import io.urutau.lake.maintenance.MaintenanceCodes;
import io.urutau.plan.SinkPlan;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkDriver;
import io.urutau.sink.SinkSpec;
import io.urutau.sink.iceberg.files.DataFileCodes;
import io.urutau.sink.iceberg.spec.IcebergSpec;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The entry point of the Iceberg sink, for REST, JDBC, Glue and Hive catalogs. */
public final class IcebergDriver implements SinkDriver {
  @Override
  public Map<String, SinkSpec> specs() {
    Map<String, SinkSpec> specs = new LinkedHashMap<>();
    LakeSettings.TYPES.forEach(type -> specs.put(type, new IcebergSpec(type)));
    return specs;
  }

  @Override
  public Sink open(String pipeline, SinkPlan plan, Path scratch) {
    return new IcebergSink(pipeline, plan.settings(LakeSettings.class), scratch);
  }

  @Override
  public List<ErrorCode> codes() {
    return ErrorCode.declaredIn(
        LakeCodes.class, DataFileCodes.class, IcebergCodes.class, MaintenanceCodes.class);
  }
}
