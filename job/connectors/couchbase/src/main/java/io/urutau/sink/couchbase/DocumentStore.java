package io.urutau.sink.couchbase;

import io.urutau.plan.TableName;
import io.urutau.sink.SinkCodes;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The operations that the sink needs from a Couchbase bucket. A {@link TableName} names a
 * collection by its scope and its own name. Every failure has a code. Any thread may call these
 * methods.
 */
interface DocumentStore extends AutoCloseable {
  /** The bucket's default collection, which holds the documents that belong to no table. */
  TableName DEFAULT = new TableName("_default", "_default");

  /** The version of a document that does not exist. */
  long ABSENT = 0;

  /**
   * A document that was read, or one to be written. In a write, {@code version} is the version that
   * it must replace, and a null {@code content} removes the document.
   */
  @SuppressWarnings("ArrayRecordComponent") // None is compared.
  record Document(String id, long version, byte @Nullable [] content) {
    static Document absent(String id) {
      return new Document(id, ABSENT, null);
    }

    Document with(byte @Nullable [] next) {
      return new Document(id, version, next);
    }

    int size() {
      return content == null ? 0 : content.length;
    }
  }

  boolean exists(TableName collection);

  /**
   * Creates the collection, and its scope if that is missing. May fail with {@link SinkCodes#MOVED}
   * if another run has just created it.
   */
  void create(TableName collection);

  /** Drops the collection with its documents. */
  void drop(TableName collection);

  /**
   * Reads documents, in any order. Once those that have arrived add up to {@link
   * DocumentEditPlanner#BYTES_PER_PAGE}, the others are left out.
   */
  List<Document> get(TableName collection, List<String> ids);

  /**
   * Makes the writes concurrently, each one durably. Returns false if some document had another
   * version than expected. That document is left unchanged.
   */
  boolean write(TableName collection, List<Document> documents);

  /**
   * Makes all the writes in one transaction, whatever the documents' versions. Returns false and
   * writes nothing if the content of {@code guard} has changed.
   */
  boolean transact(TableName collection, Document guard, List<Document> documents);

  /** Stores bytes in the default collection, where they expire after two weeks. */
  void putExpiring(String id, byte[] bytes);

  /**
   * Passes on the ids of all documents that were written before this call, a page at a time, until
   * {@code wanted} returns false.
   */
  void scan(TableName collection, Predicate<List<String>> wanted);

  /** Never throws. */
  @Override
  void close();
}
