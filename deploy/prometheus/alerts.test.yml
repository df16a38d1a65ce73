# promtool test rules alerts.test.yml
rule_files: [flink-reporter.yml, alerts.yml]
group_eval_order: [urutau-flink-reporter, urutau, urutau-kubernetes]
evaluation_interval: 1m
tests:
  - name: a restart does not alert, but a job that stays down does
    interval: 1m
    input_series:
      - series: 'up{job="urutau-shop", instance="jm:9090"}'
        values: '1 0 0 1 0x10'
    alert_rule_test:
      - {eval_time: 3m, alertname: UrutauDown}
      - eval_time: 8m
        alertname: UrutauDown
        exp_alerts:
          - exp_labels: {severity: critical, job: "urutau-shop", instance: "jm:9090"}
            exp_annotations:
              summary: "The coordinator at jm:9090 does not answer"
              description: "The job has ended, or its JobManager is down. Meanwhile a Postgres source retains log for the slot. The job's log or Flink's Exceptions page has the error code."

  - name: one failed commit does not alert, but continual failures do
    interval: 1m
    input_series:
      - series: 'urutau_worker_commit_failures_total{job="urutau-shop", instance="jm:9090", table="lake.orders"}'
        values: '0+4x20'
      - series: 'urutau_worker_commit_failures_total{job="urutau-shop", instance="jm:9090", table="lake.items"}'
        values: '0 0 1x18'
    alert_rule_test:
      - {eval_time: 5m, alertname: UrutauCommitsFailing}
      - eval_time: 12m
        alertname: UrutauCommitsFailing
        exp_alerts:
          - exp_labels: {severity: critical, job: "urutau-shop", instance: "jm:9090", table: "lake.orders"}
            exp_annotations:
              summary: "Commits to lake.orders keep failing"
              description: "Nothing is lost, but the table is not updated. The dashboard's overview has the cause and the fix."

  - name: many lagging tables make one alert
    interval: 1m
    input_series:
      - series: 'urutau_coordinator_lag_seconds{job="urutau-shop", instance="jm:9090", table="lake.orders"}'
        values: '0+60x20'
      - series: 'urutau_coordinator_lag_seconds{job="urutau-shop", instance="jm:9090", table="lake.items"}'
        values: '0+59x20'
      - series: 'urutau_coordinator_table_state{job="urutau-shop", instance="jm:9090", table="lake.orders", state="paused"}'
        values: '0x20'
    alert_rule_test:
      - {eval_time: 12m, alertname: UrutauLagHigh}
      - eval_time: 20m
        alertname: UrutauLagHigh
        exp_alerts:
          - exp_labels: {severity: warning, job: "urutau-shop", instance: "jm:9090"}
            exp_annotations:
              summary: "A table of urutau-shop is 20m 0s behind its source"
              description: "To find the table, sort the dashboard's Streams view by lag. Raise this alert's threshold if commitInterval is several minutes."

  - name: resets that a user asked for do not count
    interval: 1m
    input_series:
      - series: 'urutau_coordinator_worker_resets_total{job="urutau-shop", instance="jm:9090", worker="w", reason="requested"}'
        values: '0+1x20'
      - series: 'urutau_coordinator_worker_resets_total{job="urutau-shop", instance="jm:9090", worker="w", reason="failure"}'
        values: '0x9 1 1 2x8'
      - series: 'urutau_coordinator_worker_resets_total{job="urutau-shop", instance="jm:9090", worker="w", reason="ack_timeout"}'
        values: '0x14 1x5'
    alert_rule_test:
      - {eval_time: 11m, alertname: UrutauWorkerResets}
      - eval_time: 16m
        alertname: UrutauWorkerResets
        exp_alerts:
          - exp_labels: {severity: warning, job: "urutau-shop", instance: "jm:9090"}
            exp_annotations:
              summary: "A worker of urutau-shop keeps being reset"
              description: "The job ends once it has more resets than --max-resets allows. The worker_reset events give the reason. Most often a TaskManager has too little memory."

  - name: a large retained log alerts only while the position is not confirmed
    interval: 1m
    input_series:
      - series: 'urutau_source_retained_log_bytes{job="urutau-shop", instance="jm:9090"}'
        values: '21474836480x40'
      - series: 'urutau_coordinator_confirmed_position_age_seconds{job="urutau-shop", instance="jm:9090"}'
        values: '5x10 60+60x29'
    alert_rule_test:
      - {eval_time: 15m, alertname: UrutauRetainedLogHigh}
      - eval_time: 30m
        alertname: UrutauRetainedLogHigh
        exp_alerts:
          - exp_labels: {severity: critical, job: "urutau-shop", instance: "jm:9090"}
            exp_annotations:
              summary: "The source of urutau-shop keeps 20GiB of log, and the pipeline is not confirming it"
              description: "Postgres may fill its disk or invalidate the slot, and MySQL may purge binlog that has not been read. Find out on the dashboard what holds the pipeline back, and fix it."

  - name: maintenance that recovers does not alert
    interval: 1m
    input_series:
      - series: 'urutau_iceberg_compaction_failing{job="urutau-shop", instance="jm:9090", table="lake.items"}'
        values: '1x10 0x30'
      - series: 'urutau_iceberg_orphan_cleanup_failing{job="urutau-shop", instance="jm:9090", table="lake.orders"}'
        values: '1x40'
    alert_rule_test:
      - {eval_time: 20m, alertname: UrutauMaintenanceFailing}
      - eval_time: 35m
        alertname: UrutauMaintenanceFailing
        exp_alerts:
          - exp_labels: {severity: warning, job: "urutau-shop", instance: "jm:9090", table: "lake.orders"}
            exp_annotations:
              summary: "The maintenance of lake.orders keeps failing"
              description: "Replication continues, but files and snapshots pile up. `urutau maintain` shows the error."

  - name: a table that stays failed alerts with its code, and one that heals does not
    interval: 1m
    input_series:
      - series: 'urutau_coordinator_table_error{job="urutau-shop", instance="jm:9090", table="lake.orders", code="URU0017"}'
        values: '1x20'
      - series: 'urutau_coordinator_table_error{job="urutau-shop", instance="jm:9090", table="lake.items", code="URU0017"}'
        values: '1 1 1 0x17'
    alert_rule_test:
      - {eval_time: 4m, alertname: UrutauTableFailed}
      - eval_time: 6m
        alertname: UrutauTableFailed
        exp_alerts:
          - exp_labels: {severity: critical, job: "urutau-shop", instance: "jm:9090", table: "lake.orders", code: URU0017}
            exp_annotations:
              summary: "lake.orders has failed with URU0017"
              description: "The table stays at its last exact snapshot and keeps trying, while the others go on. The dashboard and `urutau status` have the error and its fix."

  - name: a table that stands still is not lagging, but a forgotten pause alerts
    interval: 1m
    input_series:
      - series: 'urutau_coordinator_lag_seconds{job="urutau-shop", instance="jm:9090", table="lake.orders"}'
        values: '0+60x70'
      - series: 'urutau_coordinator_lag_seconds{job="urutau-shop", instance="jm:9090", table="lake.items"}'
        values: '0+60x70'
      - series: 'urutau_coordinator_lag_seconds{job="urutau-shop", instance="jm:9090", table="lake.users"}'
        values: '0+60x70'
      - series: 'urutau_coordinator_table_state{job="urutau-shop", instance="jm:9090", table="lake.orders", state="paused"}'
        values: '1x70'
      - series: 'urutau_coordinator_table_state{job="urutau-shop", instance="jm:9090", table="lake.items", state="failed"}'
        values: '1x70'
      - series: 'urutau_coordinator_table_state{job="urutau-shop", instance="jm:9090", table="lake.items", state="paused"}'
        values: '0x70'
      - series: 'urutau_coordinator_table_state{job="urutau-shop", instance="jm:9090", table="lake.users", state="copying"}'
        values: '1x70'
    alert_rule_test:
      - {eval_time: 50m, alertname: UrutauLagHigh}
      - {eval_time: 50m, alertname: UrutauTablePaused}
      - eval_time: 65m
        alertname: UrutauTablePaused
        exp_alerts:
          - exp_labels: {severity: warning, job: "urutau-shop", instance: "jm:9090", table: "lake.orders", state: paused}
            exp_annotations:
              summary: "lake.orders has been paused for an hour"
              description: "Its readers see old rows, and it holds back the source's log. `urutau unpause` lets it catch up."

  - name: tables that hold the same log make one alert
    interval: 1m
    input_series:
      - series: 'urutau_coordinator_held_log_bytes{job="urutau-shop", instance="jm:9090", table="lake.orders"}'
        values: '4294967296x10 6442450944x10'
      - series: 'urutau_coordinator_held_log_bytes{job="urutau-shop", instance="jm:9090", table="lake.items"}'
        values: '4294967296x10 6442450944x10'
    alert_rule_test:
      - {eval_time: 10m, alertname: UrutauHeldLogHigh}
      - eval_time: 20m
        alertname: UrutauHeldLogHigh
        exp_alerts:
          - exp_labels: {severity: critical, job: "urutau-shop", instance: "jm:9090"}
            exp_annotations:
              summary: "A table of urutau-shop holds back 6GiB of the source's log"
              description: "Postgres may fill its disk or invalidate the slot, and MySQL may purge binlog that the table needs. `urutau status` names the table. Fix or unpause it. A table that keeps history holds the log even past source.maxHeldLog."

  - name: a match that stays without a target alerts
    interval: 1m
    input_series:
      - series: 'urutau_coordinator_skipped_tables{job="urutau-shop", instance="jm:9090"}'
        values: '0 1 0 2x20'
    alert_rule_test:
      - {eval_time: 12m, alertname: UrutauTablesSkipped}
      - eval_time: 15m
        alertname: UrutauTablesSkipped
        exp_alerts:
          - exp_labels: {severity: warning, job: "urutau-shop", instance: "jm:9090"}
            exp_annotations:
              summary: "Wildcards of urutau-shop match tables that get no target: 2"
              description: "The dashboard and `urutau status` name those tables, and say what each needs."

  - name: the error that ended a run alerts for an hour, however fast the next one started
    interval: 1m
    input_series:
      - series: 'urutau_coordinator_previous_run_error_timestamp_seconds{job="urutau-shop", instance="jm:9090", code="URU0042"}'
        values: '_ _ 90x70'
    alert_rule_test:
      - eval_time: 3m
        alertname: UrutauRunFailed
        exp_alerts:
          - exp_labels: {severity: warning, job: "urutau-shop", instance: "jm:9090", code: URU0042}
            exp_annotations:
              summary: "The previous run at jm:9090 ended with URU0042"
              description: "A new run has started since. The dashboard's overview and `urutau status` have the error and its fix."
      - {eval_time: 65m, alertname: UrutauRunFailed}

  - name: a job that leaves Flink's reporter alerts, but a restart does not
    interval: 1m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_urutau_coordinator_confirmed_position_age_seconds{job="flink", instance="tm-1:9249", job_name="shop", task_attempt_num="0"}'
        values: '1 stale'
      - series: 'flink_taskmanager_job_task_operator_urutau_coordinator_confirmed_position_age_seconds{job="flink", instance="tm-2:9249", job_name="shop", task_attempt_num="1"}'
        values: '_ _ 1 1 stale'
      - series: 'urutau_coordinator_confirmed_position_age_seconds{job="urutau-shop", instance="jm:9090"}'
        values: '1 stale'
    alert_rule_test:
      - {eval_time: 3m, alertname: UrutauGone}
      - eval_time: 10m
        alertname: UrutauGone
        exp_alerts:
          - exp_labels: {severity: critical, job: flink, instance: shop, job_name: shop}
            exp_annotations:
              summary: "The job shop no longer reports to Flink's reporter"
              description: "The job has ended, or cannot restart. Meanwhile a Postgres source retains log for the slot. `urutau status` has the error that ended it."

  - name: a long copy does not alert until it stands still
    interval: 1m
    input_series:
      - series: 'urutau_coordinator_table_state{job="urutau-shop", instance="jm:9090", table="lake.orders", state="copying"}'
        values: '1x130'
      - series: 'urutau_worker_snapshot_progress_ratio{job="urutau-shop", instance="jm:9090", table="lake.orders"}'
        values: '0+0.02x40 0.99x90'
      - series: 'urutau_worker_rows_written_total{job="urutau-shop", instance="jm:9090", table="lake.orders", op="copy"}'
        values: '0x40 0+1000x40 40000x50'
    alert_rule_test:
      - {eval_time: 39m, alertname: UrutauCopyStalled}
      - {eval_time: 80m, alertname: UrutauCopyStalled}
      - eval_time: 125m
        alertname: UrutauCopyStalled
        exp_alerts:
          - exp_labels: {severity: warning, job: "urutau-shop", instance: "jm:9090"}
            exp_annotations:
              summary: "No copy of urutau-shop has advanced for half an hour"
              description: "The dashboard's overview says what the copy waits for, which is most often a lock or an old transaction in the source."

  - name: the names of Flink's reporter alert, although each restart begins new series
    interval: 1m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_table_code_urutau_coordinator_table_error{job="flink", instance="tm:9249", job_name="shop", task_attempt_num="0", table="lake_orders", code="URU0017"}'
        values: '1 1 1 stale'
      - series: 'flink_taskmanager_job_task_operator_table_code_urutau_coordinator_table_error{job="flink", instance="tm:9249", job_name="shop", task_attempt_num="1", table="lake_orders", code="URU0017"}'
        values: '_ _ _ 1 1 1 1'
      - series: 'flink_taskmanager_job_task_operator_worker_reason_urutau_coordinator_worker_resets_total{job="flink", instance="tm:9249", job_name="shop", task_attempt_num="0", worker="w", reason="failure"}'
        values: '0 0 0 stale'
      - series: 'flink_taskmanager_job_task_operator_worker_reason_urutau_coordinator_worker_resets_total{job="flink", instance="tm:9249", job_name="shop", task_attempt_num="1", worker="w", reason="failure"}'
        values: '_ _ _ 1 1 1 stale'
      - series: 'flink_taskmanager_job_task_operator_worker_reason_urutau_coordinator_worker_resets_total{job="flink", instance="tm:9249", job_name="shop", task_attempt_num="2", worker="w", reason="failure"}'
        values: '_ _ _ _ _ _ 2 2 2 stale'
      - series: 'flink_taskmanager_job_task_operator_worker_reason_urutau_coordinator_worker_resets_total{job="flink", instance="tm:9249", job_name="shop", task_attempt_num="3", worker="w", reason="failure"}'
        values: '_ _ _ _ _ _ _ _ _ 3 3 3 3 3'
    alert_rule_test:
      - eval_time: 6m
        alertname: UrutauTableFailed
        exp_alerts:
          - exp_labels: {severity: critical, job: flink, instance: shop, job_name: shop, table: lake_orders, code: URU0017}
            exp_annotations:
              summary: "lake_orders has failed with URU0017"
              description: "The table stays at its last exact snapshot and keeps trying, while the others go on. The dashboard and `urutau status` have the error and its fix."
      - eval_time: 11m
        alertname: UrutauWorkerResets
        exp_alerts:
          - exp_labels: {severity: warning, job: flink, instance: shop}
            exp_annotations:
              summary: "A worker of flink keeps being reset"
              description: "The job ends once it has more resets than --max-resets allows. The worker_reset events give the reason. Most often a TaskManager has too little memory."

  - name: a pipeline that fails or cannot start alerts, but one that a user stopped does not
    interval: 1m
    input_series:
      - series: 'urutau_operator_pipeline_phase{namespace="data", pipeline="failed", phase="Terminated", reason="Failed"}'
        values: '1x20'
      - series: 'urutau_operator_pipeline_phase{namespace="data", pipeline="stopped", phase="Terminated", reason="Stopped"}'
        values: '1x20'
      - series: 'urutau_operator_pipeline_phase{namespace="data", pipeline="stuck", phase="Pending", reason="Deploying"}'
        values: '1x9 stale'
      - series: 'urutau_operator_pipeline_phase{namespace="data", pipeline="stuck", phase="Pending", reason="NotStarted"}'
        values: '_x10 1x10'
      - series: 'up{job="urutau-operator", instance="operator"}'
        values: '0x20'
    alert_rule_test:
      - {eval_time: 20m, alertname: UrutauDown}
      - eval_time: 20m
        alertname: UrutauOperatorDown
        exp_alerts:
          - exp_labels: {severity: warning, job: urutau-operator, instance: operator}
            exp_annotations:
              summary: "Urutau's operator at operator does not answer"
              description: "Jobs keep running, but no pipeline can be changed, and nothing reports one that ends."
      - eval_time: 1m
        alertname: UrutauPipelineFailed
        exp_alerts:
          - exp_labels: {severity: critical, namespace: data, pipeline: failed}
            exp_annotations:
              summary: "The pipeline data/failed has failed"
              description: "It is not started again, and a Postgres source retains log for the slot. The CDCPipeline's status.terminated has the error and its fix."
      - {eval_time: 12m, alertname: UrutauPipelinePending}
      - eval_time: 16m
        alertname: UrutauPipelinePending
        exp_alerts:
          - exp_labels: {severity: critical, namespace: data, pipeline: stuck}
            exp_annotations:
              summary: "The pipeline data/stuck does not run its spec"
              description: "The CDCPipeline's Ready condition says what it waits for."

  - name: a CronJob that fails always or every other time alerts, but one failure does not
    interval: 5m
    input_series:
      - series: 'urutau_operator_maintenance_failing{namespace="data", pipeline="always"}'
        values: '1x14'
      - series: 'urutau_operator_maintenance_failing{namespace="data", pipeline="once"}'
        values: '0 1 0x12'
      - series: 'urutau_operator_maintenance_last_failure_timestamp_seconds{namespace="data", pipeline="once"}'
        values: '0 300x13'
      - series: 'urutau_operator_maintenance_failing{namespace="data", pipeline="often"}'
        values: '0 1 0 1 0 1 0 1 0 1 0 1 0'
      - series: 'urutau_operator_maintenance_last_failure_timestamp_seconds{namespace="data", pipeline="often"}'
        values: '0 300 300 900 900 1500 1500 2100 2100 2700 2700 3300 3300'
    alert_rule_test:
      - {eval_time: 25m, alertname: UrutauMaintenanceJobFailing}
      - eval_time: 60m
        alertname: UrutauMaintenanceJobFailing
        exp_alerts:
          - exp_labels: {severity: warning, namespace: data, pipeline: always}
            exp_annotations:
              summary: "The maintenance of data/always keeps failing"
              description: "Replication continues, but files and snapshots pile up. The CDCPipeline's status.maintenance has the error."
          - exp_labels: {severity: warning, namespace: data, pipeline: often}
            exp_annotations:
              summary: "The maintenance of data/often keeps failing"
              description: "Replication continues, but files and snapshots pile up. The CDCPipeline's status.maintenance has the error."
