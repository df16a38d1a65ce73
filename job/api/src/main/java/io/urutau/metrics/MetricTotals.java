package io.urutau.metrics;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** Adds up the metric samples of all workers since the run began. This class is thread-safe. */
public final class MetricTotals {
  private final Map<MetricSeries, MetricTotal> totals = new LinkedHashMap<>();
  private final Set<MetricSeries> changed = new LinkedHashSet<>();

  /**
   * Reports a series as zero until it has a sample, so that an alert can see its first increase.
   */
  public synchronized void expect(MetricSeries series) {
    if (totals.putIfAbsent(series, MetricTotal.zero(series)) == null) {
      changed.add(series);
    }
  }

  public synchronized void add(MetricSample sample) {
    expect(sample.series());
    MetricTotal before = Objects.requireNonNull(totals.get(sample.series()));
    MetricTotal after = before.after(sample.value());
    if (!after.equals(before)) {
      totals.put(sample.series(), after);
      changed.add(sample.series());
    }
  }

  public synchronized double value(MetricSeries series) {
    MetricTotal total = totals.get(series);
    return total == null ? 0 : total.value();
  }

  /**
   * Removes the matching series. {@link #takeChanged} returns each of them once more with the value
   * zero, since Flink's registry cannot remove a series.
   */
  public synchronized void forget(Predicate<MetricSeries> gone) {
    totals.keySet().stream().filter(gone).forEach(changed::add);
    totals.keySet().removeIf(gone);
  }

  /** Removes one series, like {@link #forget} but without looking at the others. */
  public synchronized void remove(MetricSeries series) {
    if (totals.remove(series) != null) {
      changed.add(series);
    }
  }

  public synchronized List<MetricTotal> all() {
    return List.copyOf(totals.values());
  }

  /** Returns up to {@code max} series that have changed since this method last returned them. */
  public synchronized List<MetricTotal> takeChanged(int max) {
    List<MetricTotal> taken =
        changed.stream()
            .limit(max)
            .map(series -> totals.getOrDefault(series, MetricTotal.zero(series)))
            .toList();
    taken.forEach(total -> changed.remove(total.series()));
    return taken;
  }

  public synchronized void markAllChanged() {
    changed.addAll(totals.keySet());
  }
}
