package io.urutau.verify;

import io.urutau.engine.coordinator.RecordRequests;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.error.ErrorCode;
import io.urutau.logging.Log;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.sink.StoredTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Asks the pipeline to repair the targets that {@code verify} found wrong, since only the pipeline
 * may write to them.
 */
public final class RepairRequester {
  private static final Log LOG = Log.of(RepairRequester.class);
  private static final RecopyRequest REPAIR =
      new RecopyRequest("verify found that it differs from its source", true, true);
  private static final ErrorCode RUN_SILENT =
      ErrorCode.stop(
          74,
          "run {owner} stopped sending heartbeats before it had repaired the tables that differ",
          "The run that was to make the repair has crashed, has stalled, or cannot reach the destination.",
          "find out what has happened to that run. The request stays stored, so that run or the next one will make the repair");
  private static final long POLL_MILLIS = 500;

  /** How long a failed table may take to begin its repair, beside the time for two commits. */
  private static final Duration TIME_TO_BEGIN = Duration.ofSeconds(30);

  private RepairRequester() {}

  /**
   * The tables that are wrong and can be repaired. A repair would destroy an append table's
   * history, and a topic has no current rows to repair from.
   */
  public static List<TableRoute> repairable(List<TableVerdict> verdicts) {
    return verdicts.stream()
        .filter(TableVerdict::isWrong)
        .map(TableVerdict::route)
        .filter(route -> WriteStrategy.of(route).canRepair() && !route.source().namesTopic())
        .toList();
  }

  /**
   * Requests the repairs, and waits for them if a run is alive to make them. It does not wait for a
   * table that is paused, loses its source or fails.
   *
   * @return false if no run is alive, so that the caller must start one
   */
  public static boolean byLiveRun(Sink sink, List<TableRoute> routes, Duration commitInterval)
      throws InterruptedException {
    PipelineRecord before = sink.record().orElse(null);
    RecordRequests.recopy(
        sink, routes.stream().collect(Collectors.toMap(TableRoute::target, route -> REPAIR)));
    Optional<String> run = HeartbeatCheck.liveRun(sink);
    run.ifPresent(id -> LOG.info("waiting for run {} to repair the tables that differ", id));
    List<TableRoute> pending = new ArrayList<>(routes);
    Instant beginBy = Instant.now().plus(TIME_TO_BEGIN).plus(commitInterval.multipliedBy(2));
    while (true) {
      PipelineRecord record = sink.record().orElseThrow();
      boolean mayBegin = Instant.now().isBefore(beginBy);
      pending.removeIf(
          route -> {
            RecordedPhase now = RecordedPhase.of(route, record);
            // A table that had failed before stays so until its repair has committed rows.
            return now.phase() == TablePhase.FAILED
                ? !(mayBegin
                    && Objects.equals(now.error(), RecordedPhase.of(route, before).error()))
                : now.standsStill() || !isUnderWay(route, sink, record);
          });
      if (pending.isEmpty()) {
        return true;
      }
      if (run.isEmpty()) {
        return false;
      }
      // The run may only be stalled. Starting a run of our own would displace it for good.
      if (!HeartbeatCheck.isFresh(record)) {
        throw RUN_SILENT.error(record.owner());
      }
      Thread.sleep(POLL_MILLIS);
    }
  }

  /** Whether the table still waits for a repair or a copy, or is in the middle of one. */
  public static boolean isUnderWay(TableRoute route, Sink sink, PipelineRecord record) {
    if (record.recopies().containsKey(route.target().toString())) {
      return true;
    }
    StoredTable stored = TargetCondition.of(route, sink, record).stored();
    return stored != null && stored.state().copy() != null;
  }
}
