apiVersion: v2
name: teardown-exporter
description: Says what in a Kubernetes cluster will not go away, for how long, why, and what to fix.
type: application
version: 1.0.0
appVersion: 1.0.0
kubeVersion: ">=1.25.0-0"
keywords:
  - prometheus
  - exporter
  - drain
  - finalizer
annotations:
  artifacthub.io/license: Apache-2.0
