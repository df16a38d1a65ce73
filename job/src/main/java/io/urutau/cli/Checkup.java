package io.urutau.cli;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.Run;
import io.urutau.engine.coordinator.Preview;
import io.urutau.engine.coordinator.Tables;
import io.urutau.engine.input.Sources;
import io.urutau.event.UrutauException;
import io.urutau.plan.Route;
import io.urutau.sink.Sink;
import io.urutau.source.Finding;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import io.urutau.verify.Heartbeat;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that can be found out about a start without making it. A problem hides as little as it can.
 */
final class Checkup {
  private final Run run;
  private final List<Finding> ofSource = new ArrayList<>();
  private final List<Finding> ofDestination = new ArrayList<>();
  private final List<Finding> ofTables = new ArrayList<>();
  private @Nullable PipelineRecord record;

  private Checkup(Run run) {
    this.run = run;
  }

  static Checkup of(Run run) {
    Checkup checkup = new Checkup(run);
    boolean destinationReached = checkup.attempt(checkup.ofDestination, checkup::destination);
    boolean sourceReached = checkup.attempt(checkup.ofSource, checkup::source);
    if (destinationReached && sourceReached) {
      checkup.attempt(checkup.ofTables, () -> Preview.of(run));
    }
    return checkup;
  }

  /** The findings under their titles, in order. */
  Map<String, List<Finding>> sections() {
    Map<String, List<Finding>> sections = new LinkedHashMap<>();
    sections.put("Source " + run.plan().source().location(), ofSource);
    sections.put("Destination " + run.plan().sink().location(), ofDestination);
    sections.put("Tables", ofTables);
    return sections;
  }

  long count(Finding.Severity severity) {
    return all().filter(finding -> finding.severity() == severity).count();
  }

  /** A start looks at much that the source has looked at, so a finding is kept only once. */
  private boolean attempt(List<Finding> section, Supplier<List<Finding>> step) {
    List<Finding> findings;
    boolean completed = true;
    try {
      findings = step.get();
    } catch (UrutauException e) {
      findings = List.of(Finding.problem(e));
      completed = false;
    }
    Set<Finding> known = all().collect(Collectors.toCollection(HashSet::new));
    findings.stream().filter(known::add).forEach(section::add);
    return completed;
  }

  private List<Finding> destination() {
    try (Sink sink = run.openSink()) {
      record = sink.record().orElse(null);
    }
    if (record == null) {
      return List.of(new Finding(Finding.Severity.OK, "the pipeline has not run here yet"));
    }
    String owner =
        Heartbeat.isFresh(record)
            ? "run %s was heard of %s ago, and a start takes over from it"
                .formatted(record.owner(), Units.since(record.heartbeat()))
            : "no run is alive";
    return List.of(new Finding(Finding.Severity.OK, "the pipeline's record is readable; " + owner));
  }

  private List<Finding> source() {
    try (Source source = Sources.open(run)) {
      return source.examine(routes(source));
    }
  }

  /** Once a pipeline has run, a table that is gone need not stop it, which the preview decides. */
  private List<Route> routes(Source source) {
    try {
      if (record == null) {
        return Tables.of(run.plan(), source).routes();
      }
      try (Sink sink = run.openSink()) {
        return Tables.of(run.plan(), source, sink, record).existing();
      }
    } catch (UrutauException e) {
      if (!e.is(EngineCodes.SHARED_TARGET)) {
        throw e;
      }
      ofTables.add(Finding.problem(e));
      return run.plan().routes();
    }
  }

  private Stream<Finding> all() {
    return Stream.of(ofSource, ofDestination, ofTables).flatMap(List::stream);
  }
}
