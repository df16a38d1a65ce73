package io.urutau.sink.couchbase;

import com.couchbase.client.core.error.CasMismatchException;
import com.couchbase.client.core.error.CollectionExistsException;
import com.couchbase.client.core.error.DocumentExistsException;
import com.couchbase.client.core.error.DocumentNotFoundException;
import com.couchbase.client.core.error.ScopeExistsException;
import com.couchbase.client.core.msg.kv.MutationToken;
import com.couchbase.client.java.ReactiveCollection;
import com.couchbase.client.java.codec.RawBinaryTranscoder;
import com.couchbase.client.java.codec.RawJsonTranscoder;
import com.couchbase.client.java.kv.GetOptions;
import com.couchbase.client.java.kv.InsertOptions;
import com.couchbase.client.java.kv.MutationState;
import com.couchbase.client.java.kv.RemoveOptions;
import com.couchbase.client.java.kv.ReplaceOptions;
import com.couchbase.client.java.kv.ScanOptions;
import com.couchbase.client.java.kv.ScanResult;
import com.couchbase.client.java.kv.ScanType;
import com.couchbase.client.java.kv.UpsertOptions;
import com.couchbase.client.java.manager.collection.CollectionManager;
import com.couchbase.client.java.manager.collection.ScopeSpec;
import com.couchbase.client.java.transactions.ReactiveTransactionAttemptContext;
import com.couchbase.client.java.transactions.TransactionResult;
import com.couchbase.client.java.transactions.config.TransactionInsertOptions;
import com.couchbase.client.java.transactions.config.TransactionReplaceOptions;
import io.urutau.plan.TableName;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.couchbase.CouchbaseConnection.Permission;
import io.urutau.sink.couchbase.DocumentStore.Document;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The {@link DocumentStore} that uses Couchbase's official SDK, with many operations in flight at
 * once.
 */
final class SdkDocumentStore implements DocumentStore {
  private static final int MAX_IN_FLIGHT = 256;
  private static final int IDS_PER_PAGE = 256;
  private static final int MAX_PARTITIONS = 1024;
  private static final Duration BATCH_EXPIRY = Duration.ofDays(14);
  private static final Duration PROBE_EXPIRY = Duration.ofMinutes(10);

  private final CouchbaseConnection connection;

  SdkDocumentStore(CouchbaseSettings settings) {
    connection = new CouchbaseConnection(settings);
  }

  @Override
  public boolean exists(TableName collection) {
    return scopes().stream()
        .filter(scope -> scope.name().equals(collection.namespace()))
        .flatMap(scope -> scope.collections().stream())
        .anyMatch(found -> found.name().equals(collection.name()));
  }

  /**
   * This need not wait for the new collection, because the SDK retries an operation until every
   * node knows of it.
   */
  @Override
  public void create(TableName collection) {
    boolean hasScope =
        scopes().stream().map(ScopeSpec::name).anyMatch(collection.namespace()::equals);
    connection.call(
        Permission.CREATE,
        () -> {
          CollectionManager manager = connection.bucket().collections();
          try {
            if (!hasScope) {
              manager.createScope(collection.namespace());
            }
            manager.createCollection(collection.namespace(), collection.name());
          } catch (ScopeExistsException | CollectionExistsException e) {
            throw SinkCodes.MOVED.error(collection).because(e);
          }
          return manager;
        });
  }

  @Override
  public void drop(TableName collection) {
    connection.call(
        Permission.CREATE,
        () -> {
          connection
              .bucket()
              .collections()
              .dropCollection(collection.namespace(), collection.name());
          return collection;
        });
  }

  /**
   * A document's size is known only once it has arrived, so surplus documents are dropped on
   * arrival. The SDK delivers one response at a time on each connection, so few of those are in the
   * heap at once.
   */
  @Override
  public List<Document> get(TableName collection, List<String> ids) {
    AtomicLong bytes = new AtomicLong();
    return await(
        () -> {
          ReactiveCollection from = open(collection);
          return Flux.fromIterable(ids)
              .flatMap(
                  id ->
                      fetch(from, id)
                          .filter(
                              found ->
                                  bytes.getAndAdd(found.size())
                                      < DocumentEditPlanner.BYTES_PER_PAGE),
                  MAX_IN_FLIGHT)
              .collectList();
        });
  }

  @Override
  public boolean write(TableName collection, List<Document> documents) {
    return await(
        () -> {
          ReactiveCollection into = open(collection);
          return Flux.fromIterable(documents)
              .flatMap(
                  document ->
                      mutation(into, document)
                          .thenReturn(true)
                          .onErrorReturn(SdkDocumentStore::isConflict, false),
                  MAX_IN_FLIGHT)
              .reduce(true, Boolean::logicalAnd);
        });
  }

  @Override
  public boolean transact(TableName collection, Document guard, List<Document> documents) {
    AtomicBoolean guardHolds = new AtomicBoolean();
    List<List<Document>> groups = inGroups(collection, documents);
    TransactionResult result =
        await(
            () -> {
              ReactiveCollection into = open(collection);
              return connection
                  .cluster()
                  .reactive()
                  .transactions()
                  .run(
                      attempt ->
                          attempt
                              .get(into, guard.id())
                              .flatMap(
                                  found -> {
                                    guardHolds.set(
                                        RowDocumentCodec.parse(found.contentAsBytes())
                                            .equals(RowDocumentCodec.parse(guard.content())));
                                    return guardHolds.get()
                                        ? stage(attempt, into, groups)
                                        : Mono.empty();
                                  }));
            });
    // Plain reads see a committed transaction only after the SDK has unstaged its documents. If
    // that is not finished, the SDK keeps trying in the background.
    if (!result.unstagingComplete()) {
      throw CouchbaseCodes.COMMIT_IN_PROGRESS.error(collection);
    }
    return guardHolds.get();
  }

  @Override
  public void putExpiring(String id, byte[] bytes) {
    await(
        () ->
            open(DEFAULT)
                .upsert(
                    id,
                    bytes,
                    UpsertOptions.upsertOptions()
                        .transcoder(RawBinaryTranscoder.INSTANCE)
                        .expiry(BATCH_EXPIRY)
                        .durability(connection.durability())));
  }

  /**
   * A range scan sees only what is on disk. So this first writes a probe to each partition, and has
   * the scan wait for the probes. All earlier writes are then on disk too.
   */
  @Override
  public void scan(TableName collection, Predicate<List<String>> wanted) {
    MutationState probes = probe();
    connection.call(
        () -> {
          try (Stream<List<String>> ids =
              open(collection)
                  .scan(
                      ScanType.rangeScan(null, null),
                      ScanOptions.scanOptions().idsOnly(true).consistentWith(probes))
                  .map(ScanResult::id)
                  .buffer(IDS_PER_PAGE)
                  .toStream(1)) {
            return ids.allMatch(wanted);
          }
        });
  }

  @Override
  public void close() {
    connection.close();
  }

  /**
   * Divides a transaction's writes into groups of bounded size. A transaction must hold the old
   * document while it writes the new one, so the old ones are measured first.
   */
  List<List<Document>> inGroups(TableName collection, List<Document> writes) {
    if (writes.size() == 1) {
      return List.of(writes);
    }
    Map<String, Integer> oldSizes = new HashMap<>();
    new PagedDocumentReader(this, collection)
        .read(
            writes.stream().map(Document::id).toList(),
            page -> page.forEach(old -> oldSizes.put(old.id(), old.size())));
    List<List<Document>> groups = new ArrayList<>();
    long bytes = 0;
    for (Document write : writes) {
      if (groups.isEmpty() || bytes >= DocumentEditPlanner.BYTES_PER_PAGE) {
        groups.add(new ArrayList<>());
        bytes = 0;
      }
      groups.get(groups.size() - 1).add(write);
      bytes += write.size() + oldSizes.getOrDefault(write.id(), 0);
    }
    return groups;
  }

  /** Writes a small document to each partition, and returns the tokens of those writes. */
  MutationState probe() {
    return await(
        () ->
            Flux.fromIterable(idForEachPartition())
                .flatMap(
                    id ->
                        open(DEFAULT)
                            .upsert(
                                id,
                                new byte[1],
                                UpsertOptions.upsertOptions()
                                    .transcoder(RawBinaryTranscoder.INSTANCE)
                                    .expiry(PROBE_EXPIRY)),
                    MAX_IN_FLIGHT)
                .map(written -> written.mutationToken().orElseThrow())
                .collectList()
                .map(tokens -> MutationState.from(tokens.toArray(MutationToken[]::new))));
  }

  /**
   * Returns an id for each of 1,024 partitions. They also cover a bucket with fewer partitions,
   * because its number divides 1,024.
   */
  static Collection<String> idForEachPartition() {
    Map<Long, String> ids = new HashMap<>();
    for (int number = 0; ids.size() < MAX_PARTITIONS; number++) {
      String id = CouchbaseTarget.RESERVED_ID_PREFIX + "probe::" + number;
      CRC32 checksum = new CRC32();
      checksum.update(id.getBytes(StandardCharsets.UTF_8));
      ids.putIfAbsent((checksum.getValue() >> Short.SIZE) % MAX_PARTITIONS, id);
    }
    return ids.values();
  }

  private List<ScopeSpec> scopes() {
    return connection.call(Permission.LIST, () -> connection.bucket().collections().getAllScopes());
  }

  private static Mono<Document> fetch(ReactiveCollection from, String id) {
    return from.get(id, GetOptions.getOptions().transcoder(RawJsonTranscoder.INSTANCE))
        .map(found -> new Document(id, found.cas(), found.contentAsBytes()))
        .onErrorReturn(DocumentNotFoundException.class, Document.absent(id));
  }

  private Mono<?> mutation(ReactiveCollection into, Document document) {
    byte[] content = document.content();
    if (content == null) {
      return into.remove(
          document.id(),
          RemoveOptions.removeOptions()
              .cas(document.version())
              .durability(connection.durability()));
    }
    return document.version() == ABSENT
        ? into.insert(
            document.id(),
            content,
            InsertOptions.insertOptions()
                .transcoder(RawJsonTranscoder.INSTANCE)
                .durability(connection.durability()))
        : into.replace(
            document.id(),
            content,
            ReplaceOptions.replaceOptions()
                .transcoder(RawJsonTranscoder.INSTANCE)
                .cas(document.version())
                .durability(connection.durability()));
  }

  private static Mono<Void> stage(
      ReactiveTransactionAttemptContext attempt,
      ReactiveCollection into,
      List<List<Document>> groups) {
    return Flux.fromIterable(groups)
        .concatMap(
            group ->
                Flux.fromIterable(group)
                    .flatMap(write -> stage(attempt, into, write), MAX_IN_FLIGHT))
        .then();
  }

  private static Mono<Boolean> stage(
      ReactiveTransactionAttemptContext attempt, ReactiveCollection into, Document document) {
    byte[] content = document.content();
    return attempt
        .get(into, document.id())
        .map(Optional::of)
        .onErrorReturn(DocumentNotFoundException.class, Optional.empty())
        .flatMap(
            old -> {
              if (content == null) {
                return old.map(attempt::remove).orElse(Mono.empty()).thenReturn(true);
              }
              return (old.isPresent()
                      ? attempt.replace(
                          old.get(),
                          content,
                          TransactionReplaceOptions.transactionReplaceOptions()
                              .transcoder(RawJsonTranscoder.INSTANCE))
                      : attempt.insert(
                          into,
                          document.id(),
                          content,
                          TransactionInsertOptions.transactionInsertOptions()
                              .transcoder(RawJsonTranscoder.INSTANCE)))
                  .thenReturn(true);
            });
  }

  private static boolean isConflict(Throwable failure) {
    return failure instanceof CasMismatchException
        || failure instanceof DocumentExistsException
        || failure instanceof DocumentNotFoundException;
  }

  private ReactiveCollection open(TableName collection) {
    return connection
        .bucket()
        .scope(collection.namespace())
        .collection(collection.name())
        .reactive();
  }

  private <T> T await(Supplier<Mono<T>> work) {
    return connection.call(() -> Objects.requireNonNull(work.get().block()));
  }
}
