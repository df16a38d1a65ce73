package io.urutau.engine.polling;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.urutau.plan.TableName;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.SourceCodes;
import io.urutau.storage.StateJson;
import io.urutau.storage.StoredAs;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A position in a database's log, combined with the progress of the polls of its polled tables.
 *
 * @param log null if the position is only that of polled tables
 * @param polledAt the database's time, in microseconds, at or after which every polled table has
 *     begun a poll that is complete; 0 if the position is only one in the log
 * @param lowerBounds where each polled table's next poll begins, by table name
 * @param laterPolls when a table's last complete poll began, if that is after {@code polledAt}
 */
record PollPosition(
    @Nullable LogPosition log,
    long polledAt,
    Map<String, PollLowerBound> lowerBounds,
    Map<String, Long> laterPolls)
    implements LogPosition {
  private record StoredPollPosition(
      @StoredAs("log") @Nullable String log,
      @StoredAs("polledAt") long polledAt,
      @StoredAs("floors") Map<String, PollLowerBound> lowerBounds,
      @StoredAs(value = "laterPolls", optional = true) @Nullable Map<String, Long> laterPolls) {}

  PollPosition(@Nullable LogPosition log, long polledAt, Map<String, PollLowerBound> lowerBounds) {
    this(log, polledAt, lowerBounds, Map.of());
  }

  static PollPosition ofLog(LogPosition log) {
    return new PollPosition(log, 0, Map.of());
  }

  /** Returns a position of the connector's own type. The position must have one. */
  static LogPosition inLog(LogPosition position) {
    return Objects.requireNonNull(((PollPosition) position).log());
  }

  static FollowedTable inLog(FollowedTable table) {
    return new FollowedTable(table.table(), inLog(table.position()), table.whole());
  }

  static PollPosition parse(String token, Function<String, LogPosition> logs) {
    if (!token.startsWith("{")) {
      return ofLog(logs.apply(token));
    }
    try {
      StoredPollPosition stored =
          StateJson.readPart(token, StoredPollPosition.class, "a polled table");
      return new PollPosition(
          stored.log() == null ? null : logs.apply(stored.log()),
          stored.polledAt(),
          Map.copyOf(stored.lowerBounds()),
          stored.laterPolls() == null ? Map.of() : Map.copyOf(stored.laterPolls()));
    } catch (JsonProcessingException e) {
      throw SourceCodes.BAD_POSITION.error(token, "the position of a polled table").because(e);
    }
  }

  PollPosition withLog(@Nullable LogPosition next) {
    return new PollPosition(next, polledAt, lowerBounds, laterPolls);
  }

  /** Returns a time at or after which the table has begun a poll that is complete. */
  long timeOf(String table) {
    return laterPolls.getOrDefault(table, polledAt);
  }

  @Override
  public boolean covers(LogPosition other) {
    PollPosition that = (PollPosition) other;
    return polledAt >= that.polledAt
        && that.laterPolls.keySet().stream().allMatch(table -> timeOf(table) >= that.timeOf(table))
        && (that.log == null || (log != null && log.covers(that.log)));
  }

  @Override
  public boolean covers(LogPosition other, TableName table) {
    PollPosition that = (PollPosition) other;
    String name = table.toString();
    return (log == null || lowerBounds.containsKey(name) || that.lowerBounds.containsKey(name))
        ? timeOf(name) >= that.timeOf(name)
        : that.log == null || log.covers(that.log);
  }

  @Override
  public LogPosition latest(LogPosition other) {
    return merge(
        (PollPosition) other,
        LogPosition::latest,
        Math::max,
        BinaryOperator.maxBy(PollLowerBound.ORDER));
  }

  @Override
  public LogPosition earliest(LogPosition other) {
    return merge(
        (PollPosition) other,
        LogPosition::earliest,
        Math::min,
        BinaryOperator.minBy(PollLowerBound.ORDER));
  }

  @Override
  public LogPosition only(TableName table) {
    PollLowerBound lowerBound = lowerBounds.get(table.toString());
    return lowerBound == null
        ? new PollPosition(log, 0, Map.of())
        : new PollPosition(null, timeOf(table.toString()), Map.of(table.toString(), lowerBound));
  }

  /**
   * Returns the log's label, or else the time of the last poll. That time is not a valid token, as
   * a label should be, but a polled table never resumes from a label.
   */
  @Override
  public String label() {
    return log != null
        ? log.label()
        : "polled at " + Instant.EPOCH.plus(polledAt, ChronoUnit.MICROS);
  }

  @Override
  public String token() {
    return log != null && polledAt == 0
        ? log.token()
        : StateJson.write(
            new StoredPollPosition(
                log == null ? null : log.token(),
                polledAt,
                new TreeMap<>(lowerBounds),
                laterPolls.isEmpty() ? null : new TreeMap<>(laterPolls)));
  }

  private PollPosition merge(
      PollPosition that,
      BinaryOperator<LogPosition> logs,
      BinaryOperator<Long> times,
      BinaryOperator<PollLowerBound> choice) {
    Map<String, PollLowerBound> both = new HashMap<>(lowerBounds);
    that.lowerBounds.forEach((table, lowerBound) -> both.merge(table, lowerBound, choice));
    long time = mergeTimes(polledAt, that.polledAt, times);
    Map<String, Long> later = new HashMap<>();
    both.keySet()
        .forEach(table -> later.put(table, mergeTimes(timeOf(table), that.timeOf(table), times)));
    later.values().removeIf(own -> own <= time);
    return new PollPosition(
        Stream.of(Optional.ofNullable(log), Optional.ofNullable(that.log))
            .flatMap(Optional::stream)
            .reduce(logs)
            .orElse(null),
        time,
        both,
        later);
  }

  /** The time 0 is that of a position in the log alone, which says nothing about polls. */
  private static long mergeTimes(long one, long other, BinaryOperator<Long> choice) {
    return one == 0 || other == 0 ? Math.max(one, other) : choice.apply(one, other);
  }
}
