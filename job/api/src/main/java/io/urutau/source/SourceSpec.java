package io.urutau.source;

import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.plan.Secret;
import io.urutau.plan.SourceSettings;
import java.net.URI;
import java.util.List;
import java.util.Optional;

/**
 * Declares a source connector's keys in pipeline.yaml, and checks the rules between them. It must
 * load without the connector's client library, because the Kubernetes webhook validates specs with
 * it.
 *
 * <p>A database implements {@link DatabaseSpec}, and a broker implements {@link MessageSourceSpec}.
 */
public interface SourceSpec {
  /** The usual key for a source's address. A source that accepts it lists it in {@link #keys}. */
  SpecKey<Secret> URI =
      SpecKey.of("uri", ScalarTypes.SECRET, "the server and the login, or the brokers")
          .orVariable("URUTAU_SOURCE_URI");

  /** A key that every source has. */
  SpecKey<Long> MAX_RECONNECT_ATTEMPTS =
      SpecKey.of(
          "maxReconnectAttempts",
          ScalarTypes.number(1, Integer.MAX_VALUE),
          "attempts in a row after which a run gives up on the source; by default it never does");

  /** Returns the connector's keys under {@code source}, apart from those that every source has. */
  List<SpecKey<?>> keys();

  /**
   * Checks the keys against each other, and builds the settings. Each value has already been
   * checked against its key's type.
   *
   * @return the settings. It may be empty if a problem was reported to {@link SpecSection#at}
   */
  Optional<SourceSettings> compile(SpecSection source, SourceContext context);

  /**
   * Returns the limit on attempts to reconnect. Override this if the source has a second key for
   * it.
   */
  default Optional<Long> maxReconnectAttempts(SpecSection source) {
    return source.value(MAX_RECONNECT_ATTEMPTS);
  }

  /**
   * Returns what is wrong with a table's {@code bootstrap.position}, as a clause that starts with
   * "must be", or empty if it is valid.
   */
  default Optional<String> positionProblem(String position, String table) {
    return Optional.empty();
  }

  /**
   * Returns what the pipeline uses on the server that no other pipeline may use too, such as a
   * replication slot.
   */
  default Optional<Claim> claim(SpecSection source, Optional<String> pipeline) {
    return Optional.empty();
  }

  /** Whether the spec omits {@link #URI}, so that its environment variable must be set. */
  default boolean needsUriVariable(SpecSection source) {
    return keys().contains(URI) && !source.isWritten(URI);
  }

  /**
   * What a source needs to know of the rest of the spec.
   *
   * @param pipeline the pipeline's original name, which a rename does not change
   * @param readsLog false if every table is polled
   */
  record SourceContext(String pipeline, boolean readsLog) {}

  /**
   * Something that only one pipeline may use: a key's path, such as {@code source.slotName}, and
   * its value.
   */
  record Claim(String key, String value) {}

  /**
   * Whether the spec has the source report messages to {@link ChangeListener#deadLetter}, so that
   * each target needs a table of dead letters.
   */
  default boolean sendsDeadLetters(SpecSection source) {
    return false;
  }
}
