# A stuck pod in a namespace that is being deleted, which a plain drain could never get past.
apiVersion: v1
kind: Namespace
metadata: {name: ci, deletionTimestamp: "2026-01-01T00:00:00Z"}
spec: {finalizers: [kubernetes]}
status: {phase: Terminating}
---
apiVersion: v1
kind: Pod
metadata: {name: build, namespace: ci, deletionTimestamp: "2026-01-01T00:00:30Z", deletionGracePeriodSeconds: 30}
spec:
  nodeName: worker-1
  containers: [{name: build, image: build}]
status: {phase: Running}
---
apiVersion: v1
kind: Namespace
metadata: {name: openshift-machine-api}
---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata: {name: worker-1, namespace: openshift-machine-api}
