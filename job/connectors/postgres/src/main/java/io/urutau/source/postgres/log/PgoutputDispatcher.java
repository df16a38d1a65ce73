package io.urutau.source.postgres.log;

import io.urutau.error.UrutauException;
import io.urutau.source.ChangeListener;
import io.urutau.source.postgres.session.PostgresCodes;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Parses pgoutput messages, tracks where transactions begin and end, and passes each change to the
 * followers of its table.
 */
final class PgoutputDispatcher {
  private final Map<Long, List<TableChangeFollower>> byOid = new HashMap<>();

  private final DescribedRelations relations = new DescribedRelations();

  /** The Relation messages since the last change, in their order. */
  private final List<RelationMessage> justDescribed = new ArrayList<>();

  private boolean open;
  private @Nullable LoggedTransaction commit;
  private long position;

  PgoutputDispatcher(long from) {
    position = from;
  }

  /** Passes the table's changes to the follower from the next transaction on. */
  void add(TableChangeFollower follower) {
    byOid.computeIfAbsent(follower.definition().oid(), oid -> new ArrayList<>()).add(follower);
    follower.recall(relations);
  }

  void remove(TableChangeFollower follower) {
    byOid.computeIfPresent(
        follower.definition().oid(),
        (oid, tables) -> tables.remove(follower) && tables.isEmpty() ? null : tables);
  }

  DescribedRelations relations() {
    return relations;
  }

  /** Fails the followers of a table, because its next change cannot be decoded. */
  void refuseChange(long oid, UrutauException error, ChangeListener listener) {
    noteDescribed(oid, listener);
    for (TableChangeFollower table : followers(oid)) {
      table.refuseChange(Objects.requireNonNull(commit), error, listener);
    }
  }

  boolean isOpen() {
    return open;
  }

  long position() {
    return position;
  }

  /** The transaction that is being read, or else the last one. */
  Optional<LoggedTransaction> current() {
    return Optional.ofNullable(commit);
  }

  /**
   * Advances the position after a keepalive, which says that the server has sent everything up to
   * {@code sent}.
   */
  void advanceTo(long sent) {
    if (!open) {
      position = Math.max(position, sent);
    }
  }

  void accept(ByteBuffer message, ChangeListener listener) {
    try {
      dispatch(message, listener);
    } catch (BufferUnderflowException e) {
      throw PostgresCodes.MALFORMED.error("a message that ends too soon").because(e);
    }
  }

  private void dispatch(ByteBuffer message, ChangeListener listener) {
    byte type = message.get();
    switch (type) {
      case 'B' -> {
        open = true;
        commit = new LoggedTransaction(message.getLong(), message.getLong(), message.getInt());
        justDescribed.clear();
      }
      case 'C' -> {
        message.get(); // No flag is in use.
        message.getLong(); // The commit's start, known from the Begin message.
        position = Math.max(position, message.getLong());
        open = false;
      }
      case 'I', 'U', 'D' -> change(type, message, listener);
      case 'T' -> {
        int count = message.getInt();
        message.get(); // CASCADE and RESTART IDENTITY make no difference here.
        for (int i = 0; i < count; i++) {
          change(type, message, listener);
        }
      }
      case 'R' -> describe(RelationMessage.read(message));
      case 'Y', 'O' -> {
        // Type and Origin messages are ignored. We know types by their oids, and replicate a change
        // whatever its origin.
      }
      default -> throw PostgresCodes.MALFORMED.error("a message of the unknown type " + type);
    }
  }

  private void change(byte type, ByteBuffer message, ChangeListener listener) {
    if (!open) {
      throw PostgresCodes.MALFORMED.error("a change outside any transaction");
    }
    long oid = Integer.toUnsignedLong(message.getInt());
    if (type == 'T') {
      // The tables that were just described are the truncated ones, and not their partitions.
      justDescribed.clear();
      relations.truncated(oid, Objects.requireNonNull(commit));
    } else if (!justDescribed.isEmpty()) {
      noteDescribed(oid, listener);
    }
    List<TableChangeFollower> tables = followers(oid);
    for (int i = 0; i < tables.size(); i++) {
      // Decoding overwrites the message, so it is copied if another route of the same table still
      // needs it.
      tables
          .get(i)
          .change(
              type,
              i + 1 < tables.size() ? copy(message) : message,
              Objects.requireNonNull(commit),
              listener);
    }
  }

  private void describe(RelationMessage relation) {
    relations.add(relation);
    followers(relation.oid()).forEach(table -> table.describe(relation));
    justDescribed.add(relation);
  }

  /**
   * Finds out whether a row of this table is in a partition that was just described. The log
   * describes a partition right after its root, and then sends its rows under the root's oid.
   */
  private void noteDescribed(long root, ChangeListener listener) {
    int count = justDescribed.size();
    if (count > 1
        && justDescribed.get(count - 2).oid() == root
        && justDescribed.get(count - 1).oid() != root) {
      RelationMessage leaf = justDescribed.get(count - 1);
      LoggedTransaction writer = Objects.requireNonNull(commit);
      relations.addLeaf(root, leaf, writer);
      followers(root).forEach(table -> table.describeLeaf(leaf));
      followers(leaf.oid()).forEach(table -> table.publishedAsPartition(writer, listener));
    }
    justDescribed.clear();
  }

  List<TableChangeFollower> followers(long oid) {
    return byOid.getOrDefault(oid, List.of());
  }

  private static ByteBuffer copy(ByteBuffer message) {
    return ByteBuffer.allocate(message.remaining()).put(message.duplicate()).flip();
  }
}
