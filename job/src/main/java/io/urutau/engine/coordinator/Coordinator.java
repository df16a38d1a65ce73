package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.Run;
import io.urutau.engine.input.Sources;
import io.urutau.engine.protocol.CopyProgress;
import io.urutau.engine.protocol.News;
import io.urutau.engine.protocol.Order;
import io.urutau.engine.protocol.Report;
import io.urutau.event.UrutauException;
import io.urutau.journal.Journal;
import io.urutau.journal.Log;
import io.urutau.journal.Milestone;
import io.urutau.plan.TableName;
import io.urutau.sink.Sink;
import io.urutau.source.Position;
import io.urutau.source.Source;
import io.urutau.state.Recopy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an epoch open for as long as the run lasts. Whatever goes wrong ends the epoch: then the
 * run either stops, or waits and opens the next from the destination. Any thread may call it.
 */
public final class Coordinator implements AutoCloseable {
  private static final Log LOG = Log.of(Coordinator.class);

  /** Less than the 30 s that Kubernetes waits before it kills. */
  public static final Duration DRAIN_PATIENCE = Duration.ofSeconds(20);

  private final Run run;
  private final Source source;
  private final Sink sink;
  private final Ownership ownership;
  private final Admissions admissions;
  private final RepairPace repairPace = new RepairPace();
  private final Workers workers = new Workers();
  private final Consumer<News> news;
  private final Backoff backoff;
  private final Agenda agenda;
  private final Agenda.Scope always;
  private final CompletableFuture<UrutauException> stopped = new CompletableFuture<>();
  private @Nullable Term term;
  private @Nullable Position goal;
  private long epochs;

  private boolean backingOff;
  private boolean draining;
  private volatile boolean finished;
  private volatile List<CopyProgress> copyProgress = List.of();

  /** {@code news} hears how it fares, and must not block. */
  public Coordinator(Run run, Journal journal, Consumer<News> news) {
    this.run = run;
    this.news = news;
    backoff = new Backoff(run.plan().source());
    agenda = new Agenda("coordinator", journal, this::failed);
    always = agenda.newScope();
    source = Sources.open(run);
    sink = run.openSink();
    ownership = new Ownership(run.id(), sink);
    admissions = new Admissions(run, source, sink);
  }

  /**
   * Does this before anything else, and begins to watch the size of the source's log. If the
   * preparation fails, the run stops with nothing claimed.
   */
  public void first(Runnable preparation) {
    always.soon(preparation::run);
    new Retention(source, always, news).start();
  }

  /** Completes with the error that must end the job without a restart. */
  public CompletableFuture<UrutauException> stopped() {
    return stopped;
  }

  public void stop(UrutauException error) {
    stopped.complete(error.withoutCause());
  }

  /** Whether the workers have been told to end. */
  public boolean isFinished() {
    return finished;
  }

  public List<CopyProgress> copyProgress() {
    return copyProgress;
  }

  /** A worker has started. Its {@code line} must keep orders in order, and never throw. */
  public void arrived(Role role, int index, int parallelism, Consumer<Order> line) {
    always.soon(
        () -> {
          closeTermFor(role);
          workers.add(role, index, parallelism, line);
          if (role == Role.MAINTAINER) {
            if (term != null) {
              line.accept(new Order.Open(term.epoch(), false));
            }
          } else if (finished) {
            line.accept(new Order.Finish());
          } else {
            open();
          }
        });
  }

  /** A worker's task has failed or is being restarted. */
  public void lost(Role role, int index) {
    always.soon(
        () -> {
          if (workers.remove(role, index)) {
            closeTermFor(role);
          }
        });
  }

  /** Flink is restarting the whole job. */
  public void lostAll(Role role) {
    always.soon(
        () -> {
          workers.removeAll(role);
          closeTermFor(role);
        });
  }

  public void hear(int worker, Report report) {
    always.soon(
        () -> {
          Term current = term;
          if (current == null || report.epoch() != current.epoch().number()) {
            return;
          }
          current.hear(worker, report);
          show(current.copyProgress());
          if (current.reachedGoal() || (current.over() && draining)) {
            current.beat();
            if (current.reachedGoal()) {
              admissions.checkCaughtUp();
            }
            finish();
          } else if (current.over()) {
            current.beat();
            closeTerm();
            open();
          }
        });
  }

  /** The log reader of an epoch has heard from the source. */
  public void connected(long epoch) {
    always.soon(
        () -> {
          if (term != null && term.epoch().number() == epoch) {
            backoff.connected();
          }
        });
  }

  /** Commits what has been read, unless that takes too long, and ends the job. */
  public void drain() {
    always.soon(
        () -> {
          draining = true;
          always.later(DRAIN_PATIENCE, this::finish);
          if (term == null || !term.drain()) {
            finish();
          }
        });
  }

  /** Ends the epoch without a last cut, and opens the next. */
  public void renew() {
    always.soon(
        () -> {
          if (!draining) {
            closeTerm();
            open();
          }
        });
  }

  /** Stores a user's request for a new copy, on the caller's thread. */
  public void resync(TableName target) {
    Recopies.request(sink, Map.of(target, new Recopy("a user asked for it", true, false)));
  }

  @Override
  public void close() {
    agenda.close();
    source.close();
    sink.close();
  }

  private void open() {
    if (term != null || backingOff || finished || stopped.isDone() || !workers.allPresent()) {
      return;
    }
    ownership.claim();
    if (ownership.record().progress() != null) {
      news.accept(new News.Recorded(Objects.requireNonNull(ownership.record().progress())));
    }
    if (backoff.isFailing()) {
      // Commands tell from the heartbeat that a run is alive, also while it waits for its source.
      ownership.beat(null);
    }
    Survey survey = admissions.survey(ownership.record());
    Opening opening = new Opening(++epochs, run, survey, source, sink, ownership);
    admissions.opened(survey, opening.epoch().author());
    if (run.untilCaughtUp() && goal == null) {
      goal = opening.mark();
    }
    String from = source.parse(opening.epoch().from()).label();
    news.accept(new News.Opened(opening.epoch()));
    LOG.step(
        Milestone.RESUME,
        Map.of("position", from, "epoch", epochs),
        "reading the log from {}",
        from);
    term =
        new Term(
            new Term.Office(run, source, ownership, admissions, repairPace, workers, news),
            opening,
            goal,
            agenda.newScope());
    term.start();
    show(term.copyProgress());
  }

  private void failed(Throwable failure) {
    LOG.debug("epoch {} ends", epochs, failure);
    closeTerm();
    if (!(failure instanceof UrutauException coded)) {
      stop(EngineCodes.UNEXPECTED.error(failure));
    } else if (!coded.retryable()) {
      stop(coded);
    } else if (draining) {
      LOG.event(coded.event());
      finish();
    } else {
      backoff.count(coded).ifPresentOrElse(this::stop, () -> waitOut(coded));
    }
  }

  private void waitOut(UrutauException outage) {
    LOG.event(outage.event());
    news.accept(new News.Outage(News.Duty.EPOCH, outage.event()));
    backingOff = true;
    always.later(
        backoff.delay(),
        () -> {
          backingOff = false;
          open();
        });
  }

  private void finish() {
    closeTerm();
    if (!stopped.isDone() && !finished) {
      finished = true;
      workers.tellAll(Role.READER, new Order.Finish());
    }
  }

  private void closeTermFor(Role changed) {
    if (changed != Role.MAINTAINER) {
      closeTerm();
    }
  }

  private void closeTerm() {
    if (term != null) {
      if (term.hasCommitted()) {
        backoff.reset();
      }
      term.close();
      term = null;
      news.accept(new News.Closed());
    }
  }

  private void show(List<CopyProgress> copies) {
    if (!copies.equals(copyProgress)) {
      copyProgress = copies;
      news.accept(new News.Copying(copies));
    }
  }
}
