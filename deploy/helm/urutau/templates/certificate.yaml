{{- if .Values.webhook.certManager -}}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "urutau.metadata" . | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "urutau.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "urutau.name" . }}-tls
  commonName: {{ include "urutau.name" . }}
  dnsNames:
    - {{ include "urutau.host" . }}
  # Ten years, since the operator must be restarted after each renewal.
  duration: 87600h
  renewBefore: 720h
  privateKey:
    algorithm: RSA
    size: 2048
  issuerRef:
    kind: Issuer
    name: {{ include "urutau.name" . }}
{{- else -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "urutau.name" . }}-tls
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "urutau.labels" . | nindent 4 }}
type: kubernetes.io/tls
data:
  {{- include "urutau.certificate" . | nindent 2 }}
{{- end }}
