image:
  # No image is published: build one from the Dockerfile, and push it where your nodes can pull it.
  repository: localhost/fairslot
  # Left empty: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Each of these maps a name to a spec of docs/reference/resources.md. For example:
#   reservations: {prod: {slotCapacity: 2}}
#   assignments: {team-a: {reservation: prod, assignee: {project: team-a}}}
engines: {}
reservations: {}
assignments: {}
quotaPolicies: {}
organizationOptions: {}
# By namespace, which must exist, and then by name: {team-a: {default: {defaultEngine: warehouse}}}
projectOptions: {}

# While `engines` is empty, makes a DuckDB Engine named "default", sized by resources.limits.
createDefaultEngine: true

# Helm cannot create a resource in the same step as its CRD, so a first install makes the resources above
# in a hook. Turn this off for a tool that renders the chart and orders it itself, such as Argo CD.
firstInstallHooks: true

# One replica leads and the others stand by. More than one takes a ReadWriteMany volume.
replicas: 1

# DuckDB runs inside this pod. An Engine that gives no slots or memory takes them from these limits.
resources:
  # Kubernetes requests as much memory as the limit.
  requests: { cpu: 500m }
  limits: { cpu: 2, memory: 3Gi }

# The volume holds the projects' DuckDB databases, job history and results. Uninstalling keeps it.
persistence:
  size: 20Gi
  # Left empty: the cluster's default class.
  storageClass: ""
  accessMode: ReadWriteOnce
  # A claim of your own, in place of the chart's. Set accessMode to match it.
  existingClaim: ""

listen:
  # Left empty: every address of the pod, IPv4 and IPv6.
  host: ""
  port: 8080

# That port speaks HTTPS. The operator issues and renews its own certificate, and publishes the CA in the
# ConfigMap fairslot-serving-ca.
tls:
  # More DNS names or IP addresses for that certificate, beside the Service's names and localhost.
  extraHosts: []
  # A kubernetes.io/tls Secret of your own to serve instead. Renewing it needs no restart.
  secretName: ""

# trace, debug, info, warn or error.
logLevel: info
# How long running jobs have to finish when the pod is stopped.
shutdownGraceSeconds: 30

# What the operator may read, beyond what `engines` names. List here what Engines made outside the chart use.
rbac:
  # Secrets of these names, in every namespace.
  secretNames: [fairslot-credentials]
  # Certificate authorities: {namespace, secretName} or {namespace, configMapName}.
  caSources: []

cli:
  # The groups whose CLI may reach the operator through the API server. That alone shows them nothing: each
  # caller's own roles decide what they see. Empty: the CLI needs --server.
  groups: [system:authenticated]

admission:
  # Users who, like the operator, may name someone else as a job's creator: a tool that restores backups.
  trustedCreators: []

# These two need the Prometheus Operator's CRDs. The ServiceMonitor comes with a token that may read /metrics.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's sidecar to find.
dashboard:
  enabled: false
  labels: { grafana_dashboard: "1" }

networkPolicy:
  enabled: false
  # The peers that may connect, such as Prometheus, and the API server for the CLI. Empty: none.
  from: []
  # Egress rules, which must allow DNS, the API server and the engines. Empty: egress is not limited.
  egress: []

# Takes more than one replica.
podDisruptionBudget:
  enabled: false

# On OpenShift, which picks them itself, set the three ids to null.
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }

extraArgs: []
extraEnv: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
