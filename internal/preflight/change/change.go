// Package change applies manifests to a copy of a snapshot, and does what the controllers and the scheduler would then do.
//
// New works out what differs from the cluster (change.go, removed.go), and which pods would be created (workload.go).
// Apply plays the rollouts (rollout.go) on a model of the nodes (state.go), and brings the PDBs up to date (pdb.go).
package change

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/eviction"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/newpod"
)

// Set is what some manifests change in one cluster.
type Set struct {
	// Unchanged counts the manifests that change nothing that a rehearsal reads.
	Unchanged int

	request Request
	now     time.Time
	before  *cluster.Snapshot
	// store and clues have the manifests' own objects, and the pods of before.
	store, clues *cluster.Store
	changes      map[object]*finding.Change
	workloads    []*workload
	// pods has the pods of each workload that have not finished and are not being deleted.
	pods map[object][]*cluster.Pod
	// replicas has the new count of each workload that changes.
	replicas map[object]int
	// hpasBefore are by the workload that they scale.
	hpasBefore map[object]*cluster.HPA
	// unread are the kinds that were missed.
	unread []string
	server newpod.Server
	// restarts chooses the Deployments that roll although their new pods are like the old ones. restarted is true if it has chosen any.
	restarts  func(object) bool
	restarted bool
}

const deployment, statefulSet = "Deployment", "StatefulSet"

// New compares manifests with a snapshot that was read with cluster.NeedPlacement and cluster.NeedTemplates.
//
// A template that differs only in what a rehearsal does not read, such as its image, leaves the pods where they are: the scheduler's choices
// are no fault of the change. That does not hold if its rollout would stop. In a cluster that may grow, only a quota stops it.
func New(before *cluster.Snapshot, now time.Time, request Request, mayGrow bool) *Set {
	pods := map[object][]*cluster.Pod{}
	for _, p := range cluster.Sorted(cluster.All[*cluster.Pod](before, cluster.Pods)) {
		if !p.Terminal() && !p.Deleting() {
			o := workloadAt(p.Namespace(), p.Workload())
			pods[o] = append(pods[o], p)
		}
	}
	s := newSet(before, now, request, pods, func(object) bool { return true })
	if !s.restarted {
		return s
	}
	trial := newState(s.store.Copy(nil), s.workloads, 0)
	problems := trial.rollOut(s.workloads)
	return newSet(before, now, request, pods, func(o object) bool { return problems[o] != "" && (!mayGrow || trial.overQuota[o]) })
}

func newSet(before *cluster.Snapshot, now time.Time, request Request, pods map[object][]*cluster.Pod, restarts func(object) bool) *Set {
	s := &Set{
		request: request, restarts: restarts, now: now, before: before, store: before.Fork(), clues: before.Clues().Fork(),
		changes: map[object]*finding.Change{}, pods: pods, replicas: map[object]int{}, hpasBefore: hpasIn(before.Clues()),
	}
	for _, m := range request.Manifests {
		if m.Admits != nil {
			s.clues.Put(m.Admits, m.AdmittingItem(request.namespaceOf(m)))
		}
	}
	s.server = newpod.Server{Snapshot: before, Clues: s.clues.Copy(nil), Manifests: request.Manifests}
	manifests := request.modelled()
	s.removeMissing(manifests)
	// A workload that only its HPA changes has no manifest.
	workloads := map[object]*cluster.Manifest{}
	for _, o := range inOrder(manifests) {
		switch record := manifests[o].Record.(type) {
		case *cluster.PDB:
			s.putPDB(o, *record)
		case *cluster.HPA:
			if s.putHPA(o, *record) {
				target := workloadAt(o.Namespace, record.Workload)
				workloads[target] = manifests[target]
			}
		default:
			workloads[o] = manifests[o]
		}
	}
	hpas := hpasIn(s.clues.Copy(nil))
	for _, o := range inOrder(workloads) {
		s.putWorkload(o, workloads[o], hpas[o])
	}
	for o, m := range manifests {
		if s.changes[o] == nil {
			s.Unchanged++
		} else if s.changes[o].Summary == isNew {
			s.checkNamespace(o, m)
		}
	}
	s.store.SetClues(s.clues.Copy(nil))
	return s
}

func hpasIn(clues *cluster.Snapshot) map[object]*cluster.HPA {
	hpas := map[object]*cluster.HPA{}
	for _, hpa := range cluster.Sorted(cluster.All[*cluster.HPA](clues, cluster.HPAClues)) {
		hpas[workloadAt(hpa.Namespace, hpa.Workload)] = hpa
	}
	return hpas
}

const isNew = "new"

// note adds to what is said about an object.
func (s *Set) note(o object, text string) {
	if s.changes[o] == nil {
		s.changes[o] = &finding.Change{Kind: o.kind, Namespace: o.Namespace, Name: o.Name}
	}
	s.changes[o].Summary = strings.TrimPrefix(s.changes[o].Summary+"; "+text, "; ")
}

// doubt says why a change that was noted cannot be rehearsed in full.
func (s *Set) doubt(o object, why string) { s.changes[o].Problem = cmp.Or(s.changes[o].Problem, why) }

// checkNamespace finds an object that is new only because a namespace was forgotten or mistyped.
func (s *Set) checkNamespace(o object, m *cluster.Manifest) {
	var doubt string
	switch {
	case m.Namespace == "" && s.request.Namespace == "":
		doubt = "Its manifest names no namespace, and %s has one of that name. Say with -n which namespace it is for."
	case s.request.Namespace == "" && (m.Namespace == metav1.NamespaceDefault || m.Namespace == s.request.Home):
		doubt = "Its manifest names the default namespace, and %s has one of that name. Give -n both to helm template and to preflight."
	case o.Namespace != metav1.NamespaceDefault && s.before.Namespace(o.Namespace) == nil && s.before.Count(cluster.Pods, o.Namespace) == 0 && !s.request.creates(o.Namespace):
		doubt = "Its namespace was not found, and %s has one of that name. Check the name, or add the Namespace to the manifests."
	default:
		return
	}
	for _, namespace := range slices.Sorted(s.before.Occupied(cluster.Pods)) {
		key := cluster.Key{Namespace: namespace, Name: o.Name}
		if len(s.pods[object{o.kind, key}]) > 0 || (o.kind == cluster.PDBs.Name && cluster.Get[*cluster.PDB](s.before, cluster.PDBs, key) != nil) {
			s.doubt(o, fmt.Sprintf(doubt, namespace))
			return
		}
	}
}

// metaAfter is an object's metadata once it is applied. An annotation that was added by hand stays.
func metaAfter(old, manifest cluster.Meta) cluster.Meta {
	old.Ignore = cmp.Or(manifest.Ignore, old.Ignore)
	return old
}

const ignoreChanges = "its annotation " + cluster.IgnoreAnnotation

// putHPA reports whether it differs from the cluster's.
func (s *Set) putHPA(o object, hpa cluster.HPA) bool {
	describe := func(h *cluster.HPA) string { return fmt.Sprintf("%d-%d replicas of %s", h.Min, h.Max, h.Workload) }
	hpa.Key = o.Key
	switch old := cluster.Get[*cluster.HPA](s.before.Clues(), cluster.HPAClues, o.Key); {
	case old == nil:
		s.note(o, isNew)
	case describe(old) == describe(&hpa):
		return false
	default:
		s.note(o, "from "+describe(old)+" to "+describe(&hpa))
		hpa.ManagedBy = old.ManagedBy
	}
	s.clues.Put(cluster.HPAClues, cluster.Item{Key: o.Key, Record: &hpa})
	if target := workloadAt(o.Namespace, hpa.Workload); eviction.WorkloadKinds[target.kind] == nil {
		s.doubt(o, "It scales a "+target.kind+", which is not modelled.")
		return false
	}
	return true
}

// Applied is the cluster once the controllers have nothing left to do.
type Applied struct {
	Snapshot *cluster.Snapshot
	// Changes are the same objects in the same order for every guess.
	Changes []finding.Change
	// Unread are the kinds that would have made it more exact.
	Unread []string
	// Unplaced has the namespaces in which a pod that was created has no node.
	Unplaced map[string]bool
	// Placement is the same for two guesses that end alike.
	Placement string
}

// Apply makes one guess at the scheduler's choices. The same number gives the same guess.
func (s *Set) Apply(guess int) *Applied {
	base := s.store.Copy(nil)
	state := newState(base, s.workloads, guess)
	problems := state.rollOut(s.workloads)
	store := base.Fork()
	applied := &Applied{Unread: s.unread}
	touched := state.save(store, applied, s.now)
	for _, w := range s.workloads {
		touched[w.Namespace] = append(touched[w.Namespace], w.pods...)
		w.serve(store)
	}
	s.updatePDBs(store, touched, problems)
	applied.Snapshot = store.Copy(nil)
	for _, o := range inOrder(s.changes) {
		change := *s.changes[o]
		change.Problem = cmp.Or(change.Problem, problems[o])
		applied.Changes = append(applied.Changes, change)
	}
	return applied
}
