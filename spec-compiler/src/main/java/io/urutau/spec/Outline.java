package io.urutau.spec;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Optional;

/**
 * What a spec asks of the place where it runs.
 *
 * @param claim what it takes of its source, which no other pipeline may
 * @param needsSinkUri whether {@code sink.uri} is left to its variable
 * @param maintenance the shortest interval of any table's maintenance
 */
public record Outline(
    Optional<Claim> claim, boolean needsSinkUri, Workers workers, Optional<Duration> maintenance) {

  /** A key's path, such as {@code source.slotName}, and its value. */
  public record Claim(String key, String value) {}

  /** The most that any table asks for. */
  public record Workers(long number, long max, Optional<BigDecimal> cpu, Optional<Long> memory) {}
}
