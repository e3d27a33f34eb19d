{{- with include "teardown-exporter.configFiles" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "teardown-exporter.metadata" $ | nindent 2 }}
data:
  {{- trim . | nindent 2 }}
{{- end }}
