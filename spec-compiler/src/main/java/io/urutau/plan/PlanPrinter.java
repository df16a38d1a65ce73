package io.urutau.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Shows a plan as its job graph, in the order in which rows flow, and without any secret. */
public final class PlanPrinter {
  private static final String ARROW = "   |\n   v\n";

  private PlanPrinter() {}

  /** Several lines, each ended by a line feed. */
  public static String print(Plan plan) {
    List<String> routes = new ArrayList<>();
    plan.routes().forEach(route -> routes.add(named(plan.pipeline(), route)));
    plan.wildcards().entries().forEach(entry -> routes.add(wildcard(plan.pipeline(), entry)));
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
    KafkaPlan kafka = source.kafka();
    if (kafka != null) {
      return "source kafka "
          + source.location()
          + "\n"
          + row(
              "format",
              word(kafka.format())
                  + (kafka.registry() == null
                      ? ""
                      : ", with schemas from " + kafka.registry().uri()))
          + row("cuts", "every " + Durations.text(plan.commitInterval()));
    }
    String log =
        source.slotName() == null ? "server id " + source.serverId() : "slot " + source.slotName();
    if (source.publication() != null) {
      log += ", publication " + source.publication();
    }
    StringBuilder text = new StringBuilder("source %s %s\n".formatted(source.kind(), source.uri()));
    SshTunnel tunnel = source.tunnel();
    if (tunnel != null) {
      text.append(row("ssh tunnel", tunnel.username() + "@" + tunnel.host() + ":" + tunnel.port()));
    }
    text.append(
        row(
            "log reader",
            plan.entries().allMatch(Route::polled) ? "none: every table is polled" : log));
    text.append(
        row("cuts", "every " + Durations.text(plan.commitInterval()) + ", between transactions"));
    text.append(row("chunk readers", copies(plan)));
    if (source.replicaIdentity() != SourcePlan.ReplicaIdentityMode.AUTO) {
      text.append(row("replica identity", word(source.replicaIdentity())));
    }
    plan.wildcards().exclude().forEach(pattern -> text.append(row("excluded", pattern.toString())));
    return text.toString();
  }

  private static String copies(Plan plan) {
    List<String> tables = new ArrayList<>();
    long named =
        plan.routes().stream()
            .filter(route -> route.policies().bootstrap() == Policies.Bootstrap.SNAPSHOT)
            .count();
    if (named > 0) {
      tables.add(named + (named == 1 ? " table" : " tables"));
    }
    if (plan.wildcards().entries().stream()
        .anyMatch(entry -> entry.keyed().policies().bootstrap() == Policies.Bootstrap.SNAPSHOT)) {
      tables.add("wildcard matches");
    }
    SourcePlan source = plan.source();
    return (tables.isEmpty()
            ? "no first copy"
            : "the first copy of " + String.join(" and ", tables))
        + (source.snapshotUri() == null ? "" : ", from " + source.snapshotUri())
        + (source.maxThreads() == 0 ? "" : ", at most " + source.maxThreads() + " at once");
  }

  private static String named(String pipeline, Route route) {
    String key = String.join(", ", route.primaryKey());
    return route(pipeline, route, route.keyed() ? route.writeMode() + " by " + key : "append");
  }

  private static String wildcard(String pipeline, Wildcard entry) {
    String mode =
        "upsert by each table's key; without one, "
            + (entry.keyless() == null ? "left out" : "append");
    return route(pipeline, entry.keyed(), entry.keyed().keyed() ? mode : "append");
  }

  private static String route(String pipeline, Route route, String mode) {
    StringBuilder text = new StringBuilder();
    text.append("route ").append(route.source()).append(" -> ").append(route.target()).append('\n');
    text.append(row("write mode", mode));
    text.append(rows("contents", Declaration.contents(route)));
    text.append(rows("policies", unusualPolicies(route)));
    String chunkColumn = route.selection().chunkColumn();
    if (chunkColumn != null) {
      text.append(row("chunks by", chunkColumn));
    }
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
    text.append(row("committer", "commits each cut to " + route.target() + ", " + table));
    List<String> ticks = route.policies().maintenance().stream().map(PlanPrinter::tick).toList();
    return text.append(rows("maintenance", ticks.isEmpty() ? List.of("none") : ticks)).toString();
  }

  private static String tick(Tick tick) {
    String head = tick.name().replace('_', ' ') + " every " + Durations.text(tick.interval());
    if (tick instanceof Tick.Compaction compaction) {
      return "%s: %d files or more, up to %s; deleted rows within %s"
          .formatted(
              head,
              compaction.minInputFiles(),
              size(compaction.targetFileSize()),
              Durations.text(compaction.purgeAfter()));
    }
    if (tick instanceof Tick.Expiry expiry) {
      return "%s: after %s, all but the last %d%s"
          .formatted(
              head,
              Durations.text(expiry.maxAge()),
              expiry.retainLast(),
              expiry.byDefault() ? "; only if Urutau created the table" : "");
    }
    return head + ": older than " + Durations.text(((Tick.OrphanCleanup) tick).olderThan());
  }

  private static List<String> unusualPolicies(Route route) {
    Policies given = route.policies();
    Policies usual = Policies.defaults(route.writeMode());
    List<String> lines = new ArrayList<>();
    if (given.bootstrap() != usual.bootstrap()) {
      lines.add(
          "bootstrap "
              + word(given.bootstrap())
              + (given.startAt() == null ? "" : " at " + given.startAt()));
    }
    if (given.onTruncate() != usual.onTruncate()) {
      lines.add("on truncate, " + word(given.onTruncate()));
    }
    if (!given.evolveSchema()) {
      lines.add("a schema change stops the run");
    }
    if (!given.autoRecopy() && !route.source().namesTopic()) {
      lines.add("copied again only by resync");
    }
    if (!given.repairCascades()) {
      lines.add("cascades are ignored");
    }
    if (given.equalityDeletes() && route.keyed()) {
      lines.add("rows are deleted by equality");
    }
    if (given.nullBadValues()) {
      lines.add("bad values become null");
    }
    return lines;
  }

  private static String sink(SinkPlan sink) {
    StringBuilder text = new StringBuilder("sink ").append(sink.type());
    text.append(sink.uri().isEmpty() ? "" : " " + sink.location()).append('\n');
    if (sink.warehouse() != null) {
      text.append(row("warehouse", sink.warehouse()));
    }
    text.append(row("pipeline record", "in namespace " + sink.namespace()));
    if (!sink.type().startsWith("iceberg")) {
      return text.toString();
    }
    text.append(row("new tables", "format version " + sink.formatVersion()));
    new TreeMap<>(sink.tableProperties())
        .forEach((name, value) -> text.append(row("", name + " = " + value)));
    text.append(row("data files", "Parquet, about " + size(sink.targetFileSize()) + " at most"));
    if (!sink.properties().isEmpty()) {
      text.append(row("properties", String.join(", ", new TreeSet<>(sink.properties().keySet()))));
    }
    return text.toString();
  }

  private static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private static String rows(String label, List<String> values) {
    return IntStream.range(0, values.size())
        .mapToObj(index -> row(index == 0 ? label : "", values.get(index)))
        .collect(Collectors.joining());
  }

  private static String row(String label, String value) {
    return "  %-17s%s\n".formatted(label, value);
  }

  private static String size(long bytes) {
    int power = Math.min(Long.numberOfTrailingZeros(bytes) / 10, 3);
    return (bytes >> (10 * power)) + List.of(" bytes", "Ki", "Mi", "Gi").get(power);
  }
}
