package io.urutau.sink.couchbase;

import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.row.TableSchema;
import io.urutau.sink.RegisterSink;
import io.urutau.sink.ScratchTables;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.TableWriter;
import io.urutau.sink.TargetLookup;
import io.urutau.sink.couchbase.CouchbaseTargetState.StagedCopy;
import io.urutau.state.StoredDeclaration;
import io.urutau.state.TableState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The sink that writes one pipeline's tables to collections of one Couchbase bucket. The bucket's
 * default collection holds the pipeline record.
 */
final class CouchbaseSink extends RegisterSink {
  private static final Pattern NAME = Pattern.compile("_default|[A-Za-z0-9-][A-Za-z0-9_%-]{0,250}");
  private static final Duration COMPLETION_TIMEOUT = Duration.ofSeconds(10);

  private final String pipeline;
  private final boolean atomic;
  private final DocumentStore store;

  CouchbaseSink(String pipeline, boolean atomic, DocumentStore store) {
    super(
        pipeline,
        new DocumentRegister(store, CouchbaseTarget.RESERVED_ID_PREFIX + "pipeline::" + pipeline),
        list ->
            new DocumentRegister(
                store, CouchbaseTarget.RESERVED_ID_PREFIX + "tables::" + list + "::" + pipeline));
    this.pipeline = pipeline;
    this.atomic = atomic;
    this.store = store;
  }

  static void checkColumns(TableName table, TableSchema schema) {
    if (schema.columns().stream()
        .anyMatch(
            column ->
                !column.isMetadata() && column.name().equals(RowDocumentCodec.METADATA_FIELD))) {
      throw CouchbaseCodes.INCOMPATIBLE_TABLE.error(
          table, "a column is named " + RowDocumentCodec.METADATA_FIELD);
    }
  }

  @Override
  public TargetLookup find(TableRoute route) {
    if (!store.exists(route.target())) {
      return new TargetLookup.Absent();
    }
    CouchbaseTarget target = target(route);
    Optional<CouchbaseTargetState> targetState = target.storedState().read();
    if (targetState.isPresent()) {
      return new TargetLookup.Managed(targetState.get().stored());
    }
    return target.hasRows()
        ? new TargetLookup.Unmanaged(
            null, false, List.of(), SinkCodes.FOREIGN_ROWS.error(route.target()))
        : new TargetLookup.Absent();
  }

  @Override
  public void check(TableRoute route, TableSchema schema) {
    TableName name = route.target();
    if (!NAME.matcher(name.namespace()).matches() || !NAME.matcher(name.name()).matches()) {
      throw CouchbaseCodes.INCOMPATIBLE_TABLE.error(
          name,
          "a name may have only ASCII letters, digits, _, - and %, and not begin with _ or %");
    }
    checkColumns(name, schema);
    if (!route.createIfNotExists() && !store.exists(name)) {
      throw SinkCodes.MISSING.error(name);
    }
  }

  @Override
  public StoredTable adopt(TableRoute route, TableState next) {
    return begin(route, null, next, null);
  }

  @Override
  public StoredTable beginCopy(TableRoute route, @Nullable TableState expected, TableState next) {
    return begin(
        route, expected, next, new StagedCopy(next.sequence(), expected != null, List.of()));
  }

  @Override
  public void resume(TableRoute route, TableState state, String author) {
    target(route).protocol().takeOver(state, author);
  }

  @Override
  public Optional<StoredDeclaration> declare(TableRoute route, StoredDeclaration next) {
    return target(route).protocol().declare(next);
  }

  @Override
  public void markSourceDropped(TableRoute route, Instant since) {
    target(route).protocol().markSourceDropped(since);
  }

  @Override
  public boolean addsColumnsToCopies() {
    return true;
  }

  @Override
  public TableWriter openWriter(TableRoute route, TableState state) {
    return new CouchbaseSegmentWriter(target(route), state.followed().schema());
  }

  @Override
  public TableWriter openChunkWriter(TableRoute route, TableState state) {
    return new CouchbaseChunkWriter(target(route), state);
  }

  @Override
  public TableCommitter openCommitter(TableRoute route, TableState state) {
    return target(route).protocol().openCommitter(state);
  }

  /** Couchbase has no snapshots, so the rows may be those of a later commit. */
  @Override
  public void scan(TableRoute route, StoredTable stored, Consumer<Row> rows) {
    CouchbaseTarget target = target(route);
    if (target.protocol().awaitCompletion(stored.state(), COMPLETION_TIMEOUT).isEmpty()) {
      throw CouchbaseCodes.COMMIT_IN_PROGRESS.error(route.target());
    }
    RowDocumentCodec codec =
        target.codec(Objects.requireNonNull(stored.state().published()).schema());
    RowBuilder row = new RowBuilder();
    target.scan(
        ids -> {
          target.read(
              ids,
              page ->
                  page.stream()
                      .filter(found -> found.content() != null)
                      .map(found -> RowDocumentCodec.parse(found.content()))
                      .forEach(document -> rows.accept(codec.row(document, row))));
          return true;
        });
  }

  @Override
  public TableSize size(TableRoute route) {
    long[] rows = {0};
    if (store.exists(route.target())) {
      target(route)
          .scan(
              ids -> {
                rows[0] += ids.size();
                return true;
              });
    }
    return new TableSize(rows[0], 0, 0);
  }

  @Override
  public Optional<ScratchTables> scratchTables() {
    return Optional.of(new CouchbaseScratchTables(store));
  }

  @Override
  public void close() {
    store.close();
  }

  /**
   * Stores the first state of a copy or of an adopted collection. The steps of an earlier commit
   * are dropped, because a copy replaces all that they would write.
   */
  private StoredTable begin(
      TableRoute route,
      @Nullable TableState expected,
      TableState next,
      @Nullable StagedCopy staging) {
    check(route, next.followed().schema());
    if (!store.exists(route.target())) {
      store.create(route.target());
    }
    return target(route)
        .storedState()
        .compareAndSet(
            CouchbaseTargetState::state,
            expected,
            next,
            found -> {
              StoredDeclaration declaration =
                  found
                      .map(CouchbaseTargetState::declaration)
                      .orElseGet(() -> StoredDeclaration.of(route, next.author()));
              CouchbaseTargetState targetState =
                  new CouchbaseTargetState(
                      found.map(CouchbaseTargetState::position).orElse(null),
                      next,
                      next.author(),
                      declaration,
                      staging,
                      null);
              return staging == null ? targetState.withSteps(null) : targetState;
            })
        .stored();
  }

  private CouchbaseTarget target(TableRoute route) {
    return new CouchbaseTarget(store, pipeline, atomic, route);
  }
}
