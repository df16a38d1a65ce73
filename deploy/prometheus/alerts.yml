# Alerts on the coordinator's /metrics. They expect one scrape job for each pipeline, or one whose
# name begins with "urutau" and whose instances are the pipelines. See docs/monitoring.md.
groups:
  - name: urutau
    rules:
      - alert: UrutauDown
        expr: up{job=~"urutau.*"} == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "The coordinator at {{ $labels.instance }} does not answer"
          description: "The job has ended or its JobManager is down, and a Postgres slot keeps log meanwhile. Its log or Flink's exceptions page has the code."

      - alert: UrutauCommitsFailing
        expr: increase(urutau_worker_commit_failures_total[5m]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Commits to {{ $labels.table }} keep failing"
          description: "Nothing is lost, but the table is not updated. The dashboard's overview has the cause and the fix."

      - alert: UrutauLagHigh
        expr: max by (job, instance) (urutau_coordinator_lag_seconds) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A table of {{ $labels.job }} is {{ $value | humanizeDuration }} behind its source"
          description: "Sort the dashboard's Streams by lag. Raise this threshold if commitInterval is minutes long."

      - alert: UrutauWorkerResets
        expr: max by (job, instance) (sum without (reason) (increase(urutau_coordinator_worker_resets_total{reason!="requested"}[15m]))) > 2.5
        labels: {severity: warning}
        annotations:
          summary: "A worker of {{ $labels.job }} keeps being reset"
          description: "The job ends past --max-resets. The worker_reset events say why; most often a TaskManager lacks memory."

      # MySQL keeps its binlog whatever is read, so the size alone says nothing.
      - alert: UrutauRetainedLogHigh
        expr: urutau_source_retained_log_bytes > 10 * 2^30 and urutau_coordinator_confirmed_position_age_seconds > 600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The source of {{ $labels.job }} keeps {{ $value | humanize1024 }}B of log, and the pipeline is not confirming it"
          description: "Postgres can fill its disk or give up the slot, and MySQL can purge what is unread. Mend what holds the pipeline back."

      - alert: UrutauMaintenanceFailing
        expr: urutau_iceberg_compaction_failing == 1 or urutau_iceberg_snapshot_expiry_failing == 1 or urutau_iceberg_orphan_cleanup_failing == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The maintenance of {{ $labels.table }} keeps failing"
          description: "Replication goes on, but files and snapshots pile up. `urutau maintain` shows the error."
