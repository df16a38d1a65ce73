{{- define "urutau.rules" -}}
- apiGroups: [urutau.io]
  resources: [cdcpipelines]
  verbs: [get, list, watch]
- apiGroups: [urutau.io]
  resources: [cdcpipelines/status]
  verbs: [patch, update]
- apiGroups: [flink.apache.org]
  resources: [flinkdeployments]
  verbs: [get, list, watch, create, update]
- apiGroups: [""]
  resources: [configmaps, services]
  verbs: [get, list, watch, create, update]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [get, list, watch, create, update]
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [list]
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, create]
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "urutau.metadata" . | nindent 2 }}
{{- /* An empty namespace means the whole cluster. */}}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ include "urutau.name" $ }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "urutau.labels" $ | nindent 4 }}
rules:
  {{- include "urutau.rules" $ | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ include "urutau.name" $ }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "urutau.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "urutau.name" $ }}
subjects:
  - kind: ServiceAccount
    name: {{ include "urutau.name" $ }}
    namespace: {{ quote $.Release.Namespace }}
{{- end }}
