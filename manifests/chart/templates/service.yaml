{{- $annotations := deepCopy (.Values.service.annotations | default dict) -}}
{{- if eq (include "teardown-exporter.certificateSource" .) "openshift" -}}
  {{- $_ := set $annotations "service.beta.openshift.io/serving-cert-secret-name" (include "teardown-exporter.certificateSecret" .) -}}
{{- end -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "teardown-exporter.fullname" . }}
  namespace: {{ include "teardown-exporter.namespace" . | quote }}
  labels:
    {{- include "teardown-exporter.labelsWith" (list . .Values.service.labels) | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "teardown-exporter.selectorLabels" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ .Values.service.port }}
      targetPort: metrics
    {{- if .Values.observer.enabled }}
    - name: observer
      port: 443
      targetPort: observer
    {{- end }}
