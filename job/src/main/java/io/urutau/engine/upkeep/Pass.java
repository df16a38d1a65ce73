package io.urutau.engine.upkeep;

import io.urutau.engine.EngineCodes;
import io.urutau.event.Code;
import io.urutau.event.Event;
import io.urutau.event.UrutauException;
import io.urutau.plan.Tick;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.Upkeep;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How one pass of maintenance went. One that failed may have done a part of its work.
 *
 * @param counts the {@link Tick#figures} that are not zero
 */
public record Pass(Map<String, Long> counts, @Nullable UrutauException failure) {

  /** Makes a pass. */
  public static Pass of(Upkeep upkeep) {
    Map<String, Long> counts = new HashMap<>();
    UrutauException failure = null;
    try {
      upkeep.pass((figure, count) -> counts.merge(figure, count, Long::sum));
    } catch (UrutauException e) {
      failure = e;
    } catch (RuntimeException | Error e) {
      failure = EngineCodes.UNEXPECTED.error(e).because(e);
    }
    counts.values().removeIf(count -> count == 0);
    return new Pass(counts, failure);
  }

  /** Whether the table had to be left alone, which is no fault of the pass. */
  public boolean wasPutOff() {
    return failure != null && failure.code().outcome() == Code.Outcome.WARN;
  }

  /** What keeps the table unmaintained until someone sees to it, if anything. */
  @Nullable Event trouble() {
    return failure != null && (!wasPutOff() || failure.is(SinkCodes.SUSPENDED))
        ? failure.event()
        : null;
  }

  /** The figures in words, such as "3 snapshots removed". */
  public String describe(Tick tick) {
    if (counts.isEmpty()) {
      return "nothing to do";
    }
    return tick.figures().stream()
        .map(
            figure ->
                String.format(
                    Locale.US,
                    "%,d %s",
                    counts.getOrDefault(figure, 0L),
                    figure.replace("_total", "").replace('_', ' ')))
        .collect(Collectors.joining(", "));
  }

  void rethrow() {
    if (failure != null) {
      throw failure;
    }
  }
}
