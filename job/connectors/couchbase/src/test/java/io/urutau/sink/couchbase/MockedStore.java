package io.urutau.sink.couchbase;

import com.couchbase.client.core.error.CollectionNotFoundException;
import com.fasterxml.jackson.databind.JsonNode;
import io.urutau.plan.Secret;
import io.urutau.plan.TableName;
import io.urutau.sink.couchbase.DocumentStore.Document;
import io.urutau.testing.servers.CouchbaseMockServer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/**
 * A bucket whose documents go through the SDK to Couchbase's mock. This class simulates what the
 * mock lacks, as the SDK documents it: collections by a prefix, scans by a list of ids, and
 * transactions by a lock.
 */
public final class MockedStore implements DocumentStore {
  private static final Map<String, MockedStore> BUCKETS = new ConcurrentHashMap<>();
  private static final AtomicInteger PREFIXES = new AtomicInteger();
  private static final CouchbaseConnection ERRORS =
      new CouchbaseConnection(new CouchbaseSettings("", "", "", new Secret(""), false));
  private static SdkDocumentStore sdk;

  private final Map<TableName, Collection> collections = new ConcurrentHashMap<>();
  private volatile Predicate<List<Document>> interruption = documents -> false;
  private final AtomicInteger maxBytesRead = new AtomicInteger();
  private int transactions;

  private record Collection(String prefix, Set<String> ids) {}

  private MockedStore() {
    create(DEFAULT);
  }

  public static synchronized MockedStore of(String bucket) {
    if (sdk == null) {
      sdk = new SdkDocumentStore(plan("?durability=none", CouchbaseMockServer.PASSWORD));
    }
    return BUCKETS.computeIfAbsent(bucket, unused -> new MockedStore());
  }

  /** The settings for the mock's own bucket. */
  static CouchbaseSettings plan(String parameters, String password) {
    return new CouchbaseSettings(
        CouchbaseMockServer.shared().uri() + parameters,
        CouchbaseMockServer.BUCKET,
        CouchbaseMockServer.BUCKET,
        new Secret(password),
        false);
  }

  /** Every document of a collection, by id. */
  public Map<String, JsonNode> read(TableName collection) {
    Map<String, JsonNode> documents = new TreeMap<>();
    fetch(collection, List.copyOf(collections.get(collection).ids())).stream()
        .filter(found -> found.content() != null)
        .forEach(found -> documents.put(found.id(), RowDocumentCodec.parse(found.content())));
    return documents;
  }

  /**
   * Shows each write to the test before it is made. If the test returns true, the write fails after
   * its first document.
   */
  void interrupt(Predicate<List<Document>> test) {
    interruption = test;
  }

  /** Replaces a collection's stored state with JSON that is none. */
  public void damageState(TableName collection) {
    Document state = get(collection, List.of(CouchbaseTarget.POSITION)).get(0);
    write(
        collection,
        List.of(state.with("{\"state\": 1, \"owner\": 1}".getBytes(StandardCharsets.UTF_8))));
  }

  @Override
  public void drop(TableName collection) {
    collections.remove(collection);
  }

  public Set<TableName> collections() {
    return Set.copyOf(collections.keySet());
  }

  private Collection existing(TableName name) {
    return ERRORS.call(
        () ->
            Optional.ofNullable(collections.get(name))
                .orElseThrow(() -> CollectionNotFoundException.forCollection(name.name())));
  }

  /** The most bytes that one read has returned. */
  int maxBytesRead() {
    return maxBytesRead.get();
  }

  synchronized int transactions() {
    return transactions;
  }

  @Override
  public boolean exists(TableName collection) {
    return collections.containsKey(collection);
  }

  @Override
  public void create(TableName collection) {
    collections.putIfAbsent(
        collection,
        new Collection(
            Integer.toString(PREFIXES.incrementAndGet(), 36) + "/", ConcurrentHashMap.newKeySet()));
  }

  @Override
  public List<Document> get(TableName collection, List<String> ids) {
    List<Document> found = fetchSome(collection, ids);
    maxBytesRead.accumulateAndGet(found.stream().mapToInt(Document::size).sum(), Math::max);
    return found;
  }

  /** Returns one document for each id, in the order of the ids. */
  private List<Document> fetch(TableName collection, List<String> ids) {
    Map<String, Document> found = new HashMap<>();
    while (!found.keySet().containsAll(ids)) {
      fetchSome(collection, ids.stream().filter(id -> !found.containsKey(id)).toList())
          .forEach(document -> found.put(document.id(), document));
    }
    return ids.stream().map(found::get).toList();
  }

  private List<Document> fetchSome(TableName collection, List<String> ids) {
    String prefix = existing(collection).prefix();
    return sdk.get(DEFAULT, ids.stream().map(prefix::concat).toList()).stream()
        .map(
            found ->
                new Document(
                    found.id().substring(prefix.length()), found.version(), found.content()))
        .toList();
  }

  @Override
  public boolean write(TableName collection, List<Document> documents) {
    boolean interrupted = interruption.test(documents);
    Collection into = existing(collection);
    documents.forEach(document -> into.ids().add(document.id()));
    boolean written =
        sdk.write(
            DEFAULT,
            documents.stream()
                .limit(interrupted ? 1 : Long.MAX_VALUE)
                .map(
                    each -> new Document(into.prefix() + each.id(), each.version(), each.content()))
                .toList());
    if (interrupted) {
      throw CouchbaseCodes.UNAVAILABLE.error("the mock", "a test cut it off");
    }
    return written;
  }

  @Override
  public synchronized boolean transact(
      TableName collection, Document guard, List<Document> documents) {
    transactions++;
    Iterator<Document> stored =
        fetch(collection, documents.stream().map(Document::id).toList()).iterator();
    return Arrays.equals(get(collection, List.of(guard.id())).get(0).content(), guard.content())
        && write(
            collection,
            documents.stream()
                .map(each -> stored.next().with(each.content()))
                .filter(each -> each.content() != null || each.version() != ABSENT)
                .toList());
  }

  @Override
  public void putExpiring(String id, byte[] bytes) {
    collections.get(DEFAULT).ids().add(id);
    sdk.putExpiring(collections.get(DEFAULT).prefix() + id, bytes);
  }

  @Override
  public void scan(TableName collection, Predicate<List<String>> wanted) {
    wanted.test(List.copyOf(read(collection).keySet()));
  }

  @Override
  public void close() {}
}
