# OpenShift, with the platform's own Prometheus. Red Hat supports that only for
# its own components, so prefer values-openshift.yaml. The namespace needs the
# label openshift.io/cluster-monitoring=true.
openshift:
  platformMonitoring: true
certificate:
  source: openshift
service:
  tls: true
serviceMonitor:
  enabled: true
prometheusRule:
  enabled: true
dashboards:
  openshift:
    enabled: true
evidence:
  persistence:
    fsGroup: null
