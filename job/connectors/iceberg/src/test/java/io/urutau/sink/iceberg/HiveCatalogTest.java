package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.lake.LakeCodes;
import io.urutau.lake.LakeSettings;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TestRows;
import io.urutau.testing.Loopback;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What needs no metastore. {@code OtherLakesContractTest} and {@code SdkJarsIT} start one. */
class HiveCatalogTest {
  @TempDir Path folder;

  @Test
  void aMetastoreThatIsDownIsAnOutage() {
    try (Sink sink = open()) {
      SinkHarness.failure(LakeCodes.UNAVAILABLE, sink::record);
    }
  }

  @Test
  void aNameThatTheMetastoreWouldChangeIsRefused() {
    try (Sink sink = open()) {
      var route =
          IcebergTestPlans.route(new TableName("lake", "Order-Lines"), TestRows.ID_AND_TEXT);
      assertThat(SinkHarness.failure(LakeCodes.HIVE_NAME, () -> sink.find(route)))
          .contains("lake.order_lines");
    }
  }

  private Sink open() {
    String closed = "thrift://" + Loopback.HOST + ":" + Loopback.freePort();
    SinkPlan plan = IcebergTestPlans.of(LakeSettings.HIVE, closed, folder.toString(), Map.of());
    return SinkHarness.open("orders", plan, folder);
  }
}
