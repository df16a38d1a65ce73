image:
  repository: urutau-operator
  # Empty: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

# The pull secrets for the operator's image, as [{name: SECRET}]. A pipeline sets its own in spec.podTemplate.
imagePullSecrets: []

# The image for pipelines that do not set spec.image. Empty: urutau-job, with the chart's appVersion as its tag.
jobImage: ""

# The namespaces whose pipelines are run. Each must exist, and gets a Role.
# Empty: every namespace, with a ClusterRole.
watchNamespaces: []

# Who may connect to a pipeline's Pods.
networkPolicy:
  # Where the Flink Kubernetes Operator runs. Only its Pods may reach Flink's REST port.
  # Empty: Helm looks through the cluster's Deployments for it. If it finds none, as under
  # `helm template`, a Pod with that operator's label is let in from any namespace.
  flinkOperatorNamespaces: []
  # The namespaces whose Pods may reach the dashboard and the metrics, such as Prometheus's namespace.
  # This release's namespace is added to them. Empty: any Pod may.
  metricsNamespaces: []

# ServiceMonitors for the Prometheus Operator: one for all pipelines, and one for Urutau's operator.
serviceMonitor:
  enabled: false
  # The labels by which your Prometheus selects ServiceMonitors, such as {release: kube-prometheus-stack}.
  labels: {}
  interval: 30s

webhook:
  port: 9443
  # false: the chart makes a ten-year certificate, and keeps it across upgrades. Keeping it takes a
  # connection to the cluster, so each `helm template` makes a new one.
  # true: cert-manager issues it.
  certManager: false

# How often the operator checks each pipeline's Secrets and asks its job for its health.
resyncSeconds: 30

# The source kinds and sink types of the plugins in your job images. The webhook refuses a pipeline
# whose kind or type is neither built in nor listed here.
plugins:
  sourceKinds: []
  sinkTypes: []

resources:
  requests:
    cpu: 100m
    memory: 512Mi
  limits:
    memory: 512Mi

nodeSelector: {}
tolerations: []
affinity: {}
