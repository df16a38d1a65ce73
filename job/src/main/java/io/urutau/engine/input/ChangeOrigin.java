package io.urutau.engine.input;

import io.urutau.plan.MetadataColumn;
import io.urutau.plan.Route;
import io.urutau.source.LogReader;
import io.urutau.source.MessageInfo;
import java.time.Instant;
import java.util.Optional;

/** What a log reader said of a change, kept for the time when the change is passed on. */
record ChangeOrigin(
    String transaction, Optional<Instant> commitTime, String phase, Optional<MessageInfo> message) {

  /** The reader's own may hold on to the message's whole value. */
  private record Message(
      int shard,
      long sequence,
      Optional<Instant> time,
      Optional<String> key,
      Optional<String> headers)
      implements MessageInfo {}

  /** That of the change which the reader is giving. */
  static ChangeOrigin of(LogReader log, Route route) {
    return new ChangeOrigin(
        log.transaction(),
        log.commitTime(),
        log.phase(),
        log.message()
            .map(
                message ->
                    new Message(
                        message.shard(),
                        message.sequence(),
                        message.time(),
                        carries(route, MetadataColumn.Origin.MSG_KEY)
                            ? message.key()
                            : Optional.empty(),
                        carries(route, MetadataColumn.Origin.HEADERS)
                            ? message.headers()
                            : Optional.empty())));
  }

  private static boolean carries(Route route, MetadataColumn.Origin origin) {
    return route.metadata().stream().anyMatch(column -> column.from() == origin);
  }
}
