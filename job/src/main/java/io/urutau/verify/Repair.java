package io.urutau.verify;

import io.urutau.engine.coordinator.Recopies;
import io.urutau.event.Code;
import io.urutau.journal.Log;
import io.urutau.plan.Route;
import io.urutau.sink.Sink;
import io.urutau.sink.StoredTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.Recopy;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Has targets mended by the pipeline itself, which alone writes them. */
public final class Repair {
  private static final Log LOG = Log.of(Repair.class);
  private static final Recopy MEND = new Recopy("verify found it to differ", true, true);
  private static final Code RUN_SILENT =
      Code.stop(
          74,
          "run {owner} fell silent before it had mended what differs",
          "The run that took the request has crashed, stalled or lost the destination.",
          "see to that run; the request stays, for it or for the next one");
  private static final long POLL_MILLIS = 500;

  private Repair() {}

  /**
   * The keyed tables that are wrong. A mend would cost an append table its history, and a topic has
   * no rows to mend by.
   */
  public static List<Route> mendable(List<Verdict> verdicts) {
    return verdicts.stream()
        .filter(Verdict::isWrong)
        .map(Verdict::route)
        .filter(route -> route.keyed() && !route.source().namesTopic())
        .toList();
  }

  /**
   * Requests the mends, and waits for as long as a run is alive to make them.
   *
   * @return false if no run is, so that one has to be started
   */
  public static boolean byLiveRun(Sink sink, List<Route> routes) throws InterruptedException {
    Recopies.request(sink, routes.stream().collect(Collectors.toMap(Route::target, route -> MEND)));
    Optional<String> run = Heartbeat.liveRun(sink);
    run.ifPresent(id -> LOG.info("waiting for run {} to mend what differs", id));
    List<Route> open = new ArrayList<>(routes);
    while (true) {
      PipelineRecord record = sink.record().orElseThrow();
      open.removeIf(route -> !isUnderWay(route, sink, record));
      if (open.isEmpty()) {
        return true;
      }
      if (run.isEmpty()) {
        return false;
      }
      // It may only be stalled, and a run of our own would end it for good.
      if (!Heartbeat.isFresh(record)) {
        throw RUN_SILENT.error(record.owner());
      }
      Thread.sleep(POLL_MILLIS);
    }
  }

  private static boolean isUnderWay(Route route, Sink sink, PipelineRecord record) {
    if (record.recopies().containsKey(route.target().toString())) {
      return true;
    }
    StoredTable stored = Condition.of(route, sink, record).stored();
    return stored != null && stored.state().copy() != null;
  }
}
