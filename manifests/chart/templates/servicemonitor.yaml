{{- with .Values.serviceMonitor }}
{{- if .enabled }}
{{- $namespace := include "teardown-exporter.namespace" $ -}}
{{- if and $.Values.service.tls .namespace (ne .namespace $namespace) (ne $.Values.certificate.source "openshift") -}}
  {{- fail "serviceMonitor.namespace cannot be set with service.tls: Prometheus reads the CA from the ServiceMonitor's own namespace" -}}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "teardown-exporter.fullname" $ }}
  namespace: {{ .namespace | default $namespace | quote }}
  labels:
    {{- include "teardown-exporter.labelsWith" (list $ .additionalLabels) | nindent 4 }}
spec:
  namespaceSelector:
    matchNames:
      - {{ quote $namespace }}
  selector:
    matchLabels:
      {{- include "teardown-exporter.selectorLabels" $ | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      scrapeTimeout: {{ .scrapeTimeout }}
      honorLabels: {{ .honorLabels }}
      {{- if $.Values.service.tls }}
      scheme: https
      tlsConfig:
        serverName: {{ include "teardown-exporter.host" $ }}
        ca:
          {{- if eq $.Values.certificate.source "openshift" }}
          configMap:
            name: openshift-service-ca.crt
            key: service-ca.crt
          {{- else }}
          secret:
            name: {{ include "teardown-exporter.certificateSecret" $ }}
            key: ca.crt
          {{- end }}
      {{- end }}
      {{- with .relabelings }}
      relabelings:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .metricRelabelings }}
      metricRelabelings:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
