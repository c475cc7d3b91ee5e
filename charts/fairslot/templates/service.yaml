apiVersion: v1
kind: Service
metadata:
  {{- include "fairslot.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "fairslot.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ .Values.listen.port }}
      targetPort: http
      appProtocol: https
