package io.urutau.source.postgres.catalog;

import static io.urutau.source.postgres.session.Names.quote;

import io.urutau.source.postgres.catalog.LiveTable.Member;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.Session;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether updates and deletes of a table log enough of the old row. Each partition has its own
 * setting, which it does not inherit.
 *
 * @param key empty for an append table, which needs the whole row
 */
record ReplicaIdentity(LiveTable table, List<String> key) {
  private static final Logger LOG = LoggerFactory.getLogger(ReplicaIdentity.class);

  /** The tables that log too little. */
  List<Member> weak() {
    List<String> needed = key.isEmpty() ? table.columnNames() : key;
    return table.leaves().stream()
        .filter(leaf -> !leaf.fullIdentity() && !leaf.identity().containsAll(needed))
        .toList();
  }

  /**
   * Those of {@link #weak} that matter under a publication that is not ours. With no identity at
   * all the server refuses updates and deletes, which suits a table that is only appended to.
   */
  List<Member> weakAsPublished() {
    return weak().stream().filter(leaf -> !key.isEmpty() || !leaf.identity().isEmpty()).toList();
  }

  void checkAsPublished() {
    List<Member> weak = weakAsPublished();
    if (!weak.isEmpty()) {
      throw PostgresCodes.WEAK_IDENTITY.error(
          weak.get(0).name(),
          needs(),
          String.join("; ", weak.stream().map(ReplicaIdentity::statement).toList()));
    }
  }

  void checkCanStrengthen() {
    for (Member leaf : weak()) {
      if (!leaf.owned()) {
        throw PostgresCodes.NOT_OWNER.error(leaf.name(), "set its replica identity");
      }
    }
  }

  /** Locks one table at a time, and only for as long as the session waits for a lock. */
  void strengthen(Session session) {
    for (Member leaf : weak()) {
      session.execute(statement(leaf));
      LOG.warn(PostgresCodes.IDENTITY_SET.line(leaf.name(), needs()));
    }
  }

  private String needs() {
    return key.isEmpty()
        ? "the whole old row, which an append table records"
        : "the old key " + key;
  }

  private static String statement(Member leaf) {
    return "ALTER TABLE " + quote(leaf.name()) + " REPLICA IDENTITY FULL";
  }
}
