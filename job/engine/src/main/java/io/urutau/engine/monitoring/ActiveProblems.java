package io.urutau.engine.monitoring;

import io.urutau.engine.monitoring.RunStatusView.ProblemView;
import io.urutau.error.CodedEvent;
import io.urutau.error.ErrorCode;
import io.urutau.error.LogLevel;
import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.state.StoredError;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The problems that a run has now, such as an outage or a lagging table. Each is kept under its
 * topic and table until it is cleared.
 */
final class ActiveProblems {
  private static final Log LOG = Log.of(ActiveProblems.class);

  /** A group names this many of its tables. Each table's own status has all of its problems. */
  private static final int MAX_NAMED = 10;

  private final Map<ProblemSubject, ProblemView> active = new HashMap<>();

  /**
   * What a problem is about. An earlier topic may be the cause of a later one, so problems are
   * listed in this order.
   */
  enum ProblemTopic {
    END,
    WORKERS,
    OUTAGE,
    STANDSTILL,
    TABLE,
    SKIPPED,
    COMMIT,
    COPY,
    SOURCE,
    MAINTENANCE,
    LAG
  }

  private record ProblemSubject(ProblemTopic topic, @Nullable TableName table, String part) {}

  /**
   * Records a problem, or clears it if {@code event} is null. {@code part} tells apart several
   * problems of one topic and table.
   */
  void set(
      ProblemTopic topic,
      @Nullable TableName table,
      String part,
      @Nullable CodedEvent event,
      Instant now) {
    if (event == null) {
      active.remove(new ProblemSubject(topic, table, part));
    } else {
      ErrorCode code = event.code();
      put(
          new ProblemSubject(topic, table, part),
          new StoredError(code.id(), event.message(), event.fix()),
          code.level(),
          code.cause(),
          now);
    }
  }

  /** Records a problem of which only the stored form is known. */
  void setStored(
      ProblemTopic topic,
      @Nullable TableName table,
      StoredError error,
      LogLevel level,
      String cause,
      Instant since) {
    put(
        new ProblemSubject(topic, table, table == null ? error.message() : ""),
        error,
        level,
        cause,
        since);
  }

  /** Records or clears a problem that no other code logs, and logs it when it is new. */
  void setAndLog(
      ProblemTopic topic, @Nullable TableName table, @Nullable CodedEvent event, Instant now) {
    if (event != null && !active.containsKey(new ProblemSubject(topic, table, ""))) {
      LOG.event(event);
    }
    set(topic, table, "", event, now);
  }

  void clear(ProblemTopic topic) {
    active.keySet().removeIf(subject -> subject.topic() == topic);
  }

  void clear(ProblemTopic topic, TableName table) {
    active.remove(new ProblemSubject(topic, table, ""));
  }

  /** Drops all problems of these tables. */
  void forget(Set<TableName> tables) {
    active
        .keySet()
        .removeIf(subject -> subject.table() != null && tables.contains(subject.table()));
  }

  boolean has(ProblemTopic topic) {
    return active.keySet().stream().anyMatch(subject -> subject.topic() == topic);
  }

  /** Returns the problems of each table that has any. A message that repeats is listed once. */
  Map<String, List<ProblemView>> byTable() {
    Map<String, List<ProblemView>> tables = new HashMap<>();
    for (ProblemView problem : sorted()) {
      if (problem.table() != null) {
        List<ProblemView> own = tables.computeIfAbsent(problem.table(), name -> new ArrayList<>());
        if (own.stream().noneMatch(other -> other.message().equals(problem.message()))) {
          own.add(problem);
        }
      }
    }
    return tables;
  }

  /**
   * Lists the problems by topic, and the oldest first within each. Those of one topic and code make
   * one group. A message that several groups share, as in one outage, is listed once.
   */
  List<ProblemView> grouped() {
    Map<String, List<ProblemView>> groups = new LinkedHashMap<>();
    for (ProblemView problem : sorted()) {
      String key =
          problem.topic() + problem.code() + (problem.table() == null ? problem.message() : "");
      groups.computeIfAbsent(key, unused -> new ArrayList<>()).add(problem);
    }
    Set<String> messages = new HashSet<>();
    return groups.values().stream()
        .map(ActiveProblems::merge)
        .filter(group -> messages.add(group.message()))
        .toList();
  }

  private static ProblemView merge(List<ProblemView> group) {
    ProblemView oldest = group.get(0);
    List<String> tables =
        group.stream().flatMap(each -> each.tables().stream()).distinct().toList();
    return new ProblemView(
        oldest.topic(),
        oldest.code(),
        group.stream().map(ProblemView::level).max(Comparator.naturalOrder()).orElseThrow(),
        oldest.table(),
        oldest.message(),
        oldest.cause(),
        oldest.fix(),
        oldest.since(),
        tables.size(),
        tables.stream().limit(MAX_NAMED).toList());
  }

  private List<ProblemView> sorted() {
    return active.entrySet().stream()
        .sorted(
            Comparator.comparing(
                    (Map.Entry<ProblemSubject, ProblemView> each) -> each.getKey().topic())
                .thenComparing(each -> each.getValue().since())
                .thenComparing(each -> each.getValue().message()))
        .map(Map.Entry::getValue)
        .toList();
  }

  private void put(
      ProblemSubject subject, StoredError error, LogLevel level, String cause, Instant since) {
    ProblemView before = active.get(subject);
    String table = subject.table() == null ? null : subject.table().toString();
    List<String> tables = table == null ? List.of() : List.of(table);
    active.put(
        subject,
        new ProblemView(
            subject.topic().name().toLowerCase(Locale.ROOT),
            error.code(),
            level,
            table,
            error.message(),
            cause,
            error.fix(),
            before == null ? since : before.since(),
            tables.size(),
            tables));
  }
}
