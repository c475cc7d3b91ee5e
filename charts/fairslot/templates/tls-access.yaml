{{- /* The operator creates this ConfigMap. It holds only the CA's certificate, which is public. */}}
{{- if not .Values.tls.secretName }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fairslot-serving-ca
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fairslot.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [fairslot-serving-ca]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fairslot-serving-ca
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fairslot.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairslot-serving-ca }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated" }
{{- end }}
