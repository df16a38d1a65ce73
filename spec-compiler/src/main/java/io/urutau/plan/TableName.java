package io.urutau.plan;

import java.io.Serializable;

/**
 * A table in a schema, database or namespace. Both parts are exact and unquoted, and may hold any
 * character, so {@link #toString} is for people and not for queries.
 */
public record TableName(String namespace, String name) implements Serializable {
  @Override
  public String toString() {
    return namespace + "." + name;
  }
}
