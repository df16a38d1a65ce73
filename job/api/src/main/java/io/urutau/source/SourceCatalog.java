package io.urutau.source;

import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.row.TableSchema;
import java.util.List;
import java.util.function.Predicate;

/**
 * Lists and describes the tables or topics that a source has. No method here changes the source.
 */
public interface SourceCatalog {
  /**
   * Lists the tables that could be mirrored, in the schemas or databases that pass the test. Views,
   * partitions and system tables are left out.
   */
  List<DiscoveredTable> tables(Predicate<String> namespaces);

  /**
   * Returns the plan with this source's rule for comparing names. See {@link
   * PipelinePlan#ignoringCase}.
   */
  default PipelinePlan withNameRules(PipelinePlan plan) {
    return plan;
  }

  /**
   * Lists the tables in the schemas or databases that the plan reads. A table that the plan names
   * gets the plan's spelling of its name.
   */
  default List<DiscoveredTable> tablesOf(PipelinePlan plan) {
    PipelinePlan here = withNameRules(plan);
    return tables(here::reads).stream().flatMap(table -> here.spellingsOf(table).stream()).toList();
  }

  /**
   * Checks the server's settings, the account's grants, and each table with its key. It must find
   * whatever would make {@link ChangeLog#attach} or a read fail.
   *
   * @return each route's schema as it is now. It has only the replicated columns, and a column that
   *     is cast to text is a string
   */
  List<TableSchema> check(List<TableRoute> routes);

  /**
   * Whether this error of a named table counts as a mistake in the spec, which refuses the table's
   * first start for the whole pipeline. Any other error fails only that table.
   */
  default boolean blamesSpec(UrutauException error) {
    return true;
  }

  /**
   * Checks that copying the table again would not replicate a column that the stored description
   * excludes. That happens if an excluded column was renamed, and fails with {@link
   * SourceCodes#EXCLUDED_COLUMN_RENAMED}. A table that does not exist passes. The default suits a
   * source that cannot rename a column.
   *
   * @param route has the same declaration as the route that {@code stored} was made for
   */
  default void checkSuccessor(SourceTable stored, TableRoute route) {}

  /**
   * Whether the route's log holds only new rows, as a topic of plain messages does. An append table
   * of such a log does not get the columns {@code _op} and {@code _seq}.
   */
  default boolean onlyInserts(TableRoute route) {
    return false;
  }

  /**
   * Returns how the source compares the values of a key column that rows hold as text. {@code
   * column} is the column's id.
   */
  default TextEquality textEquality(SourceTable table, int column) {
    return TextEquality.EXACT;
  }
}
