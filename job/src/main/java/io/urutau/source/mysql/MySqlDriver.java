package io.urutau.source.mysql;

import io.urutau.event.Code;
import io.urutau.plan.SourcePlan;
import io.urutau.source.Source;
import io.urutau.source.SourceDriver;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.Server;
import java.util.List;
import java.util.Objects;

/** The source of kind {@code mysql}. */
public final class MySqlDriver implements SourceDriver {
  @Override
  public String kind() {
    return "mysql";
  }

  @Override
  public Source open(SourcePlan plan) {
    Server copies = new Server(Objects.requireNonNullElse(plan.snapshotUri(), plan.uri()));
    return new MySqlSource(new Server(plan.uri()), copies, plan.serverId());
  }

  @Override
  public List<Code> codes() {
    return Code.declaredIn(MySqlCodes.class);
  }

  @Override
  public List<Code> outages() {
    return List.of(MySqlCodes.UNREACHABLE);
  }
}
