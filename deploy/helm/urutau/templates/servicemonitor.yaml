{{- if (.Values.serviceMonitor).enabled }}
{{- $interval := .Values.serviceMonitor.interval | default "30s" }}
{{- $labels := merge (include "urutau.labels" . | fromYaml) (.Values.serviceMonitor.labels | default dict) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "urutau.name" . }}-pipelines
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: urutau
  namespaceSelector:
    {{- with .Values.watchNamespaces }}
    matchNames: {{ toJson . }}
    {{- else }}
    any: true
    {{- end }}
  endpoints:
    - port: dashboard
      interval: {{ $interval }}
      # The alerts expect a job whose name begins with "urutau". A series belongs to its pipeline,
      # whichever Pod reports it after a restart.
      relabelings:
        - action: replace
          sourceLabels: [__meta_kubernetes_namespace, __meta_kubernetes_service_label_urutau_io_pipeline]
          separator: /
          targetLabel: instance
        - action: replace
          sourceLabels: [instance]
          replacement: urutau/$1
          targetLabel: job
        - action: labeldrop
          regex: pod|container|endpoint|service
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "urutau.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "urutau.selector" . | nindent 6 }}
  endpoints:
    - port: https
      scheme: https
      interval: {{ $interval }}
      # A series has the namespace of its pipeline, and not that of the operator.
      honorLabels: true
      tlsConfig:
        serverName: {{ include "urutau.host" . }}
        ca:
          secret:
            name: {{ include "urutau.name" . }}-tls
            key: ca.crt
      relabelings:
        - action: replace
          replacement: urutau-operator
          targetLabel: job
        - action: replace
          replacement: {{ include "urutau.host" . }}
          targetLabel: instance
        - action: labeldrop
          regex: pod|container|endpoint|service
{{- end }}
