package io.urutau.sink.iceberg;

import io.urutau.plan.TableName;
import io.urutau.sink.iceberg.index.KeyIndex;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Keeps each table's key index from one committer to the next. No two ever have the same one. */
final class Indexes implements AutoCloseable {
  private final Path scratch;
  private final Map<TableName, Kept> idle = new HashMap<>();
  private boolean closed;

  Indexes(Path scratch) {
    this.scratch = scratch;
  }

  /** An index for the table with this UUID, which is the caller's until it is given back. */
  synchronized Kept borrow(TableName name, String uuid) {
    Kept kept = idle.remove(name);
    if (kept != null && kept.uuid().equals(uuid)) {
      return kept;
    }
    if (kept != null) {
      kept.index().close();
    }
    return new Kept(uuid, new KeyIndex(scratch));
  }

  synchronized void giveBack(TableName name, Kept kept) {
    Kept spare = closed ? kept : idle.put(name, kept);
    if (spare != null) {
      spare.index().close();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    idle.values().forEach(kept -> kept.index().close());
    idle.clear();
  }

  record Kept(String uuid, KeyIndex index) {}
}
