package io.urutau.engine.coordinator;

import io.urutau.engine.protocol.News;
import io.urutau.event.UrutauException;
import io.urutau.journal.Log;
import io.urutau.meter.Metric;
import io.urutau.source.Source;
import java.time.Duration;
import java.util.function.Consumer;

/** Asks the source now and then how much log it keeps, also while no epoch can open. */
record Retention(Source source, Agenda.Scope agenda, Consumer<News> news) {
  private static final Log LOG = Log.of(Retention.class);
  private static final Duration FIRST_LOOK = Duration.ofSeconds(3);
  private static final Duration INTERVAL = Duration.ofSeconds(30);

  void start() {
    agenda.later(FIRST_LOOK, () -> agenda.inBackground(this::watch));
  }

  private void watch() throws InterruptedException {
    while (true) {
      try {
        source
            .retainedLogBytes()
            .ifPresent(
                bytes -> news.accept(new News.Counted(Metric.RETAINED_LOG.sample((double) bytes))));
      } catch (UrutauException e) {
        LOG.debug("the size of the retained log is unknown: {}", e.getMessage());
      }
      Thread.sleep(INTERVAL.toMillis());
    }
  }
}
