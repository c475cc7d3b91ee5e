apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairslot-metrics-reader
  labels:
    {{- include "fairslot.labels" . | nindent 4 }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]

{{- /* The ServiceMonitor has an identity of its own, so it works whatever Prometheus's own account may do. */}}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fairslot-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fairslot.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: fairslot-metrics-token
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fairslot.labels" . | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: fairslot-metrics
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fairslot-metrics
  labels:
    {{- include "fairslot.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fairslot-metrics-reader }
subjects:
  - { kind: ServiceAccount, name: fairslot-metrics, namespace: {{ .Release.Namespace | quote }} }
{{- end }}
