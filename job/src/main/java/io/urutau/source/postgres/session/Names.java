package io.urutau.source.postgres.session;

import io.urutau.plan.TableName;

/** Writes any name so that SQL takes it for a name. */
public final class Names {
  private Names() {}

  public static String quote(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  public static String quote(TableName table) {
    return quote(table.namespace()) + "." + quote(table.name());
  }
}
