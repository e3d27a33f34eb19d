# Follows pruner-failed.yaml: revision 10 succeeds on every node, and the failed pod of revision 9
# stays.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: revision-status-10
    namespace: openshift-kube-scheduler
    uid: b1a27972-ab2c-4dbc-a5e4-3da749883af7
    creationTimestamp: "2026-03-10T11:50:00Z"
  data: {revision: "10"}
- apiVersion: v1
  kind: Pod
  metadata:
    name: installer-10-ip-10-0-12-7.ec2.internal
    namespace: openshift-kube-scheduler
    uid: 353ae2e1-9eb7-42dd-b348-4854835fd4b3
    creationTimestamp: "2026-03-10T11:51:00Z"
    labels: {app: installer}
    ownerReferences:
    - {apiVersion: v1, kind: ConfigMap, name: revision-status-10, uid: b1a27972-ab2c-4dbc-a5e4-3da749883af7}
  spec:
    nodeName: ip-10-0-12-7.ec2.internal
    <<: &installer
      restartPolicy: Never
      serviceAccountName: installer-sa
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      containers:
      - name: installer
        image: registry.example.com/installer:1.4
        terminationMessagePolicy: FallbackToLogsOnError
        resources: {limits: {memory: 200M}}
  status:
    phase: Succeeded
    startTime: "2026-03-10T11:51:00Z"
    conditions:
    - {type: Ready, status: "False", lastTransitionTime: "2026-03-10T11:51:06Z"}
    containerStatuses:
    - name: installer
      image: registry.example.com/installer:1.4
      ready: false
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          reason: Completed
          startedAt: "2026-03-10T11:51:02Z"
          finishedAt: "2026-03-10T11:51:06Z"
- apiVersion: v1
  kind: Pod
  metadata:
    name: installer-10-ip-10-0-45-118.ec2.internal
    namespace: openshift-kube-scheduler
    uid: 6e62a501-c188-4509-a227-1047ad1d8770
    creationTimestamp: "2026-03-10T11:53:00Z"
    labels: {app: installer}
    ownerReferences:
    - {apiVersion: v1, kind: ConfigMap, name: revision-status-10, uid: b1a27972-ab2c-4dbc-a5e4-3da749883af7}
  spec:
    nodeName: ip-10-0-45-118.ec2.internal
    <<: *installer
  status:
    phase: Succeeded
    startTime: "2026-03-10T11:53:00Z"
    conditions:
    - {type: Ready, status: "False", lastTransitionTime: "2026-03-10T11:53:06Z"}
    containerStatuses:
    - name: installer
      image: registry.example.com/installer:1.4
      ready: false
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          reason: Completed
          startedAt: "2026-03-10T11:53:02Z"
          finishedAt: "2026-03-10T11:53:06Z"
- apiVersion: v1
  kind: Pod
  metadata:
    name: installer-10-ip-10-0-83-29.ec2.internal
    namespace: openshift-kube-scheduler
    uid: 395ebaea-87a8-4b8a-a793-f9151e9cd240
    creationTimestamp: "2026-03-10T11:55:00Z"
    labels: {app: installer}
    ownerReferences:
    - {apiVersion: v1, kind: ConfigMap, name: revision-status-10, uid: b1a27972-ab2c-4dbc-a5e4-3da749883af7}
  spec:
    nodeName: ip-10-0-83-29.ec2.internal
    <<: *installer
  status:
    phase: Succeeded
    startTime: "2026-03-10T11:55:00Z"
    conditions:
    - {type: Ready, status: "False", lastTransitionTime: "2026-03-10T11:55:06Z"}
    containerStatuses:
    - name: installer
      image: registry.example.com/installer:1.4
      ready: false
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          reason: Completed
          startedAt: "2026-03-10T11:55:02Z"
          finishedAt: "2026-03-10T11:55:06Z"
- apiVersion: v1
  kind: Pod
  metadata:
    name: revision-pruner-10-ip-10-0-12-7.ec2.internal
    namespace: openshift-kube-scheduler
    uid: 82599e35-954e-4e9a-a114-239b908ee800
    creationTimestamp: "2026-03-10T11:58:00Z"
    labels: {app: pruner}
    ownerReferences:
    - {apiVersion: v1, kind: ConfigMap, name: revision-status-10, uid: b1a27972-ab2c-4dbc-a5e4-3da749883af7}
  spec:
    nodeName: ip-10-0-12-7.ec2.internal
    <<: &pruner
      restartPolicy: Never
      serviceAccountName: installer-sa
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      containers:
      - name: pruner
        image: registry.example.com/pruner:1.4
        terminationMessagePolicy: FallbackToLogsOnError
        resources: {limits: {memory: 200M}}
  status:
    phase: Succeeded
    startTime: "2026-03-10T11:58:00Z"
    conditions:
    - {type: Ready, status: "False", lastTransitionTime: "2026-03-10T11:58:06Z"}
    containerStatuses:
    - name: pruner
      image: registry.example.com/pruner:1.4
      ready: false
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          reason: Completed
          startedAt: "2026-03-10T11:58:02Z"
          finishedAt: "2026-03-10T11:58:06Z"
- apiVersion: v1
  kind: Pod
  metadata:
    name: revision-pruner-10-ip-10-0-45-118.ec2.internal
    namespace: openshift-kube-scheduler
    uid: 4660a525-f698-4449-99bb-ca0c12f4ed21
    creationTimestamp: "2026-03-10T11:57:59Z"
    labels: {app: pruner}
    ownerReferences:
    - {apiVersion: v1, kind: ConfigMap, name: revision-status-10, uid: b1a27972-ab2c-4dbc-a5e4-3da749883af7}
  spec:
    nodeName: ip-10-0-45-118.ec2.internal
    <<: *pruner
  status:
    phase: Succeeded
    startTime: "2026-03-10T11:57:59Z"
    conditions:
    - {type: Ready, status: "False", lastTransitionTime: "2026-03-10T11:58:05Z"}
    containerStatuses:
    - name: pruner
      image: registry.example.com/pruner:1.4
      ready: false
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          reason: Completed
          startedAt: "2026-03-10T11:58:01Z"
          finishedAt: "2026-03-10T11:58:05Z"
- apiVersion: v1
  kind: Pod
  metadata:
    name: revision-pruner-10-ip-10-0-83-29.ec2.internal
    namespace: openshift-kube-scheduler
    uid: 987b02b2-c722-4fed-9c53-42465da9bc69
    creationTimestamp: "2026-03-10T11:57:58Z"
    labels: {app: pruner}
    ownerReferences:
    - {apiVersion: v1, kind: ConfigMap, name: revision-status-10, uid: b1a27972-ab2c-4dbc-a5e4-3da749883af7}
  spec:
    nodeName: ip-10-0-83-29.ec2.internal
    <<: *pruner
  status:
    phase: Succeeded
    startTime: "2026-03-10T11:57:58Z"
    conditions:
    - {type: Ready, status: "False", lastTransitionTime: "2026-03-10T11:58:04Z"}
    containerStatuses:
    - name: pruner
      image: registry.example.com/pruner:1.4
      ready: false
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          reason: Completed
          startedAt: "2026-03-10T11:58:00Z"
          finishedAt: "2026-03-10T11:58:04Z"
