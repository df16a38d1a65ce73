package io.urutau.sink.couchbase;

import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.sink.TableWriter;
import io.urutau.state.TableState;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * Writes a chunk of a copy straight into the collection. The copy's log is applied after all
 * chunks, and so wins.
 */
final class ChunkWriter implements TableWriter {
  private final Target target;
  private final Documents documents;
  private final KeyProjection keys;
  private final Standing.Staging staging;
  private final String name = UUID.randomUUID().toString();
  private final Map<String, Target.Edit> edits = new HashMap<>();
  private long rows;
  private long bytes;

  ChunkWriter(Target target, TableState state) {
    this.target = target;
    documents = target.documents(state.followed().schema());
    keys = new KeyProjection(documents.schema());
    staging =
        Optional.ofNullable(target.standing().staging())
            .filter(found -> found.begun() <= state.sequence())
            .orElseThrow(target::moved);
  }

  @Override
  public void write(Row row) {
    String id = target.route().keyed() ? documents.id(keys.of(row)) : Documents.id(name, rows++);
    byte[] content = documents.content(id, documents.of(row), staging.begun());
    edits.put(id, old -> content);
    bytes += content.length;
    if (edits.size() >= Edits.AT_A_TIME || bytes >= Edits.BYTES_AT_A_TIME) {
      flush();
    }
  }

  @Override
  public byte[] finish() {
    flush();
    return new byte[0];
  }

  @Override
  public void close() {}

  private void flush() {
    target.edit(
        edits,
        !staging.replaces(),
        now -> now.staging() != null && now.staging().begun() == staging.begun());
    edits.clear();
    bytes = 0;
  }
}
