# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: a restart passes, and a job that stays away does not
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
              description: "The job has ended or its JobManager is down, and a Postgres slot keeps log meanwhile. Its log or Flink's exceptions page has the code."

  - name: one failed commit passes, and a stream of them does not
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
    alert_rule_test:
      - {eval_time: 12m, alertname: UrutauLagHigh}
      - eval_time: 20m
        alertname: UrutauLagHigh
        exp_alerts:
          - exp_labels: {severity: warning, job: "urutau-shop", instance: "jm:9090"}
            exp_annotations:
              summary: "A table of urutau-shop is 20m 0s behind its source"
              description: "Sort the dashboard's Streams by lag. Raise this threshold if commitInterval is minutes long."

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
              description: "The job ends past --max-resets. The worker_reset events say why; most often a TaskManager lacks memory."

  - name: much log is a danger only while it is not confirmed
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
              description: "Postgres can fill its disk or give up the slot, and MySQL can purge what is unread. Mend what holds the pipeline back."

  - name: maintenance that recovers passes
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
              description: "Replication goes on, but files and snapshots pile up. `urutau maintain` shows the error."
