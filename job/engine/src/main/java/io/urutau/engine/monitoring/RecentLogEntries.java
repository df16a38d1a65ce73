package io.urutau.engine.monitoring;

import io.urutau.error.LogLevel;
import io.urutau.logging.LogEntry;
import io.urutau.logging.LogSettings;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Keeps a run's latest log entries for the dashboard and the API. Each level has its own limit, so
 * that a day of commits does not push out a single warning. Any thread may use it.
 */
public final class RecentLogEntries {
  /** How many events, and how many log lines, are kept for each level. */
  public static final int KEPT = 1_000;

  private final LogSettings settings;
  private final EntriesByLevel events = new EntriesByLevel();
  private final EntriesByLevel lines = new EntriesByLevel();
  private long count;

  /**
   * An entry with its sequence number in the run.
   *
   * @param isLine whether the log's level lets it be printed
   */
  public record NumberedEntry(long id, LogEntry entry, boolean isLine) {
    public boolean isEvent() {
      return entry.type() != null;
    }
  }

  public RecentLogEntries(LogSettings settings) {
    this.settings = settings;
  }

  public synchronized NumberedEntry add(LogEntry entry) {
    NumberedEntry numbered = new NumberedEntry(++count, entry, settings.shows(entry.level()));
    if (numbered.isEvent()) {
      events.add(numbered);
    }
    if (numbered.isLine()) {
      lines.add(numbered);
    }
    return numbered;
  }

  /** Returns the matching events, the newest first. */
  public synchronized List<NumberedEntry> events(Predicate<NumberedEntry> wanted, int limit) {
    return events.newest(wanted, limit);
  }

  /** Returns the types of all events that are kept, in alphabetical order. */
  public synchronized List<String> eventTypes() {
    return events.byLevel.values().stream()
        .flatMap(Deque::stream)
        .map(each -> String.valueOf(each.entry().type()))
        .distinct()
        .sorted()
        .toList();
  }

  /** Returns the matching log lines, the newest first. */
  public synchronized List<NumberedEntry> lines(Predicate<NumberedEntry> wanted, int limit) {
    return lines.newest(wanted, limit);
  }

  private static final class EntriesByLevel {
    private final Map<LogLevel, Deque<NumberedEntry>> byLevel = new EnumMap<>(LogLevel.class);

    void add(NumberedEntry entry) {
      Deque<NumberedEntry> entries =
          byLevel.computeIfAbsent(entry.entry().level(), level -> new ArrayDeque<>());
      entries.add(entry);
      if (entries.size() > KEPT) {
        entries.remove();
      }
    }

    List<NumberedEntry> newest(Predicate<NumberedEntry> wanted, int limit) {
      return byLevel.values().stream()
          .flatMap(Deque::stream)
          .filter(wanted)
          .sorted(Comparator.comparingLong(NumberedEntry::id).reversed())
          .limit(limit)
          .toList();
    }
  }
}
