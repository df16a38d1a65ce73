package io.urutau.cli;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.MatchedTables;
import io.urutau.engine.coordinator.StartupPreview;
import io.urutau.engine.input.SourceFactory;
import io.urutau.engine.trial.DestinationTrial;
import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.source.CheckFinding;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredError;
import io.urutau.state.TablePhase;
import io.urutau.verify.RecordedPhase;
import java.util.ArrayList;
import java.util.HashMap;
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
 * Finds out everything about a start that can be known without starting, for {@code urutau check}.
 * It continues after a problem where it can, so that one check reports as many problems as
 * possible.
 */
final class StartupCheck {
  private final PipelineRun run;
  private final List<CheckFinding> sourceFindings = new ArrayList<>();
  private final List<CheckFinding> destinationFindings = new ArrayList<>();
  private final List<CheckFinding> trialFindings = new ArrayList<>();
  private final List<CheckFinding> tableFindings = new ArrayList<>();
  private final List<CheckFinding> recordFindings = new ArrayList<>();
  private @Nullable PipelineRecord record;

  private StartupCheck(PipelineRun run) {
    this.run = run;
  }

  /**
   * Makes the check. Unless it is {@code readOnly}, it tries the destination with scratch tables.
   */
  static StartupCheck of(PipelineRun run, boolean readOnly) {
    StartupCheck startupCheck = new StartupCheck(run);
    boolean destinationReached =
        startupCheck.attempt(startupCheck.destinationFindings, startupCheck::destination);
    boolean sourceReached = startupCheck.attempt(startupCheck.sourceFindings, startupCheck::source);
    if (destinationReached && sourceReached) {
      startupCheck.attempt(startupCheck.tableFindings, startupCheck::tables);
    }
    if (destinationReached && !readOnly) {
      startupCheck.attempt(startupCheck.trialFindings, startupCheck::trial);
    }
    return startupCheck;
  }

  /** Returns the findings by section title, in the order in which they are printed. */
  Map<String, List<CheckFinding>> sections() {
    Map<String, List<CheckFinding>> sections = new LinkedHashMap<>();
    sections.put("Source " + run.plan().source().location(), sourceFindings);
    sections.put(
        "Destination " + run.plan().sink().location(),
        Stream.concat(destinationFindings.stream(), trialFindings.stream()).toList());
    sections.put("Tables", tableFindings);
    sections.put("Recorded state", recordFindings);
    return sections;
  }

  long count(CheckFinding.Severity severity) {
    return all().filter(finding -> finding.severity() == severity).count();
  }

  boolean triedDestination() {
    return !trialFindings.isEmpty();
  }

  /** Returns how many of the problems were found with a scratch table. */
  long refusals() {
    return trialFindings.stream()
        .filter(finding -> finding.severity() == CheckFinding.Severity.PROBLEM)
        .count();
  }

  /**
   * Runs one step, adds its findings to a section, and returns whether the step completed. The
   * preview of the start repeats many of the source's checks, so a finding that is already listed
   * is dropped.
   */
  private boolean attempt(List<CheckFinding> section, Supplier<List<CheckFinding>> step) {
    List<CheckFinding> findings;
    boolean completed = true;
    try {
      findings = step.get();
    } catch (UrutauException e) {
      findings = List.of(CheckFinding.problem(e));
      completed = false;
    }
    Set<CheckFinding> known = all().collect(Collectors.toCollection(HashSet::new));
    findings.stream().filter(known::add).forEach(section::add);
    return completed;
  }

  private List<CheckFinding> destination() {
    try (Sink sink = run.openSink()) {
      record = sink.record().orElse(null);
    }
    if (record == null) {
      return List.of(
          new CheckFinding(CheckFinding.Severity.OK, "the pipeline has not run here yet"));
    }
    describeRecord(record);
    String owner =
        RecordPhrases.mayBeAlive(record)
            ? "run %s wrote its last heartbeat %s ago, and a start takes over from it"
                .formatted(record.owner(), HumanUnits.since(record.heartbeat()))
            : "no run is alive";
    return List.of(
        new CheckFinding(CheckFinding.Severity.OK, "the pipeline's record is readable; " + owner));
  }

  private List<CheckFinding> trial() {
    try (Sink sink = run.openSink()) {
      return DestinationTrial.run(run.plan(), sink);
    }
  }

  /** Adds the tables that stand still or are behind, and the error that ended the last run. */
  private void describeRecord(PipelineRecord found) {
    for (TableRoute route : MatchedTables.recorded(run.plan(), found)) {
      RecordedPhase table = RecordedPhase.of(route, found);
      String text =
          route.target()
              + ": "
              + RecordPhrases.phase(
                  String.valueOf(table.phase()), table.since(), table.heldBytes());
      if (table.phase() == TablePhase.PAUSED || table.error() != null) {
        warn(text, table.error());
      } else if (table.phase() == TablePhase.SOURCE_DROPPED) {
        // A wildcard's matches may come and go. For a named table, the preview has a warning.
        recordFindings.add(new CheckFinding(CheckFinding.Severity.OK, text));
      }
    }
    PipelineRecord.RunError ended = found.lastError();
    if (ended != null) {
      warn(RecordPhrases.runEnded(ended, found.owner()), ended.error());
    }
  }

  private void warn(String text, @Nullable StoredError error) {
    recordFindings.add(
        new CheckFinding(
            CheckFinding.Severity.WARNING, error == null ? text : text + ": " + error.line()));
  }

  /**
   * Previews the start. The source reports all that is wrong as a problem, so this also corrects
   * those of its findings that turn out to concern only one table.
   */
  private List<CheckFinding> tables() {
    List<CheckFinding> preview = StartupPreview.of(run);
    Map<String, CheckFinding> byText = new HashMap<>();
    preview.forEach(finding -> byText.put(finding.text(), finding));
    boolean starts =
        preview.stream().noneMatch(each -> each.severity() == CheckFinding.Severity.PROBLEM);
    List<String> tableCodes =
        CodeCatalog.list().stream()
            .filter(code -> code.scope() != ErrorCode.Scope.PIPELINE)
            .map(code -> "code=" + code.id())
            .toList();
    sourceFindings.replaceAll(
        finding -> {
          if (finding.severity() != CheckFinding.Severity.PROBLEM) {
            return finding;
          }
          boolean ofTable = starts && tableCodes.stream().anyMatch(finding.text()::startsWith);
          return byText.getOrDefault(
              finding.text(),
              ofTable ? new CheckFinding(CheckFinding.Severity.FAILS, finding.text()) : finding);
        });
    return preview;
  }

  private List<CheckFinding> source() {
    try (Source source = SourceFactory.open(run)) {
      return source.admin().examine(routes(source));
    }
  }

  /**
   * Returns the tables for the source to check. After the first run, tables that the source has
   * dropped are left out, since the preview decides whether they stop a start.
   */
  private List<TableRoute> routes(Source source) {
    if (record == null) {
      return MatchedTables.of(run.plan(), source).routes();
    }
    try (Sink sink = run.openSink()) {
      return MatchedTables.of(run.plan(), source, sink, record).existing();
    }
  }

  private Stream<CheckFinding> all() {
    return Stream.of(
            sourceFindings, destinationFindings, trialFindings, tableFindings, recordFindings)
        .flatMap(List::stream);
  }
}
