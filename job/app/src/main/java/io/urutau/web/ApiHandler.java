package io.urutau.web;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.config.ScalarTypes;
import io.urutau.engine.control.RunController;
import io.urutau.engine.control.TableActions;
import io.urutau.engine.monitoring.MetricHistory;
import io.urutau.engine.monitoring.RecentLogEntries;
import io.urutau.engine.monitoring.RunStatusView;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.eclipse.jetty.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/** Answers the requests under {@code /api/v1}. {@link HttpRouter} has already checked the token. */
final class ApiHandler {
  private static final int DEFAULT_LIMIT = 200;

  private final RunController controller;

  /** A request's parameters, by name. */
  interface QueryParameters {
    @Nullable String get(String name);

    /** Returns a parameter's value. An empty value counts as missing. */
    default Optional<String> find(String name) {
      return Optional.ofNullable(get(name)).filter(value -> !value.isEmpty());
    }
  }

  ApiHandler(RunController controller) {
    this.controller = controller;
  }

  HttpReply answer(String method, String path, QueryParameters query) {
    boolean action = path.startsWith("actions/");
    if (action ? !method.equals("POST") : !Set.of("GET", "HEAD").contains(method)) {
      return HttpReply.error(HttpStatus.METHOD_NOT_ALLOWED_405, action ? "use POST" : "use GET");
    }
    String[] parts = path.substring(action ? "actions/".length() : 0).split("/", 2);
    String resource = parts.length == 1 ? parts[0] : parts[0] + "/*";
    String name = parts[parts.length - 1];
    try {
      return HttpReply.json(action ? act(resource, name) : read(resource, name, query));
    } catch (RequestRefusal e) {
      return HttpReply.error(e.status(), String.valueOf(e.getMessage()));
    } catch (UrutauException e) {
      return HttpReply.error(HttpStatus.SERVICE_UNAVAILABLE_503, e.event().line());
    }
  }

  private Object read(String resource, String name, QueryParameters query) {
    return switch (resource) {
      case "pipeline" -> controller.view().pipeline();
      case "tables" -> controller.view().tables();
      case "tables/*" -> table(name);
      case "workers" -> controller.view().workers();
      case "workers/*" -> worker(name);
      case "events" -> events(query);
      case "event-types" -> controller.recent().eventTypes();
      case "logs" -> logs(query);
      case "history" -> history(query);
      default -> throw new RequestRefusal(HttpStatus.NOT_FOUND_404, "no such resource");
    };
  }

  private Object act(String action, String name) {
    TableActions tables = controller.tableActions();
    switch (action) {
      case "cancel" -> controller.cancel();
      case "restart/*" -> controller.restart(worker(name).name());
      case "resync/*" -> tables.resync(target(name));
      case "pause/*" -> tables.pause(List.of(pausable(name)));
      case "unpause/*" -> tables.unpause(List.of(target(name)));
      case "retry/*" -> tables.retry(List.of(target(name)));
      case "pause" -> tables.pause(targets(table -> !table.isIn(TablePhase.SOURCE_DROPPED)));
      case "unpause" -> tables.unpause(targets(table -> true));
      case "retry" -> tables.retry(targets(table -> table.error() != null));
      default ->
          throw new RequestRefusal(
              HttpStatus.NOT_FOUND_404,
              "the actions are cancel, restart/WORKER, resync/TABLE, pause[/TABLE], unpause[/TABLE] and retry[/TABLE]");
    }
    return Map.of("ok", true);
  }

  private TableName pausable(String name) {
    if (table(name).isIn(TablePhase.SOURCE_DROPPED)) {
      throw new RequestRefusal(
          HttpStatus.CONFLICT_409, "the table's source is dropped, so there is nothing to pause");
    }
    return target(name);
  }

  private TableName target(String name) {
    return controller.target(table(name).target()).orElseThrow(ApiHandler::noSuchTable);
  }

  private List<TableName> targets(Predicate<RunStatusView.TableView> wanted) {
    return controller.view().tables().stream()
        .filter(wanted)
        .flatMap(table -> controller.target(table.target()).stream())
        .toList();
  }

  private static RequestRefusal noSuchTable() {
    return new RequestRefusal(HttpStatus.NOT_FOUND_404, "the pipeline has no such table");
  }

  private RunStatusView.TableView table(String name) {
    List<RunStatusView.TableView> tables = controller.view().tables();
    return Stream.concat(
            tables.stream().filter(table -> table.target().equals(name)),
            tables.stream().filter(table -> table.source().equals(name)))
        .findFirst()
        .orElseThrow(ApiHandler::noSuchTable);
  }

  private RunStatusView.WorkerView worker(String name) {
    return controller.view().workers().stream()
        .filter(worker -> worker.name().equals(name))
        .findFirst()
        .orElseThrow(
            () -> new RequestRefusal(HttpStatus.NOT_FOUND_404, "the pipeline has no such worker"));
  }

  private List<ObjectNode> events(QueryParameters query) {
    return controller.recent().events(EntryFilter.of(query), limit(query)).stream()
        .map(ApiJson::event)
        .toList();
  }

  private List<ObjectNode> logs(QueryParameters query) {
    return controller.recent().lines(EntryFilter.of(query), limit(query)).stream()
        .map(ApiJson::line)
        .toList();
  }

  private MetricHistory.Chart history(QueryParameters query) {
    Duration window =
        ScalarTypes.DURATION
            .parser()
            .apply(query.find("window").orElse("15m"))
            .filter(asked -> asked.compareTo(MetricHistory.MAX_WINDOW) <= 0)
            .orElseThrow(
                () ->
                    new RequestRefusal(
                        HttpStatus.BAD_REQUEST_400,
                        "window must be a duration such as 15m, and at most 6h"));
    String table =
        query.find("table").map(name -> table(name).target()).orElse(MetricHistory.PIPELINE);
    return controller.history().of(table, window, Instant.now());
  }

  private static int limit(QueryParameters query) {
    String limit = query.find("limit").orElse(Integer.toString(DEFAULT_LIMIT));
    if (!limit.matches("[1-9]\\d{0,8}")) {
      throw new RequestRefusal(HttpStatus.BAD_REQUEST_400, "limit must be a number from 1 up");
    }
    return Math.min(Integer.parseInt(limit), RecentLogEntries.KEPT);
  }
}
