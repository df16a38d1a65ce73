package io.urutau.engine.trial;

import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.PartitionField;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import io.urutau.sink.ScratchTables;
import io.urutau.sink.ScratchTables.TriedFeature;
import io.urutau.sink.Sink;
import io.urutau.source.CheckFinding;
import io.urutau.source.CheckFinding.Severity;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Proves that a destination can do what a spec needs. Rights differ between namespaces, so each of
 * the spec's gets scratch tables of its own. No target and no pipeline record is written, so it is
 * safe beside a running pipeline.
 */
public final class DestinationTrial {
  private static final Log LOG = Log.of(DestinationTrial.class);

  private final PipelinePlan plan;
  private final Sink sink;
  private final ScratchTables scratch;
  private final String namespace;
  private final List<TableRoute> routes;
  private final List<String> proven = new ArrayList<>();
  private final List<CheckFinding> failures = new ArrayList<>();

  private DestinationTrial(PipelinePlan plan, Sink sink, ScratchTables scratch, String namespace) {
    this.plan = plan;
    this.sink = sink;
    this.scratch = scratch;
    this.namespace = namespace;
    routes = plan.entries().filter(route -> route.target().namespace().equals(namespace)).toList();
  }

  /**
   * Returns what the destination did and what it refused, or nothing if the sink has no scratch
   * tables.
   */
  public static List<CheckFinding> run(PipelinePlan plan, Sink sink) {
    return sink.scratchTables().stream()
        .flatMap(
            scratch ->
                Stream.concat(
                        plan.entries().map(route -> route.target().namespace()),
                        scratch.recordNamespace().stream())
                    .distinct()
                    .flatMap(
                        namespace ->
                            new DestinationTrial(plan, sink, scratch, namespace)
                                .findings().stream()))
        .toList();
  }

  private List<CheckFinding> findings() {
    if (withTable(false, Set.of(), this::tryPlainTable)) {
      Set<PartitionField.Transform> transforms =
          routes.stream()
              .flatMap(route -> route.partitionBy().stream())
              .map(PartitionField::transform)
              .collect(Collectors.toCollection(TreeSet::new));
      if (!transforms.isEmpty()) {
        String names =
            transforms.stream()
                .map(Enum::name)
                .collect(Collectors.joining(", "))
                .toLowerCase(Locale.ROOT);
        withTable(
            false,
            transforms,
            table ->
                attempt(
                    new TriedFeature(
                        "partition a table (" + names + ")",
                        "remove partitionBy from the tables in " + namespace,
                        () -> {
                          table.create();
                          table.copy();
                        })));
      }
      if (anyKeyed(route -> route.policies().equalityDeletes())) {
        withTable(
            true,
            Set.of(),
            table ->
                attempt(
                    new TriedFeature(
                        "write equality deletes",
                        "set sink.deleteMode to positional",
                        () -> {
                          table.create();
                          table.copy();
                          table.updateAndDelete();
                        })));
      }
    }
    List<CheckFinding> findings = new ArrayList<>();
    if (!proven.isEmpty()) {
      findings.add(
          new CheckFinding(
              Severity.OK, "in %s it can %s".formatted(namespace, String.join("; ", proven))));
    }
    findings.addAll(failures);
    return findings;
  }

  /** Returns false if there is no point in trying more. */
  private boolean tryPlainTable(ScratchTable table) {
    TriedFeature creation =
        new TriedFeature("create a table", scratch.creationAdvice(), table::create);
    Optional<UrutauException> refusal = failureOf(creation);
    if (refusal.isPresent()) {
      failures.add(
          refusal.get().retryable() || mustCreate()
              ? problem(creation, refusal.get())
              : new CheckFinding(
                  Severity.WARNING, TrialCodes.NOT_TRIED.line(namespace, reason(refusal.get()))));
      return false;
    }
    if (!attempt(new TriedFeature("write rows, commit them and read them back", "", table::copy))) {
      return false;
    }
    for (TriedFeature feature : features(table)) {
      if (!attempt(feature)) {
        try {
          table.recover();
        } catch (UrutauException e) {
          LOG.debug("The scratch table is of no further use", e);
          return false;
        }
      }
    }
    return true;
  }

  private List<TriedFeature> features(ScratchTable table) {
    List<TriedFeature> features = new ArrayList<>();
    if (anyKeyed(route -> !route.policies().equalityDeletes())) {
      features.add(
          new TriedFeature(
              "update and delete rows",
              "set writeMode to append for the tables in " + namespace,
              table::updateAndDelete));
    }
    features.add(
        new TriedFeature("refuse the commit of a run that was replaced", "", table::takeOver));
    if (routes.stream().anyMatch(route -> route.policies().evolveSchema())) {
      features.add(
          new TriedFeature("add a column", "set sink.evolveSchema to false", table::addColumn));
    }
    features.addAll(scratch.ownFeatures(table.route(), routes));
    return features;
  }

  private boolean withTable(
      boolean equalityDeletes,
      Set<PartitionField.Transform> transforms,
      Predicate<ScratchTable> trial) {
    ScratchTable table =
        new ScratchTable(
            sink, plan.pipeline(), namespace, anyKeyed(route -> true), equalityDeletes, transforms);
    try (table) {
      return trial.test(table);
    } finally {
      try {
        scratch.drop(table.route());
      } catch (UrutauException e) {
        failures.add(
            new CheckFinding(
                Severity.WARNING, TrialCodes.NOT_REMOVED.line(table.route().target(), reason(e))));
      }
    }
  }

  private boolean attempt(TriedFeature feature) {
    Optional<UrutauException> refusal = failureOf(feature);
    refusal.ifPresent(error -> failures.add(problem(feature, error)));
    return refusal.isEmpty();
  }

  private Optional<UrutauException> failureOf(TriedFeature feature) {
    try {
      feature.attempt().run();
      proven.add(feature.action());
      return Optional.empty();
    } catch (UrutauException e) {
      return Optional.of(e);
    }
  }

  private CheckFinding problem(TriedFeature feature, UrutauException error) {
    String advice =
        error.event().fix() + (feature.advice().isEmpty() ? "" : "; or " + feature.advice());
    return CheckFinding.problem(
        TrialCodes.REFUSED.error(feature.action() + " in " + namespace, reason(error), advice));
  }

  /** An account may rightly lack the right to create tables where all of them exist. */
  private boolean mustCreate() {
    try {
      return (scratch.recordNamespace().equals(Optional.of(namespace)) && sink.record().isEmpty())
          || routes.stream()
              .anyMatch(
                  route ->
                      (route.createIfNotExists() && !plan.routes().contains(route))
                          || scratch.mustCreate(route));
    } catch (UrutauException e) {
      return true;
    }
  }

  private boolean anyKeyed(Predicate<TableRoute> condition) {
    return routes.stream()
        .filter(route -> route.writeMode() != WriteMode.APPEND)
        .anyMatch(condition);
  }

  private static String reason(UrutauException error) {
    return error.event().message() + " (" + error.code().id() + ")";
  }
}
