package io.urutau.engine.polling;

import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.ForwardingChangeListener;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.TransactionIdentity;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Merges a database's log and the polls of its polled tables into one {@link LogReader}. A pipeline
 * may have only the log, or only polls.
 */
final class PollingLogReader implements LogReader {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(20);

  private final @Nullable LogReader log;
  private final @Nullable RunningPolls polls;
  private final PolledTables polledTables;

  /** For each index of the inner log reader, the table's index among all tables. */
  private final List<Integer> logged = new ArrayList<>();

  private int tableCount;
  private boolean polling;

  /** A transaction of the inner log, which is compared with {@link PollPosition}s. */
  private record LoggedTransaction(TransactionIdentity inner) implements TransactionIdentity {
    @Override
    public boolean isInCopyAt(LogPosition position) {
      return inner.isInCopyAt(PollPosition.inLog(position));
    }
  }

  /** Creates the reader. {@code log} already follows those of the tables that are not polled. */
  PollingLogReader(
      @Nullable LogReader log,
      @Nullable RunningPolls polls,
      PolledTables polledTables,
      List<FollowedTable> tables) {
    this.log = log;
    this.polls = polls;
    this.polledTables = polledTables;
    tables.forEach(this::add);
  }

  @Override
  public boolean read(ChangeListener listener) throws InterruptedException {
    boolean any = false;
    if (polls != null) {
      polling = true;
      any = polls.drain(listener, log == null ? POLL_TIMEOUT : Duration.ZERO);
      polling = false;
    }
    return (log != null && log.read(renumbering(listener))) || any;
  }

  @Override
  public void follow(List<FollowedTable> added) {
    added.forEach(this::add);
    List<FollowedTable> ofLog = polledTables.loggedOnly(added);
    if (!ofLog.isEmpty()) {
      Objects.requireNonNull(log).follow(ofLog);
    }
  }

  @Override
  public void unfollow(int table) {
    if (inLog(table) >= 0) {
      Objects.requireNonNull(log).unfollow(inLog(table));
    } else {
      Objects.requireNonNull(polls).remove(table);
    }
  }

  /** A polled table is never passed, because its polls begin at its own lower bound. */
  @Override
  public boolean hasPassed(FollowedTable table) {
    return !polledTables.isPolled(table.table())
        && Objects.requireNonNull(log).hasPassed(PollPosition.inLog(table));
  }

  @Override
  public boolean inTransaction() {
    return log != null && log.inTransaction();
  }

  @Override
  public LogPosition position() {
    LogPosition inLog = log == null ? null : log.position();
    return polls == null ? new PollPosition(inLog, 0, Map.of()) : polls.position(inLog);
  }

  @Override
  public Optional<LogPosition> head() {
    return Optional.ofNullable(log).flatMap(LogReader::head).map(PollPosition::ofLog);
  }

  @Override
  public String transaction() {
    return log == null || polling
        ? Objects.requireNonNull(polls).position(null).label()
        : log.transaction();
  }

  @Override
  public TransactionIdentity transactionIdentity() {
    return new LoggedTransaction(Objects.requireNonNull(log).transactionIdentity());
  }

  @Override
  public Optional<Instant> commitTime() {
    return log == null || polling ? Optional.empty() : log.commitTime();
  }

  @Override
  public String phase() {
    return log == null || polling ? "incremental" : log.phase();
  }

  @Override
  public void noteTransaction() {
    if (log != null && !polling) {
      log.noteTransaction();
    }
  }

  @Override
  public void awaitNoted() {
    if (log != null) {
      log.awaitNoted();
    }
  }

  @Override
  public void checkUnlogged(ChangeListener listener) {
    if (log != null) {
      log.checkUnlogged(renumbering(listener));
    }
  }

  @Override
  public boolean wantsCheck() {
    return log != null && log.wantsCheck();
  }

  @Override
  public boolean isExact(int table) {
    return log == null || inLog(table) < 0 || log.isExact(inLog(table));
  }

  @Override
  public void published(int table) {
    if (log != null && inLog(table) >= 0) {
      log.published(inLog(table));
    }
  }

  @Override
  public void skipThrough(int table, LogPosition position) {
    Objects.requireNonNull(log)
        .skipThrough(inLog(table), Objects.requireNonNull(((PollPosition) position).log()));
  }

  @Override
  public void confirm(LogPosition position) {
    if (log != null) {
      log.confirm(Objects.requireNonNull(((PollPosition) position).log()));
    }
  }

  @Override
  public void keepAlive() {
    if (log != null) {
      log.keepAlive();
    }
  }

  @Override
  public void close() {
    if (polls != null) {
      polls.close();
    }
    if (log != null) {
      log.close();
    }
  }

  /**
   * Returns the table's index in the inner log reader, or a negative number if the table is polled.
   */
  private int inLog(int table) {
    return Collections.binarySearch(logged, table);
  }

  private void add(FollowedTable table) {
    if (polledTables.isPolled(table.table())) {
      Objects.requireNonNull(polls).add(tableCount, table);
    } else {
      logged.add(tableCount);
    }
    tableCount++;
  }

  private ChangeListener renumbering(ChangeListener listener) {
    return polls == null ? listener : new ForwardingChangeListener(listener, logged::get);
  }
}
