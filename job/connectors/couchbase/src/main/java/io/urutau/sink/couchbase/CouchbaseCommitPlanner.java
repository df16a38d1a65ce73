package io.urutau.sink.couchbase;

import io.urutau.row.TableSchema;
import io.urutau.sink.LogSegment;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.TableCommit;
import io.urutau.sink.couchbase.CouchbaseTargetState.BatchContent;
import io.urutau.sink.couchbase.CouchbaseTargetState.BatchDocument;
import io.urutau.sink.couchbase.CouchbaseTargetState.PendingSteps;
import io.urutau.sink.couchbase.CouchbaseTargetState.StagedCopy;
import io.urutau.sink.couchbase.DocumentStore.Document;
import io.urutau.sink.writeahead.CommitPrecondition;
import io.urutau.state.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans a commit and stores it, in one of three ways.
 *
 * <ul>
 *   <li>During a copy, its batches are added to the copy's waiting log.
 *   <li>In atomic mode, its documents and its state are written in one transaction, unless it has
 *       to go through the whole collection.
 *   <li>Otherwise its steps are stored with its state, for {@link CouchbaseCommitApplier}.
 * </ul>
 */
record CouchbaseCommitPlanner(
    CouchbaseTarget target, CommitPrecondition<CouchbaseTargetState> precondition) {
  CouchbaseTargetState planAndStore(CouchbaseTargetState found, TableCommit commit) {
    TableState next = commit.next();
    DocumentSchemaMigration migration =
        new DocumentSchemaMigration(found.state().followed().schema(), next.followed().schema());
    if (migration.changesIds()) {
      throw SinkCodes.NEEDS_COPY.error(
          target.name(),
          "its key has widened from float to double, which changes the documents' ids");
    }
    StagedCopy staging = found.staging();
    List<BatchDocument> batches = new ArrayList<>(staging == null ? List.of() : staging.log());
    if (!migration.from().equals(migration.to())) {
      batches.replaceAll(waiting -> waiting.orWithSchema(migration.from()));
    }
    commit
        .segments()
        .forEach(segment -> batches.addAll(batches(segment, next.followed().schema())));
    if (staging != null && next.copy() != null) {
      StagedCopy longer =
          new StagedCopy(staging.firstCommit(), staging.replacesDocuments(), batches);
      return store(
          List.of(),
          now ->
              new CouchbaseTargetState(
                  now.position(), next, now.owner(), now.declaration(), longer, null));
    }
    PendingSteps steps = steps(staging, commit, migration, batches);
    UnaryOperator<CouchbaseTargetState> withIntent =
        now ->
            new CouchbaseTargetState(
                now.position(), next, now.owner(), now.declaration(), null, steps);
    if (!target.atomic()
        || staging != null
        || steps.keptCommit() > 0
        || steps.migrateFrom() != null) {
      return store(List.of(), withIntent);
    }
    DocumentEditPlanner edits = new DocumentEditPlanner(target, next);
    List<Document> documents = new TransactionWriteSetBuilder(target, edits).build(batches);
    CouchbaseTargetState done = store(documents, now -> withIntent.apply(now).withSteps(null));
    edits.discard(batches);
    return done;
  }

  private CouchbaseTargetState store(
      List<Document> documents, UnaryOperator<CouchbaseTargetState> change) {
    return target.storedStateWith(documents).update(precondition.guard(change));
  }

  private static PendingSteps steps(
      @Nullable StagedCopy staging,
      TableCommit commit,
      DocumentSchemaMigration migration,
      List<BatchDocument> batches) {
    if (staging != null) {
      return new PendingSteps(
          staging.replacesDocuments() ? staging.firstCommit() : 0, null, batches);
    }
    if (commit.truncate()) {
      return new PendingSteps(commit.next().sequence(), null, batches);
    }
    return new PendingSteps(0, migration.isNeeded() ? migration.from() : null, batches);
  }

  private List<BatchDocument> batches(LogSegment segment, TableSchema last) {
    CouchbaseSink.checkColumns(target.name(), segment.schema());
    CouchbaseSegmentWriter partial = new CouchbaseSegmentWriter(target, segment.schema());
    segment.partialRows().forEach(partial::write);
    CouchbaseSegmentWriter moved = new CouchbaseSegmentWriter(target, segment.schema());
    segment.movedRows().forEach(moved::move);
    String name = UUID.randomUUID().toString();
    return Stream.of(moved.finish(), partial.finish(), segment.files())
        .flatMap(described -> CouchbaseSegmentWriter.batchesOf(described).stream())
        .map(
            batch ->
                new BatchDocument(
                    batch.id(),
                    batch.content(),
                    batch.rows(),
                    batch.rowLayout(),
                    segment.schema().equals(last) ? null : segment.schema(),
                    batch.content() == BatchContent.MOVED_ROWS ? name : null))
        .toList();
  }
}
