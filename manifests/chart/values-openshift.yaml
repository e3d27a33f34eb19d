# OpenShift, with user-workload monitoring. Its Prometheus renames the stuck
# object's labels to exported_namespace and exported_pod; the rules and
# dashboards read those too.
certificate:
  source: openshift
service:
  tls: true
serviceMonitor:
  enabled: true
  honorLabels: false
prometheusRule:
  enabled: true
  additionalLabels:
    # The rules need only the exporter's series, so they can run where those are scraped.
    openshift.io/prometheus-rule-evaluation-scope: leaf-prometheus
dashboards:
  openshift:
    enabled: true
evidence:
  persistence:
    fsGroup: null
