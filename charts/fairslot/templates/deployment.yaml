apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "fairslot.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if ne .Values.persistence.accessMode "ReadWriteMany" }}
  # A new pod on another node could not mount the volume until the old one is gone.
  strategy:
    type: Recreate
  {{- end }}
  selector:
    matchLabels:
      {{- include "fairslot.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "fairslot.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: fairslot
      enableServiceLinks: false
      # Beyond the grace, time to store the last statuses and hand over the Lease.
      terminationGracePeriodSeconds: {{ add .Values.shutdownGraceSeconds 15 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: operator
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - operator
            - --data-dir=/data
            {{- $host := .Values.listen.host }}
            - --listen={{ contains ":" $host | ternary (printf "[%s]" $host) $host }}:{{ .Values.listen.port }}
            {{- if .Values.tls.secretName }}
            - --tls-cert-file=/tls/tls.crt
            - --tls-key-file=/tls/tls.key
            - --tls-ca-file=/tls/ca.crt
            {{- else }}
            {{- $service := printf "fairslot.%s" .Release.Namespace }}
            {{- $hosts := list (print $service ".svc") (print $service ".svc.cluster.local") $service "fairslot" "localhost" "::1" "127.0.0.1" }}
            - {{ print "--tls-self-signed=" (concat $hosts (.Values.tls.extraHosts | default list) | join ",") | quote }}
            {{- end }}
            - --advertise-host=$(POD_IP)
            - --leader-elect
            - --leader-elect-namespace=$(POD_NAMESPACE)
            - --shutdown-grace={{ .Values.shutdownGraceSeconds }}
            - --log-level={{ .Values.logLevel }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: FAIRSLOT_CPU_LIMIT
              valueFrom:
                resourceFieldRef:
                  resource: limits.cpu
                  divisor: "1"
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: {{ .Values.listen.port }}
          startupProbe:
            httpGet: { path: /healthz, port: http, scheme: HTTPS }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          # Patient, because queries share this pod's CPU and a restart interrupts them all.
          livenessProbe:
            httpGet: { path: /healthz, port: http, scheme: HTTPS }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http, scheme: HTTPS }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            {{- if .Values.tls.secretName }}
            - { name: tls, mountPath: /tls, readOnly: true }
            {{- end }}
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default "fairslot" | quote }}
        - name: tmp
          emptyDir: {}
        {{- with .Values.tls.secretName }}
        - name: tls
          secret: { secretName: {{ quote . }} }
        {{- end }}
      {{- $placement := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- range $field, $value := set $placement "imagePullSecrets" .Values.image.pullSecrets }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
