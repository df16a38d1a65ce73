apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "urutau.metadata" . | nindent 2 }}
spec:
  # The operator elects no leader, so two must not run at once.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "urutau.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "urutau.labels" . | nindent 8 }}
      {{- if not .Values.webhook.certManager }}
      annotations:
        # The operator reads its certificate only when it starts.
        checksum/certificate: {{ get (include "urutau.certificate" . | fromYaml) "tls.crt" | sha256sum | quote }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "urutau.name" . }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          env:
            - name: URUTAU_NAMESPACES
              value: {{ join "," .Values.watchNamespaces | quote }}
            - name: URUTAU_JOB_IMAGE
              value: {{ .Values.jobImage | default (print "urutau-job:" .Chart.AppVersion) | quote }}
            - name: URUTAU_FLINK_OPERATOR_NAMESPACES
              value: {{ include "urutau.flinkOperatorNamespaces" . | quote }}
            - name: URUTAU_METRICS_NAMESPACES
              value: {{ include "urutau.metricsNamespaces" . | quote }}
            - name: URUTAU_WEBHOOK_PORT
              value: {{ int .Values.webhook.port | quote }}
            - name: URUTAU_WEBHOOK_CERTS
              value: /etc/urutau/tls
            - name: URUTAU_RESYNC_SECONDS
              value: {{ int .Values.resyncSeconds | quote }}
            - name: URUTAU_SOURCE_KINDS
              value: {{ join "," .Values.plugins.sourceKinds | quote }}
            - name: URUTAU_SINK_TYPES
              value: {{ join "," .Values.plugins.sinkTypes | quote }}
          ports:
            - name: https
              containerPort: {{ int .Values.webhook.port }}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tls
              mountPath: /etc/urutau/tls
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tls
          secret:
            secretName: {{ include "urutau.name" . }}-tls
            defaultMode: 288 # 0440
        - name: tmp
          emptyDir: {}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
