package io.urutau.operator;

import io.fabric8.kubernetes.api.model.Condition;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.time.Instant;
import java.util.List;
import java.util.Objects;

/**
 * Turns the pipelines' statuses into metrics. They have what a job cannot report itself: that it
 * does not run, and how its maintenance went.
 */
final class OperatorMetrics {
  private OperatorMetrics() {}

  static MetricSnapshots of(List<CdcPipeline> pipelines) {
    var phases =
        gauge(
            "pipeline_phase", "1 for the pipeline's phase, with the reason of its Ready condition");
    var failing =
        gauge("maintenance_failing", "1 if the last run of the maintenance CronJob failed");
    var lastFailure =
        gauge(
            "maintenance_last_failure_timestamp_seconds",
            "When a run of the maintenance CronJob last failed, or 0");
    for (CdcPipeline pipeline : pipelines) {
      CdcPipelineStatus status = pipeline.getStatus();
      if (status == null || status.phase() == null) {
        continue;
      }
      Labels labels =
          Labels.of(
              "namespace",
              pipeline.getMetadata().getNamespace(),
              "pipeline",
              pipeline.getMetadata().getName());
      phases.dataPoint(point(labels.add("phase", status.phase()).add("reason", reason(status)), 1));
      CdcPipelineStatus.Maintenance runs = status.maintenance();
      if (runs != null) {
        failing.dataPoint(point(labels, runs.failing() ? 1 : 0));
        lastFailure.dataPoint(
            point(
                labels,
                runs.lastFailure() == null
                    ? 0
                    : (double) Instant.parse(runs.lastFailure().at()).getEpochSecond()));
      }
    }
    return MetricSnapshots.of(phases.build(), failing.build(), lastFailure.build());
  }

  private static String reason(CdcPipelineStatus status) {
    return Objects.requireNonNullElse(status.conditions(), List.<Condition>of()).stream()
        .filter(condition -> "Ready".equals(condition.getType()))
        .map(Condition::getReason)
        .findFirst()
        .orElse("");
  }

  private static GaugeSnapshot.Builder gauge(String name, String help) {
    return GaugeSnapshot.builder().name("urutau_operator_" + name).help(help);
  }

  private static GaugeSnapshot.GaugeDataPointSnapshot point(Labels labels, double value) {
    return GaugeSnapshot.GaugeDataPointSnapshot.builder().labels(labels).value(value).build();
  }
}
