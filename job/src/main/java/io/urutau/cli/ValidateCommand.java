package io.urutau.cli;

import io.urutau.plan.Plan;
import io.urutau.plan.PlanPrinter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "validate", description = "Check the spec, without connecting to anything.")
final class ValidateCommand implements Runnable {
  @Mixin SpecFile spec = new SpecFile();

  @Option(names = "--plan", description = "Print the job graph.")
  boolean printPlan;

  @Override
  public void run() {
    Plan plan = spec.compile();
    int tables = plan.routes().size();
    System.out.println(
        printPlan
            ? PlanPrinter.print(plan).stripTrailing()
            : "pipeline %s is valid: %d %s"
                .formatted(plan.pipeline(), tables, tables == 1 ? "table" : "tables"));
  }
}
