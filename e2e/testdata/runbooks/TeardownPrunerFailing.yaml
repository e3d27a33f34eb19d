apiVersion: v1
kind: Namespace
metadata: {name: openshift-kube-scheduler}
---
apiVersion: v1
kind: Pod
metadata: {name: revision-pruner-9-master-0, namespace: openshift-kube-scheduler}
spec:
  containers: [{name: pruner, image: pruner}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: image-pruner, namespace: openshift-kube-scheduler}
spec:
  schedule: "@daily"
  suspend: true
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: pruner, image: pruner}]
