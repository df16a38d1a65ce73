package io.urutau.plan;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A table's settings for how it starts, how it reacts to changes in the source, and how it is
 * maintained.
 *
 * @param autoRecopy whether a table that needs a new copy gets one without {@code urutau resync}
 * @param repairCascades whether the target follows the changes of a cascading foreign key, which
 *     the source does not log
 * @param nullBadValues whether a value that does not fit its column becomes null. If not, the table
 *     fails
 * @param evolveSchema whether the target follows changes of the source's columns
 * @param startAt the position from which an adopted table continues; null for the source's current
 *     position
 * @param equalityDeletes whether changed rows are deleted by key, and not by their position in a
 *     file
 * @param maintenance at most one task of each kind
 * @param deadLetters what is recorded in the table of dead letters
 * @param readers what the engines that read the target cannot read
 */
public record TablePolicies(
    boolean autoRecopy,
    boolean repairCascades,
    boolean nullBadValues,
    boolean evolveSchema,
    OnTruncate onTruncate,
    Bootstrap bootstrap,
    @Nullable String startAt,
    boolean equalityDeletes,
    List<MaintenanceTask> maintenance,
    DeadLetters deadLetters,
    ReaderLimits readers)
    implements Serializable {

  public TablePolicies {
    maintenance = List.copyOf(maintenance);
  }

  /** Makes the policies of a table that has no dead letters, and whose readers read everything. */
  public TablePolicies(
      boolean autoRecopy,
      boolean repairCascades,
      boolean nullBadValues,
      boolean evolveSchema,
      OnTruncate onTruncate,
      Bootstrap bootstrap,
      @Nullable String startAt,
      boolean equalityDeletes,
      List<MaintenanceTask> maintenance) {
    this(
        autoRecopy,
        repairCascades,
        nullBadValues,
        evolveSchema,
        onTruncate,
        bootstrap,
        startAt,
        equalityDeletes,
        maintenance,
        DeadLetters.NONE,
        ReaderLimits.NONE);
  }

  /** What goes to a target's table of dead letters. */
  public enum DeadLetters {
    /** The target has no such table. */
    NONE,
    /** Only the messages that the source cannot decode. */
    MESSAGES,
    /** The values that became null, and any messages that the source reports. */
    VALUES
  }

  public enum OnTruncate {
    PROPAGATE,
    IGNORE,
    FAIL
  }

  /** How a target that has no stored state gets its first rows. */
  public enum Bootstrap {
    /** The source table is copied. The target must have no rows. */
    SNAPSHOT,
    /** Nothing is copied, so only later changes arrive. The target must have no rows. */
    NONE,
    /** The target keeps the rows that it has. */
    ADOPT,
    /** The target keeps its rows, which are then compared with the source and repaired. */
    ADOPT_VERIFY
  }

  /**
   * Returns the policies of a table whose spec sets none. The spec's keys take their defaults from
   * here.
   */
  public static TablePolicies defaults(WriteMode mode) {
    OnTruncate onTruncate = mode == WriteMode.UPSERT ? OnTruncate.PROPAGATE : OnTruncate.IGNORE;
    return new TablePolicies(
        true,
        true,
        false,
        true,
        onTruncate,
        Bootstrap.SNAPSHOT,
        null,
        false,
        MaintenanceTask.defaults(MaintenanceTask.Compaction.DEFAULT.targetFileSize()));
  }

  public Optional<MaintenanceTask.Compaction> compaction() {
    return maintenance.stream()
        .filter(MaintenanceTask.Compaction.class::isInstance)
        .map(MaintenanceTask.Compaction.class::cast)
        .findFirst();
  }
}
