package io.urutau.engine.protocol;

import io.urutau.plan.TableRoute;
import io.urutau.sink.StoredTable;
import io.urutau.source.SourceTable;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * All that the workers need to run one generation of a table.
 *
 * @param author identifies this generation among those of all runs
 * @param from the token of the position up to which the target is complete
 * @param mark the token of the source's position when the generation began. The table has caught up
 *     once it is there
 * @param copyBegins whether a new copy begins. It will hold all earlier changes, so the table may
 *     follow the log from any later position than {@code from}
 * @param followed the contents that the log is applied to. They are the stored ones, plus any key
 *     spellings that the next commit is to store. {@code stored} must not have those, because it is
 *     the expected value of that commit's compare-and-set
 * @param deadLetters the state of the table of dead letters; null if there is none
 */
public record TableAssignment(
    TableGeneration table,
    String author,
    TableRoute route,
    StoredTable stored,
    String from,
    String mark,
    boolean copyBegins,
    TableContents followed,
    @Nullable TableState deadLetters)
    implements Serializable {

  /** Makes the assignment of a table that has no dead letters. */
  public TableAssignment(
      TableGeneration table,
      String author,
      TableRoute route,
      StoredTable stored,
      String from,
      String mark,
      boolean copyBegins,
      TableContents followed) {
    this(table, author, route, stored, from, mark, copyBegins, followed, null);
  }

  public TableAssignment withDeadLetters(TableState letters) {
    return new TableAssignment(
        table, author, route, stored, from, mark, copyBegins, followed, letters);
  }

  public TableState state() {
    return stored.state();
  }

  public SourceTable source() {
    return followed.source();
  }

  public boolean copying() {
    return state().copy() != null;
  }
}
