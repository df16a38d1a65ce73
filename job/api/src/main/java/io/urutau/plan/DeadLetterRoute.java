package io.urutau.plan;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Describes a target's table of dead letters to a sink, for which it is a plain upsert table. */
public final class DeadLetterRoute {
  /** The name of the table's key column. */
  public static final String KEY = "id";

  private DeadLetterRoute() {}

  /** Empty if the spec asks for no dead letters of this table. */
  public static Optional<TableRoute> of(TableRoute route) {
    TablePolicies policies = route.policies();
    if (policies.deadLetters() == TablePolicies.DeadLetters.NONE) {
      return Optional.empty();
    }

    return Optional.of(
        new TableRoute(
            route.source(),
            new TableName(route.target().namespace(), route.target().name() + "_dead_letters"),
            WriteMode.UPSERT,
            List.of(KEY),
            List.of(),
            /* createIfNotExists= */ true,
            /* writers= */ 1,
            TableSelection.ALL,
            List.of(),
            new TablePolicies(
                /* autoRecopy= */ false,
                /* repairCascades= */ false,
                /* nullBadValues= */ false,
                /* evolveSchema= */ false,
                TablePolicies.OnTruncate.PROPAGATE,
                TablePolicies.Bootstrap.SNAPSHOT,
                /* startAt= */ null,
                /* equalityDeletes= */ false,
                policies.maintenance()),
            TableInput.LOG));
  }

  /** Returns the routes, and after them those of their tables of dead letters. */
  public static List<TableRoute> addTo(List<TableRoute> routes) {
    Map<TableName, TableRoute> all = new LinkedHashMap<>();
    routes.forEach(route -> all.put(route.target(), route));
    routes.forEach(
        route -> of(route).ifPresent(letters -> all.putIfAbsent(letters.target(), letters)));
    return List.copyOf(all.values());
  }
}
