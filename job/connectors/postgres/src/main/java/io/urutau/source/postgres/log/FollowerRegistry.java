package io.urutau.source.postgres.log;

import io.urutau.error.UrutauException;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.postgres.catalog.PostgresTableDefinition;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.ReplicationCodes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The tables that one {@link SlotReader} follows, by the indexes that its listener knows. */
final class FollowerRegistry {
  private final SlotReaderContext context;
  private final PgoutputDispatcher dispatcher;
  private final String publication;
  private final Map<Integer, TableChangeFollower> followers = new LinkedHashMap<>();

  /** What was found while a table was being added, when there was no listener to tell. */
  private final NavigableMap<Integer, Consumer<ChangeListener>> unreported = new TreeMap<>();

  private int nextIndex;

  FollowerRegistry(SlotReaderContext context, PgoutputDispatcher dispatcher, String publication) {
    this.context = context;
    this.dispatcher = dispatcher;
    this.publication = publication;
  }

  /** Gives the table the next index. This sends no query. */
  void add(FollowedTable table) {
    int index = nextIndex++;
    TableChangeFollower follower;
    try {
      follower = new TableChangeFollower(context, index, table);
      checkTextKey(follower.definition());
    } catch (UrutauException e) {
      unreported.put(index, listener -> listener.failed(index, e));
      return;
    }
    followers.put(index, follower);
    dispatcher.add(follower);
    if (dispatcher.relations().wasTruncatedAfter(follower.definition().oid(), table.position())) {
      unreported.put(
          index, listener -> listener.rewritten(index, "it was truncated as its copy began"));
    }
  }

  void remove(int index) {
    unreported.remove(index);
    TableChangeFollower follower = followers.remove(index);
    if (follower != null) {
      follower.stop();
      dispatcher.remove(follower);
    }
  }

  /** Tells the listener what {@link #add} has found. */
  void report(ChangeListener listener) {
    while (!unreported.isEmpty()) {
      unreported.pollFirstEntry().getValue().accept(listener);
    }
  }

  boolean isExact(int index) {
    return !unreported.containsKey(index)
        && find(index).map(table -> table.isExact(dispatcher.position())).orElse(false);
  }

  Optional<TableChangeFollower> find(int index) {
    return Optional.ofNullable(followers.get(index));
  }

  /** Returns a copy, so that a listener may remove a table while the caller iterates. */
  List<TableChangeFollower> all() {
    return List.copyOf(followers.values());
  }

  List<PostgresTableDefinition> definitions() {
    return followers.values().stream().map(TableChangeFollower::definition).toList();
  }

  private void checkTextKey(PostgresTableDefinition definition) {
    PostgresSession session = context.catalogClient().session();
    if (session.holdsAmbiguousText()
        && !ReplicationStream.canConvert(publication)
        && !definition.textKey().isEmpty()) {
      throw ReplicationCodes.PUBLICATION_NOT_ASCII.error(publication, session.encoding());
    }
  }
}
