package io.urutau.engine.shape;

import io.urutau.source.LogReader;
import io.urutau.source.MessageInfo;
import io.urutau.state.Contents;
import java.time.Instant;
import java.util.Optional;

/** Where a row comes from, for its metadata columns. Asked only if the table has such a column. */
public interface Provenance {
  String phase();

  /** The position of its transaction, or the one that a copy began at. */
  String position();

  Optional<Instant> commitTime();

  default Optional<MessageInfo> message() {
    return Optional.empty();
  }

  /** That of the change which the reader is giving. */
  static Provenance stream(LogReader log) {
    return new Provenance() {
      @Override
      public String phase() {
        return log.phase();
      }

      @Override
      public Optional<MessageInfo> message() {
        return log.message();
      }

      @Override
      public String position() {
        return log.transaction();
      }

      @Override
      public Optional<Instant> commitTime() {
        return log.commitTime();
      }
    };
  }

  /** That of the rows of a copy. */
  static Provenance copy(Contents staged) {
    return new Provenance() {
      @Override
      public String phase() {
        return "snapshot";
      }

      @Override
      public String position() {
        return staged.position().label();
      }

      @Override
      public Optional<Instant> commitTime() {
        return Optional.empty();
      }
    };
  }
}
