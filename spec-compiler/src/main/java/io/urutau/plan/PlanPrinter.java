package io.urutau.plan;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Shows a plan as its job graph, in the order in which rows flow, and without any secret. */
public final class PlanPrinter {
  private static final String ARROW = "   |\n   v\n";

  private PlanPrinter() {}

  /** Several lines, each ended by a line feed. */
  public static String print(Plan plan) {
    List<String> routes = new ArrayList<>();
    plan.routes().forEach(route -> routes.add(route(plan.pipeline(), route)));
    return "pipeline "
        + plan.pipeline()
        + "\n\n"
        + source(plan)
        + ARROW
        + String.join("\n", routes)
        + ARROW
        + sink(plan.sink());
  }

  private static String source(Plan plan) {
    SourcePlan source = plan.source();
    String log =
        source.slotName() == null ? "server id " + source.serverId() : "slot " + source.slotName();
    if (source.publication() != null) {
      log += ", publication " + source.publication();
    }
    int tables = plan.routes().size();
    return "source %s %s\n".formatted(source.kind(), source.uri())
        + row("log reader", log)
        + row("cuts", "every " + duration(plan.commitInterval()) + ", between transactions")
        + row(
            "chunk readers", "the first copy of " + tables + (tables == 1 ? " table" : " tables"));
  }

  private static String route(String pipeline, Route route) {
    StringBuilder text = new StringBuilder();
    text.append("route ").append(route.source()).append(" -> ").append(route.target()).append('\n');
    String key = String.join(", ", route.primaryKey());
    text.append(row("write mode", route.keyed() ? "upsert by " + key : "append"));
    if (!route.partitionBy().isEmpty()) {
      String fields =
          route.partitionBy().stream().map(Object::toString).collect(Collectors.joining(", "));
      text.append(row("partitioned by", fields));
    }
    String label = route.writers() == 1 ? "writer" : "writers";
    for (int index = 0; index < route.writers(); index++) {
      text.append(row(index == 0 ? label : "", pipeline + "-" + route.target() + "-" + index));
    }
    String table = route.createIfNotExists() ? "created if missing" : "which must exist";
    return text.append(row("committer", "commits each cut to " + route.target() + ", " + table))
        .toString();
  }

  private static String sink(SinkPlan sink) {
    StringBuilder text = new StringBuilder("sink ").append(sink.type());
    text.append(sink.uri().isEmpty() ? "" : " " + sink.location()).append('\n');
    if (sink.warehouse() != null) {
      text.append(row("warehouse", sink.warehouse()));
    }
    text.append(row("pipeline record", "in namespace " + sink.namespace()));
    text.append(row("new tables", "format version " + sink.formatVersion()));
    new TreeMap<>(sink.tableProperties())
        .forEach((name, value) -> text.append(row("", name + " = " + value)));
    text.append(row("data files", "Parquet, about " + size(sink.targetFileSize()) + " at most"));
    if (!sink.properties().isEmpty()) {
      text.append(row("properties", String.join(", ", new TreeSet<>(sink.properties().keySet()))));
    }
    return text.toString();
  }

  private static String row(String label, String value) {
    return "  %-17s%s\n".formatted(label, value);
  }

  private static String duration(Duration duration) {
    long[] amounts = {
      duration.toDays(),
      duration.toHoursPart(),
      duration.toMinutesPart(),
      duration.toSecondsPart(),
      duration.toMillisPart()
    };
    List<String> units = List.of("d", "h", "m", "s", "ms");
    StringBuilder text = new StringBuilder();
    for (int index = 0; index < amounts.length; index++) {
      if (amounts[index] > 0) {
        text.append(amounts[index]).append(units.get(index));
      }
    }
    return text.toString();
  }

  private static String size(long bytes) {
    int power = Math.min(Long.numberOfTrailingZeros(bytes) / 10, 3);
    return (bytes >> (10 * power)) + List.of(" bytes", "Ki", "Mi", "Gi").get(power);
  }
}
