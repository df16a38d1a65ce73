package io.urutau.source.mysql.table;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlSession;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/**
 * Checks that the account may read every column of a table, since information_schema silently
 * leaves out the columns that it may not read. The table itself is queried only if there is no
 * grant on the whole database or table, because that query can wait for a lock.
 */
public final class SelectGrantCheck {
  private static final String TABLE_GRANTS =
      """
      SELECT table_schema, table_name FROM information_schema.table_privileges
      WHERE table_schema IN (%s) AND table_name IN (%s) AND privilege_type = 'SELECT'
        AND REPLACE(grantee, '\\'', '') = CURRENT_USER()
      """;

  private final MySqlSession session;
  private final Map<String, Boolean> databaseGrants = new HashMap<>();
  private final DictionaryQuery<Boolean> tableGrants;

  /** The grants of the {@code expected} tables are read together. */
  public SelectGrantCheck(MySqlSession session, Collection<TableName> expected) {
    this.session = session;
    tableGrants = new DictionaryQuery<>(session, expected, TABLE_GRANTS, row -> true);
  }

  /** Fails if a grant is missing. A table that does not exist passes. */
  public void check(TableName table) {
    if (!databaseGrants.computeIfAbsent(table.namespace(), this::mayReadDatabase)
        && tableGrants.of(table).isEmpty()) {
      select(table);
    }
  }

  /** The server says that a table is missing only to an account that could have read it. */
  private boolean mayReadDatabase(String database) {
    try {
      select(new TableName(database, "urutau-" + UUID.randomUUID()));
      return true;
    } catch (UrutauException e) {
      if (e.is(MySqlCodes.MISSING_TABLE_GRANT)) {
        return false;
      }
      throw e;
    }
  }

  private void select(TableName table) {
    try {
      session.execute("SELECT * FROM " + MySqlSession.quote(table) + " LIMIT 0");
    } catch (UrutauException e) {
      if (!MySqlSession.isMissingTable(e)) {
        throw e;
      }
    }
  }
}
