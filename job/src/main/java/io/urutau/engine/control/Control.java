package io.urutau.engine.control;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.Run;
import io.urutau.engine.coordinator.Agenda;
import io.urutau.engine.coordinator.Coordinator;
import io.urutau.engine.coordinator.Role;
import io.urutau.engine.protocol.News;
import io.urutau.engine.protocol.Order;
import io.urutau.engine.watch.History;
import io.urutau.engine.watch.Monitor;
import io.urutau.engine.watch.Recent;
import io.urutau.engine.watch.RestartHistory;
import io.urutau.engine.watch.Roster;
import io.urutau.engine.watch.Supervisor;
import io.urutau.engine.watch.View;
import io.urutau.event.UrutauException;
import io.urutau.journal.Journal;
import io.urutau.journal.Log;
import io.urutau.journal.LogEntry;
import io.urutau.journal.Milestone;
import io.urutau.meter.Total;
import io.urutau.meter.Totals;
import io.urutau.plan.TableName;
import java.io.Serializable;
import java.time.Duration;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes what happens to a run's tasks on to its coordinator and to those who watch. These have a
 * thread of their own, since the coordinator's can wait long on a server. Any thread may call it.
 */
public final class Control implements AutoCloseable {
  private static final Log LOG = Log.of(Control.class);
  private static final int MOST_TOTALS_PER_TICK = 2_000;
  private static final long CLOSE_PATIENCE_SECONDS = 2;

  /** What tasks need to end, once they are told to. */
  private static final Duration ENDING = Duration.ofSeconds(10);

  private final Run run;
  private final InstantSource clock = InstantSource.system();
  private final Totals totals = new Totals();
  private final History history = new History();
  private final Recent recent;
  private final Supervisor supervisor;
  private final Monitor monitor;
  private final Agenda watchers;
  private final Agenda.Scope watch;
  private final Coordinator coordinator;
  private final List<Outlet> outlets = new CopyOnWriteArrayList<>();
  private volatile Consumer<String> restarter = reason -> {};
  private volatile View view;
  private volatile boolean listening;
  private final AtomicBoolean started = new AtomicBoolean();

  /** The line to the committer that shows the totals to Flink. Only the watch's thread uses it. */
  private @Nullable Consumer<Order> showcase;

  public Control(Run run) {
    this.run = run;
    Journal journal = run.journal("coordinator", entry -> hear(0, new News.Logged(entry)));
    watchers = new Agenda("watch", journal, failure -> LOG.debug("watching failed", failure));
    watch = watchers.newScope();
    coordinator = new Coordinator(run, journal, news -> hear(0, news));
    recent = new Recent(run.oversight().log());
    Roster roster = new Roster(run.plan());
    supervisor = new Supervisor(run.oversight().limits(), roster, totals, clock, new Remedies());
    monitor = new Monitor(run, roster, supervisor, totals, clock);
    view = monitor.view();
  }

  /** Begins the run, unless it has begun. */
  @SuppressWarnings("FutureReturnValueIgnored") // It only hands the error on.
  public void start(List<Outlet> all) {
    if (started.getAndSet(true)) {
      return;
    }
    outlets.addAll(all);
    coordinator.stopped().thenAccept(error -> watch.soon(() -> failed(error)));
    watch.soon(
        () ->
            LOG.step(
                Milestone.JOB_STARTED,
                Map.of("pipeline", run.plan().pipeline()),
                "run {} of pipeline {} has started",
                run.id(),
                run.plan().pipeline()));
    coordinator.first(() -> all.forEach(Outlet::open));
    watch.later(Supervisor.TICK, this::tick);
  }

  /** Goes on counting where an earlier control of this run ended: see {@link Supervisor#resume}. */
  public void resume(RestartHistory history, boolean grown) {
    watch.soon(() -> supervisor.resume(history, grown));
  }

  /** Only once it is closed. */
  public RestartHistory restartHistory() {
    return supervisor.history();
  }

  /** The HTTP server has begun to take requests. */
  public void markListening() {
    listening = true;
  }

  public boolean isListening() {
    return listening;
  }

  public Coordinator coordinator() {
    return coordinator;
  }

  /** At most a second old. */
  public View view() {
    return view;
  }

  public Totals totals() {
    return totals;
  }

  public History history() {
    return history;
  }

  public Recent recent() {
    return recent;
  }

  /** Tells the job's parallelism, and how to have Flink restart its tasks. */
  public void supervise(int parallelism, Consumer<String> restart) {
    restarter = restart;
    watch.soon(() -> supervisor.expect(parallelism));
  }

  /** A task has started. Its {@code line} must keep orders in order, and never throw. */
  public void arrived(Role role, int slot, int parallelism, Consumer<Order> line) {
    if (role == Role.COMMITTER) {
      watch.soon(
          () -> {
            supervisor.arrived(slot);
            if (slot == 0) {
              showcase = line;
              totals.markAllChanged();
            }
          });
    }
    coordinator.arrived(role, slot, parallelism, line);
  }

  /** A task has failed or is being restarted. */
  public void lost(Role role, int slot) {
    if (role == Role.COMMITTER) {
      watch.soon(
          () -> {
            supervisor.lost(slot);
            showcase = slot == 0 ? null : showcase;
          });
    }
    coordinator.lost(role, slot);
  }

  /** A task has failed, and the others are restarted for it. */
  public void failed(int slot, boolean timedOut, String error) {
    watch.soon(() -> supervisor.failed(slot, timedOut, error));
  }

  /** Flink found no slot for a task. */
  public void unscheduled() {
    watch.soon(supervisor::unscheduled);
  }

  public void hear(int slot, News news) {
    if (news instanceof News.Reading reading && reading.asOf() != null) {
      coordinator.connected(reading.epoch());
    }
    watch.soon(
        () -> {
          if (news instanceof News.Logged logged) {
            Recent.Numbered entry = recent.add(ascribed(logged.entry()));
            monitor.note(logged.entry());
            outlets.forEach(outlet -> outlet.accept(entry));
          } else {
            monitor.hear(slot, news);
          }
        });
  }

  /** Commits what has been read, and ends the job. */
  public void cancel() {
    watch.soon(
        () ->
            LOG.step(
                Milestone.ACTION,
                Map.of("action", "cancel"),
                "stopping after one more commit, as a user asked"));
    coordinator.drain();
    watch.later(
        Coordinator.DRAIN_PATIENCE.plus(ENDING),
        () -> coordinator.stop(EngineCodes.CUT_SHORT.error()));
  }

  /** Has all workers drop their work, connect anew and go on from the destination. */
  public void restart(String worker) {
    watch.soon(() -> supervisor.requested(worker));
    coordinator.renew();
  }

  /** Stores the request for a new copy, or fails with a code. */
  public void resync(String target) {
    coordinator.resync(Objects.requireNonNull(monitor.targets().get(target)));
    watch.soon(
        () ->
            LOG.step(
                Milestone.ACTION,
                Map.of("action", "resync", "table", target),
                "{}: a user asked for a new copy",
                target));
  }

  @Override
  public void close() {
    try {
      coordinator.close();
      sayLastWords();
    } finally {
      watchers.close();
      outlets.forEach(Outlet::close);
    }
  }

  private void sayLastWords() {
    CountDownLatch written = new CountDownLatch(1);
    watch.soon(
        () -> {
          if (!coordinator.stopped().isDone()) {
            LOG.step(Milestone.JOB_STOPPED, Map.of(), "run {} has ended", run.id());
          }
          watch.soon(written::countDown);
        });
    try {
      if (!written.await(CLOSE_PATIENCE_SECONDS, TimeUnit.SECONDS)) {
        LOG.debug("the last entries may be lost");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void tick() {
    watch.later(Supervisor.TICK, this::tick);
    if (!coordinator.stopped().isDone()) {
      supervisor.tick(coordinator.isFinished());
    }
    publish();
    history.add(view, clock.instant());
    if (showcase != null && !coordinator.isFinished()) {
      List<Total> changed = totals.takeChanged(MOST_TOTALS_PER_TICK);
      if (!changed.isEmpty()) {
        showcase.accept(new Order.Show(changed));
      }
    }
  }

  private void failed(UrutauException error) {
    LOG.event(Milestone.JOB_TERMINATED, error.event());
    monitor.failed(error.event());
    publish();
  }

  private void publish() {
    View now = monitor.view();
    view = now;
    outlets.forEach(outlet -> outlet.accept(now));
  }

  /** An entry about a table is that of its target, and of its first worker. */
  private LogEntry ascribed(LogEntry entry) {
    Optional<TableName> target = Optional.ofNullable(entry.table()).map(monitor.targets()::get);
    if (target.isEmpty()) {
      return entry;
    }
    Map<String, Serializable> fields = new LinkedHashMap<>(entry.fields());
    if (!target.get().toString().equals(entry.table())) {
      fields.put("target", target.get().toString());
    }
    if (!entry.worker().startsWith(run.plan().pipeline() + "-" + target.get())) {
      fields.put("worker", Roster.workerName(run.plan().pipeline(), target.get(), 0));
    }
    return new LogEntry(
        entry.time(), entry.level(), entry.milestone(), entry.code(), entry.message(), fields);
  }

  private final class Remedies implements Supervisor.Remedies {
    @Override
    public void restart(String reason) {
      restarter.accept(reason);
    }

    @Override
    public void stop(UrutauException error) {
      coordinator.stop(error);
    }
  }
}
