{{- $inputs := include "fairslot.engineInputs" . | fromJson }}
{{- define "fairslot.operatorSubject" }}
subjects:
  - kind: ServiceAccount
    name: fairslot
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "fairslot.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairslot-operator
  labels:
    {{- include "fairslot.labels" . | nindent 4 }}
rules:
  - apiGroups: [fairslot.dev]
    resources: [engines, reservations, assignments, queryjobs, scheduledqueries, projectoptions, organizationoptions, quotapolicies]
    verbs: [get, list, watch]
  - apiGroups: [fairslot.dev]
    resources:
      - engines/status
      - reservations/status
      - assignments/status
      - queryjobs/status
      - scheduledqueries/status
      - projectoptions/status
      - organizationoptions/status
      - quotapolicies/status
    verbs: [update, patch]
  - apiGroups: [fairslot.dev]
    resources: [queryjobs]
    verbs: [create, patch, delete]
  - apiGroups: [fairslot.dev]
    resources: [logins]
    verbs: [get, list, create, delete]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  {{- /* A rule with no names would grant every Secret. */}}
  {{- with $inputs.secretNames }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: {{ toJson . }}
    verbs: [list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fairslot-operator
  labels:
    {{- include "fairslot.labels" . | nindent 4 }}
  # The CLI finds the operator by this and by the subject's namespace.
  annotations:
    fairslot.dev/service: {{ include "fairslot.proxiedService" . | quote }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fairslot-operator }
{{- include "fairslot.operatorSubject" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "fairslot.metadata" . | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [fairslot]
    verbs: [get, update]
  {{- if not .Values.tls.secretName }}
  # The operator creates these two by server-side apply, for which a name limits `create` too.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [fairslot-serving-cert]
    verbs: [get, create, patch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [fairslot-serving-ca]
    verbs: [get, create, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "fairslot.metadata" . | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairslot }
{{- include "fairslot.operatorSubject" . }}

{{- $byNamespace := dict }}
{{- range $inputs.caSources }}
  {{- $_ := set $byNamespace .namespace (append (get $byNamespace .namespace | default list) .) }}
{{- end }}
{{- range $namespace, $sources := $byNamespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fairslot-ca
  namespace: {{ quote $namespace }}
  labels:
    {{- include "fairslot.labels" $ | nindent 4 }}
rules:
  {{- range $sources }}
  - apiGroups: [""]
    resources: [{{ empty .secretName | ternary "configmaps" "secrets" }}]
    resourceNames: [{{ .secretName | default .configMapName | required "A CA needs a secretName or a configMapName." | quote }}]
    verbs: [list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fairslot-ca
  namespace: {{ quote $namespace }}
  labels:
    {{- include "fairslot.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairslot-ca }
{{- include "fairslot.operatorSubject" $ }}
{{- end }}
