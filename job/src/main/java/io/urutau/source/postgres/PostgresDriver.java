package io.urutau.source.postgres;

import io.urutau.plan.SourcePlan;
import io.urutau.source.Source;
import io.urutau.source.SourceDriver;

/** Postgres 14 and later, read through pgoutput. */
public final class PostgresDriver implements SourceDriver {
  @Override
  public String kind() {
    return "postgres";
  }

  @Override
  public Source open(SourcePlan plan) {
    return new PostgresSource(plan, null);
  }

  @Override
  public Source open(SourcePlan plan, String pipeline) {
    return new PostgresSource(plan, pipeline);
  }
}
