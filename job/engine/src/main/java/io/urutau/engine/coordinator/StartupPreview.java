package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.PipelineRun;
import io.urutau.error.UrutauException;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.source.CheckFinding;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Describes a {@link StartupPlan} to the user, for {@code urutau check}. */
public final class StartupPreview {
  private StartupPreview() {}

  /**
   * Returns what a start would do with each table, and every error that would stop it or fail one
   * table.
   */
  public static List<CheckFinding> of(PipelineRun run) {
    List<CheckFinding> findings = new ArrayList<>();
    try {
      StartupPreflight.InspectedStart inspected = StartupPreflight.inspect(run);
      StartupPlan startupPlan = inspected.plan();
      Set<String> paused = inspected.record() == null ? Set.of() : inspected.record().paused();
      startupPlan
          .refusals()
          .forEach(
              (route, error) -> {
                CheckFinding.Severity ofTable =
                    paused.contains(route.target().toString())
                        ? CheckFinding.Severity.WARNING
                        : CheckFinding.Severity.FAILS;
                findings.add(
                    StartupPreflight.refusesStart(run.plan(), inspected, route, error)
                        ? CheckFinding.problem(error)
                        : new CheckFinding(ofTable, error.event().line()));
              });
      for (UrutauException clash : startupPlan.tables().clashes().values()) {
        findings.add(
            run.plan().onTableError() == PipelinePlan.OnTableError.STOP
                ? CheckFinding.problem(clash)
                : new CheckFinding(CheckFinding.Severity.FAILS, clash.event().line()));
      }
      for (TableStart start : startupPlan.starts()) {
        CheckFinding finding = describe(start);
        findings.add(
            paused.contains(start.route().target().toString())
                    && !(start instanceof TableStart.SourceGone)
                ? new CheckFinding(finding.severity(), "once it is unpaused, " + finding.text())
                : finding);
      }
      startupPlan
          .warnings()
          .forEach(
              warning ->
                  findings.add(new CheckFinding(CheckFinding.Severity.WARNING, warning.line())));
    } catch (UrutauException e) {
      findings.add(CheckFinding.problem(e));
    }
    return findings.stream().distinct().toList();
  }

  private static CheckFinding describe(TableStart start) {
    TableRoute route = start.route();
    if (start instanceof TableStart.Resume resume) {
      String what = resume.stored().state().copy() == null ? "goes on" : "goes on with its copy";
      return new CheckFinding(
          CheckFinding.Severity.OK,
          "%s %s from %s".formatted(route.target(), what, resume.from().label()));
    }
    if (start instanceof TableStart.NewCopy newCopy) {
      String why =
          newCopy.why() == null
              ? " from " + route.source()
              : " again, because " + newCopy.why().reason();
      return new CheckFinding(
          CheckFinding.Severity.CHANGE, route.target() + " will be copied" + why);
    }
    if (start instanceof TableStart.Rename rename) {
      return new CheckFinding(
          CheckFinding.Severity.CHANGE,
          "%s will be renamed to %s, as its source was"
              .formatted(route.target(), rename.next().target()));
    }
    if (start instanceof TableStart.Adopt adopt) {
      String from = adopt.from() == null ? "the present position" : adopt.from().label();
      String then =
          adopt.then() == null
              ? "without a copy"
              : "and is then copied, because " + adopt.then().reason();
      return new CheckFinding(
          CheckFinding.Severity.CHANGE,
          "%s keeps the rows it has and goes on from %s, %s".formatted(route.target(), from, then));
    }
    return new CheckFinding(
        CheckFinding.Severity.WARNING,
        EngineCodes.SOURCE_DROPPED.line(route.source(), route.target()));
  }
}
