package io.urutau.source.postgres;

import io.urutau.error.ErrorCode;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.SourcePlan;
import io.urutau.source.Source;
import io.urutau.source.SourceDriver;
import io.urutau.source.SourceSpec;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresTableCodes;
import io.urutau.source.postgres.session.ReplicaIdentityCodes;
import io.urutau.source.postgres.session.ReplicationCodes;
import io.urutau.source.postgres.spec.PostgresSettings;
import io.urutau.source.postgres.spec.PostgresSpec;
import io.urutau.source.postgres.ssh.SshCodes;
import java.util.List;
import java.util.Optional;

/** The source of kind {@code postgres}. It reads Postgres 14 and later through pgoutput. */
public final class PostgresDriver implements SourceDriver {
  @Override
  public String kind() {
    return "postgres";
  }

  @Override
  public SourceSpec spec() {
    return new PostgresSpec();
  }

  @Override
  public Source open(SourcePlan plan) {
    return new PostgresSource(plan.settings(PostgresSettings.class), null);
  }

  @Override
  public Source open(PipelinePlan plan) {
    return new PostgresSource(plan.source().settings(PostgresSettings.class), plan.originalName());
  }

  @Override
  public Optional<String> setupScript(PipelinePlan plan, boolean asOwner) {
    return Optional.of(
        new PostgresSetupScript(plan, plan.source().settings(PostgresSettings.class), asOwner)
            .text());
  }

  @Override
  public List<ErrorCode> codes() {
    return ErrorCode.declaredIn(
        PostgresCodes.class,
        ReplicationCodes.class,
        ReplicaIdentityCodes.class,
        PostgresTableCodes.class,
        SshCodes.class);
  }

  @Override
  public List<ErrorCode> outages() {
    return List.of(
        PostgresCodes.UNREACHABLE,
        PostgresCodes.LOGIN_REFUSED,
        PostgresCodes.STANDBY,
        SshCodes.UNREACHABLE,
        SshCodes.DATABASE_UNREACHABLE);
  }
}
