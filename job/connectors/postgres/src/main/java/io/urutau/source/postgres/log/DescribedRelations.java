package io.urutau.source.postgres.log;

import io.urutau.source.LogPosition;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Remembers what the log has said about each published table, followed or not. The server describes
 * a table only once, so a table that is followed later must be told from here.
 */
final class DescribedRelations {
  /** A partition, and the transaction that first wrote to it after it was described. */
  record DescribedLeaf(RelationMessage relation, LoggedTransaction writer) {}

  private final Map<Long, RelationMessage> latest = new HashMap<>();
  private final Map<Long, Map<Long, DescribedLeaf>> leavesByRoot = new HashMap<>();
  private final Map<Long, LoggedTransaction> lastTruncations = new HashMap<>();

  void add(RelationMessage relation) {
    RelationMessage before = latest.put(relation.oid(), relation);
    if (before != null && !before.columns().equals(relation.columns())) {
      // Each partition is described again before its next row.
      leavesByRoot.remove(relation.oid());
    }
  }

  void addLeaf(long root, RelationMessage leaf, LoggedTransaction writer) {
    leavesByRoot
        .computeIfAbsent(root, oid -> new HashMap<>())
        .put(leaf.oid(), new DescribedLeaf(leaf, writer));
  }

  void truncated(long table, LoggedTransaction transaction) {
    lastTruncations.put(table, transaction);
  }

  Optional<RelationMessage> of(long table) {
    return Optional.ofNullable(latest.get(table));
  }

  Collection<DescribedLeaf> leavesOf(long root) {
    return leavesByRoot.getOrDefault(root, Map.of()).values();
  }

  /** Whether the log has shown a TRUNCATE of the table that the position does not include. */
  boolean wasTruncatedAfter(long table, LogPosition position) {
    LoggedTransaction last = lastTruncations.get(table);
    return last != null && !last.isInCopyAt(position);
  }
}
