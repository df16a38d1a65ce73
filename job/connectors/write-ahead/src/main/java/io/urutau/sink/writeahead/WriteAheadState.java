package io.urutau.sink.writeahead;

import io.urutau.state.StoredDeclaration;
import io.urutau.state.TableState;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The part of a target's stored record that {@link WriteAheadProtocol} needs. The sink adds the
 * steps of the last commit, in a form of its own.
 *
 * @param <S> the sink's record itself
 */
public interface WriteAheadState<S> {
  /** The state of the last commit that was stored, whether or not its steps are done. */
  TableState state();

  /** The only run and epoch that may store the next commit. */
  String owner();

  /** Returns this record with another owner. */
  S ownedBy(String author);

  /** The spec's settings that were stored last. */
  Optional<StoredDeclaration> latestDeclaration();

  /** Returns this record with a new latest declaration, and with its steps unchanged. */
  S withDeclaration(StoredDeclaration next);

  /** Returns this record with the time since which its source is gone, or without one if null. */
  S withSourceDropped(@Nullable Instant since);

  /** The time that {@link WriteAheadProtocol#markSourceDropped} stored, if any. */
  @Nullable Instant sourceDropped();
}
