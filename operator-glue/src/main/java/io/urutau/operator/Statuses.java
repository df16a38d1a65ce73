package io.urutau.operator;

import io.fabric8.kubernetes.api.model.Condition;
import io.urutau.kube.Blueprint;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Puts findings into a pipeline's status. */
final class Statuses {
  private static final int LONGEST_MESSAGE = 4096;

  private Statuses() {}

  /** The end that is recorded for the pipeline's present spec, if any. */
  static Optional<Finding> end(CdcPipeline pipeline) {
    return Optional.ofNullable(pipeline.getStatus())
        .filter(status -> Blueprint.hash(pipeline.getSpec()).equals(status.specHash()))
        .map(PipelineStatus::terminated)
        .map(end -> new Finding(Finding.Phase.TERMINATED, end.reason(), end.message()));
  }

  /** It equals the pipeline's own if nothing is new. */
  static PipelineStatus next(CdcPipeline pipeline, Finding finding) {
    PipelineStatus old =
        Objects.requireNonNullElse(
            pipeline.getStatus(), new PipelineStatus(null, null, null, null, null, null));
    String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    String message =
        finding.message().substring(0, Math.min(finding.message().length(), LONGEST_MESSAGE));
    Long generation = pipeline.getMetadata().getGeneration();
    List<Condition> conditions = new ArrayList<>();
    BiConsumer<String, Boolean> add =
        (type, holds) -> {
          String status = holds ? "True" : "False";
          String since =
              Objects.requireNonNullElse(old.conditions(), List.<Condition>of()).stream()
                  .filter(was -> type.equals(was.getType()) && status.equals(was.getStatus()))
                  .map(Condition::getLastTransitionTime)
                  .findFirst()
                  .orElse(now);
          String reason = holds && !type.equals("Ready") ? type : finding.reason();
          conditions.add(
              new Condition(since, holds ? "" : message, generation, reason, status, type));
        };
    boolean valid = finding.phase() != Finding.Phase.INVALID;
    add.accept("Accepted", valid);
    if (valid) {
      add.accept("SecretsReady", !finding.reason().equals(Finding.SECRET_MISSING));
    }
    add.accept("Ready", finding.reason().equals(Finding.HEALTHY));
    boolean ended = finding.phase() == Finding.Phase.TERMINATED;
    return new PipelineStatus(
        finding.phase().label,
        generation,
        ended ? old.runId() : finding.runId(),
        Blueprint.hash(pipeline.getSpec()),
        !ended
            ? null
            : end(pipeline).isPresent()
                ? old.terminated()
                : new PipelineStatus.Terminated(finding.reason(), message, now),
        conditions);
  }
}
