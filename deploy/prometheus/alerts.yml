# Alerts on the coordinator's /metrics. They expect one scrape job for each pipeline, or one whose
# name begins with "urutau" and whose instances are the pipelines. With the rules in flink-reporter.yml,
# they work on Flink's own reporter too. See docs/monitoring.md.
groups:
  - name: urutau
    rules:
      - alert: UrutauDown
        expr: up{job=~"urutau.*", job!="urutau-operator"} == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "The coordinator at {{ $labels.instance }} does not answer"
          description: "The job has ended, or its JobManager is down. Meanwhile a Postgres source retains log for the slot. The job's log or Flink's Exceptions page has the error code."

      # Flink's reporter stays up when a job ends. Only its series have the label job_name.
      - alert: UrutauGone
        expr: last_over_time(urutau_coordinator_confirmed_position_age_seconds{job_name!=""}[1h]) unless urutau_coordinator_confirmed_position_age_seconds
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "The job {{ $labels.instance }} no longer reports to Flink's reporter"
          description: "The job has ended, or cannot restart. Meanwhile a Postgres source retains log for the slot. `urutau status` has the error that ended it."

      - alert: UrutauRunFailed
        expr: time() - urutau_coordinator_previous_run_error_timestamp_seconds < 3600
        labels: {severity: warning}
        annotations:
          summary: "The previous run at {{ $labels.instance }} ended with {{ $labels.code }}"
          description: "A new run has started since. The dashboard's overview and `urutau status` have the error and its fix."

      - alert: UrutauTableFailed
        expr: urutau_coordinator_table_error == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.table }} has failed with {{ $labels.code }}"
          description: "The table stays at its last exact snapshot and keeps trying, while the others go on. The dashboard and `urutau status` have the error and its fix."

      - alert: UrutauTablePaused
        expr: urutau_coordinator_table_state{state="paused"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} has been paused for an hour"
          description: "Its readers see old rows, and it holds back the source's log. `urutau unpause` lets it catch up."

      - alert: UrutauTablesSkipped
        expr: urutau_coordinator_skipped_tables > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Wildcards of {{ $labels.job }} match tables that get no target: {{ $value }}"
          description: "The dashboard and `urutau status` name those tables, and say what each needs."

      # The threshold is half of the default source.maxHeldLog.
      - alert: UrutauHeldLogHigh
        expr: max by (job, instance) (urutau_coordinator_held_log_bytes) > 5 * 2^30
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A table of {{ $labels.job }} holds back {{ $value | humanize1024 }}B of the source's log"
          description: "Postgres may fill its disk or invalidate the slot, and MySQL may purge binlog that the table needs. `urutau status` names the table. Fix or unpause it. A table that keeps history holds the log even past source.maxHeldLog."

      - alert: UrutauCommitsFailing
        expr: increase(urutau_worker_commit_failures_total[5m]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Commits to {{ $labels.table }} keep failing"
          description: "Nothing is lost, but the table is not updated. The dashboard's overview has the cause and the fix."

      # A table that is failed, paused or being copied is expected to be behind.
      - alert: UrutauLagHigh
        expr: >-
          max by (job, instance) (
            urutau_coordinator_lag_seconds
            unless ignoring (state) urutau_coordinator_table_state{state=~"failed|paused|copying"} == 1
          ) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A table of {{ $labels.job }} is {{ $value | humanizeDuration }} behind its source"
          description: "To find the table, sort the dashboard's Streams view by lag. Raise this alert's threshold if commitInterval is several minutes."

      # A copy may be waiting for its turn, so this alerts only if no copy at all advances.
      - alert: UrutauCopyStalled
        expr: >-
          count by (job, instance) (urutau_coordinator_table_state{state="copying"} == 1)
          unless sum by (job, instance) (changes(urutau_worker_snapshot_progress_ratio[5m])) > 0
          unless sum by (job, instance) (increase(urutau_worker_rows_written_total{op="copy"}[5m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "No copy of {{ $labels.job }} has advanced for half an hour"
          description: "The dashboard's overview says what the copy waits for, which is most often a lock or an old transaction in the source."

      - alert: UrutauWorkerResets
        expr: max by (job, instance) (sum without (reason) (increase(urutau_coordinator_worker_resets_total{reason!="requested"}[15m]))) > 2.5
        labels: {severity: warning}
        annotations:
          summary: "A worker of {{ $labels.job }} keeps being reset"
          description: "The job ends once it has more resets than --max-resets allows. The worker_reset events give the reason. Most often a TaskManager has too little memory."

      # MySQL keeps its binlog whether or not it has been read, so the size alone is no reason to alert.
      - alert: UrutauRetainedLogHigh
        expr: urutau_source_retained_log_bytes > 10 * 2^30 and urutau_coordinator_confirmed_position_age_seconds > 600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The source of {{ $labels.job }} keeps {{ $value | humanize1024 }}B of log, and the pipeline is not confirming it"
          description: "Postgres may fill its disk or invalidate the slot, and MySQL may purge binlog that has not been read. Find out on the dashboard what holds the pipeline back, and fix it."

      - alert: UrutauMaintenanceFailing
        expr: urutau_iceberg_compaction_failing == 1 or urutau_iceberg_snapshot_expiry_failing == 1 or urutau_iceberg_orphan_cleanup_failing == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The maintenance of {{ $labels.table }} keeps failing"
          description: "Replication continues, but files and snapshots pile up. `urutau maintain` shows the error."

  # These use the metrics of Urutau's Kubernetes operator, under the scrape job "urutau-operator".
  - name: urutau-kubernetes
    rules:
      - alert: UrutauOperatorDown
        expr: up{job="urutau-operator"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Urutau's operator at {{ $labels.instance }} does not answer"
          description: "Jobs keep running, but no pipeline can be changed, and nothing reports one that ends."

      # A job that has ended has no Pod, so UrutauDown does not see it.
      - alert: UrutauPipelineFailed
        expr: max by (namespace, pipeline) (urutau_operator_pipeline_phase{phase="Terminated", reason="Failed"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "The pipeline {{ $labels.namespace }}/{{ $labels.pipeline }} has failed"
          description: "It is not started again, and a Postgres source retains log for the slot. The CDCPipeline's status.terminated has the error and its fix."

      - alert: UrutauPipelinePending
        expr: max by (namespace, pipeline) (urutau_operator_pipeline_phase{phase=~"Pending|Invalid"}) == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The pipeline {{ $labels.namespace }}/{{ $labels.pipeline }} does not run its spec"
          description: "The CDCPipeline's Ready condition says what it waits for."

      # A run in which the failing task is not due succeeds, so failed runs are counted too.
      - alert: UrutauMaintenanceJobFailing
        expr: >-
          max by (namespace, pipeline) (urutau_operator_maintenance_failing) == 1
          or max by (namespace, pipeline) (changes(urutau_operator_maintenance_last_failure_timestamp_seconds[3h])) >= 3
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The maintenance of {{ $labels.namespace }}/{{ $labels.pipeline }} keeps failing"
          description: "Replication continues, but files and snapshots pile up. The CDCPipeline's status.maintenance has the error."
