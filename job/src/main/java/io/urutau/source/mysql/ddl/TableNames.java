package io.urutau.source.mysql.ddl;

import io.urutau.plan.TableName;
import io.urutau.source.mysql.server.Session;

/**
 * Compares the names of tables and databases as the server does.
 *
 * @param exact whether case matters
 */
public record TableNames(boolean exact) {
  public static TableNames of(Session session) {
    return new TableNames(session.value("SELECT @@global.lower_case_table_names").equals("0"));
  }

  public boolean same(String one, String other) {
    return exact ? one.equals(other) : one.equalsIgnoreCase(other);
  }

  public boolean same(TableName one, TableName other) {
    return same(one.name(), other.name()) && same(one.namespace(), other.namespace());
  }
}
