package io.urutau.source.mysql.server;

import io.urutau.plan.TableName;
import java.util.Locale;

/**
 * Compares the names of tables and databases as the server does.
 *
 * @param caseSensitive whether lower_case_table_names is 0
 * @param storesLowerCase whether it is 1
 */
public record TableNameComparison(boolean caseSensitive, boolean storesLowerCase) {
  public static TableNameComparison of(MySqlSession session) {
    return new TableNameComparison(session.nameCase() == 0, session.nameCase() == 1);
  }

  public boolean same(String one, String other) {
    return caseSensitive ? one.equals(other) : one.equalsIgnoreCase(other);
  }

  public boolean same(TableName one, TableName other) {
    return same(one.name(), other.name()) && same(one.namespace(), other.namespace());
  }

  /** Returns a name that is equal for all names that are the {@link #same}. */
  public TableName folded(TableName table) {
    return caseSensitive
        ? table
        : new TableName(
            table.namespace().toLowerCase(Locale.ROOT), table.name().toLowerCase(Locale.ROOT));
  }

  /** Returns the name that the server stores for a table that a statement spells like this. */
  public TableName asStored(TableName table) {
    return storesLowerCase ? folded(table) : table;
  }
}
