package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.Run;
import io.urutau.engine.protocol.Order;
import io.urutau.engine.protocol.Report;
import io.urutau.event.UrutauException;
import io.urutau.sink.Sink;
import io.urutau.source.Position;
import io.urutau.source.Source;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps an epoch open for as long as the run lasts. Whatever goes wrong ends the epoch: then the
 * run either stops, or waits and opens the next from the destination. Any thread may call it.
 */
public final class Coordinator implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Coordinator.class);
  private static final Duration FIRST_BACKOFF = Duration.ofMillis(250);
  private static final int MAX_DOUBLINGS = 6;

  private final Run run;
  private final Source source;
  private final Sink sink;
  private final Ownership ownership;
  private final Admissions admissions;
  private final Workers workers = new Workers();
  private final Agenda agenda = new Agenda(this::failed);
  private final Agenda.Scope always = agenda.newScope();
  private final CompletableFuture<UrutauException> stopped = new CompletableFuture<>();
  private @Nullable Term term;
  private @Nullable Position goal;
  private long epochs;
  private int failuresInARow;
  private boolean backingOff;
  private boolean draining;
  private boolean finished;
  private volatile List<CopyProgress> copyProgress = List.of();

  public Coordinator(Run run) {
    this.run = run;
    source = run.openSource();
    sink = run.openSink();
    ownership = new Ownership(run.id(), sink);
    admissions = new Admissions(run, source, sink);
  }

  /** Completes with the error that must end the job without a restart. */
  public CompletableFuture<UrutauException> stopped() {
    return stopped;
  }

  public List<CopyProgress> copyProgress() {
    return copyProgress;
  }

  /** A worker has started. Its {@code line} must keep orders in order, and never throw. */
  public void arrived(Role role, int index, int parallelism, Consumer<Order> line) {
    always.soon(
        () -> {
          LOG.debug("coordinator: worker {} arrived", name(role, index));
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
          copyProgress = current.copyProgress();
          if (current.reachedGoal() || (current.over() && draining)) {
            current.beat();
            finish();
          } else if (current.over()) {
            current.beat();
            closeTerm();
            open();
          }
        });
  }

  /** Commits what has been read, and ends the job. */
  public void drain() {
    always.soon(
        () -> {
          draining = true;
          if (term == null || !term.drain()) {
            finish();
          }
        });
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
    if (failuresInARow > 0) {
      // Commands tell from the heartbeat that a run is alive, also while it waits for its source.
      ownership.beat(null);
    }
    Survey survey = admissions.survey(ownership.record());
    Opening opening = new Opening(++epochs, run, survey, source, sink, ownership);
    admissions.opened(survey);
    if (run.untilCaughtUp() && goal == null) {
      goal = opening.mark();
    }
    LOG.info("reading the log from {}", source.parse(opening.epoch().from()).label());
    term =
        new Term(
            new Term.Office(run, source, ownership, admissions, workers),
            opening,
            goal,
            agenda.newScope());
    term.start();
  }

  private void failed(Throwable failure) {
    LOG.debug("epoch {} ends", epochs, failure);
    closeTerm();
    if (!(failure instanceof UrutauException coded)) {
      stopped.complete(EngineCodes.UNEXPECTED.error(failure));
    } else if (!coded.retryable()) {
      stopped.complete(coded.withoutCause());
    } else if (draining) {
      LOG.warn(coded.getMessage());
      finish();
    } else {
      LOG.warn(coded.getMessage());
      backingOff = true;
      always.later(
          FIRST_BACKOFF.multipliedBy(1L << Math.min(failuresInARow++, MAX_DOUBLINGS)),
          () -> {
            backingOff = false;
            open();
          });
    }
  }

  private void finish() {
    closeTerm();
    if (!stopped.isDone()) {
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
        failuresInARow = 0;
      }
      term.close();
      term = null;
      copyProgress = List.of();
    }
  }

  private static String name(Role role, int index) {
    return role.name().toLowerCase(Locale.ROOT) + "-" + index;
  }
}
