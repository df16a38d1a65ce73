package io.urutau.operator;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import io.fabric8.kubernetes.api.model.Condition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@code status} of a {@link CdcPipeline}, which the operator writes. The components' names are
 * its JSON keys.
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
@JsonIgnoreProperties(ignoreUnknown = true)
public record CdcPipelineStatus(
    @Nullable String phase,
    @Nullable Long observedGeneration,
    @Nullable String runId,
    @Nullable String specHash,
    @Nullable Terminated terminated,
    @Nullable TableCounts tables,
    @Nullable LastError lastError,
    @Nullable Maintenance maintenance,
    @Nullable List<Condition> conditions) {

  /** Why and when the job ended. It applies only to the spec whose hash is {@code specHash}. */
  public record Terminated(String reason, String message, String at) {}

  /**
   * How many of the running job's tables take no changes, and why.
   *
   * @param skipped how many tables a wildcard matches that get no target
   * @param heldLogBytes the most log that any one table holds back
   * @param stopped the first tables of each of those four kinds
   */
  @JsonIgnoreProperties(ignoreUnknown = true)
  public record TableCounts(
      int total,
      int failed,
      int paused,
      int sourceDropped,
      int skipped,
      long heldLogBytes,
      List<StoppedTable> stopped) {}

  /** A table that takes no changes. The name of a skipped one is that of its source. */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record StoppedTable(String name, String state, @Nullable String code) {}

  /** The error that ended the run before the current one. */
  public record LastError(String runId, String code, String message, String at) {}

  /**
   * How the runs of the maintenance CronJob went.
   *
   * @param failing whether the run that ended last has failed
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  @JsonIgnoreProperties(ignoreUnknown = true)
  public record Maintenance(boolean failing, @Nullable FailedRun lastFailure) {}

  /** A run of the maintenance CronJob that failed, with the name of its Job. */
  public record FailedRun(String job, String message, String at) {}
}
