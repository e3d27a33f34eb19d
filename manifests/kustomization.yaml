apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - install.yaml
  # With the Prometheus operator:
  # - monitoring.yaml
  # With Grafana's dashboard sidecar:
  # - ../dashboards
images:
  - name: registry.example.com/teardown-exporter
    # No image is published. Build the Dockerfile, push it, and name it here.
    newName: registry.example.com/teardown-exporter
