package io.urutau.operator;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.batch.v1.CronJob;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicy;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.GroupVersionKind;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import io.urutau.config.SpecException;
import io.urutau.kube.CheckedPipelineResource;
import io.urutau.kube.PipelineManifests;
import io.urutau.kube.ResourceNames;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reconciles each {@link CdcPipeline}: makes its Kubernetes resources match its spec, and its
 * status match the state of its job.
 */
@ControllerConfiguration(
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 5, timeUnit = TimeUnit.MINUTES))
final class PipelineReconciler implements Reconciler<CdcPipeline> {
  private static final Logger LOG = LoggerFactory.getLogger(PipelineReconciler.class);
  private static final Duration AFTER_CONFLICT = Duration.ofMillis(200);

  private final KubernetesClient client;
  private final OperatorSettings settings;
  private volatile Supplier<Stream<CdcPipeline>> watched = Stream::empty;

  PipelineReconciler(KubernetesClient client, OperatorSettings settings) {
    this.client = client;
    this.settings = settings;
  }

  @Override
  public List<EventSource<?, CdcPipeline>> prepareEventSources(
      EventSourceContext<CdcPipeline> context) {
    watched = context.getPrimaryCache()::list;
    GroupVersionKind deployments =
        new GroupVersionKind(OwnedResources.FLINK_VERSION, OwnedResources.FLINK_KIND);
    return List.of(
        watch(InformerEventSourceConfiguration.from(deployments, CdcPipeline.class), context),
        watch(InformerEventSourceConfiguration.from(ConfigMap.class, CdcPipeline.class), context),
        watch(InformerEventSourceConfiguration.from(Service.class, CdcPipeline.class), context),
        watch(
            InformerEventSourceConfiguration.from(NetworkPolicy.class, CdcPipeline.class), context),
        watch(InformerEventSourceConfiguration.from(CronJob.class, CdcPipeline.class), context));
  }

  /** The pipelines as the operator last saw them. This asks no server. */
  List<CdcPipeline> pipelines() {
    return watched.get().toList();
  }

  private static <R extends HasMetadata> EventSource<?, CdcPipeline> watch(
      InformerEventSourceConfiguration.Builder<R> kind, EventSourceContext<CdcPipeline> context) {
    return new InformerEventSource<>(
        kind.withLabelSelector(ResourceNames.LABEL).withNamespacesInheritedFromController().build(),
        context);
  }

  @Override
  public UpdateControl<CdcPipeline> reconcile(CdcPipeline cached, Context<CdcPipeline> context) {
    Duration next = settings.resync();
    try {
      // Read the pipeline from the server, since the cached copy may not show yet that it has
      // ended.
      CdcPipeline pipeline = client.resource(cached).get();
      if (pipeline != null && !pipeline.isMarkedForDeletion()) {
        reconcile(pipeline);
      }
    } catch (KubernetesClientException e) {
      if (e.getCode() != HttpURLConnection.HTTP_CONFLICT) {
        throw e;
      }
      next = AFTER_CONFLICT;
    }
    return UpdateControl.<CdcPipeline>noUpdate().rescheduleAfter(next);
  }

  private void reconcile(CdcPipeline pipeline) {
    PipelineCondition condition;
    try {
      condition =
          converge(pipeline, CheckedPipelineResource.of(pipeline.getSpec(), settings.connectors()));
    } catch (SpecException bad) {
      condition =
          new PipelineCondition(
              PipelineCondition.PipelinePhase.INVALID,
              "InvalidSpec",
              String.join("\n", bad.problems()));
    } catch (OwnedResources.NameTakenException taken) {
      condition = PipelineCondition.pending("NameTaken", String.valueOf(taken.getMessage()));
    } catch (KubernetesClientException e) {
      if (e.getStatus() == null || e.getCode() == HttpURLConnection.HTTP_CONFLICT) {
        throw e;
      }
      condition = PipelineCondition.pending("Refused", String.valueOf(e.getStatus().getMessage()));
    }
    report(pipeline, CdcPipelineStatusBuilder.recordedEnd(pipeline).orElse(condition));
  }

  private PipelineCondition converge(CdcPipeline pipeline, CheckedPipelineResource checked) {
    ResourceNames names = ResourceNames.of(pipeline.getMetadata().getName());
    OwnedResources owned = new OwnedResources(client, pipeline);
    // If the job has ended, record that in the status first. The job is suspended below, and that
    // erases the FlinkDeployment's own record of how it ended.
    owned
        .deployment(names.base())
        .filter(
            found ->
                found
                    .at("/metadata/annotations")
                    .path(PipelineManifests.SPEC_HASH)
                    .asText()
                    .equals(checked.hash()))
        .map(FlinkDeploymentStatusReader::read)
        .filter(found -> found.phase() == PipelineCondition.PipelinePhase.TERMINATED)
        .ifPresent(
            end -> report(pipeline, CdcPipelineStatusBuilder.recordedEnd(pipeline).orElse(end)));
    boolean ended = CdcPipelineStatusBuilder.recordedEnd(pipeline).isPresent();
    PipelineSecrets secrets = PipelineSecrets.read(client, pipeline, names, checked);
    if (!secrets.missing().isEmpty() && !ended) {
      return PipelineCondition.pending(
          PipelineCondition.SECRET_MISSING, String.join("; ", secrets.missing()));
    }
    Map<String, JsonNode> applied = new HashMap<>();
    new PipelineManifests(
            names, checked, settings.jobImage(), settings.access(), secrets.digest(), ended)
        .all()
        .forEach(manifest -> applied.put(manifest.path("kind").asText(), owned.apply(manifest)));
    JsonNode cronJob = applied.get("CronJob");
    if (cronJob == null) {
      owned.removeCronJob(names.maintenance());
    }
    PipelineCondition condition =
        FlinkDeploymentStatusReader.read(
            Objects.requireNonNull(applied.get(OwnedResources.FLINK_KIND)));
    if (condition.phase() == PipelineCondition.PipelinePhase.RUNNING) {
      condition =
          settings
              .dashboards()
              .withJobHealth(
                  condition,
                  names.service(),
                  pipeline.getMetadata().getNamespace(),
                  checked.dashboardPort(),
                  secrets.token().reveal());
    }
    return cronJob == null
        ? condition
        : condition.with(
            new MaintenanceRunReader(client, pipeline)
                .read(names, cronJob.at("/metadata/uid").asText()));
  }

  private void report(CdcPipeline pipeline, PipelineCondition condition) {
    CdcPipelineStatus status = CdcPipelineStatusBuilder.next(pipeline, condition);
    CdcPipelineStatus old = pipeline.getStatus();
    if (!status.equals(old)) {
      pipeline.setStatus(status);
      pipeline.setMetadata(client.resource(pipeline).updateStatus().getMetadata());
    }
    // The log that a table holds changes at every look, and is not worth a line.
    if (old == null || !Objects.equals(status.conditions(), old.conditions())) {
      LOG.info(
          "{}/{}: {} {}",
          pipeline.getMetadata().getNamespace(),
          pipeline.getMetadata().getName(),
          condition.reason(),
          condition.message().replaceAll("\\R", "; "));
    }
  }
}
