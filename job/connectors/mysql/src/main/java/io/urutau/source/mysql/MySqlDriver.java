package io.urutau.source.mysql;

import io.urutau.error.ErrorCode;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.SourcePlan;
import io.urutau.source.Source;
import io.urutau.source.SourceDriver;
import io.urutau.source.SourceSpec;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.spec.MySqlSettings;
import io.urutau.source.mysql.spec.MySqlSpec;
import java.util.List;
import java.util.Optional;

/**
 * Registers the source kind {@code mysql}, with its spec keys and codes, and opens such a source.
 */
public final class MySqlDriver implements SourceDriver {
  @Override
  public String kind() {
    return "mysql";
  }

  @Override
  public SourceSpec spec() {
    return new MySqlSpec();
  }

  @Override
  public Source open(SourcePlan plan) {
    MySqlSettings settings = plan.settings(MySqlSettings.class);
    MySqlConnectionFactory server = new MySqlConnectionFactory(settings.uri());
    DatabaseUri snapshotUri = settings.snapshotUri();
    return new MySqlSource(
        server,
        snapshotUri == null ? server : new MySqlConnectionFactory(snapshotUri),
        settings.serverId());
  }

  @Override
  public Optional<String> setupScript(PipelinePlan plan, boolean asOwner) {
    return Optional.of(
        new MySqlSetupScript(plan, plan.source().settings(MySqlSettings.class)).text());
  }

  @Override
  public List<ErrorCode> codes() {
    return ErrorCode.declaredIn(MySqlCodes.class);
  }

  @Override
  public List<ErrorCode> outages() {
    return List.of(MySqlCodes.UNREACHABLE, MySqlCodes.LOGIN_REFUSED);
  }
}
