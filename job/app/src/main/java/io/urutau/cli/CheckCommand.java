package io.urutau.cli;

import io.urutau.connector.InstalledDrivers;
import io.urutau.engine.PipelineRun;
import io.urutau.plan.PipelinePlan;
import io.urutau.source.CheckFinding;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/**
 * {@code urutau check}: prints the findings of a {@link StartupCheck}, or a script for the source's
 * administrator.
 */
@Command(
    name = "check",
    description =
        "Check servers, settings, grants and tables, and say what a run would do. Tries the destination with a scratch table.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class CheckCommand implements Callable<Integer> {
  @Spec CommandSpec command;
  @Mixin SpecFileOption spec;

  @Option(names = "--read-only", description = "Leave out the scratch table, and change nothing.")
  boolean readOnly;

  @Option(
      names = "--sql",
      description =
          "Only print a script with which the source's administrator sets up the account. Connects to nothing.")
  boolean sql;

  @Option(
      names = "--as-owner",
      description =
          "With --sql, for Postgres: let the account own the tables and manage the publication.")
  boolean asOwner;

  @Override
  public Integer call() {
    if (asOwner && !sql) {
      throw new ParameterException(command.commandLine(), "--as-owner needs --sql");
    }
    PipelinePlan plan = spec.compile();
    PrintWriter out = command.commandLine().getOut();
    if (sql) {
      out.print(
          InstalledDrivers.driver(plan.source())
              .setupScript(plan, asOwner)
              .orElseThrow(
                  () ->
                      new ParameterException(
                          command.commandLine(),
                          "--sql has no script for a source of kind " + plan.source().kind())));
      out.flush();
      return 0;
    }
    StartupCheck startupCheck = StartupCheck.of(PipelineRun.of(plan, false), readOnly);
    startupCheck.sections().forEach((title, findings) -> print(out, title, findings));
    long problems = startupCheck.count(CheckFinding.Severity.PROBLEM);
    long failures = startupCheck.count(CheckFinding.Severity.FAILS);
    long warnings = startupCheck.count(CheckFinding.Severity.WARNING);
    out.printf(
        "%s%s%s. %s%n",
        verdict(problems, startupCheck.refusals()),
        failures == 0
            ? ""
            : "; "
                + HumanUnits.counted(failures, "error")
                + " would fail only "
                + (failures == 1 ? "its table" : "their tables"),
        warnings == 0 ? "" : "; " + HumanUnits.counted(warnings, "warning"),
        startupCheck.triedDestination()
            ? "The source and the targets were not changed."
            : "Nothing was changed.");
    return problems + failures == 0 ? 0 : 1;
  }

  private static String verdict(long problems, long refusals) {
    if (problems == 0) {
      return "The pipeline can start";
    }
    return HumanUnits.counted(problems, "problem")
        + (refusals == 0 ? " would stop a start" : " would keep the pipeline from working");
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
