package io.urutau.web;

import io.urutau.engine.control.RunController;
import io.urutau.engine.monitoring.RecentLogEntries;
import io.urutau.engine.monitoring.RunStatusView;
import io.urutau.error.LogLevel;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;

/**
 * Serves {@code /api/v1/stream}: broadcasts the run's state, events and log lines to a limited
 * number of clients. Sending never waits for a client.
 */
final class ServerSentEvents {
  static final int MAX_CLIENTS = 32;

  private static final int ENTRIES_IN_SNAPSHOT = 300;
  private static final int STATES_PER_KEEP_ALIVE = 15;

  private final RunController controller;
  private final Set<EventStreamClient> clients = ConcurrentHashMap.newKeySet();
  private long states;

  ServerSentEvents(RunController controller) {
    this.controller = controller;
  }

  /**
   * Adds a client, and sends it a snapshot of the run. An entry that is logged at that moment may
   * arrive both in the snapshot and after it, with the same id.
   *
   * @return false if there are too many clients
   */
  synchronized boolean subscribe(Request request, Response response, Callback done) {
    if (clients.size() >= MAX_CLIENTS) {
      return false;
    }
    response
        .getHeaders()
        .put(HttpHeader.CONTENT_TYPE, "text/event-stream; charset=utf-8")
        .put("X-Accel-Buffering", "no");
    RunStatusView view = controller.view();
    EventStreamClient client = new EventStreamClient(request, response, done, clients::remove);
    clients.add(client);
    client.send(
        frame(
            "snapshot",
            Map.of(
                "pipeline",
                view.pipeline(),
                "tables",
                view.tables(),
                "workers",
                view.workers(),
                "events",
                latest(controller.recent()::events).map(ApiJson::event).toList(),
                "logs",
                latest(controller.recent()::lines).map(ApiJson::line).toList())));
    return true;
  }

  synchronized void send(RunStatusView view) {
    if (++states % STATES_PER_KEEP_ALIVE == 0) {
      broadcast(() -> StandardCharsets.UTF_8.encode(": keep-alive\n\n"), client -> true);
    }
    // Skip a client that is still writing. The next state replaces the one that it misses.
    // The last state is never skipped.
    boolean last = Set.of("stopped", "failed").contains(view.pipeline().status());
    broadcast(() -> frame("state", view), client -> last || client.isIdle());
  }

  synchronized void send(RecentLogEntries.NumberedEntry entry) {
    if (entry.isEvent()) {
      broadcast(() -> frame("event", ApiJson.event(entry)), client -> true);
    }
    if (entry.isLine()) {
      broadcast(() -> frame("log", ApiJson.line(entry)), client -> true);
    }
  }

  private void broadcast(Supplier<ByteBuffer> frames, Predicate<EventStreamClient> wanted) {
    List<EventStreamClient> chosen = clients.stream().filter(wanted).toList();
    if (!chosen.isEmpty()) {
      ByteBuffer frame = frames.get();
      chosen.forEach(client -> client.send(frame.duplicate()));
    }
  }

  /**
   * Returns the latest entries of each level, newest first, so that debug lines cannot crowd out a
   * warning.
   */
  private static Stream<RecentLogEntries.NumberedEntry> latest(
      BiFunction<
              Predicate<RecentLogEntries.NumberedEntry>,
              Integer,
              List<RecentLogEntries.NumberedEntry>>
          search) {
    return Stream.of(LogLevel.values())
        .flatMap(
            level ->
                search.apply(each -> each.entry().level() == level, ENTRIES_IN_SNAPSHOT).stream())
        .sorted(Comparator.comparingLong(RecentLogEntries.NumberedEntry::id).reversed());
  }

  private static ByteBuffer frame(String event, Object data) {
    return StandardCharsets.UTF_8.encode(
        "event: " + event + "\ndata: " + ApiJson.of(data) + "\n\n");
  }
}
