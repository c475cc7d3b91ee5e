{{/*
Names are fixed, whatever the release is called. A cluster has room for one operator, and with fixed
names Helm refuses a second.
*/}}

{{- define "fairslot.selector" -}}
app.kubernetes.io/name: fairslot
{{- end }}

{{- define "fairslot.labels" -}}
{{ include "fairslot.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The metadata of the operator's own namespaced objects. */}}
{{- define "fairslot.metadata" -}}
name: fairslot
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "fairslot.labels" . | nindent 2 }}
{{- end }}

{{/* The operator's Service, as the API server's proxy names it. */}}
{{- define "fairslot.proxiedService" -}}
https:fairslot:http
{{- end }}

{{/* For what holds users' jobs or data: neither Helm, Argo CD nor Flux may delete it. */}}
{{- define "fairslot.neverDelete" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Delete=false,Prune=false
kustomize.toolkit.fluxcd.io/prune: disabled
{{- end }}
