package io.urutau.sink.clickhouse;

import io.urutau.plan.TableRoute;
import io.urutau.sink.ScratchTables;
import java.util.Optional;

/** The scratch tables of {@code urutau check} in ClickHouse. */
record ClickHouseScratchTables(ClickHouseClient client, String pipeline, String database)
    implements ScratchTables {
  @Override
  public void drop(TableRoute scratch) {
    ClickHouseTarget target = new ClickHouseTarget(client, pipeline, scratch);
    target.workTables().forEach(target::drop);
    if (target.existing().isPresent()) {
      target.drop(scratch.target().name());
    }
    target.forgetState();
  }

  /** Each commit creates a work table. */
  @Override
  public boolean mustCreate(TableRoute route) {
    return true;
  }

  @Override
  public Optional<String> recordNamespace() {
    return Optional.of(database);
  }

  @Override
  public String creationAdvice() {
    return "name another database in sink.namespace or in the tables' target";
  }
}
