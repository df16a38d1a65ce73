package io.urutau.engine.coordinator;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.input.InitialLoad;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.error.CodedEvent;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** The objects that all epochs of a run share. */
record RunServices(
    PipelineRun run,
    Source source,
    Sink sink,
    InitialLoad load,
    PipelineOwnership ownership,
    WorkerConnections workers,
    Consumer<TelemetryEvent> telemetry,
    RepairThrottle repairThrottle,
    WildcardColumnCheck wildcardColumns,
    Set<TableName> declared,
    Set<CodedEvent> loggedWarnings) {
  private static final Log LOG = Log.of(RunServices.class);

  static RunServices of(
      PipelineRun run, Source source, Sink sink, Consumer<TelemetryEvent> telemetry) {
    return new RunServices(
        run,
        source,
        sink,
        InitialLoad.of(source),
        new PipelineOwnership(run.id(), sink),
        new WorkerConnections(),
        telemetry,
        new RepairThrottle(),
        new WildcardColumnCheck(run.plan(), source),
        ConcurrentHashMap.newKeySet(),
        new HashSet<>());
  }

  /** Whether a wildcard gives the route, and the spec does not name its table. */
  boolean isMatched(TableRoute route) {
    return run.plan().routes().stream().noneMatch(named -> named.target().equals(route.target()));
  }

  /** Logs a warning, unless this run has already. */
  void warnOnce(CodedEvent warning) {
    if (loggedWarnings.add(warning)) {
      LOG.event(warning);
    }
  }

  /**
   * Only reports a temporary error of periodic work, since ending the epoch for it would discard
   * the chunks in flight. Any other error is thrown, and so is one that an interrupt has caused.
   */
  void reportOutage(TelemetryEvent.Duty duty, UrutauException error) {
    if (!error.retryable() || Thread.currentThread().isInterrupted()) {
      throw error;
    }
    LOG.event(error.event());
    telemetry.accept(new TelemetryEvent.Outage(duty, error.event()));
  }
}
