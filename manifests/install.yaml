# Rendered from manifests/chart by `make generate`. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: teardown-exporter
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: teardown-exporter
  namespace: "teardown-exporter"
  labels:
    app.kubernetes.io/instance: teardown-exporter
    app.kubernetes.io/name: teardown-exporter
    app.kubernetes.io/version: 1.0.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: teardown-exporter
  labels:
    app.kubernetes.io/instance: teardown-exporter
    app.kubernetes.io/name: teardown-exporter
    app.kubernetes.io/version: 1.0.0
rules:
  - apiGroups: [""]
    resources: [pods, nodes, namespaces, events, services, persistentvolumeclaims, persistentvolumes, endpoints, limitranges, podtemplates, replicationcontrollers, resourcequotas, serviceaccounts]
    verbs: [get, list, watch]
  - apiGroups: ["acid.zalan.do"]
    resources: [postgresteams]
    verbs: [get, list, watch]
  - apiGroups: ["acme.cert-manager.io"]
    resources: [challenges, orders]
    verbs: [get, list, watch]
  - apiGroups: ["actions.github.com"]
    resources: [autoscalinglisteners, autoscalingrunnersets, ephemeralrunnersets]
    verbs: [get, list, watch]
  - apiGroups: ["actions.summerwind.dev"]
    resources: [horizontalrunnerautoscalers, runnerdeployments, runnerreplicasets, runnersets]
    verbs: [get, list, watch]
  - apiGroups: ["addons.cluster.x-k8s.io"]
    resources: [clusterresourcesetbindings, clusterresourcesets]
    verbs: [get, list, watch]
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations, mutatingadmissionpolicies, mutatingadmissionpolicybindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get, list, watch]
  - apiGroups: ["aga.k8s.aws"]
    resources: [globalaccelerators]
    verbs: [get, list, watch]
  - apiGroups: ["agent.k8s.elastic.co"]
    resources: [agents]
    verbs: [get, list, watch]
  - apiGroups: ["apiextensions.crossplane.io"]
    resources: [compositeresourcedefinitions, compositionrevisions, compositions, managedresourceactivationpolicies, managedresourcedefinitions, usages]
    verbs: [get, list, watch]
  - apiGroups: ["apiextensions.k8s.io"]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  - apiGroups: ["apiregistration.k8s.io"]
    resources: [apiservices]
    verbs: [get, list, watch]
  - apiGroups: ["apm.k8s.elastic.co"]
    resources: [apmservers]
    verbs: [get, list, watch]
  - apiGroups: ["apps"]
    resources: [daemonsets, controllerrevisions, deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: ["argoproj.io"]
    resources: [applications, applicationsets, appprojects]
    verbs: [get, list, watch]
  - apiGroups: ["autoops.k8s.elastic.co"]
    resources: [autoopsagentpolicies]
    verbs: [get, list, watch]
  - apiGroups: ["autoscaling"]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch]
  - apiGroups: ["autoscaling.k8s.elastic.co"]
    resources: [elasticsearchautoscalers]
    verbs: [get, list, watch]
  - apiGroups: ["batch"]
    resources: [jobs, cronjobs]
    verbs: [get, list, watch]
  - apiGroups: ["beat.k8s.elastic.co"]
    resources: [beats]
    verbs: [get, list, watch]
  - apiGroups: ["ceph.rook.io"]
    resources: [cephblockpoolradosnamespaces, cephblockpools, cephbucketnotifications, cephclients, cephclusters, cephcosidrivers, cephfilesystemmirrors, cephfilesystems, cephfilesystemsubvolumegroups, cephnfses, cephnvmeofgateways, cephobjectrealms, cephobjectstoreaccounts, cephobjectstores, cephobjectstoreusers, cephobjectzonegroups, cephobjectzones, cephrbdmirrors]
    verbs: [get, list, watch]
  - apiGroups: ["cert-manager.io"]
    resources: [certificaterequests, clusterissuers, issuers]
    verbs: [get, list, watch]
  - apiGroups: ["certificates.k8s.io"]
    resources: [certificatesigningrequests, clustertrustbundles, podcertificaterequests]
    verbs: [get, list, watch]
  - apiGroups: ["cluster.x-k8s.io"]
    resources: [machines, clusterclasses, clusters, machinedeployments, machinedrainrules, machinehealthchecks, machinepools, machinesets]
    verbs: [get, list, watch]
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    verbs: [get, list, watch]
  - apiGroups: ["core.strimzi.io"]
    resources: [strimzipodsets]
    verbs: [get, list, watch]
  - apiGroups: ["discovery.k8s.io"]
    resources: [endpointslices]
    verbs: [get, list, watch]
  - apiGroups: ["elasticsearch.k8s.elastic.co"]
    resources: [elasticsearches]
    verbs: [get, list, watch]
  - apiGroups: ["elbv2.k8s.aws"]
    resources: [albtargetcontrolconfigs, ingressclassparams, targetgroupbindings]
    verbs: [get, list, watch]
  - apiGroups: ["enterprisesearch.k8s.elastic.co"]
    resources: [enterprisesearches]
    verbs: [get, list, watch]
  - apiGroups: ["eventing.keda.sh"]
    resources: [cloudeventsources, clustercloudeventsources]
    verbs: [get, list, watch]
  - apiGroups: ["flowcontrol.apiserver.k8s.io"]
    resources: [flowschemas, prioritylevelconfigurations]
    verbs: [get, list, watch]
  - apiGroups: ["gateway.k8s.aws"]
    resources: [listenerruleconfigurations, loadbalancerconfigurations, targetgroupconfigurations]
    verbs: [get, list, watch]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: [backendtlspolicies, gatewayclasses, gateways, grpcroutes, httproutes, listenersets, referencegrants, tcproutes, tlsroutes, udproutes]
    verbs: [get, list, watch]
  - apiGroups: ["groupsnapshot.storage.k8s.io"]
    resources: [volumegroupsnapshotclasses, volumegroupsnapshotcontents, volumegroupsnapshots]
    verbs: [get, list, watch]
  - apiGroups: ["helm.toolkit.fluxcd.io"]
    resources: [helmreleases]
    verbs: [get, list, watch]
  - apiGroups: ["image.toolkit.fluxcd.io"]
    resources: [imagepolicies, imagerepositories, imageupdateautomations]
    verbs: [get, list, watch]
  - apiGroups: ["install.istio.io"]
    resources: [istiooperators]
    verbs: [get, list, watch]
  - apiGroups: ["ipam.cluster.x-k8s.io"]
    resources: [ipaddressclaims, ipaddresses]
    verbs: [get, list, watch]
  - apiGroups: ["kafka.strimzi.io"]
    resources: [kafkabridges, kafkaconnects, kafkamirrormaker2s, kafkanodepools, kafkarebalances, kafkas, kafkatopics, kafkausers]
    verbs: [get, list, watch]
  - apiGroups: ["karpenter.k8s.aws"]
    resources: [ec2nodeclasses]
    verbs: [get, list, watch]
  - apiGroups: ["karpenter.sh"]
    resources: [nodeclaims, nodeoverlays, nodepools]
    verbs: [get, list, watch]
  - apiGroups: ["keda.sh"]
    resources: [scaledjobs, scaledobjects]
    verbs: [get, list, watch]
  - apiGroups: ["kibana.k8s.elastic.co"]
    resources: [kibanas]
    verbs: [get, list, watch]
  - apiGroups: ["kubevirt.io"]
    resources: [kubevirts, virtualmachineinstancemigrations]
    verbs: [get, list, watch]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [admissionchecks, clusterqueues, cohorts, localqueues, multikueueclusters, multikueueconfigs, provisioningrequestconfigs, resourceflavors, topologies, workloadpriorityclasses, workloads]
    verbs: [get, list, watch]
  - apiGroups: ["kustomize.toolkit.fluxcd.io"]
    resources: [kustomizations]
    verbs: [get, list, watch]
  - apiGroups: ["logstash.k8s.elastic.co"]
    resources: [logstashes]
    verbs: [get, list, watch]
  - apiGroups: ["longhorn.io"]
    resources: [backingimagedatasources, backingimagemanagers, backingimages, backupbackingimages, backups, backuptargets, backupvolumes, enginefrontends, engineimages, engines, instancemanagers, nodes, orphans, recurringjobs, replicas, settings, shardgroups, shards, sharemanagers, snapshots, supportbundles, systembackups, systemrestores, volumeattachments, volumes]
    verbs: [get, list, watch]
  - apiGroups: ["machine.openshift.io"]
    resources: [machines, machinehealthchecks, machinesets]
    verbs: [get, list, watch]
  - apiGroups: ["machine.sapcloud.io"]
    resources: [machinedeployments, machines, machinesets]
    verbs: [get, list, watch]
  - apiGroups: ["machineconfiguration.openshift.io"]
    resources: [machineconfignodes]
    verbs: [get, list, watch]
  - apiGroups: ["management.cattle.io"]
    resources: [projects]
    verbs: [get, list, watch]
  - apiGroups: ["maps.k8s.elastic.co"]
    resources: [elasticmapsservers]
    verbs: [get, list, watch]
  - apiGroups: ["networking.gke.io"]
    resources: [servicenetworkendpointgroups]
    verbs: [get, list, watch]
  - apiGroups: ["networking.k8s.io"]
    resources: [ingressclasses, ingresses, ipaddresses, networkpolicies, servicecidrs]
    verbs: [get, list, watch]
  - apiGroups: ["node.k8s.io"]
    resources: [runtimeclasses]
    verbs: [get, list, watch]
  - apiGroups: ["nodemaintenance.medik8s.io"]
    resources: [nodemaintenances]
    verbs: [get, list, watch]
  - apiGroups: ["notification.toolkit.fluxcd.io"]
    resources: [alerts]
    verbs: [get, list, watch]
  - apiGroups: ["objectbucket.io"]
    resources: [objectbucketclaims, objectbuckets]
    verbs: [get, list, watch]
  - apiGroups: ["operators.coreos.com"]
    resources: [catalogsources, clusterserviceversions, installplans, olmconfigs, operatorconditions, operatorgroups, operators, subscriptions]
    verbs: [get, list, watch]
  - apiGroups: ["ops.crossplane.io"]
    resources: [cronoperations, operations, watchoperations]
    verbs: [get, list, watch]
  - apiGroups: ["packageregistry.k8s.elastic.co"]
    resources: [packageregistries]
    verbs: [get, list, watch]
  - apiGroups: ["pkg.crossplane.io"]
    resources: [configurationrevisions, configurations, deploymentruntimeconfigs, functionrevisions, functions, imageconfigs, locks, providerrevisions, providers]
    verbs: [get, list, watch]
  - apiGroups: ["policy"]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: ["postgresql.cnpg.io"]
    resources: [backups, clusterimagecatalogs, clusters, databaseroles, databases, failoverquorums, imagecatalogs, poolers, publications, scheduledbackups, subscriptions]
    verbs: [get, list, watch]
  - apiGroups: ["protection.crossplane.io"]
    resources: [clusterusages, usages]
    verbs: [get, list, watch]
  - apiGroups: ["rbac.authorization.k8s.io"]
    resources: [clusterrolebindings, clusterroles, rolebindings, roles]
    verbs: [get, list, watch]
  - apiGroups: ["resource.k8s.io"]
    resources: [deviceclasses, devicetaintrules, resourceclaims, resourceclaimtemplates, resourceslices]
    verbs: [get, list, watch]
  - apiGroups: ["runtime.cluster.x-k8s.io"]
    resources: [extensionconfigs]
    verbs: [get, list, watch]
  - apiGroups: ["scheduling.k8s.io"]
    resources: [priorityclasses]
    verbs: [get, list, watch]
  - apiGroups: ["snapshot.storage.k8s.io"]
    resources: [volumesnapshotclasses, volumesnapshotcontents, volumesnapshots]
    verbs: [get, list, watch]
  - apiGroups: ["source.extensions.fluxcd.io"]
    resources: [artifactgenerators]
    verbs: [get, list, watch]
  - apiGroups: ["source.toolkit.fluxcd.io"]
    resources: [buckets, externalartifacts, gitrepositories, helmcharts, helmrepositories, ocirepositories]
    verbs: [get, list, watch]
  - apiGroups: ["stackconfigpolicy.k8s.elastic.co"]
    resources: [stackconfigpolicies]
    verbs: [get, list, watch]
  - apiGroups: ["storage.k8s.io"]
    resources: [volumeattachments, csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattributesclasses]
    verbs: [get, list, watch]
  - apiGroups: ["storagemigration.k8s.io"]
    resources: [storageversionmigrations]
    verbs: [get, list, watch]
  - apiGroups: ["tekton.dev"]
    resources: [pipelineruns, taskruns]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: teardown-exporter
  labels:
    app.kubernetes.io/instance: teardown-exporter
    app.kubernetes.io/name: teardown-exporter
    app.kubernetes.io/version: 1.0.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: teardown-exporter
subjects:
  - kind: ServiceAccount
    name: teardown-exporter
    namespace: "teardown-exporter"
---
apiVersion: v1
kind: Service
metadata:
  name: teardown-exporter
  namespace: "teardown-exporter"
  labels:
    app.kubernetes.io/instance: teardown-exporter
    app.kubernetes.io/name: teardown-exporter
    app.kubernetes.io/version: 1.0.0
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: "teardown-exporter"
    app.kubernetes.io/instance: "teardown-exporter"
  ports:
    - name: metrics
      port: 10147
      targetPort: metrics
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: teardown-exporter
  namespace: "teardown-exporter"
  labels:
    app.kubernetes.io/instance: teardown-exporter
    app.kubernetes.io/name: teardown-exporter
    app.kubernetes.io/version: 1.0.0
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: "teardown-exporter"
      app.kubernetes.io/instance: "teardown-exporter"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: teardown-exporter
        app.kubernetes.io/name: teardown-exporter
        app.kubernetes.io/version: 1.0.0
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    spec:
      serviceAccountName: teardown-exporter
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: teardown-exporter
          image: "registry.example.com/teardown-exporter:1.0.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --web.listen-address=:10147
            - "--ui.listen-address=127.0.0.1:10148"
            - --log.level=info
            - --log.format=logfmt
            - --series-limit=5000
            - --agent-namespace=
            - --replicas.service-account=teardown-exporter/teardown-exporter
            - --replicas.selector=app.kubernetes.io/name=teardown-exporter,app.kubernetes.io/instance=teardown-exporter
            - --evidence.after=10m
          env:
            - name: GOMEMLIMIT
              value: "483183820"
          ports:
            - name: metrics
              containerPort: 10147
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
              scheme: HTTP
            timeoutSeconds: 5
            failureThreshold: 12
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
              scheme: HTTP
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 20m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: "teardown-exporter"
                    app.kubernetes.io/instance: "teardown-exporter"
      nodeSelector:
        kubernetes.io/os: linux
