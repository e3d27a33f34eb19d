{{- $name := include "teardown-exporter.fullname" . -}}
{{- with .Values.dashboards.grafana }}
{{- if .enabled }}
{{- $runbooks := include "teardown-exporter.runbookUrl" $ | toRawJson -}}
{{- range $path, $_ := $.Files.Glob "files/dashboards/grafana/*.json" }}
{{- $json := $.Files.Get $path | replace `"http://teardown-exporter.teardown-exporter.svc:10147/runbooks"` $runbooks -}}
{{- $json = regexReplaceAll `(\$\{runbooks:raw\}/[^"#]+)` $json (print "${1}" $.Values.prometheusRule.runbookUrlSuffix) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-grafana-{{ base $path | trimSuffix ".json" }}
  namespace: {{ $.Values.dashboards.grafana.namespace | default (include "teardown-exporter.namespace" $) | quote }}
  labels:
    {{- include "teardown-exporter.labelsWith" (list $ $.Values.dashboards.grafana.labels) | nindent 4 }}
  {{- with $.Values.dashboards.grafana.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* The sidecar writes every ConfigMap's keys into one folder. */}}
  teardown-{{ base $path }}: |
    {{- trim $json | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}

{{- if .Values.dashboards.openshift.enabled }}
{{- range $path, $_ := .Files.Glob "files/dashboards/openshift/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-{{ base $path | trimSuffix ".json" }}
  namespace: openshift-config-managed
  labels:
    {{- include "teardown-exporter.labelsWith" (list $ (dict "console.openshift.io/dashboard" "true")) | nindent 4 }}
data:
  teardown-{{ base $path }}: |
    {{- $.Files.Get $path | trim | nindent 4 }}
{{- end }}
{{- end }}
