package io.urutau.sink.iceberg;

import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.sink.SinkContract;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;

class IcebergContractTest extends SinkContract {
  @Override
  protected SinkPlan plan() {
    return IcebergTestPlans.sqlite(folder, 2);
  }

  @Override
  protected boolean dropTarget(TableName target) {
    try (Connection catalog =
            DriverManager.getConnection(IcebergTestPlans.settings(plan()).uri().reveal());
        PreparedStatement drop =
            catalog.prepareStatement("DELETE FROM iceberg_tables WHERE table_name = ?")) {
      drop.setString(1, target.name());
      return drop.executeUpdate() == 1;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
