package io.urutau.engine.monitoring;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Keeps each table's lag, throughput and commit time for the last six hours, so that the
 * dashboard's charts are full when a user opens them.
 */
public final class MetricHistory {
  /** The table name that stands for all tables together. */
  public static final String PIPELINE = "";

  /** The longest window that a chart can cover. */
  public static final Duration MAX_WINDOW = Duration.ofHours(6);

  private static final Duration FINE_WINDOW = Duration.ofMinutes(15);
  private static final int VALUES_PER_TABLE = 3;

  private final Map<String, Integer> columns = new HashMap<>();
  private final BitSet used = new BitSet();
  private final Track fine = new Track(5, FINE_WINDOW);
  private final Track coarse = new Track(60, MAX_WINDOW);

  /**
   * One step of a chart: the greatest lag and commit time in that step, and the mean rate of rows.
   */
  public record Point(long ts, float lagS, float rowsRate, float commitLatencyMs) {}

  /** The points of a window, the oldest first. Each covers {@code stepS} seconds. */
  public record Chart(int stepS, List<Point> points) {}

  /** Records the run's status. Call this once a second. */
  public synchronized void add(RunStatusView view, Instant now) {
    column(PIPELINE);
    if (view.tables().stream().anyMatch(table -> !columns.containsKey(table.target()))) {
      freeColumnsOfRemovedTables(view);
    }
    view.tables().forEach(table -> column(table.target()));
    float[] values = new float[used.length() * VALUES_PER_TABLE];
    RunStatusView.PipelineView all = view.pipeline();
    put(values, PIPELINE, all.lagS(), all.rowsRate(), all.commitLatencyMs());
    view.tables()
        .forEach(
            table ->
                put(
                    values,
                    table.target(),
                    Objects.requireNonNullElse(table.lagS(), 0.0),
                    table.rowsRate(),
                    table.commitLatencyMs()));
    fine.add(values, now);
    coarse.add(values, now);
  }

  public synchronized Chart of(String table, Duration window, Instant now) {
    Track track = window.compareTo(FINE_WINDOW) <= 0 ? fine : coarse;
    int at = columns.getOrDefault(table, Integer.MAX_VALUE / VALUES_PER_TABLE) * VALUES_PER_TABLE;
    long from = now.minus(window).toEpochMilli();
    return new Chart(
        track.step,
        track.frames.stream()
            .filter(frame -> frame.millis >= from && at < frame.values.length)
            .map(
                frame ->
                    new Point(
                        frame.millis,
                        frame.values[at],
                        frame.values[at + 1] / frame.samples,
                        frame.values[at + 2]))
            .toList());
  }

  private int column(String table) {
    int column = columns.computeIfAbsent(table, name -> used.nextClearBit(0));
    used.set(column);
    return column;
  }

  /** Frees the columns of tables that are no longer mirrored, so that new tables can use them. */
  private void freeColumnsOfRemovedTables(RunStatusView view) {
    Set<String> gone = new HashSet<>(columns.keySet());
    gone.remove(PIPELINE);
    view.tables().forEach(table -> gone.remove(table.target()));
    for (String table : gone) {
      int column = Objects.requireNonNull(columns.remove(table));
      used.clear(column);
      fine.clear(column);
      coarse.clear(column);
    }
  }

  private void put(float[] values, String table, double lag, double rate, long latency) {
    int at = column(table) * VALUES_PER_TABLE;
    values[at] = (float) lag;
    values[at + 1] = (float) rate;
    values[at + 2] = (float) latency;
  }

  /** One step of a {@link Track}, with three values for each table. */
  private static final class Frame {
    private long millis;
    private int samples;
    private float[] values = {};
  }

  /** The history at one resolution. */
  private static final class Track {
    private final int step;
    private final long maxFrames;
    private final Deque<Frame> frames = new ArrayDeque<>();

    Track(int step, Duration reach) {
      this.step = step;
      this.maxFrames = reach.toSeconds() / step + 1;
    }

    void clear(int column) {
      frames.stream()
          .filter(frame -> column * VALUES_PER_TABLE < frame.values.length)
          .forEach(
              frame ->
                  Arrays.fill(
                      frame.values, column * VALUES_PER_TABLE, (column + 1) * VALUES_PER_TABLE, 0));
    }

    void add(float[] values, Instant now) {
      if (frames.isEmpty() || frames.getLast().samples == step) {
        frames.add(new Frame());
        frames.getLast().millis = now.toEpochMilli();
      }
      if (frames.size() > maxFrames) {
        frames.remove();
      }
      Frame frame = frames.getLast();
      frame.samples++;
      frame.values = Arrays.copyOf(frame.values, values.length);
      for (int at = 0; at < values.length; at++) {
        boolean rate = at % VALUES_PER_TABLE == 1;
        frame.values[at] =
            rate ? frame.values[at] + values[at] : Math.max(frame.values[at], values[at]);
      }
    }
  }
}
