package io.urutau.engine.coordinator;

import io.urutau.engine.Run;
import io.urutau.engine.protocol.CopyProgress;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.News;
import io.urutau.engine.protocol.Order;
import io.urutau.engine.protocol.Report;
import io.urutau.event.UrutauException;
import io.urutau.journal.Log;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.source.Position;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The coordinator's side of one epoch, from its opening until something ends it. */
final class Term {
  private static final Log LOG = Log.of(Term.class);
  private static final Duration SHORTEST_HEARTBEAT = Duration.ofSeconds(2);
  private static final Duration LONGEST_HEARTBEAT = Duration.ofSeconds(10);

  private final Opening opening;
  private final Office office;
  private final Agenda.Scope agenda;
  private final Ledger ledger;
  private final Copies copies;
  private final Duration heartbeat;
  private final @Nullable Position goal;

  /** The tables that wait for a repair after a cascade. */
  private final Set<Integer> repairs = new HashSet<>();

  private int openedCommitters;
  private boolean reading;
  private boolean streaming;
  private boolean newcomer;
  private boolean closing;

  /** What all terms of a run share. */
  record Office(
      Run run,
      Source source,
      Ownership ownership,
      Admissions admissions,
      RepairPace repairPace,
      Workers workers,
      Consumer<News> news) {}

  /** The {@code goal} is where the run is to end, if anywhere. */
  Term(Office office, Opening opening, @Nullable Position goal, Agenda.Scope agenda) {
    this.office = office;
    this.opening = opening;
    this.goal = goal;
    this.agenda = agenda;
    copies = new Copies(opening.epoch(), office, agenda);
    ledger = new Ledger(opening.epoch(), office.source()::parse);
    Duration interval =
        Collections.max(List.of(office.run().plan().commitInterval(), SHORTEST_HEARTBEAT));
    heartbeat = Collections.min(List.of(interval, LONGEST_HEARTBEAT));
  }

  Epoch epoch() {
    return opening.epoch();
  }

  /** Readers start only when all committers will take what they send. */
  void start() {
    office.workers().tellAll(Role.COMMITTER, new Order.Open(epoch(), false));
    office.workers().tellAll(Role.MAINTAINER, new Order.Open(epoch(), false));
    agenda.later(heartbeat, this::beatAndRepeat);
    if (goal == null && office.source().hasTables()) {
      agenda.later(heartbeat, this::watchCatalog);
    }
  }

  void hear(int worker, Report report) {
    long settled = ledger.settled();
    if (report instanceof Report.Opened) {
      if (++openedCommitters == office.workers().count(Role.COMMITTER)) {
        startReaders();
      }
    } else if (report instanceof Report.CutMade cut) {
      ledger.add(cut);
    } else if (report instanceof Report.Committed commit) {
      ledger.add(commit);
      copies.hear(commit);
      if (commit.stored().state().copy() == null) {
        office.repairPace().copyEnded(target(commit.table()), System.nanoTime());
      }
    } else if (report instanceof Report.RowsCopied rows) {
      copies.hear(rows);
    } else if (report instanceof Report.CopyRead read) {
      copies.hear(worker, read);
    } else if (report instanceof Report.Parked parked) {
      if (!office.source().hasTables()) {
        throw Recopies.refused(route(parked.table()), parked.request().reason());
      }
      ledger.park(parked.table());
      office.ownership().request(target(parked.table()), parked.request());
      if (parked.cascade()) {
        repairs.add(parked.table());
        office.repairPace().copyEnded(target(parked.table()), System.nanoTime());
      }
    } else if (report instanceof Report.Failed failure) {
      throw failed(failure);
    }
    if (ledger.settled() > settled) {
      office.workers().tellLog(new Order.Settled(ledger.settled()));
      if (!streaming && ledger.latest().filter(Ledger.Standing::published).isPresent()) {
        streaming = true;
        LOG.info("all tables are streaming");
      }
    }
    renewIfNeeded();
  }

  /** Asks for one more cut, after which the term is {@link #over}. False if nothing was read. */
  boolean drain() {
    if (reading) {
      closing = true;
      office.workers().tellLog(new Order.LastCut(office.source().mark().token()));
    }
    return reading;
  }

  boolean hasCommitted() {
    return ledger.settled() > 0;
  }

  /** Whether all that was read is committed, and no more will be read. */
  boolean over() {
    return ledger.lastCutSettled();
  }

  boolean reachedGoal() {
    Position end = goal;
    return end != null
        && ledger.latest().filter(at -> at.published() && at.position().covers(end)).isPresent()
        && needingCopies().isEmpty();
  }

  /** Writes the pipeline record, and only then lets the source drop the log before it. */
  void beat() {
    Optional<Ledger.Standing> latest = ledger.latest();
    office.ownership().beat(latest.map(Ledger.Standing::progress).orElse(null));
    latest.ifPresent(at -> office.news().accept(new News.Recorded(at.progress())));
    latest.ifPresent(at -> office.workers().tellLog(new Order.Confirm(at.position().token())));
  }

  List<CopyProgress> copyProgress() {
    return copies.progress();
  }

  void close() {
    agenda.cancel();
    office.workers().tellAll(Role.READER, new Order.Close());
    office.workers().tellAll(Role.COMMITTER, new Order.Close());
  }

  private void startReaders() {
    reading = true;
    Workers workers = office.workers();
    for (int reader = 0; reader < workers.count(Role.READER); reader++) {
      workers.tell(Role.READER, reader, new Order.Open(epoch(), reader == Workers.LOG_READER));
    }
    if (goal != null) {
      workers.tellLog(new Order.CutAt(goal.token(), List.of()));
    }
    copies
        .tables()
        .forEach(table -> office.repairPace().copyBegun(target(table), System.nanoTime()));
    copies.start(opening.mark(), failure -> hear(Workers.LOG_READER, failure));
  }

  /** Notes the copy that a table's failure calls for, which the next epoch begins. */
  private UrutauException failed(Report.Failed failure) {
    UrutauException error = failure.error();
    Integer table = failure.table();
    return table == null
        ? error
        : Recopies.answer(error, route(table), office.source(), office.ownership());
  }

  /**
   * Copies begin only with an epoch, so this one ends for them, after a last cut. It first lets the
   * copies of append tables finish, which would otherwise start again.
   */
  private void renewIfNeeded() {
    if (closing || !reading) {
      return;
    }
    Set<Integer> needing = needingCopies();
    if ((newcomer || needing.stream().anyMatch(this::isDue))
        && needing.containsAll(copies.appendTables())) {
      closing = true;
      office.workers().tellLog(new Order.LastCut(epoch().from()));
    }
  }

  /**
   * Cascades may call for one repair after another. Those wait for the other tables' copies, whose
   * chunks in flight they would throw away each time.
   */
  private boolean isDue(int table) {
    return !repairs.contains(table)
        || (repairs.containsAll(copies.tables())
            && office.repairPace().isDue(target(table), System.nanoTime()));
  }

  private Set<Integer> needingCopies() {
    Set<String> requested = office.ownership().record().recopies().keySet();
    return IntStream.range(0, requested.isEmpty() ? 0 : epoch().tables().size())
        .filter(table -> requested.contains(target(table).toString()))
        .boxed()
        .collect(Collectors.toSet());
  }

  private void beatAndRepeat() {
    agenda.later(heartbeat, this::beatAndRepeat);
    despiteOutage(News.Duty.HEARTBEAT, this::beat);
    renewIfNeeded();
  }

  private void watchCatalog() {
    PipelineRecord record = office.ownership().record();
    agenda.inBackground(
        () -> {
          despiteOutage(
              News.Duty.CATALOG_WATCH,
              () -> {
                if (office.admissions().hasNewcomer(epoch(), record)) {
                  agenda.soon(this::admitNewcomer);
                }
              });
          agenda.later(heartbeat, this::watchCatalog);
        });
  }

  private void admitNewcomer() {
    newcomer = true;
    renewIfNeeded();
  }

  /** An outage that only this meets does not end the epoch, with its copies in flight. */
  private void despiteOutage(News.Duty duty, Runnable errand) {
    try {
      errand.run();
      office.news().accept(new News.Outage(duty, null));
    } catch (UrutauException e) {
      if (!e.retryable() || agenda.dropped()) {
        throw e;
      }
      LOG.event(e.event());
      office.news().accept(new News.Outage(duty, e.event()));
    }
  }

  private TableName target(int table) {
    return route(table).target();
  }

  private Route route(int table) {
    return epoch().tables().get(table).route();
  }
}
