//go:build servers

//nolint:thelper // A failure should point at the step that failed.
package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/testenv"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/typical"
)

// BenchmarkPlan rehearses the drain of every node, with preflight's defaults.
func BenchmarkPlan(b *testing.B) {
	const planTime, planPeak = "whole plan, listing included", "peak memory"
	for _, size := range []struct {
		layout
		targets map[string]target
	}{
		{layout{15_000}, map[string]target{planTime: {below: 10}}},
		{layout{150_000}, map[string]target{planTime: {below: 10}, planPeak: {below: 400}}},
	} {
		b.Run(fmt.Sprint("pods=", size.pods), func(b *testing.B) {
			c := testenv.Start(b, testenv.Options{NoControllers: true})
			size.loadForPlan(b, c)
			var answer struct{ Plan finding.Plan }
			must(b, json.Unmarshal([]byte(testenv.MustRun(b, c.Command(b, testenv.Binary(b), "preflight", "-o", "json"))), &answer))
			if answer.Plan.MaxParallel == 0 {
				b.Errorf("the plan was not rehearsed to its end: %+v", answer.Plan)
			}
			took, cpu, peak := make([]time.Duration, 5), make([]time.Duration, 5), 0.0
			for i := range took {
				// Each list leaves the server gigabytes of garbage. Collecting that of earlier runs, on the same cores, can double a run's time.
				c.Kubectl(b, "get", "--raw=/debug/pprof/heap?gc=1")
				start := time.Now()
				used := usageOf(b, c, "preflight")
				took[i] = time.Since(start)
				cpu[i] = time.Duration(used.cpuSeconds * float64(time.Second))
				peak = max(peak, used.peakMiB)
			}
			var figures table
			figures.add(planTime, "s", quantile(took, 0.5).Seconds(), 0)
			figures.add("the slowest of five", "s", slices.Max(took).Seconds(), 0)
			figures.add("CPU time", "s", quantile(cpu, 0.5).Seconds(), 0)
			figures.add(planPeak, "MiB", peak, 0)
			figures.print(os.Stdout, fmt.Sprintf("%d pods: %s, %d at once", size.pods, answer.Plan.Outcome, answer.Plan.MaxParallel), size.targets)
		})
	}
}

// loadForPlan is load with scheduling rules, on nodes that are three quarters full. Three workloads in ten have an anti-affinity, two a topology spread, and one PVs in a zone.
func (l layout) loadForPlan(b *testing.B, c *testenv.Cluster) {
	zone := func(node int) string { return fmt.Sprint("zone-", node%3) }
	node := func(i int) *corev1.Node {
		n := l.node(i)
		n.Labels[corev1.LabelTopologyZone] = zone(i)
		return n
	}
	pvc := func(i int) *corev1.PersistentVolumeClaim {
		pod := l.pod(statefulPod(i), 0)
		return &corev1.PersistentVolumeClaim{ObjectMeta: typical.ObjectMeta(pod.Namespace, "data-"+pod.Name, nil), Spec: corev1.PersistentVolumeClaimSpec{VolumeName: fmt.Sprint("pv-", i)}}
	}
	pv := func(i int) *corev1.PersistentVolume {
		return zonalPV(fmt.Sprint("pv-", i), zone(l.nodeOf(statefulPod(i))))
	}
	c.Put(b, pvc(0), pv(0), account(replicas)(0))
	l.load(b, c)
	c.PutAll(b, times(l.nodes(), node))
	c.PutAll(b, times(l.workloads(), account(replicas)))
	c.PutAll(b, times(l.pods/statefulEvery, pvc))
	c.PutAll(b, times(l.pods/statefulEvery, pv))
	c.PutAll(b, times(l.pods/2, func(i int) *corev1.Pod { return l.podWithRules(i/replicas*2*replicas + i%replicas) }))
	c.StartAPIServer(b)
}

func (l layout) podWithRules(i int) *corev1.Pod {
	pod := l.pod(i, 0)
	own := &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/name": appName(i / replicas)}}
	if i/replicas%10 < 6 {
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: own}},
		}}
	} else {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: own}}
	}
	return pod
}
