package io.urutau.operator;

import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobCondition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.urutau.kube.ResourceNames;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds out how the runs of a pipeline's maintenance CronJob went, from the Jobs that it keeps. */
record MaintenanceRunReader(KubernetesClient client, CdcPipeline pipeline) {
  private static final String FAILED = "Failed";
  private static final Set<String> ENDS = Set.of("Complete", FAILED);

  /** A process that a signal ends has this status plus the signal's number. */
  private static final int KILLED_BY_SIGNAL = 128;

  /** A Job that has ended, and the condition that says how. */
  private record Run(String job, JobCondition end) {
    boolean failed() {
      return FAILED.equals(end.getType());
    }

    String at() {
      return Objects.requireNonNullElse(end.getLastTransitionTime(), Instant.EPOCH.toString());
    }
  }

  CdcPipelineStatus.Maintenance read(ResourceNames names, String cronJobUid) {
    List<Run> newestFirst =
        client
            .batch()
            .v1()
            .jobs()
            .inNamespace(namespace())
            .withLabel(ResourceNames.LABEL, names.base())
            .list()
            .getItems()
            .stream()
            .filter(job -> job.hasOwnerReferenceFor(cronJobUid) && job.getStatus() != null)
            .flatMap(MaintenanceRunReader::ended)
            .sorted(Comparator.comparing(Run::at).thenComparing(Run::job).reversed())
            .toList();
    return new CdcPipelineStatus.Maintenance(
        !newestFirst.isEmpty() && newestFirst.get(0).failed(),
        newestFirst.stream().filter(Run::failed).findFirst().map(this::describe).orElse(null));
  }

  private static Stream<Run> ended(Job job) {
    return job.getStatus().getConditions().stream()
        .filter(
            condition -> ENDS.contains(condition.getType()) && "True".equals(condition.getStatus()))
        .map(end -> new Run(job.getMetadata().getName(), end));
  }

  /** The Pod is asked only once. It may be gone later, with its node. */
  private CdcPipelineStatus.FailedRun describe(Run run) {
    return Optional.ofNullable(pipeline.getStatus())
        .map(CdcPipelineStatus::maintenance)
        .map(CdcPipelineStatus.Maintenance::lastFailure)
        .filter(known -> known.job().equals(run.job()))
        .orElseGet(() -> new CdcPipelineStatus.FailedRun(run.job(), reason(run), run.at()));
  }

  /** A Job that ran out of time has no Pod any more, but gives that reason itself. */
  private String reason(Run run) {
    return client
        .pods()
        .inNamespace(namespace())
        .withLabel("batch.kubernetes.io/job-name", run.job())
        .list()
        .getItems()
        .stream()
        .flatMap(pod -> pod.getStatus().getContainerStatuses().stream())
        .flatMap(
            container ->
                Optional.ofNullable(container.getState())
                    .map(ContainerState::getTerminated)
                    .stream())
        .map(MaintenanceRunReader::reason)
        .findFirst()
        .orElse(Objects.requireNonNullElse(run.end().getMessage(), "see the Job's events"));
  }

  /** The message is the end of the Pod's output. It does not say why a Pod was killed. */
  private static String reason(ContainerStateTerminated end) {
    List<String> coded = CodedLine.allIn(Objects.requireNonNullElse(end.getMessage(), ""));
    return coded.isEmpty() || end.getExitCode() > KILLED_BY_SIGNAL
        ? "its Pod ended with status %s (%s)".formatted(end.getExitCode(), end.getReason())
        : coded.get(coded.size() - 1);
  }

  private String namespace() {
    return pipeline.getMetadata().getNamespace();
  }
}
