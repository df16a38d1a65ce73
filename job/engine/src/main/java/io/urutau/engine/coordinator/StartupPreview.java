package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.PipelineRun;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableRoute;
import io.urutau.source.CheckFinding;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Describes a {@link StartupPlan} to the user, for {@code urutau check}. */
public final class StartupPreview {
  private StartupPreview() {}

  /** Returns what a start would do with each table, and every error that would stop it. */
  public static List<CheckFinding> of(PipelineRun run) {
    List<CheckFinding> findings = new ArrayList<>();
    Consumer<UrutauException> problem = error -> findings.add(CheckFinding.problem(error));
    try {
      StartupPlan startupPlan = StartupPreflight.inspect(run).plan();
      startupPlan.refusals().values().forEach(problem);
      startupPlan.tables().clashes().values().forEach(problem);
      startupPlan.starts().forEach(start -> findings.add(describe(start)));
      startupPlan
          .warnings()
          .forEach(
              warning ->
                  findings.add(new CheckFinding(CheckFinding.Severity.WARNING, warning.line())));
    } catch (UrutauException e) {
      problem.accept(e);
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
