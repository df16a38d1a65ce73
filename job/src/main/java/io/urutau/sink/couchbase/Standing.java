package io.urutau.sink.couchbase;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.urutau.row.TableSchema;
import io.urutau.sink.StoredTable;
import io.urutau.state.Declared;
import io.urutau.state.TableState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the document {@code _urutau::position} holds.
 *
 * @param position through which the documents are written; null until the first copy is
 * @param state that of the last commit that was decided
 * @param owner the one epoch that may write
 * @param staging null unless a copy is in progress
 * @param steps what the last commit has yet to do; null if nothing
 */
record Standing(
    @Nullable String position,
    TableState state,
    String owner,
    Declared declared,
    @Nullable Staging staging,
    @Nullable Steps steps) {
  /**
   * A copy, whose rows go straight into the collection while its log waits.
   *
   * @param begun the commit that began it
   * @param replaces whether there may be documents from before that
   */
  record Staging(long begun, boolean replaces, List<Batch> log) {}

  /**
   * The parts of a commit, in their order. Each can be taken again.
   *
   * @param keepOnly the documents go that are neither of this commit nor of the present one; 0 to
   *     keep all
   * @param reshapeFrom the schema of the other documents, if they have to be rewritten
   */
  record Steps(long keepOnly, @Nullable TableSchema reshapeFrom, List<Batch> batches) {}

  /**
   * Packed rows in a document of the default collection.
   *
   * @param schema null if it is that of the commit
   * @param segment of moved rows, a name that the batches of one segment share; otherwise null
   */
  record Batch(
      String id,
      Content content,
      int rows,
      @Nullable TableSchema schema,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String segment) {
    Batch(String id, Content content, int rows, @Nullable TableSchema schema) {
      this(id, content, rows, schema, null);
    }
  }

  enum Content {
    ROWS,
    DELETED_KEYS,
    PARTIAL_ROWS,
    MOVED_ROWS
  }

  StoredTable stored() {
    return new StoredTable(state, state.shown() == null ? null : Long.toString(state.sequence()));
  }

  Standing ownedBy(String author) {
    return new Standing(position, state, author, declared, staging, steps);
  }

  Standing declaring(Declared next) {
    return new Standing(position, state, owner, next, staging, steps);
  }

  /** With these steps left. The position moves once there are none. */
  Standing with(@Nullable Steps left) {
    String reached =
        left == null && state.shown() != null ? state.shown().position().label() : position;
    return new Standing(reached, state, owner, declared, staging, left);
  }
}
