package io.urutau.sink.iceberg;

import io.urutau.plan.SinkPlan;
import io.urutau.sink.SinkContract;

class IcebergContractTest extends SinkContract {
  @Override
  protected SinkPlan plan() {
    return Plans.sqlite(folder, 2);
  }
}
