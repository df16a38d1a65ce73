package io.urutau.engine.watch;

import io.urutau.event.Level;
import io.urutau.journal.LogEntry;
import io.urutau.journal.LogStyle;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The latest entries. Each level has places of its own, so that a day of commits does not push out
 * the one warning. Any thread may use it.
 */
public final class Recent {
  /** Of the events of each level, and of the lines of each. */
  public static final int KEPT = 1_000;

  private final LogStyle style;
  private final Shelves events = new Shelves();
  private final Shelves lines = new Shelves();
  private long count;

  /**
   * An entry with its place in the run's order.
   *
   * @param isLine whether the log shows it
   */
  public record Numbered(long id, LogEntry entry, boolean isLine) {
    public boolean isEvent() {
      return entry.type() != null;
    }
  }

  public Recent(LogStyle style) {
    this.style = style;
  }

  public synchronized Numbered add(LogEntry entry) {
    Numbered numbered = new Numbered(++count, entry, style.shows(entry.level()));
    if (numbered.isEvent()) {
      events.add(numbered);
    }
    if (numbered.isLine()) {
      lines.add(numbered);
    }
    return numbered;
  }

  /** The newest first. */
  public synchronized List<Numbered> events(Predicate<LogEntry> wanted, int most) {
    return events.newest(wanted, most);
  }

  /** The newest first. */
  public synchronized List<Numbered> lines(Predicate<LogEntry> wanted, int most) {
    return lines.newest(wanted, most);
  }

  private static final class Shelves {
    private final Map<Level, Deque<Numbered>> byLevel = new EnumMap<>(Level.class);

    void add(Numbered entry) {
      Deque<Numbered> shelf =
          byLevel.computeIfAbsent(entry.entry().level(), level -> new ArrayDeque<>());
      shelf.add(entry);
      if (shelf.size() > KEPT) {
        shelf.remove();
      }
    }

    List<Numbered> newest(Predicate<LogEntry> wanted, int most) {
      return byLevel.values().stream()
          .flatMap(Deque::stream)
          .filter(each -> wanted.test(each.entry()))
          .sorted(Comparator.comparingLong(Numbered::id).reversed())
          .limit(most)
          .toList();
    }
  }
}
