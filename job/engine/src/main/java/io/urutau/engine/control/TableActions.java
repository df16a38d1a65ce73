package io.urutau.engine.control;

import io.urutau.engine.coordinator.EventLoop;
import io.urutau.engine.coordinator.RecordRequests;
import io.urutau.engine.coordinator.RunCoordinator;
import io.urutau.logging.LifecycleEventType;
import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.state.RecopyRequest;
import java.util.List;
import java.util.Map;

/**
 * Carries out what a user asks of tables through the API. Each method stores the request in the
 * destination on the caller's thread, or throws a coded error.
 */
public final class TableActions {
  private static final Log LOG = Log.of(TableActions.class);

  private final RunCoordinator coordinator;
  private final EventLoop.Scope logging;

  TableActions(RunCoordinator coordinator, EventLoop.Scope logging) {
    this.coordinator = coordinator;
    this.logging = logging;
  }

  public void resync(TableName target) {
    RecopyRequest request = new RecopyRequest("a user asked for it", true, false);
    coordinator.request(sink -> RecordRequests.recopy(sink, Map.of(target, request)));
    log("resync", "a new copy", List.of(target));
  }

  public void pause(List<TableName> targets) {
    coordinator.request(sink -> RecordRequests.pause(sink, targets));
    log("pause", "a pause", targets);
  }

  public void unpause(List<TableName> targets) {
    coordinator.request(sink -> RecordRequests.unpause(sink, targets));
    log("unpause", "the end of the pause", targets);
  }

  public void retry(List<TableName> targets) {
    coordinator.request(sink -> RecordRequests.retry(sink, targets));
    log("retry", "another attempt", targets);
  }

  private void log(String action, String wish, List<TableName> targets) {
    boolean one = targets.size() == 1;
    String subject = one ? targets.get(0).toString() : targets.size() + " tables";
    Map<String, String> fields =
        one ? Map.of("action", action, "table", subject) : Map.of("action", action);
    logging.soon(
        () ->
            LOG.lifecycle(
                LifecycleEventType.ACTION, fields, "{}: a user asked for {}", subject, wish));
  }
}
