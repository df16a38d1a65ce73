package io.urutau.cli;

import io.urutau.engine.PipelineRun;
import io.urutau.source.CheckFinding;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code urutau check}: prints the findings of a {@link StartupCheck}. */
@Command(
    name = "check",
    description =
        "Check servers, settings, grants and tables, and say what a run would do. Changes nothing.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class CheckCommand implements Callable<Integer> {
  @Spec CommandSpec command;
  @Mixin SpecFileOption spec;

  @Override
  public Integer call() {
    StartupCheck startupCheck = StartupCheck.of(PipelineRun.of(spec.compile(), false));
    PrintWriter out = command.commandLine().getOut();
    startupCheck.sections().forEach((title, findings) -> print(out, title, findings));
    long problems = startupCheck.count(CheckFinding.Severity.PROBLEM);
    long failures = startupCheck.count(CheckFinding.Severity.FAILS);
    long warnings = startupCheck.count(CheckFinding.Severity.WARNING);
    out.printf(
        "%s%s%s. Nothing was changed.%n",
        problems == 0
            ? "The pipeline can start"
            : HumanUnits.counted(problems, "problem") + " would stop a start",
        failures == 0
            ? ""
            : "; "
                + HumanUnits.counted(failures, "error")
                + " would fail only "
                + (failures == 1 ? "its table" : "their tables"),
        warnings == 0 ? "" : "; " + HumanUnits.counted(warnings, "warning"));
    return problems + failures == 0 ? 0 : 1;
  }

  private static void print(PrintWriter out, String title, List<CheckFinding> findings) {
    if (findings.isEmpty()) {
      return;
    }
    out.println(title);
    for (CheckFinding finding : findings) {
      String[] parts = finding.text().split("(?<=\\.) (?=Fix: )", 2);
      out.printf("  %-8s %s%n", finding.severity().name().toLowerCase(Locale.ROOT), parts[0]);
      if (parts.length > 1) {
        out.printf("  %-8s %s%n", "", parts[1]);
      }
    }
    out.println();
  }
}
