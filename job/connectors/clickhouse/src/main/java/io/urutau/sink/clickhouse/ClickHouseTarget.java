package io.urutau.sink.clickhouse;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredValue;
import io.urutau.sink.TableCommit;
import io.urutau.sink.writeahead.CommitPrecondition;
import io.urutau.sink.writeahead.WriteAheadProtocol;
import io.urutau.sink.writeahead.WriteAheadTarget;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * Gives access to one target table, its stored state, and its work tables, which hold batches and
 * copies.
 */
record ClickHouseTarget(ClickHouseClient client, String pipeline, TableRoute route)
    implements WriteAheadTarget<ClickHouseTargetState> {

  TableName name() {
    return route.target();
  }

  /**
   * The state that is stored under the target's name, even if the table that it describes has been
   * dropped.
   */
  Optional<ClickHouseTargetState> read() {
    return storedState().read();
  }

  /**
   * Returns the state if it describes this table, and not an earlier one of the same name. Fails if
   * the table belongs to another pipeline.
   */
  Optional<ClickHouseTargetState> ifDescribing(
      Optional<ClickHouseTargetState> targetState, Optional<ClickHouseTableInfo> table) {
    Optional<ClickHouseTargetState> ours =
        targetState.filter(
            found ->
                table.isPresent()
                    && (found.uuid().equals(table.get().uuid())
                        || new TableExchange(this, found).isPending()));
    String owner = ours.map(found -> found.state().pipeline()).orElse(pipeline);
    if (!owner.equals(pipeline)) {
      throw SinkCodes.OTHER_PIPELINE.error(name(), owner);
    }
    return ours;
  }

  @Override
  public StoredValue<ClickHouseTargetState> storedState() {
    StateRegisterTable registers = registers();
    return new StoredValue<>(
        registers.register(registerName(), registers.table() + ", for " + name().name()),
        name(),
        ClickHouseTargetState.class);
  }

  @Override
  public boolean anyoneMayComplete() {
    return true;
  }

  @Override
  public boolean isDescribedBy(ClickHouseTargetState stored) {
    return ifDescribing(Optional.of(stored), existing()).isPresent();
  }

  @Override
  public ClickHouseTargetState storeIntent(
      TableCommit commit, CommitPrecondition<ClickHouseTargetState> precondition) {
    return storedState()
        .update(
            precondition.guard(current -> new ClickHouseCommitPlanner(this).plan(current, commit)));
  }

  @Override
  public void complete(ClickHouseTargetState stored) {
    new ClickHouseCommitApplier(this, stored).run();
  }

  @Override
  public boolean isIncomplete(ClickHouseTargetState stored) {
    return new ClickHouseCommitApplier(this, stored).isIncomplete();
  }

  WriteAheadProtocol<ClickHouseTargetState> protocol() {
    return new WriteAheadProtocol<>(name(), this);
  }

  Optional<ClickHouseTableInfo> existing() {
    return ClickHouseTableInfo.find(client, name());
  }

  StateRegisterTable registers() {
    return new StateRegisterTable(client, name().namespace());
  }

  /** Returns a name for a batch or a copy that no table has ever had. */
  TableName newWorkTable() {
    return workTable(prefix() + UUID.randomUUID().toString().replace("-", ""));
  }

  TableName workTable(String table) {
    return new TableName(name().namespace(), table);
  }

  /** Lists the names of the target's batch tables and staging tables. */
  List<String> workTables() {
    return client
        .rows(
            "SELECT name FROM system.tables WHERE database = %s AND startsWith(name, %s)"
                .formatted(
                    ClickHouseQuoting.text(name().namespace()), ClickHouseQuoting.text(prefix())))
        .stream()
        .map(row -> row.get(0).asText())
        .toList();
  }

  void drop(String workTable) {
    client.execute(
        "DROP TABLE IF EXISTS "
            + ClickHouseQuoting.name(workTable(workTable))
            + " SYNC SETTINGS max_table_size_to_drop = 0");
  }

  /** Removes the stored state of a table that was dropped, and whose name is never used again. */
  void forgetState() {
    registers().remove(registerName());
  }

  private String registerName() {
    return "table/" + name().name();
  }

  UrutauException moved() {
    return SinkCodes.MOVED.error(name());
  }

  private String prefix() {
    String digest =
        UUID.nameUUIDFromBytes(name().name().getBytes(StandardCharsets.UTF_8)).toString();
    return TableName.RECORD_PREFIX + "work_" + digest.replace("-", "").substring(0, 16) + "_";
  }
}
