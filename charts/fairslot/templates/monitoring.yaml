{{- define "fairslot.monitoringMetadata" }}
{{- $metadata := include "fairslot.metadata" .root | fromYaml }}
{{- merge $metadata (dict "labels" .labels) | toYaml | nindent 2 }}
{{- end }}

{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "fairslot.monitoringMetadata" (dict "root" . "labels" .Values.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels:
      {{- include "fairslot.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      scheme: https
      authorization:
        credentials: { name: fairslot-metrics-token, key: token }
      tlsConfig:
        serverName: fairslot.{{ .Release.Namespace }}.svc
        ca:
          {{- with .Values.tls.secretName }}
          secret: { name: {{ quote . }}, key: ca.crt }
          {{- else }}
          configMap: { name: fairslot-serving-ca, key: ca.crt }
          {{- end }}
{{- end }}

{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "fairslot.monitoringMetadata" (dict "root" . "labels" .Values.prometheusRule.labels) }}
spec:
  {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}

{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "fairslot.monitoringMetadata" (dict "root" . "labels" .Values.dashboard.labels) }}
data:
  fairslot.json: |
    {{- .Files.Get "dashboard.json" | nindent 4 }}
{{- end }}
