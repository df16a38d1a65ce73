package io.urutau.cli;

import io.urutau.engine.protocol.CopyProgress;
import io.urutau.plan.TableName;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Draws a progress bar for each running copy at the bottom of the terminal. Log lines scroll past
 * above the bars.
 */
final class CopyProgressBars implements AutoCloseable {
  private static final int MAX_BARS = 8;
  private static final int BAR_WIDTH = 16;
  private static final int NAME_WIDTH = 22;
  private static final String NO_WRAP = "\033[?7l";
  private static final String WRAP = "\033[?7h";

  private final PrintStream terminal;
  private final boolean enabled;
  private final Map<TableName, CopyStart> starts = new HashMap<>();
  private int linesShown;

  private record CopyStart(long nanos, long rows, long latestRows) {}

  CopyProgressBars(PrintStream terminal, boolean enabled) {
    this.terminal = terminal;
    this.enabled = enabled;
  }

  /**
   * Creates bars that are drawn only if the process has a terminal. In that case they replace
   * {@code System.err} until they are closed.
   */
  // Up to Java 21, a null console is the only sign that there is no terminal.
  @SuppressWarnings("SystemConsoleNull")
  static CopyProgressBars onTerminal() {
    boolean interactive = System.console() != null && !"dumb".equals(System.getenv("TERM"));
    CopyProgressBars bars = new CopyProgressBars(System.err, interactive);
    if (interactive) {
      System.setErr(
          new PrintStream(bars.terminal, true) {
            @Override
            public void write(byte[] bytes, int offset, int length) {
              bars.printAbove(bytes, offset, length);
            }
          });
    }
    return bars;
  }

  synchronized void show(List<CopyProgress> copies) {
    if (!enabled || (copies.isEmpty() && linesShown == 0)) {
      return;
    }
    List<String> lines = lines(copies, System.nanoTime());
    erase();
    lines.forEach(line -> terminal.println(NO_WRAP + line + WRAP));
    linesShown = lines.size();
  }

  /** A table can be copied at any time in a run, and again, so each copy has a start of its own. */
  List<String> lines(List<CopyProgress> copies, long nanos) {
    Map<TableName, CopyStart> earlier = Map.copyOf(starts);
    starts.clear();
    List<String> lines = new ArrayList<>();
    for (CopyProgress copy : copies) {
      if (copy.estimatedRows() + copy.rows() > 0 && lines.size() < MAX_BARS) {
        CopyStart known = earlier.get(copy.target());
        CopyStart start =
            known != null && known.latestRows() <= copy.rows()
                ? new CopyStart(known.nanos(), known.rows(), copy.rows())
                : new CopyStart(nanos, copy.rows(), copy.rows());
        starts.put(copy.target(), start);
        double seconds = Math.max(1, nanos - start.nanos()) / 1e9;
        lines.add(line(copy, (copy.rows() - start.rows()) / seconds));
      }
    }
    if (copies.size() > lines.size()) {
      lines.add((copies.size() - lines.size()) + " waiting to be copied");
    }
    return lines;
  }

  static String line(CopyProgress copy, double rowsPerSecond) {
    long total = Math.max(copy.estimatedRows(), copy.rows());
    // The total is only an estimate, so a bar stops at 99% and disappears when its copy ends.
    double part = Math.min(0.99, (double) copy.rows() / total);
    int filled = (int) Math.round(part * BAR_WIDTH);
    String left =
        rowsPerSecond > 0 && total > copy.rows()
            ? HumanUnits.duration(
                    Duration.ofSeconds((long) ((total - copy.rows()) / rowsPerSecond) + 1))
                + " left"
            : "";
    return String.format(
        Locale.ROOT,
        "%-" + NAME_WIDTH + "s %s %3.0f%% %6s rows %6s/s  %s",
        copy.target(),
        "█".repeat(filled) + "░".repeat(BAR_WIDTH - filled),
        part * 100,
        HumanUnits.count(copy.rows()),
        HumanUnits.count((long) rowsPerSecond),
        left);
  }

  @Override
  public synchronized void close() {
    erase();
    System.setErr(terminal);
  }

  private synchronized void printAbove(byte[] bytes, int offset, int length) {
    erase();
    terminal.write(bytes, offset, length);
  }

  private void erase() {
    if (linesShown > 0) {
      terminal.print("\033[" + linesShown + "F\033[J");
      linesShown = 0;
    }
  }
}
