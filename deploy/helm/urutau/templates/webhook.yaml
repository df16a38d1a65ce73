apiVersion: v1
kind: Service
metadata:
  {{- include "urutau.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "urutau.selector" . | nindent 4 }}
  ports:
    - name: https
      port: {{ int .Values.webhook.port }}
      targetPort: https
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "urutau.name" . }}
  labels:
    {{- include "urutau.labels" . | nindent 4 }}
  {{- if .Values.webhook.certManager }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "urutau.name" . }}
  {{- end }}
webhooks:
  - name: cdcpipelines.urutau.io
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: None
    rules:
      - apiGroups: [urutau.io]
        apiVersions: [v1alpha1]
        resources: [cdcpipelines]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    {{- with .Values.watchNamespaces }}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ toJson . }}
    {{- end }}
    clientConfig:
      service:
        name: {{ include "urutau.name" . }}
        namespace: {{ quote .Release.Namespace }}
        port: {{ int .Values.webhook.port }}
        path: /validate
      {{- if not .Values.webhook.certManager }}
      caBundle: {{ get (include "urutau.certificate" . | fromYaml) "ca.crt" }}
      {{- end }}
