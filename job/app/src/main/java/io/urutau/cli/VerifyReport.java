package io.urutau.cli;

import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.plan.TableName;
import io.urutau.verify.ComparisonCounts;
import io.urutau.verify.TableVerdict;
import io.urutau.verify.TableVerifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Turns the verdicts of {@code urutau verify} into its printed report and its exit status. */
final class VerifyReport {
  /** The exit status when no difference was found, but some table was not compared. */
  private static final int INCOMPLETE = 3;

  private VerifyReport() {}

  /** {@code skipped} is whether a wildcard matches a table that has no target to compare. */
  static int status(List<TableVerdict> verdicts, boolean skipped) {
    if (verdicts.stream()
        .anyMatch(each -> each.isWrong() || each.outcome() == TableVerdict.VerdictOutcome.FAILED)) {
      return 1;
    }
    return !skipped && verdicts.stream().allMatch(TableVerdict::passed) ? 0 : INCOMPLETE;
  }

  static String text(List<TableVerdict> verdicts) {
    if (verdicts.isEmpty()) {
      return "No table matches the spec.";
    }
    TextTable table =
        new TextTable("TABLE", "SOURCE ROWS", "LAKE ROWS", "CHANGED MEANWHILE", "RESULT");
    StringBuilder details = new StringBuilder();
    for (TableVerdict verdict : verdicts) {
      TableName target = verdict.route().target();
      ComparisonCounts rows = verdict.rows();
      if (rows == null) {
        table.add(target, "-", "-", "-", result(verdict));
      } else {
        table.add(target, rows.sourceRows(), rows.targetRows(), rows.changed(), result(verdict));
      }
      if (verdict.outcome() != TableVerdict.VerdictOutcome.EQUAL
          || verdict.note().contains(TableVerifier.PAUSED)) {
        details.append("%n%n%s".formatted(target));
        details(verdict).forEach(line -> details.append("%n  %s".formatted(line)));
      }
    }
    long equal =
        verdicts.stream()
            .filter(each -> each.outcome() == TableVerdict.VerdictOutcome.EQUAL)
            .count();
    long histories = verdicts.stream().filter(TableVerdict::passed).count() - equal;
    String rest =
        histories == 0
            ? ""
            : " Correct as far as can be checked: %s."
                .formatted(HumanUnits.counted(histories, "append table"));
    return "%s%s%n%nEqual: %d of %s.%s"
        .formatted(table, details, equal, HumanUnits.counted(verdicts.size(), "table"), rest);
  }

  private static String result(TableVerdict verdict) {
    return switch (verdict.outcome()) {
      case EQUAL -> "equal, row by row";
      case LAST_ROWS_EQUAL -> "the last row of each key is equal";
      case ROWS_PRESENT -> "has every row of the source";
      case DIFFERS -> {
        ComparisonCounts rows = Objects.requireNonNull(verdict.rows());
        yield "%d missing, %d extra, %d different"
            .formatted(rows.missing().count(), rows.extra().count(), rows.different().count());
      }
      case EXTERNALLY_MODIFIED -> "disturbed";
      case NOT_COMPARED -> "not compared";
      case FAILED -> "failed";
    };
  }

  private static List<String> details(TableVerdict verdict) {
    List<String> lines = new ArrayList<>();
    ComparisonCounts rows = verdict.rows();
    if (rows != null) {
      samples("missing", rows.missing()).ifPresent(lines::add);
      samples("extra", rows.extra()).ifPresent(lines::add);
      samples("different", rows.different()).ifPresent(lines::add);
    }
    verdict.note().lines().forEach(lines::add);
    if (verdict.isWrong() && !WriteStrategy.of(verdict.route()).canRepair()) {
      lines.add(
          "An append table is never repaired. `urutau resync %s` replaces it with the source's present rows, and its history is lost."
              .formatted(verdict.route().target()));
    }
    return lines;
  }

  private static Optional<String> samples(String kind, ComparisonCounts.CountedRows rows) {
    String more = rows.count() > rows.samples().size() ? " ..." : "";
    return rows.samples().isEmpty()
        ? Optional.empty()
        : Optional.of(kind + ": " + String.join(" ", rows.samples()) + more);
  }
}
