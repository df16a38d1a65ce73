package io.urutau.engine.enrich;

import io.urutau.plan.MetadataColumn;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TableRoute;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.MessageInfo;
import io.urutau.source.TransactionIdentity;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The metadata of a change that is held back, such as its transaction and its commit time. The log
 * reader will have moved on by the time that the change is delivered.
 *
 * @param identity null unless the table is copied from a consistent snapshot
 */
record SavedChangeOrigin(
    String transaction,
    @Nullable TransactionIdentity identity,
    Optional<Instant> commitTime,
    String phase,
    Optional<MessageInfo> message) {

  /**
   * A copy of a message's metadata. The reader's own object may keep the whole message in memory.
   */
  private record SavedMessageInfo(
      int shard,
      long sequence,
      Optional<Instant> time,
      Optional<String> key,
      Optional<String> headers)
      implements MessageInfo {}

  /** Saves the metadata of the change that the reader is delivering now. */
  static SavedChangeOrigin of(LogReader log, TableRoute route) {
    return new SavedChangeOrigin(
        log.transaction(),
        hasSnapshots(route) ? log.transactionIdentity() : null,
        log.commitTime(),
        log.phase(),
        log.message()
            .map(
                message ->
                    new SavedMessageInfo(
                        message.shard(),
                        message.sequence(),
                        message.time(),
                        needs(route, MetadataColumn.Origin.MSG_KEY)
                            ? message.key()
                            : Optional.empty(),
                        needs(route, MetadataColumn.Origin.HEADERS)
                            ? message.headers()
                            : Optional.empty())));
  }

  /** Whether a copy at this position has the change. */
  boolean isInCopyAt(LogPosition position) {
    return identity != null && identity.isInCopyAt(position);
  }

  private static boolean hasSnapshots(TableRoute route) {
    return !route.source().namesTopic() && route.delivery().consistentCopy();
  }

  /** The dead letter of a value has its message's key and headers. */
  private static boolean needs(TableRoute route, MetadataColumn.Origin origin) {
    return route.policies().deadLetters() == TablePolicies.DeadLetters.VALUES
        || route.metadata().stream().anyMatch(column -> column.from() == origin);
  }
}
