# Between them, these objects are given every command that only preflight prints. No node has an address, and no Service exists.
apiVersion: v1
kind: Namespace
metadata: {name: shop}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: Namespace
metadata: {name: tools}
spec: {finalizers: [kubernetes]}
---
# The drain of node leaving
apiVersion: v1
kind: Node
metadata: {name: leaving}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: staying}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: orders}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.example.com, volumeHandle: orders}, claimRef: {namespace: shop, name: orders}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orders, namespace: shop}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: orders}
status: {phase: Bound}
---
apiVersion: v1
kind: Pod
metadata: {name: orders-0, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: orders, uid: uid-orders, controller: true}]}
spec: {nodeName: leaving, containers: [{name: app, image: app}], volumes: [{name: data, persistentVolumeClaim: {claimName: orders}}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# The other node has many volumes already.
apiVersion: v1
kind: PersistentVolume
metadata: {name: stock-NUMBER}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: disk.example.com, volumeHandle: stock-NUMBER}, claimRef: {namespace: shop, name: stock-NUMBER}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: stock-NUMBER, namespace: shop}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: stock-NUMBER}
status: {phase: Bound}
---
apiVersion: v1
kind: Pod
metadata: {name: stock-NUMBER-0, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: stock-NUMBER, uid: uid-stock-NUMBER, controller: true}]}
spec: {nodeName: staying, containers: [{name: app, image: app}], volumes: [{name: data, persistentVolumeClaim: {claimName: stock-NUMBER}}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# Preflight cannot know what the condition gives. The API server finds it false, and calls nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: evictions}
webhooks:
- name: evictions.example.com
  sideEffects: None
  admissionReviewVersions: [v1]
  clientConfig: {service: {namespace: shop, name: gone}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}]
  matchConditions: [{name: never, expression: "request.userInfo.username == 'nobody'"}]
---
# The deletion of namespace tools, of its operator, and of the CRD
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cogs.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: &names {kind: Cog, listKind: CogList, plural: cogs, singular: cog}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
status:
  acceptedNames: *names
  storedVersions: [v1]
  conditions: [{type: NamesAccepted, status: "True"}, {type: Established, status: "True"}]
---
apiVersion: example.com/v1
kind: Cog
metadata: {name: held, namespace: tools, finalizers: [cephcluster.ceph.rook.io, chains.tekton.dev/pipelinerun, longhorn.io, example.com/unowned]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rook-ceph-operator, namespace: tools}
spec: {replicas: 1, selector: {matchLabels: {app: rook-ceph-operator}}, template: {metadata: {labels: {app: rook-ceph-operator}}, spec: {containers: [{name: app, image: app}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: rook-ceph-operator, namespace: tools, labels: {app: rook-ceph-operator}}
spec: {nodeName: staying, containers: [{name: app, image: app}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: chains, namespace: shop}
spec: {replicas: 0, selector: {matchLabels: {app: tekton-chains-controller}}, template: {metadata: {labels: {app: tekton-chains-controller}}, spec: {containers: [{name: app, image: app}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: longhorn-manager, namespace: shop}
spec: {replicas: 1, selector: {matchLabels: {app: longhorn-manager}}, template: {metadata: {labels: {app: longhorn-manager}}, spec: {containers: [{name: app, image: app}]}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: own}
webhooks:
- {name: own.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: tools, name: gone}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: shared}
webhooks:
- {name: other.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: shop, name: gone}}}
- {name: shared.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: tools, name: gone}}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec: {group: metrics.k8s.io, version: v1beta1, service: {namespace: tools, name: gone, port: 443}, groupPriorityMinimum: 100, versionPriority: 100}
---
# A policy whose expression preflight cannot evaluate. It lets every request pass.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: keep-tools}
spec:
  matchConstraints:
    resourceRules: [{operations: [DELETE], apiGroups: [apps], apiVersions: [v1], resources: [deployments]}]
  validations: [{expression: "size(oldObject.metadata.name) > 0"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: keep-tools}
spec: {policyName: keep-tools, validationActions: [Deny]}
---
# The drain of node spot, which takes no pods from the others
apiVersion: v1
kind: Node
metadata: {name: spot, labels: {karpenter.sh/nodepool: spot}}
spec: {taints: [{key: spot, effect: NoSchedule}]}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: opted-out, namespace: shop}
spec: {replicas: 1, selector: {matchLabels: {app: opted-out}}, template: {metadata: {labels: {app: opted-out}, annotations: {karpenter.sh/do-not-disrupt: "true"}}, spec: {containers: [{name: app, image: app}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: opted-out, namespace: shop, creationTimestamp: "2026-01-01T00:00:00Z", labels: {app: opted-out, pod-template-hash: abc}, annotations: {karpenter.sh/do-not-disrupt: "true"}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: opted-out-abc, uid: uid-opted-out-abc, controller: true}]}
spec: {nodeName: spot, containers: [{name: app, image: app}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: unbound, namespace: shop, creationTimestamp: "2026-01-01T00:00:00Z", labels: {app: unbound, pod-template-hash: abc}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: unbound-abc, uid: uid-unbound-abc, controller: true}]}
spec: {nodeName: spot, containers: [{name: app, image: app}], volumes: [{name: data, persistentVolumeClaim: {claimName: missing}}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# At the HPA's minimum, the PDB would allow nothing.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: scaled, namespace: shop}
spec: {minReplicas: 1, maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scaled}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: scaled, namespace: shop}
spec: {minAvailable: 1, selector: {matchLabels: {app: scaled}}}
status: {desiredHealthy: 1, currentHealthy: 2, expectedPods: 2, disruptionsAllowed: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: scaled-1, namespace: shop, creationTimestamp: "2026-01-01T00:00:00Z", labels: {app: scaled, pod-template-hash: abc}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: scaled-abc, uid: uid-scaled-abc, controller: true}]}
spec: {nodeName: spot, containers: [{name: app, image: app}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: scaled-2, namespace: shop, creationTimestamp: "2026-01-01T00:00:00Z", labels: {app: scaled, pod-template-hash: abc}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: scaled-abc, uid: uid-scaled-abc, controller: true}]}
spec: {nodeName: staying, containers: [{name: app, image: app}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# A Job with no retry. It has its condition already, so that the wait for it ends.
apiVersion: batch/v1
kind: Job
metadata: {name: fragile, namespace: shop}
spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}
status: {conditions: [{type: Complete, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: fragile, namespace: shop, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: fragile, uid: uid-fragile, controller: true}]}
spec: {nodeName: spot, containers: [{name: app, image: app}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# Replacements that a quota, Pod Security or a policy may refuse
apiVersion: v1
kind: Namespace
metadata: {name: limited}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: pods, namespace: limited}
spec: {hard: {pods: "0", count/pods: "0"}}
status: {hard: {pods: "0", count/pods: "0"}, used: {pods: "1", count/pods: "1"}}
---
apiVersion: v1
kind: Pod
metadata: {name: limited, namespace: limited, creationTimestamp: "2026-01-01T00:00:00Z", labels: {app: limited, pod-template-hash: abc}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: limited-abc, uid: uid-limited-abc, controller: true}]}
spec: {nodeName: spot, containers: [{name: app, image: app}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: ranged}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: small, namespace: ranged}
spec: {limits: [{type: Pod, max: {cpu: "1"}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: ranged, namespace: ranged, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: ranged, uid: uid-ranged, controller: true}]}
spec: {nodeName: spot, containers: [{name: app, image: app}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# A StatefulSet that lacks its first pod
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: gapped, namespace: shop}
spec: {replicas: 2, selector: {matchLabels: {app: gapped}}, template: {metadata: {labels: {app: gapped}}, spec: {containers: [{name: app, image: app}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: gapped-1, namespace: shop, labels: {app: gapped}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: gapped, uid: uid-gapped, controller: true}]}
spec: {nodeName: spot, containers: [{name: app, image: app}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: restricted, labels: {pod-security.kubernetes.io/enforce: restricted}}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: Pod
metadata: {name: restricted, namespace: restricted, creationTimestamp: "2026-01-01T00:00:00Z", labels: {app: restricted, pod-template-hash: abc}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: restricted-abc, uid: uid-restricted-abc, controller: true}]}
spec: {nodeName: spot, containers: [{name: app, image: app}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: check-pods}
spec:
  matchConstraints:
    objectSelector: {matchLabels: {app: checked}}
    resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
  validations: [{expression: "size(object.metadata.name) > 0"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: check-pods}
spec: {policyName: check-pods, validationActions: [Deny]}
---
apiVersion: v1
kind: Pod
metadata: {name: checked, namespace: shop, creationTimestamp: "2026-01-01T00:00:00Z", labels: {app: checked, pod-template-hash: abc}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: checked-abc, uid: uid-checked-abc, controller: true}]}
spec: {nodeName: spot, containers: [{name: app, image: app}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: shop}
