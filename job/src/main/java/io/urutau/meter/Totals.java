package io.urutau.meter;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** The figures of all workers, added up since the run began. Any thread may use it. */
public final class Totals {
  private final Map<Series, Total> totals = new LinkedHashMap<>();
  private final Set<Series> changed = new LinkedHashSet<>();

  /** Shows a series as zero until it has a sample, so that its first rise can be alerted on. */
  public synchronized void expect(Series series) {
    if (totals.putIfAbsent(series, Total.zero(series)) == null) {
      changed.add(series);
    }
  }

  public synchronized void add(Sample sample) {
    expect(sample.series());
    Total before = Objects.requireNonNull(totals.get(sample.series()));
    Total after = before.after(sample.value());
    if (!after.equals(before)) {
      totals.put(sample.series(), after);
      changed.add(sample.series());
    }
  }

  public synchronized double value(Series series) {
    Total total = totals.get(series);
    return total == null ? 0 : total.value();
  }

  /** They are given once more, as zero, for a registry that cannot drop a series. */
  public synchronized void forget(Predicate<Series> gone) {
    totals.keySet().stream().filter(gone).forEach(changed::add);
    totals.keySet().removeIf(gone);
  }

  public synchronized List<Total> all() {
    return List.copyOf(totals.values());
  }

  /** Gives at most so many of the series that have changed since they were last given. */
  public synchronized List<Total> takeChanged(int most) {
    List<Total> taken =
        changed.stream()
            .limit(most)
            .map(series -> totals.getOrDefault(series, Total.zero(series)))
            .toList();
    taken.forEach(total -> changed.remove(total.series()));
    return taken;
  }

  public synchronized void markAllChanged() {
    changed.addAll(totals.keySet());
  }
}
