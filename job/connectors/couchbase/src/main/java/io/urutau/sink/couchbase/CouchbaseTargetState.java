package io.urutau.sink.couchbase;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.sink.StoredTable;
import io.urutau.sink.writeahead.WriteAheadState;
import io.urutau.state.StoredDeclaration;
import io.urutau.state.TableState;
import io.urutau.storage.StateUpgrade;
import io.urutau.storage.StoredAs;
import io.urutau.storage.StoredVersion;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a collection's document {@code _urutau::position} holds.
 *
 * @param position the source position up to which all documents are written; null until the first
 *     copy is finished
 * @param state the state of the last commit that was stored
 * @param owner the only run and epoch that may write
 * @param declaration the spec's latest settings for this table
 * @param staging null unless a copy is in progress
 * @param steps what the last commit has yet to do; null if it is complete
 * @param sourceDropped since when the source table is gone; null while it exists
 */
@StoredVersion(value = 2, upgrades = CouchbaseTargetState.WithRowLayouts.class)
record CouchbaseTargetState(
    @StoredAs("position") @Nullable String position,
    @StoredAs("state") TableState state,
    @StoredAs("owner") String owner,
    @StoredAs("declared") StoredDeclaration declaration,
    @StoredAs("staging") @Nullable StagedCopy staging,
    @StoredAs("steps") @Nullable PendingSteps steps,
    @StoredAs(value = "sourceDropped", optional = true) @Nullable Instant sourceDropped)
    implements WriteAheadState<CouchbaseTargetState> {
  /** Creates the state of a collection whose source exists. */
  CouchbaseTargetState(
      @Nullable String position,
      TableState state,
      String owner,
      StoredDeclaration declaration,
      @Nullable StagedCopy staging,
      @Nullable PendingSteps steps) {
    this(position, state, owner, declaration, staging, steps, null);
  }

  /**
   * A copy in progress. Its rows go straight into the collection, while the changes from the log
   * wait in batch documents.
   *
   * @param firstCommit the sequence number of the commit that began the copy
   * @param replacesDocuments whether the collection may have documents from before the copy
   * @param log the waiting batches
   */
  record StagedCopy(
      @StoredAs("begun") long firstCommit,
      @StoredAs("replaces") boolean replacesDocuments,
      @StoredAs("log") List<BatchDocument> log) {}

  /**
   * The steps of a commit, in the order in which they are carried out. Each may be repeated.
   *
   * @param keptCommit if not 0, every document is removed unless that commit or the current one
   *     wrote it. That is how a TRUNCATE or a new copy removes the old rows
   * @param migrateFrom the schema of the existing documents if they have to be rewritten; otherwise
   *     null
   */
  record PendingSteps(
      @StoredAs("keepOnly") long keptCommit,
      @StoredAs("reshapeFrom") @Nullable TableSchema migrateFrom,
      @StoredAs("batches") List<BatchDocument> batches) {}

  /**
   * Describes a document of the default collection that holds packed rows.
   *
   * @param rowLayout the {@link Row#LAYOUT} of the build that packed the rows
   * @param schema the rows' schema; null if it is the commit's
   * @param segment for moved rows, a name that all batches of one segment share; otherwise null
   */
  record BatchDocument(
      @StoredAs("id") String id,
      @StoredAs("content") BatchContent content,
      @StoredAs("rows") int rows,
      @StoredAs("rowLayout") int rowLayout,
      @StoredAs("schema") @Nullable TableSchema schema,
      @StoredAs(value = "segment", optional = true) @Nullable String segment) {
    BatchDocument(String id, BatchContent content, int rows, @Nullable TableSchema schema) {
      this(id, content, rows, Row.LAYOUT, schema, null);
    }

    /** Returns this batch with that schema, unless it has one of its own. */
    BatchDocument orWithSchema(TableSchema ofCommit) {
      return schema != null
          ? this
          : new BatchDocument(id, content, rows, rowLayout, ofCommit, segment);
    }
  }

  enum BatchContent {
    @StoredAs("ROWS")
    ROWS,
    @StoredAs("DELETED_KEYS")
    DELETED_KEYS,
    @StoredAs("PARTIAL_ROWS")
    PARTIAL_ROWS,
    @StoredAs("MOVED_ROWS")
    MOVED_ROWS
  }

  StoredTable stored() {
    return StoredTable.withoutSnapshots(state).withSourceDropped(sourceDropped);
  }

  @Override
  public CouchbaseTargetState ownedBy(String author) {
    return new CouchbaseTargetState(position, state, author, declaration, staging, steps);
  }

  @Override
  public Optional<StoredDeclaration> latestDeclaration() {
    return Optional.of(declaration);
  }

  @Override
  public CouchbaseTargetState withDeclaration(StoredDeclaration next) {
    return new CouchbaseTargetState(position, state, owner, next, staging, steps, sourceDropped);
  }

  @Override
  public CouchbaseTargetState withSourceDropped(@Nullable Instant since) {
    return new CouchbaseTargetState(position, state, owner, declaration, staging, steps, since);
  }

  /** Returns this state with these steps remaining. The position advances when none remain. */
  CouchbaseTargetState withSteps(@Nullable PendingSteps remaining) {
    String reached =
        remaining == null && state.published() != null
            ? state.published().position().label()
            : position;
    return new CouchbaseTargetState(
        reached, state, owner, declaration, staging, remaining, sourceDropped);
  }

  /**
   * Adds {@code rowLayout} to each batch. Version 1 did not store it, because there was only one
   * layout.
   */
  static final class WithRowLayouts implements StateUpgrade {
    @Override
    public int from() {
      return 1;
    }

    @Override
    public void apply(ObjectNode json) {
      for (String path : List.of("/staging/log", "/steps/batches")) {
        for (JsonNode batch : json.at(path)) {
          if (batch instanceof ObjectNode keys) {
            keys.put("rowLayout", 1);
          }
        }
      }
    }
  }
}
