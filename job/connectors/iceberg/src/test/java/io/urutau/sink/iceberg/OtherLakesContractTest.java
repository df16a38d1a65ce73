package io.urutau.sink.iceberg;

import io.urutau.lake.LakeClient;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.sink.SinkContract;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The sink's contract on a Hive Metastore, on Azurite and on the imitation of GCS. */
@EnabledIfSystemProperty(named = "allStores", matches = ".*", disabledReason = "add -DallStores")
class OtherLakesContractTest {
  @Nested
  class InHive extends Contract {
    InHive() {
      super(TestLake.HIVE);
    }

    @Override
    protected TableName target() {
      return new TableName("lake", "orders");
    }

    @Test
    void isCompactedExpiredAndListed() {
      CloudStorageTest.assertMaintained(plan(), folder);
    }
  }

  @Nested
  class InAzure extends Contract {
    InAzure() {
      super(TestLake.AZURE);
    }
  }

  @Nested
  class InGcs extends Contract {
    InGcs() {
      super(TestLake.GCS);
    }
  }

  abstract static class Contract extends SinkContract {
    private final TestLake lake;
    private SinkPlan plan;

    Contract(TestLake lake) {
      this.lake = lake;
    }

    @Override
    protected SinkPlan plan() {
      if (plan == null) {
        plan = lake.create(folder);
      }
      return plan;
    }

    @Override
    protected boolean dropTarget(TableName target) {
      try (LakeClient client = new LakeClient(IcebergTestPlans.settings(plan()))) {
        client.drop(target);
        return true;
      }
    }
  }
}
