{{- /* Values that the schema lets through and that cannot work. */}}

{{- if and (gt (int .Values.replicas) 1) (ne .Values.persistence.accessMode "ReadWriteMany") }}
  {{- fail (printf "replicas is %d, but only one node can mount a %s volume, so a standby could not take over the data. Set replicas to 1, or persistence.accessMode to ReadWriteMany." (int .Values.replicas) .Values.persistence.accessMode) }}
{{- end }}

{{- if and .Values.podDisruptionBudget.enabled (lt (int .Values.replicas) 2) }}
  {{- fail "A PodDisruptionBudget over one replica either does nothing or blocks every node drain. Set replicas to 2, or podDisruptionBudget.enabled to false." }}
{{- end }}

{{- if and .Values.tls.secretName .Values.tls.extraHosts }}
  {{- fail "tls.extraHosts applies only to the certificate that the operator issues. Put those hosts in the certificate of tls.secretName, or leave that empty." }}
{{- end }}

{{- range include "fairslot.resources" . | fromJsonArray }}
  {{- if not (regexMatch "^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$" .name) }}
    {{- fail (printf "%s %q is not a valid name in Kubernetes. Use lower-case letters, digits, '-' and '.'." .kind .name) }}
  {{- end }}
{{- end }}

{{- $asked := 0 }}
{{- $sizes := list }}
{{- range .Values.engines }}
  {{- if hasKey . "duckdb" }}
    {{- $sizes = append $sizes (int .duckdb.memoryLimitMb) }}
    {{- $asked = add $asked (last $sizes) }}
  {{- end }}
{{- end }}
{{- if and (gt (len $sizes) 1) (has 0 $sizes) }}
  {{- fail "A DuckDB engine with no memoryLimitMb takes most of the pod's memory. With several, set it on each." }}
{{- end }}
{{- $limit := .Values.resources.limits.memory }}
{{- $mebibytes := dict "Mi" 1 "Gi" 1024 "Ti" 1048576 "M" 0.9536 "G" 953.6 "T" 953674 }}
{{- if ge (float64 $asked) (mulf (regexFind "^[0-9.]+" $limit) (get $mebibytes (regexFind "[A-Za-z]+$" $limit))) }}
  {{- fail (printf "The DuckDB engines' memoryLimitMb add up to %d, which leaves nothing of the pod's %s, so the pod would be killed. Lower them, or raise resources.limits.memory." $asked $limit) }}
{{- end }}
