package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableRoute;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkHarness;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TablePhase;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Follows the engine's protocol for several tables, one commit boundary at a time. Each table
 * fails, pauses and starts on its own. The record is written after the tables, and the log is
 * confirmed after the record. Once this run is killed or displaced, its next step begins a new one.
 */
final class SimulatedRun implements AutoCloseable {
  private final String name;
  private final List<SimulatedTarget> targets;
  private final SimulatedLog log;
  private final Function<SimulatedTarget, SinkHarness> authors;
  private final List<String> trace;
  private final Map<String, SimulatedTableLife> tables = new TreeMap<>();
  private int starts;
  private SinkHarness connection;
  private PipelineRecord record;
  private long claim;

  /** {@code targets} may grow, as the matches of a wildcard do. */
  SimulatedRun(
      String name,
      List<SimulatedTarget> targets,
      SimulatedLog log,
      Function<SimulatedTarget, SinkHarness> authors,
      List<String> trace) {
    this.name = name;
    this.targets = targets;
    this.log = log;
    this.authors = authors;
    this.trace = trace;
  }

  /**
   * Takes all tables to the next commit boundary. It throws any error that a retry cannot fix.
   *
   * @param troubled whether tables may fail or be copied again, and the run may be killed
   */
  void step(Random random, boolean troubled) {
    try {
      if (record == null) {
        claim();
      }
      int boundary = log.grow();
      for (SimulatedTarget target : List.copyOf(targets)) {
        tables.computeIfAbsent(
            target.name(),
            unused -> new SimulatedTableLife(target, log, () -> authors.apply(target), record));
      }
      for (SimulatedTableLife table : List.copyOf(tables.values())) {
        if (record != null) {
          move(table, random, boundary, troubled ? random.nextInt(12) : -1);
        }
      }
      if (troubled && random.nextInt(8) == 0) {
        trace.add(name + " is killed");
        close();
      } else if (record != null) {
        confirm(boundary);
      }
    } catch (UrutauException e) {
      if (!e.retryable()) {
        throw e;
      }
    }
  }

  @Override
  public void close() {
    tables.values().forEach(SimulatedTableLife::close);
    tables.clear();
    if (connection != null) {
      connection.close();
    }
    connection = null;
    record = null;
  }

  private void claim() {
    close();
    connection = authors.apply(targets.get(0));
    PipelineRecord found = connection.sink.record().orElse(null);
    PipelineRecord next =
        Objects.requireNonNullElse(found, PipelineRecord.UNOWNED)
            .next(name + " " + ++starts, List.of(), Instant.EPOCH);
    connection.sink.replaceRecord(found, next);
    record = next;
    claim = next.sequence();
    log.open(claim);
  }

  private void move(SimulatedTableLife table, Random random, int boundary, int trouble) {
    String target = table.target.name();
    try {
      if (record.paused().contains(target)) {
        trace.add(target + " is paused");
        table.stop(TablePhase.PAUSED);
      } else if (trouble == 0 || trouble == 1) {
        trace.add(target + " fails");
        table.stop(TablePhase.FAILED);
      } else if (trouble == 2) {
        trace.add(target + " is copied again");
        table.stop(TablePhase.COPYING);
        table.held = null;
        if (write(boundary)) {
          table.start(random, true);
        }
      } else if (!table.isRunning()) {
        trace.add(target + " starts");
        table.start(random, false);
      } else if (log.reaches(table.position())) {
        table.advance(random, boundary);
      } else {
        assertThat(log.hasNewerReaderThan(claim))
            .as("the log after %d, which %s needs, is gone", table.position(), target)
            .isTrue();
        close();
      }
    } catch (UrutauException e) {
      if (!e.retryable()) {
        throw e;
      }
      trace.add(target + " fails with " + e.code().id());
      table.stop(TablePhase.FAILED);
    }
  }

  /** Lets go of the log up to the oldest position that the stored record has. */
  private void confirm(int boundary) {
    if (write(boundary)) {
      log.confirm(
          tables.values().stream()
              .filter(table -> table.held != null)
              .map(SimulatedTableLife::position)
              .reduce(boundary, Math::min));
    }
  }

  /** Returns false if another write came first: a user's, a newer run's, or a late one of ours. */
  private boolean write(int boundary) {
    PipelineRecord next = describe(boundary).next(record.owner(), List.of(), Instant.EPOCH);
    try {
      connection.sink.replaceRecord(record, next);
      record = next;
      return true;
    } catch (UrutauException e) {
      if (!e.is(SinkCodes.MOVED)) {
        throw e;
      }
      record = connection.sink.record().orElseThrow();
      if (!record.owner().equals(next.owner())) {
        trace.add(name + " is displaced");
        close();
      }
      return false;
    }
  }

  private PipelineRecord describe(int boundary) {
    Map<String, PipelineRecord.RecordedTable> listed = new TreeMap<>();
    Map<String, DetachedTable> detached = new TreeMap<>();
    tables.forEach(
        (target, table) -> {
          TableRoute route = table.target.route;
          DiscoveredTable source = new DiscoveredTable(route.source(), route.primaryKey());
          if (table.phase == TablePhase.STREAMING && table.position() == boundary) {
            listed.put(
                target, new PipelineRecord.RecordedTable(table.held.sequence(), null, source));
          } else {
            detached.put(
                target, new DetachedTable(source, table.phase, Instant.EPOCH, null, table.held));
          }
        });
    return record.withTables(
        new PipelineRecord.RecordedProgress(
            SimulatedTableLife.stored(boundary), Instant.EPOCH, listed),
        detached,
        Map.of());
  }
}
