package io.urutau.operator;

import io.fabric8.kubernetes.api.model.Condition;
import io.urutau.kube.CheckedPipelineResource;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;

/**
 * Builds a pipeline's next {@link CdcPipelineStatus} from its current status and a {@link
 * PipelineCondition}.
 */
final class CdcPipelineStatusBuilder {
  private static final int MAX_MESSAGE_LENGTH = 4096;

  private CdcPipelineStatusBuilder() {}

  /** Returns how the job ended, if the status records an end for the pipeline's current spec. */
  static Optional<PipelineCondition> recordedEnd(CdcPipeline pipeline) {
    return Optional.ofNullable(pipeline.getStatus())
        .filter(
            status -> CheckedPipelineResource.hash(pipeline.getSpec()).equals(status.specHash()))
        .map(CdcPipelineStatus::terminated)
        .map(
            end ->
                new PipelineCondition(
                    PipelineCondition.PipelinePhase.TERMINATED, end.reason(), end.message()));
  }

  /** Returns the next status. It equals the current status if nothing has changed. */
  static CdcPipelineStatus next(CdcPipeline pipeline, PipelineCondition condition) {
    CdcPipelineStatus old =
        Objects.requireNonNullElse(
            pipeline.getStatus(),
            new CdcPipelineStatus(null, null, null, null, null, null, null, null, null));
    String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    String message =
        condition
            .message()
            .substring(0, Math.min(condition.message().length(), MAX_MESSAGE_LENGTH));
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
          String reason = holds && !type.equals("Ready") ? type : condition.reason();
          conditions.add(
              new Condition(since, holds ? "" : message, generation, reason, status, type));
        };
    boolean valid = condition.phase() != PipelineCondition.PipelinePhase.INVALID;
    add.accept("Accepted", valid);
    if (valid) {
      add.accept("SecretsReady", !condition.reason().equals(PipelineCondition.SECRET_MISSING));
    }
    add.accept("Ready", condition.reason().equals(PipelineCondition.HEALTHY));
    boolean ended = condition.phase() == PipelineCondition.PipelinePhase.TERMINATED;
    JobReport job = condition.job();
    String runId = job == null ? null : job.runId();
    return new CdcPipelineStatus(
        condition.phase().label,
        generation,
        ended ? old.runId() : runId,
        CheckedPipelineResource.hash(pipeline.getSpec()),
        !ended
            ? null
            : recordedEnd(pipeline).isPresent()
                ? old.terminated()
                : new CdcPipelineStatus.Terminated(condition.reason(), message, now),
        job == null ? null : job.tables(),
        job == null ? null : job.lastError(),
        condition.maintenance(),
        conditions);
  }
}
