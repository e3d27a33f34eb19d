# Values that turn on all that plain Kubernetes can have.
image:
  repository: registry.test/teardown-exporter
imagePullSecrets:
  - name: registry
commonLabels:
  team: platform
replicaCount: 1
seriesLimit: 2000000
extraResources:
  - widgets.example.com
config:
  finalizers:
    - name: example.com/backup-*
      removedBy: the backup operator
      patience: 1d
evidence:
  podLogs: true
  persistence:
    enabled: true
observer:
  enabled: true
certificate:
  source: chart
serviceMonitor:
  enabled: true
  additionalLabels:
    release: stack
  relabelings:
    - targetLabel: cluster
      replacement: test
prometheusRule:
  enabled: true
  additionalLabels:
    release: stack
  runbookUrl: https://runbooks.test/teardown/
dashboards:
  grafana:
    enabled: true
networkPolicy:
  enabled: true
  metricsFrom:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
  egress:
    - ports:
        - port: 6443
podLabels:
  tier: monitoring
tolerations:
  - key: dedicated
    operator: Exists
extraEnv:
  - name: TZ
    value: UTC
extraManifests:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: "{{ .Release.Name }}-extra"
      namespace: "{{ .Release.Namespace }}"
