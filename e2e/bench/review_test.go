//go:build servers

//nolint:thelper // A failure should point at the step that failed.
package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/output/journal"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/testenv"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/typical"
)

// A journal of fullJournal drains with waitsPerDrain is just within both of its limits.
const fullJournal, waitsPerDrain = 5000, 14

// BenchmarkVisits measures the pages that need most memory, on the largest cluster for which the manual gives 128Mi.
func BenchmarkVisits(b *testing.B) {
	l := layout{15_000}
	b.Run("typical", func(b *testing.B) { l.measureVisits(b, l.loadForPlan) })
	b.Run("stateful", func(b *testing.B) { l.measureVisits(b, l.loadStateful) })
}

func (l layout) measureVisits(b *testing.B, load func(*testing.B, *testenv.Cluster)) {
	c := testenv.Start(b, testenv.Options{NoControllers: true})
	load(b, c)
	var figures table
	targets := map[string]target{}
	visit := func(s *subject, name, path, want string) {
		b.Helper()
		pages := &subject{url: s.pages}
		await(b, path+" says "+want, time.Second, func() bool { return pages.fetch(path) && strings.Contains(pages.page.String(), want) })
		if strings.Contains(pages.page.String(), "Placement was not checked.") {
			b.Fatal("the plan was not rehearsed")
		}
		figures.add(name, "MiB", s.peakMiB(b), 0)
		targets[name] = target{below: 128}
	}
	s := startExporter(b, c)
	visit(s, "peak memory before a visit", "/drains", "</html>")
	visit(s, "after /preflight", "/preflight", "</html>")

	s = startExporter(b, c, "--evidence.dir="+l.writeJournal(b, fullJournal))
	visit(s, "with a full journal, after /history", "/history", fmt.Sprint(fullJournal/2, " drains took"))
	visit(s, "and after a filter", "/history?q=shutdown", "drains took")
	visit(s, "and after /api/v1/drains", "/api/v1/drains", `"drains"`)
	visit(s, "and after /preflight", "/preflight", "</html>")
	figures.print(os.Stdout, b.Name(), targets)
}

// loadStateful is the cluster that shares least: StatefulSets of three pods, each with an anti-affinity, a PDB and PVs in a zone.
func (l layout) loadStateful(b *testing.B, c *testenv.Cluster) {
	const size = 3
	zone := func(node int) string { return fmt.Sprint("zone-", node%3) }
	node := func(i int) *corev1.Node {
		n := l.node(i)
		n.Labels[corev1.LabelTopologyZone] = zone(i)
		return n
	}
	own := func(set int) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/name": appName(set)}}
	}
	meta := func(i int) metav1.ObjectMeta {
		return typical.ObjectMeta(namespaceName(i/podsPerNamespace), fmt.Sprint(appName(i/size), "-", i%size), own(i/size).MatchLabels)
	}
	pod := func(i int) *corev1.Pod {
		p := &corev1.Pod{ObjectMeta: meta(i), Spec: corev1.PodSpec{NodeName: nodeName(l.nodeOf(i))}}
		p.Labels["statefulset.kubernetes.io/pod-name"] = p.Name
		p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: appName(i / size), Controller: new(true)}}
		p.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: p.Name}}}}
		typical.FillPod(p, appName(i/size))
		p.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: own(i / size)}},
		}}
		return p
	}
	pdb := func(set int) *policyv1.PodDisruptionBudget {
		p := l.pdb(set, 1)
		p.Namespace = meta(set * size).Namespace
		p.Spec.Selector = own(set)
		p.Status.ExpectedPods = size
		p.Status.CurrentHealthy = size
		p.Status.DesiredHealthy = size - 1
		return p
	}
	pvc := func(i int) *corev1.PersistentVolumeClaim {
		return &corev1.PersistentVolumeClaim{ObjectMeta: meta(i), Spec: corev1.PersistentVolumeClaimSpec{VolumeName: fmt.Sprint("pv-", i)}}
	}
	pv := func(i int) *corev1.PersistentVolume { return zonalPV(fmt.Sprint("pv-", i), zone(l.nodeOf(i))) }
	c.Put(b, l.namespace(0), node(0), pod(0), pdb(0), pvc(0), pv(0), account(size)(0))
	c.KillAPIServer()
	c.PutAll(b, times(l.pods/podsPerNamespace, l.namespace))
	c.PutAll(b, times(l.nodes(), node))
	c.PutAll(b, times(l.pods, pod))
	c.PutAll(b, times(l.pods/size, pdb))
	c.PutAll(b, times(l.pods/size, account(size)))
	c.PutAll(b, times(l.pods, pvc))
	c.PutAll(b, times(l.pods, pv))
	c.StartAPIServer(b)
}

// BenchmarkHistory shows that the cost of the command is linear in the journal.
func BenchmarkHistory(b *testing.B) {
	var figures table
	for _, drains := range []int{fullJournal / 10, fullJournal, 10 * fullJournal} {
		cmd := exec.Command(testenv.Binary(b), "history", "--from", layout{15_000}.writeJournal(b, drains))
		if out := testenv.MustRun(b, cmd); !strings.HasPrefix(out, fmt.Sprint(drains/2, " drains took")) {
			b.Fatalf("of two upgrades with %d drains in all, it says:\n%s", drains, out)
		}
		figures.add(fmt.Sprint("CPU time for ", drains, " drains"), "s", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), 0)
	}
	figures.print(os.Stdout, "history", nil)
}

// writeJournal makes an evidence directory with two upgrades, of half the drains each.
func (l layout) writeJournal(b *testing.B, drains int) string {
	dir := b.TempDir()
	must(b, os.Mkdir(filepath.Join(dir, "journal"), 0o700))
	for i := range drains {
		start := time.Now().UTC().AddDate(0, 0, -20+10*(2*i/drains)).Add(time.Duration(i) * 5 * time.Second)
		d := journal.Drain{
			Node: nodeName(i % l.nodes()), NodeUID: fmt.Sprintf("%036d", i), Drainer: "mco", Outcome: "drained", Attempts: 1,
			Start: start, End: start.Add(waitsPerDrain * 10 * time.Second),
		}
		for j := range waitsPerDrain {
			workload := (i*waitsPerDrain + j) % l.workloads()
			namespace := namespaceName(workload / 3)
			d.Waits = append(d.Waits, journal.Wait{
				Namespace: namespace, Workload: "Deployment/" + appName(workload), Reason: finding.ReasonShutdown, Seconds: 10,
				Root: finding.Root("pdb/" + namespace + "/" + appName(workload)), Owner: map[string]string{"team": namespace},
			})
			d.Timeline = append(d.Timeline, journal.Phase{Reason: finding.ReasonShutdown, Seconds: 10})
		}
		data, err := json.Marshal(journal.Document{Version: journal.Version, Drains: []journal.Drain{d}})
		must(b, err)
		name := fmt.Sprintf("%s-%s-%08x.drain", start.Format("20060102T150405Z"), d.Node, i)
		must(b, os.WriteFile(filepath.Join(dir, "journal", name), data, 0o600))
	}
	return dir
}

func zonalPV(name, zone string) *corev1.PersistentVolume {
	in := corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}
	required := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{in}}}}
	return &corev1.PersistentVolume{ObjectMeta: typical.ObjectMeta("", name, nil), Spec: corev1.PersistentVolumeSpec{NodeAffinity: &corev1.VolumeNodeAffinity{Required: required}}}
}
