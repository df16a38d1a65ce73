package io.urutau.sink.clickhouse;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.TargetLookup;
import io.urutau.sink.clickhouse.ClickHouseTargetState.CommitSteps;
import io.urutau.sink.clickhouse.ClickHouseTargetState.StagingTable;
import io.urutau.state.StoredDeclaration;
import io.urutau.state.TableState;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Inspects a target at the start of an epoch, and prepares it in one of three ways: to resume it,
 * to begin a copy into it, or to adopt it.
 */
record ClickHouseTableSetup(ClickHouseTarget target) {
  TargetLookup find() {
    Optional<ClickHouseTargetState> stored;
    Optional<ClickHouseTableInfo> table;
    Optional<ClickHouseTargetState> current;
    // A live run may exchange the table between two of these reads. So a table counts as having no
    // state only if a second pair of reads agrees.
    do {
      stored = target.read();
      table = target.existing();
      current = target.ifDescribing(stored, table);
    } while (current.isEmpty()
        && !(stored.equals(target.read()) && uuid(table).equals(uuid(target.existing()))));
    if (current.isEmpty()) {
      return table.filter(found -> found.rows() > 0).isPresent()
          ? new TargetLookup.Unmanaged(
              null, false, List.of(), SinkCodes.FOREIGN_ROWS.error(target.name()))
          : new TargetLookup.Absent();
    }
    ClickHouseTargetState targetState = current.get();
    return externalChange(targetState, table.orElseThrow())
        .filter(change -> target.read().equals(Optional.of(targetState)))
        .<TargetLookup>map(
            change ->
                new TargetLookup.ExternallyModified(
                    targetState.stored(),
                    ClickHouseCodes.EXTERNALLY_MODIFIED.error(target.name(), change)))
        .orElse(new TargetLookup.Managed(targetState.stored()));
  }

  /**
   * Checks the columns and engine of a table that someone else made. This pipeline's own table
   * needs no check, because a copy replaces it whatever it has.
   */
  void check(TableSchema schema) {
    Optional<ClickHouseTableInfo> table = target.existing();
    if (table.isEmpty() && !target.route().createIfNotExists()) {
      throw SinkCodes.MISSING.error(target.name());
    }
    if (target.ifDescribing(target.read(), table).isEmpty()) {
      table
          .flatMap(found -> found.mismatch(ClickHouseTableLayout.of(schema)))
          .ifPresent(
              reason -> {
                throw ClickHouseCodes.INCOMPATIBLE_TABLE.error(target.name(), reason);
              });
    }
  }

  /** Completes the last commit, and makes sure that no earlier epoch makes another. */
  void resume(TableState expected, String author) {
    claimAndCleanUp(() -> target.protocol().takeOver(expected, author));
  }

  ClickHouseTargetState adopt(TableState next) {
    ClickHouseTableLayout layout = ClickHouseTableLayout.of(next.followed().schema());
    ClickHouseTableInfo table = createIfMissing(layout);
    applyDurabilitySettings(target.name());
    long seq =
        target
            .client()
            .count(
                "SELECT max(%s) FROM %s"
                    .formatted(
                        ClickHouseQuoting.name(layout.systemColumns().seq()),
                        ClickHouseQuoting.name(target.name())));
    return claim(
        null,
        found ->
            new ClickHouseTargetState(
                next,
                next.author(),
                table.uuid(),
                layout.systemColumns(),
                null,
                seq,
                CommitSteps.NONE,
                List.of(StoredDeclaration.of(target.route(), next.author()))));
  }

  ClickHouseTargetState beginCopy(@Nullable TableState expected, TableState next) {
    ClickHouseTableLayout layout = ClickHouseTableLayout.of(next.followed().schema());
    createIfMissing(layout);
    return claim(
        expected,
        found -> {
          found.ifPresent(this::completeIfPossible);
          ClickHouseTableInfo table = target.existing().orElseThrow(target::moved);
          if (found.isEmpty() && table.rows() > 0) {
            throw SinkCodes.FOREIGN_ROWS.error(target.name());
          }
          return new ClickHouseTargetState(
              next,
              next.author(),
              table.uuid(),
              found.map(ClickHouseTargetState::systemColumns).orElse(layout.systemColumns()),
              newStaging(table, layout, next),
              found.map(ClickHouseTargetState::seq).orElse(0L),
              CommitSteps.NONE,
              found
                  .map(ClickHouseTargetState::declarations)
                  .orElse(List.of(StoredDeclaration.of(target.route(), next.author()))));
        });
  }

  /** Replaces the stored state, if the one that describes the table is {@code expected}. */
  private ClickHouseTargetState claim(
      @Nullable TableState expected,
      Function<Optional<ClickHouseTargetState>, ClickHouseTargetState> change) {
    Function<Optional<ClickHouseTargetState>, ClickHouseTargetState> ifExpected =
        stored -> {
          Optional<ClickHouseTargetState> found = stored.filter(target::isDescribedBy);
          if (!found.map(ClickHouseTargetState::state).equals(Optional.ofNullable(expected))) {
            throw target.moved();
          }
          return change.apply(found);
        };
    return claimAndCleanUp(() -> target.storedState().update(ifExpected));
  }

  /**
   * Claims the target for a new epoch, and drops the work tables that earlier epochs left. The
   * tables are listed before the claim. So even a drop that comes very late cannot hit a table of a
   * newer epoch.
   */
  private ClickHouseTargetState claimAndCleanUp(Supplier<ClickHouseTargetState> claim) {
    List<String> workTables = target.workTables();
    ClickHouseTargetState claimed = claim.get();
    String kept = claimed.staging() == null ? "" : claimed.staging().table();
    workTables.stream().filter(workTable -> !workTable.equals(kept)).forEach(target::drop);
    return claimed;
  }

  /**
   * Completes the last commit, and ignores any failure except an outage. The new copy replaces
   * whatever the commit leaves wrong.
   */
  private void completeIfPossible(ClickHouseTargetState targetState) {
    try {
      target.complete(targetState);
    } catch (UrutauException e) {
      if (e.is(ClickHouseCodes.UNAVAILABLE)) {
        throw e;
      }
    }
  }

  /**
   * Creates the table for a copy. If the target fits the layout, the new table is made like it,
   * with the codecs, indexes and TTL that users have given it.
   */
  private StagingTable newStaging(
      ClickHouseTableInfo table, ClickHouseTableLayout layout, TableState next) {
    TableName copy = target.newWorkTable();
    boolean keepsDesign =
        table.mismatch(layout).isEmpty()
            && (next.published() == null || next.published().schema().isLike(layout.schema()));
    target
        .client()
        .execute(
            "CREATE TABLE "
                + ClickHouseQuoting.name(copy)
                + " "
                + (keepsDesign
                    ? "AS " + ClickHouseQuoting.name(target.name())
                    : layout.definition()));
    applyDurabilitySettings(copy);
    String uuid = ClickHouseTableInfo.find(target.client(), copy).orElseThrow(target::moved).uuid();
    return new StagingTable(copy.name(), uuid, layout.systemColumns(), next.sequence());
  }

  private ClickHouseTableInfo createIfMissing(ClickHouseTableLayout layout) {
    check(layout.schema());
    target.registers().create();
    target
        .client()
        .checkOnce(
            "exchange in " + target.name().namespace(),
            () -> TableExchange.requireSupported(target));
    target
        .client()
        .execute(
            "CREATE TABLE IF NOT EXISTS "
                + ClickHouseQuoting.name(target.name())
                + " "
                + layout.definition());
    return target.existing().orElseThrow(target::moved);
  }

  private void applyDurabilitySettings(TableName table) {
    target
        .client()
        .execute(
            "ALTER TABLE "
                + ClickHouseQuoting.name(table)
                + " MODIFY SETTING "
                + ClickHouseTableLayout.DURABILITY_SETTINGS);
  }

  private Optional<String> externalChange(
      ClickHouseTargetState targetState, ClickHouseTableInfo table) {
    StagingTable staging = targetState.staging();
    if (staging != null) {
      return target.workTables().contains(staging.table())
          ? Optional.empty()
          : Optional.of("the staging table of its copy, " + staging.table() + ", is gone");
    }
    boolean commitInProgress =
        targetState.steps().columnChanges() != null || !targetState.uuid().equals(table.uuid());
    return commitInProgress ? Optional.empty() : table.mismatch(targetState.followedLayout());
  }

  private static Optional<String> uuid(Optional<ClickHouseTableInfo> table) {
    return table.map(ClickHouseTableInfo::uuid);
  }
}
