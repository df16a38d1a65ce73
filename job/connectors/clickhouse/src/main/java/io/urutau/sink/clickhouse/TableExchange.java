package io.urutau.sink.clickhouse;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * Swaps a commit's replacement table in for the target, with EXCHANGE TABLES.
 *
 * <p>Two exchanges would undo each other. So each process first renames the replacement to a name
 * that only it knows. A rival's statement then fails, because it names a table that no longer
 * exists.
 */
record TableExchange(ClickHouseTarget target, ClickHouseTargetState targetState) {
  /**
   * Tests that the server can exchange two tables beside the target, so that a copy does not fail
   * only at its end. If the run is killed meanwhile, the next one drops them as it does any work
   * table.
   */
  static void requireSupported(ClickHouseTarget target) {
    List<TableName> pair = List.of(target.newWorkTable(), target.newWorkTable());
    for (TableName table : pair) {
      target
          .client()
          .execute(
              "CREATE TABLE %s (trial UInt8) ENGINE = MergeTree ORDER BY tuple()"
                  .formatted(ClickHouseQuoting.name(table)));
    }
    try {
      swap(target.client(), pair.get(0), pair.get(1));
    } catch (UrutauException e) {
      throw e.is(ClickHouseCodes.REFUSED)
          ? ClickHouseCodes.NO_EXCHANGE.error(
              target.name().namespace(), e.event().fields().getOrDefault("reason", ""))
          : e;
    } finally {
      pair.forEach(table -> target.drop(table.name()));
    }
  }

  /** Whether the replacement table has yet to take the target's name. */
  boolean isPending() {
    return findReplacement().isPresent();
  }

  void run() {
    String replacement = targetState.steps().replacement();
    if (replacement == null) {
      return;
    }
    findReplacement().ifPresent(name -> exchange(name, replacement));
    if (!isReplacement(target.name())) {
      throw target.moved();
    }
    candidateNames().forEach(target::drop);
  }

  private void exchange(String name, String replacement) {
    TableName privateName =
        target.workTable(replacement + "_" + UUID.randomUUID().toString().replace("-", ""));
    target
        .client()
        .execute(
            "RENAME TABLE "
                + ClickHouseQuoting.name(target.workTable(name))
                + " TO "
                + ClickHouseQuoting.name(privateName));
    if (isReplacement(privateName)) {
      swap(target.client(), target.name(), privateName);
    }
  }

  private static void swap(ClickHouseClient client, TableName one, TableName other) {
    client.execute(
        "EXCHANGE TABLES " + ClickHouseQuoting.name(one) + " AND " + ClickHouseQuoting.name(other));
  }

  private Optional<String> findReplacement() {
    return candidateNames().stream()
        .filter(name -> isReplacement(target.workTable(name)))
        .findFirst();
  }

  private List<String> candidateNames() {
    String replacement = targetState.steps().replacement();
    return replacement == null
        ? List.of()
        : target.workTables().stream().filter(name -> name.startsWith(replacement)).toList();
  }

  private boolean isReplacement(TableName name) {
    return ClickHouseTableInfo.find(target.client(), name)
        .filter(table -> table.uuid().equals(targetState.uuid()))
        .isPresent();
  }
}
