package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.Run;
import io.urutau.event.UrutauException;
import io.urutau.plan.Route;
import io.urutau.source.Finding;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A {@link Survey} in words for the user. */
public final class Preview {
  private Preview() {}

  /** What a start would do with each table, and what would stop it. */
  public static List<Finding> of(Run run) {
    List<Finding> findings = new ArrayList<>();
    Consumer<UrutauException> problem = error -> findings.add(Finding.problem(error));
    try {
      Survey survey = Survey.take(run, (route, refusal) -> problem.accept(refusal));
      survey.starts().forEach(start -> findings.add(describe(start)));
      survey
          .warnings()
          .forEach(warning -> findings.add(new Finding(Finding.Severity.WARNING, warning.line())));
    } catch (UrutauException e) {
      problem.accept(e);
    }
    return findings.stream().distinct().toList();
  }

  private static Finding describe(Start start) {
    Route route = start.route();
    if (start instanceof Start.Resume resume) {
      String what = resume.stored().state().copy() == null ? "goes on" : "goes on with its copy";
      return new Finding(
          Finding.Severity.OK,
          "%s %s from %s".formatted(route.target(), what, resume.from().label()));
    }
    if (start instanceof Start.Fresh fresh) {
      String why =
          fresh.why() == null
              ? " from " + route.source()
              : " again, because " + fresh.why().reason();
      return new Finding(Finding.Severity.CHANGE, route.target() + " will be copied" + why);
    }
    if (start instanceof Start.Adopt adopt) {
      String from = adopt.from() == null ? "the present position" : adopt.from().label();
      String then =
          adopt.then() == null
              ? "without a copy"
              : "and is then copied, because " + adopt.then().reason();
      return new Finding(
          Finding.Severity.CHANGE,
          "%s keeps the rows it has and goes on from %s, %s".formatted(route.target(), from, then));
    }
    return new Finding(
        Finding.Severity.WARNING, EngineCodes.SOURCE_DROPPED.line(route.source(), route.target()));
  }
}
