{{- $name := include "teardown-exporter.fullname" . -}}
{{- $configFiles := include "teardown-exporter.configFiles" . -}}
{{- $certificate := include "teardown-exporter.certificateSource" . -}}
{{- $persistence := .Values.evidence.persistence -}}

{{- /* The cluster autoscaler would keep a node for a pod in kube-system. */ -}}
{{- $annotations := merge (dict) (.Values.podAnnotations | default dict) (dict "cluster-autoscaler.kubernetes.io/safe-to-evict" "true") -}}
{{- if $configFiles -}}
  {{- $_ := set $annotations "checksum/config" (sha256sum $configFiles) -}}
{{- end -}}

{{- $podSecurity := deepCopy (.Values.podSecurityContext | default dict) -}}
{{- if and $persistence.enabled $persistence.fsGroup (not (.Capabilities.APIVersions.Has "security.openshift.io/v1")) -}}
  {{- $podSecurity = merge $podSecurity (dict "fsGroup" (int64 $persistence.fsGroup)) -}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "teardown-exporter.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  {{- if and $persistence.enabled (not (has "ReadWriteMany" $persistence.accessModes)) }}
  # The old pod has to release the volume first.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  {{- end }}
  selector:
    matchLabels:
      {{- include "teardown-exporter.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "teardown-exporter.labelsWith" (list . .Values.podLabels) | nindent 8 }}
      annotations:
        {{- toYaml $annotations | nindent 8 }}
    spec:
      serviceAccountName: {{ include "teardown-exporter.serviceAccountName" . }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        {{- toYaml $podSecurity | nindent 8 }}
      containers:
        - name: teardown-exporter
          image: {{ include "teardown-exporter.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --web.listen-address=:10147
            - {{ printf "--ui.listen-address=%s" .Values.ui.listenAddress | quote }}
            {{- with .Values.rbac.extraRules }}
            - {{ print "--ui.extra-rules=" (toJson .) | quote }}
            {{- end }}
            - --log.level={{ .Values.log.level }}
            - --log.format={{ .Values.log.format }}
            - --series-limit={{ int64 .Values.seriesLimit }}
            - --agent-namespace={{ include "teardown-exporter.agentNamespace" . }}
            {{- $_ := include "teardown-exporter.ownerLabels" . }}
            {{- range .Values.ownerLabels }}
            - --owner-label={{ . }}
            {{- end }}
            {{- if .Values.collectors.drain }}
            - --replicas.service-account={{ include "teardown-exporter.namespace" . }}/{{ include "teardown-exporter.serviceAccountName" . }}
            - --replicas.selector=app.kubernetes.io/name={{ include "teardown-exporter.name" . }},app.kubernetes.io/instance={{ .Release.Name }}
            {{- end }}
            - --evidence.after={{ .Values.evidence.after }}
            {{- if $persistence.enabled }}
            - --evidence.dir=/var/lib/teardown-exporter
            {{- end }}
            {{- with (.Values.journal).maxAge }}
            - --journal.max-age={{ . }}
            {{- end }}
            {{- if .Values.evidence.podLogs }}
            - --evidence.pod-logs
            {{- end }}
            {{- range $collector := list "pod" "namespace" "drain" "pruner" "resource" "preflight" }}
            {{- if not (get $.Values.collectors $collector) }}
            - --no-collector.{{ $collector }}
            {{- end }}
            {{- end }}
            {{- if eq (toString .Values.allResources) "false" }}
            - --no-all-resources
            {{- end }}
            {{- range .Values.extraResources }}
            - --resources={{ . }}
            {{- end }}
            {{- if .Values.config }}
            - --config.file=/etc/teardown-exporter/config/config.yaml
            {{- end }}
            {{- if .Values.service.tls }}
            - --web.config.file=/etc/teardown-exporter/config/web.yaml
            {{- end }}
            {{- if .Values.observer.enabled }}
            - --observer.listen-address=:{{ .Values.observer.port }}
            - --observer.tls-cert-file=/etc/teardown-exporter/tls/tls.crt
            - --observer.tls-key-file=/etc/teardown-exporter/tls/tls.key
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- $env := .Values.extraEnv | default list }}
          {{- $limit := include "teardown-exporter.goMemoryLimit" . }}
          {{- if and $limit (not (contains `"name":"GOMEMLIMIT"` (toJson $env))) }}
            {{- $env = prepend $env (dict "name" "GOMEMLIMIT" "value" $limit) }}
          {{- end }}
          {{- with $env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: 10147
            {{- if .Values.observer.enabled }}
            - name: observer
              containerPort: {{ .Values.observer.port }}
            {{- end }}
          {{- range $probe, $path := dict "livenessProbe" "/healthz" "readinessProbe" "/readyz" }}
          {{ $probe }}:
            httpGet:
              path: {{ $path }}
              port: metrics
              scheme: {{ include "teardown-exporter.scheme" $ | upper }}
            timeoutSeconds: 5
            {{- if eq $probe "livenessProbe" }}
            {{- /* On a node that is short of CPU the exporter answers late, and a restart would only have it list everything again. */}}
            failureThreshold: 12
            {{- end }}
          {{- end }}
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with .Values.securityContext }}
          securityContext:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
      {{- if or $configFiles $certificate $persistence.enabled .Values.extraVolumes }}
          volumeMounts:
            {{- if $configFiles }}
            - name: config
              mountPath: /etc/teardown-exporter/config
              readOnly: true
            {{- end }}
            {{- if $certificate }}
            - name: tls
              mountPath: /etc/teardown-exporter/tls
              readOnly: true
            {{- end }}
            {{- if $persistence.enabled }}
            - name: evidence
              mountPath: /var/lib/teardown-exporter
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- if $configFiles }}
        - name: config
          configMap:
            name: {{ $name }}
        {{- end }}
        {{- if $certificate }}
        - name: tls
          secret:
            secretName: {{ include "teardown-exporter.certificateSecret" . }}
        {{- end }}
        {{- if $persistence.enabled }}
        - name: evidence
          persistentVolumeClaim:
            claimName: {{ $persistence.existingClaim | default $name }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
      {{- if not .Values.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "teardown-exporter.selectorLabels" . | nindent 20 }}
      {{- end }}
      {{- range $field := list "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" "topologySpreadConstraints" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
