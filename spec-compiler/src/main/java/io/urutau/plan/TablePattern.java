package io.urutau.plan;

import java.io.Serializable;

/** A pattern of tables, such as {@code shop.order_*}. */
public record TablePattern(NamePattern namespace, NamePattern name) implements Serializable {
  public boolean wild() {
    return namespace.wild() || name.wild();
  }

  public boolean matches(TableName table) {
    return namespace.matches(table.namespace()) && name.matches(table.name());
  }

  @Override
  public String toString() {
    return new TableName(namespace.text(), name.text()).toString();
  }
}
