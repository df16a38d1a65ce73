package io.urutau.sink.couchbase;

import io.urutau.plan.TableRoute;
import io.urutau.sink.ScratchTables;

/** The scratch collections of {@code urutau check}. A collection holds its own state. */
record CouchbaseScratchTables(DocumentStore store) implements ScratchTables {
  @Override
  public void drop(TableRoute scratch) {
    if (store.exists(scratch.target())) {
      store.drop(scratch.target());
    }
  }

  @Override
  public boolean mustCreate(TableRoute route) {
    return route.createIfNotExists() && !store.exists(route.target());
  }

  @Override
  public String creationAdvice() {
    return "create the collections beforehand, in the scope that sink.scope or the tables' target names";
  }
}
