package io.urutau.source.mysql.ddl;

import io.urutau.plan.TableName;

/**
 * Compares the names of tables and databases as the server does.
 *
 * @param exact whether case matters
 */
public record TableNames(boolean exact) {
  public boolean same(String one, String other) {
    return exact ? one.equals(other) : one.equalsIgnoreCase(other);
  }

  public boolean same(TableName one, TableName other) {
    return same(one.name(), other.name()) && same(one.namespace(), other.namespace());
  }
}
