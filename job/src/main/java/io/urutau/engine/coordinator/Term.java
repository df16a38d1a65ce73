package io.urutau.engine.coordinator;

import io.urutau.engine.Run;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.Order;
import io.urutau.engine.protocol.Report;
import io.urutau.event.UrutauException;
import io.urutau.source.ChunkSizing;
import io.urutau.source.Position;
import io.urutau.source.Source;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The coordinator's side of one epoch, from its opening until something ends it. */
final class Term {
  private static final Logger LOG = LoggerFactory.getLogger(Term.class);
  private static final Duration SHORTEST_HEARTBEAT = Duration.ofSeconds(2);
  private static final Duration LONGEST_HEARTBEAT = Duration.ofSeconds(10);

  private final Opening opening;
  private final Workers workers;
  private final Ownership ownership;
  private final Agenda.Scope agenda;
  private final Ledger ledger;
  private final Copies copies;
  private final Duration heartbeat;
  private final @Nullable Position goal;
  private int openedCommitters;
  private boolean reading;
  private boolean streaming;

  /** The {@code goal} is where the run is to end, if anywhere. */
  Term(
      Run run,
      Opening opening,
      @Nullable Position goal,
      Source source,
      Ownership ownership,
      Workers workers,
      Agenda.Scope agenda) {
    this.opening = opening;
    this.goal = goal;
    this.workers = workers;
    this.ownership = ownership;
    this.agenda = agenda;
    int parallelism =
        run.maxParallelChunks() > 0 ? run.maxParallelChunks() : workers.count(Role.READER);
    ChunkSizing sizing = new ChunkSizing(run.chunkRows(), parallelism);
    copies = new Copies(opening.epoch(), source, workers, agenda, sizing);
    ledger = new Ledger(opening.epoch(), source::parse);
    Duration interval = Collections.max(List.of(run.plan().commitInterval(), SHORTEST_HEARTBEAT));
    heartbeat = Collections.min(List.of(interval, LONGEST_HEARTBEAT));
  }

  Epoch epoch() {
    return opening.epoch();
  }

  /** Readers start only when all committers will take what they send. */
  void start() {
    workers.tellAll(Role.COMMITTER, new Order.Open(epoch(), false));
    agenda.later(heartbeat, this::beatAndRepeat);
  }

  void hear(int worker, Report report) {
    long settled = ledger.settled();
    if (report instanceof Report.Opened) {
      if (++openedCommitters == workers.count(Role.COMMITTER)) {
        startReaders();
      }
    } else if (report instanceof Report.CutMade cut) {
      ledger.add(cut);
    } else if (report instanceof Report.Committed commit) {
      ledger.add(commit);
      copies.hear(commit);
    } else if (report instanceof Report.RowsCopied rows) {
      copies.hear(rows);
    } else if (report instanceof Report.CopyRead read) {
      copies.hear(worker, read);
    }
    if (ledger.settled() > settled) {
      workers.tellLog(new Order.Settled(ledger.settled()));
      if (!streaming && ledger.latest().filter(Ledger.Standing::published).isPresent()) {
        streaming = true;
        LOG.info("all tables are streaming");
      }
    }
  }

  /** Asks for one more cut, after which the term is {@link #done}. False if nothing was read. */
  boolean drain(Source source) {
    if (reading) {
      workers.tellLog(new Order.LastCut(source.mark().token()));
    }
    return reading;
  }

  boolean hasCommitted() {
    return ledger.settled() > 0;
  }

  /** Whether the run has done all that it was to do. */
  boolean done() {
    return ledger.lastCutSettled()
        || ledger
            .latest()
            .filter(at -> goal != null && at.published() && at.position().covers(goal))
            .isPresent();
  }

  /** Writes the pipeline record, and only then lets the source drop the log before it. */
  void beat() {
    Optional<Ledger.Standing> latest = ledger.latest();
    ownership.beat(latest.map(Ledger.Standing::progress).orElse(null));
    latest.ifPresent(at -> workers.tellLog(new Order.Confirm(at.position().token())));
  }

  List<CopyProgress> copyProgress() {
    return copies.progress();
  }

  void close() {
    agenda.cancel();
    workers.tellAll(Role.READER, new Order.Close());
    workers.tellAll(Role.COMMITTER, new Order.Close());
  }

  private void startReaders() {
    reading = true;
    for (int reader = 0; reader < workers.count(Role.READER); reader++) {
      workers.tell(Role.READER, reader, new Order.Open(epoch(), reader == Workers.LOG_READER));
    }
    if (goal != null) {
      workers.tellLog(new Order.CutAt(goal.token(), List.of()));
    }
    copies.start(opening.mark());
  }

  /** The record's outage alone does not end the epoch: copies in flight would be lost with it. */
  private void beatAndRepeat() {
    agenda.later(heartbeat, this::beatAndRepeat);
    try {
      beat();
    } catch (UrutauException e) {
      if (!e.retryable()) {
        throw e;
      }
      LOG.warn(e.getMessage());
    }
  }
}
