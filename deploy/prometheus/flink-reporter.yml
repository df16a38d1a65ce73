# Scrapes Flink's own Prometheus reporter in place of the coordinator's /metrics, and gives Urutau's
# metrics the names that alerts.yml and the Grafana dashboard use. List this file under
# scrape_config_files in prometheus.yml. See docs/monitoring.md.
scrape_configs:
  - job_name: urutau-flink
    static_configs:
      - targets: ["taskmanager:9249"] # List every TaskManager, or discover them.
    metric_relabel_configs:
      - {source_labels: [__name__], regex: "flink_taskmanager_job_task_operator_(.*_)?urutau_.+", action: keep}
      - {source_labels: [__name__], regex: ".*?_(urutau_.+)", target_label: __name__}
      # A series belongs to its pipeline, whichever task reports it after a restart.
      - {source_labels: [job_name], target_label: instance}
      - {regex: "host|tm_id|job_id|task_.+|subtask_index|operator_.+", action: labeldrop}
