//go:build servers

package bench

import (
	"fmt"
	"iter"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/teardown-exporter/teardown-exporter/internal/testing/testenv"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/typical"
)

const (
	podsPerNode      = 30
	podsPerNamespace = 30
	replicas         = 10
	podsPerEvent     = 5
	// One workload in ten is a StatefulSet. Its pods have labels and PVCs of their own, so they share nothing.
	statefulEvery = 10
)

// layout is a cluster with this many pods. Each workload has a PDB, and its pods on different nodes.
type layout struct{ pods int }

func (l layout) nodes() int     { return l.pods / podsPerNode }
func (l layout) workloads() int { return l.pods / replicas }

// On the bad day, the first fifth of the nodes are dead, and the last twenty-fifth are being drained.
func (l layout) deadNodes() int   { return l.nodes() / 5 }
func (l layout) overduePods() int { return l.deadNodes() * podsPerNode }
func (l layout) drains() int      { return l.nodes() / 25 }

func nodeName(i int) string       { return fmt.Sprintf("ip-10-0-%d-%d.ec2.internal", i/250, i%250) }
func namespaceName(i int) string  { return fmt.Sprintf("team-%04d", i) }
func appName(workload int) string { return fmt.Sprintf("service-%05d", workload) }

// nodeOf scatters each workload over the cluster, so that a dead node touches many namespaces. The factor is a prime.
func (l layout) nodeOf(pod int) int { return pod * 7919 % l.nodes() }

// podsOn lists the pods on the nodes from first up to end.
func (l layout) podsOn(first, end int) (pods []int) {
	for i := range l.pods {
		if node := l.nodeOf(i); first <= node && node < end {
			pods = append(pods, i)
		}
	}
	return pods
}

// pod is the i'th pod. A later generation replaces it.
func (l layout) pod(i, generation int) *corev1.Pod {
	workload := i / replicas
	app := appName(workload)
	labels := map[string]string{"app.kubernetes.io/name": app, "app.kubernetes.io/version": "1.2.3", "app.kubernetes.io/managed-by": "Helm"}
	revision := typical.Hash(app, 10)
	owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: app + "-" + revision, Controller: new(true)}
	name := owner.Name + "-" + typical.Hash(fmt.Sprint(i, generation), 7)
	pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: nodeName(l.nodeOf(i))}}
	if workload%statefulEvery == statefulEvery-1 {
		owner.Kind, owner.Name, name = "StatefulSet", app, app+"-"+strconv.Itoa(i%replicas)
		labels["controller-revision-hash"], labels["statefulset.kubernetes.io/pod-name"] = revision, name
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-" + name}
		pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
	} else {
		labels["pod-template-hash"] = revision
	}
	pod.ObjectMeta = typical.ObjectMeta(namespaceName(i/podsPerNamespace), name, labels)
	pod.OwnerReferences = []metav1.OwnerReference{owner}
	typical.FillPod(pod, app)
	return pod
}

func (layout) node(i int) *corev1.Node {
	node := &corev1.Node{ObjectMeta: typical.ObjectMeta("", nodeName(i), nil)}
	fillNode(node)
	return node
}

func (layout) namespace(i int) *corev1.Namespace {
	return &corev1.Namespace{
		ObjectMeta: typical.ObjectMeta("", namespaceName(i), map[string]string{"pod-security.kubernetes.io/enforce": "baseline"}),
		Spec:       corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
	}
}

func (layout) pdb(workload int, allowed int32) *policyv1.PodDisruptionBudget {
	labels := map[string]string{"app.kubernetes.io/name": appName(workload)}
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: typical.ObjectMeta(namespaceName(workload*replicas/podsPerNamespace), appName(workload), labels),
		Spec:       policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(allowed)), Selector: &metav1.LabelSelector{MatchLabels: labels}},
		Status: policyv1.PodDisruptionBudgetStatus{
			DisruptionsAllowed: allowed, CurrentHealthy: replicas, DesiredHealthy: replicas - allowed, ExpectedPods: replicas,
		},
	}
}

// account is the ServiceAccount of a workload, if each has this many pods.
func account(size int) func(workload int) *corev1.ServiceAccount {
	return func(workload int) *corev1.ServiceAccount {
		return &corev1.ServiceAccount{ObjectMeta: typical.ObjectMeta(namespaceName(workload*size/podsPerNamespace), appName(workload), nil)}
	}
}

// event is routine nine times in ten. The server filters those, and the exporter the rest.
func (l layout) event(i int) *corev1.Event {
	reason := "Pulled"
	if i%10 == 0 {
		reason = "ProbeWarning"
	}
	return podEvent(l.pod(i*podsPerEvent, 0).ObjectMeta, reason)
}

func times[T runtime.Object](n int, object func(int) T) iter.Seq[runtime.Object] {
	return func(yield func(runtime.Object) bool) {
		for i := range n {
			if !yield(object(i)) {
				return
			}
		}
	}
}

// load fills etcd while the API server is down, which is several times faster, and leaves it down.
func (l layout) load(tb testing.TB, c *testenv.Cluster) {
	tb.Helper()
	c.Put(tb, l.namespace(0), l.node(0), l.pod(0, 0), l.pdb(0, 1), l.event(0))
	c.KillAPIServer()
	c.PutAll(tb, times(l.pods/podsPerNamespace, l.namespace))
	c.PutAll(tb, times(l.nodes(), l.node))
	c.PutAll(tb, times(l.pods, func(i int) *corev1.Pod { return l.pod(i, 0) }))
	c.PutAll(tb, times(l.workloads(), func(i int) *policyv1.PodDisruptionBudget { return l.pdb(i, 1) }))
	c.PutAll(tb, times(l.pods/podsPerEvent, l.event))
}

// spoil brings on the bad day: pods an hour overdue on dead nodes, and drains that PDBs block.
func (l layout) spoil(tb testing.TB, c *testenv.Cluster) {
	tb.Helper()
	hourAgo := metav1.NewTime(time.Now().Add(-time.Hour))
	c.PutAll(tb, times(l.deadNodes(), func(i int) *corev1.Node {
		node := l.node(i)
		node.Status.Conditions[0] = corev1.NodeCondition{
			Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Reason: "NodeStatusUnknown", Message: "Kubelet stopped posting node status.", LastTransitionTime: hourAgo,
		}
		return node
	}))
	// One at a time, as Kubernetes writes: a watch that is ended within a transaction can miss the rest of it.
	for _, i := range l.podsOn(0, l.deadNodes()) {
		c.Put(tb, deleted(unready(l.pod(i, 0)), hourAgo.Time))
	}
	c.PutAll(tb, times(l.drains(), func(i int) *corev1.Node {
		node := l.node(l.nodes() - 1 - i)
		drainByMCO(node, hourAgo)
		return node
	}))
	for _, pod := range l.podsOn(l.nodes()-l.drains(), l.nodes())[:l.drains()] {
		c.Put(tb, l.pdb(pod/replicas, 0))
	}
}
