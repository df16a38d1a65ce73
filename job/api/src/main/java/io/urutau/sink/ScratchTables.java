package io.urutau.sink;

import io.urutau.plan.TableRoute;
import java.util.List;
import java.util.Optional;

/**
 * What {@code urutau check} needs, beside the {@link Sink} itself, to try the destination with a
 * table that it removes afterwards.
 */
public interface ScratchTables {
  /** The name of every scratch table starts with this. */
  String PREFIX = "urutau_check_";

  /**
   * Drops a scratch table, with its state and its files. It is not an error if the table does not
   * exist.
   */
  void drop(TableRoute scratch);

  /** Whether mirroring into this target takes the right to create tables. */
  boolean mustCreate(TableRoute route);

  /** Returns the namespace in which the pipeline record needs a table, if it needs one. */
  default Optional<String> recordNamespace() {
    return Optional.empty();
  }

  /**
   * Says what else a user can change if a table cannot be created, as a clause that names the keys.
   */
  String creationAdvice();

  /**
   * Returns what only this sink needs of its destination.
   *
   * @param scratch a table that has published rows
   * @param routes the spec's tables in its namespace
   */
  default List<TriedFeature> ownFeatures(TableRoute scratch, List<TableRoute> routes) {
    return List.of();
  }

  /**
   * One thing that a spec needs of its destination.
   *
   * @param action completes "the destination can", such as "add a column"
   * @param advice says which key to change to do without it; empty if there is none
   * @param attempt throws a coded error if the destination cannot do it
   */
  record TriedFeature(String action, String advice, Runnable attempt) {}
}
