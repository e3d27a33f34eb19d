package rehearsal

import (
	"cmp"
	"slices"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/drainer"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/placement"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// This file makes the model from a snapshot.

// fewVolumes is a number of PVs that nearly every machine type can attach.
const fewVolumes = 8

func newModel(in Input) *model {
	m := &model{Input: in, place: placement.New(in.Snapshot), pdbs: map[*cluster.PDB]*pdb{}, mostVolumes: fewVolumes}
	nodes := map[string]*placement.Node{}
	for _, record := range cluster.Sorted(cluster.All[*cluster.Node](in.Snapshot, cluster.Nodes)) {
		nodes[record.Name] = m.place.AddNode(record)
	}
	for _, name := range in.Nodes {
		t := &target{Node: nodes[name], initial: nodes[name].State, drainer: in.Drainers[name]}
		if in.Surge > 0 {
			t.spare = m.place.AddCopy(t.Node)
		}
		m.targets = append(m.targets, t)
	}
	m.order = make([]int, len(m.place.Nodes))
	for i, t := range m.targets {
		m.order[t.ID] = i + 1
	}
	// A run moves most pods once, and some twice.
	m.pods = make([]*pod, 0, in.Snapshot.CountAll(cluster.Pods)*5/2)
	for _, namespace := range slices.Sorted(in.Snapshot.Occupied(cluster.Pods)) {
		m.addNamespace(namespace, nodes)
	}
	m.real = len(m.pods)
	m.place.Seal()
	for _, p := range m.pods {
		m.apply(p, p.initial)
	}
	for _, b := range m.pdbs {
		b.healthy = b.record.Healthy
		if b.operator != nil {
			b.free()
		}
	}
	for _, p := range m.pods {
		if b := p.pdb; b != nil && !b.migration && p.Node != nil && m.order[p.Node.ID] > 0 && p.phase != terminating && !b.allows(p) {
			b.free()
		}
	}
	for _, n := range m.place.Nodes {
		m.mostVolumes = max(m.mostVolumes, n.Volumes)
	}
	// What these remember is no longer needed.
	m.PDBsOf, m.WorkloadOf, m.Successor, m.AtBest, m.CannotCreate, m.Migrates = nil, nil, nil, nil, nil, nil
	return m
}

func (m *model) addNamespace(namespace string, nodes map[string]*placement.Node) {
	workloads, users := map[string]*workload{}, map[string]*replica{}
	ns, quotas := m.Snapshot.Namespace(namespace), m.quotasOf(namespace)
	var last *replica
	var next *cluster.Pod
	for record := range cluster.In[*cluster.Pod](m.Snapshot, cluster.Pods, namespace) {
		node := nodes[record.Node()]
		if record.Terminal() || (node == nil && (record.Node() != "" || record.Deleting())) {
			continue
		}
		r := m.replicas.next()
		if last != nil && !last.migrates && record.IsLike(last.record) {
			*r = *last
			r.record = record
		} else {
			next = m.Successor(record)
			*r = m.newReplica(record, next, workloads, ns == nil || !ns.Deleting())
		}
		last = r
		r.charges = m.chargesOf(quotas, record, next)
		r.workload.replicas, r.workload.wasReady = append(r.workload.replicas, r), r.workload.wasReady || record.Ready
		p := m.addPod(&r.original, r, r.original.Class)
		if p.initial = (state{phaseOf(record), node}); p.initial.phase != ready || r.workload.kind == "Job" {
			m.unsettled = append(m.unsettled, p)
		}
		m.notePVCs(r, users)
	}
	for _, w := range workloads {
		w.measureStarts()
		w.trustPending()
		if w.kind == "StatefulSet" {
			slices.SortFunc(w.replicas, func(a, b *replica) int { return a.record.Ordinal() - b.record.Ordinal() })
			for i, r := range w.replicas {
				r.place = int32(i) //nolint:gosec // A count of pods.
			}
		}
	}
}

// newReplica has what a pod shares with those that are like it. It adds the pod's workload, if that is new.
func (m *model) newReplica(record, next *cluster.Pod, workloads map[string]*workload, takesPods bool) replica {
	kind, _ := record.Controller()
	name := cmp.Or(record.Workload(), record.Name)
	operator := m.Catalog.OperatorOfPod(record)
	if workloads[name] == nil {
		workloads[name] = m.workloads.next()
		*workloads[name] = workload{id: int32(len(m.pods)), kind: kind, order: m.orderOf(record), modelled: IsBuiltIn(kind) || operator != nil} //nolint:gosec // A count of pods.
	}
	pdbs := m.PDBsOf(record)
	r := replica{record: record, workload: workloads[name], pdb: m.pdbOf(pdbs), fixed: drainer.SkippedByKubectl(record)}
	r.unevictable = record.Phase == cluster.Pending && (len(pdbs) > 1 || (len(pdbs) == 1 && pdbs[0].SyncError != ""))
	r.original.Class = m.place.ClassOf(record)
	r.nextClass = r.original.Class
	if next != record {
		r.nextClass = m.place.ClassOf(next)
		if best := m.AtBest(record); best != nil {
			r.bestClass = m.place.ClassOf(best)
		}
	}
	r.replacedAtOnce = r.workload.kind == "ReplicaSet" || r.workload.kind == "ReplicationController"
	r.ailing = !record.Ready && !record.Deleting()
	r.perNode = operator != nil && operator.PerNode
	r.replaced = kind != "" && !r.fixed && !r.perNode && takesPods
	r.refused = r.replaced && m.CannotCreate(record)
	r.measureStop()
	if m.Migrates(record) {
		m.migrate(&r)
	}
	return r
}

func (m *model) orderOf(p *cluster.Pod) order {
	if kind, _ := p.Controller(); kind != "StatefulSet" {
		return anyOrder
	}
	switch set := m.WorkloadOf(p); {
	case set == nil:
		return unknownOrder
	case set.Parallel:
		return anyOrder
	}
	return byOrdinal
}

// trustPending expects a pod that only lacks a node to become Ready, if one of the same template is.
func (w *workload) trustPending() {
	isWaiting := func(r *replica) bool { return r.ailing && r.record.Node() == "" }
	if !slices.ContainsFunc(w.replicas, isWaiting) {
		return
	}
	works := map[cluster.Shape]bool{}
	for _, r := range w.replicas {
		works[r.record.Shape()] = works[r.record.Shape()] || r.record.Ready
	}
	for _, r := range w.replicas {
		if isWaiting(r) && works[r.record.Shape()] {
			r.ailing = false
		}
	}
}

func (m *model) notePVCs(r *replica, users map[string]*replica) {
	for name := range r.record.PVCs() {
		pvc := cluster.Get[*cluster.PVC](m.Snapshot, cluster.PVCs, cluster.Key{Namespace: r.record.Namespace(), Name: name})
		if pvc == nil || !pvc.OneNode || r.record.Deleting() {
			continue
		}
		if other := users[name]; other != nil && other != r {
			r.sharesPVC, other.sharesPVC = true, true
		}
		users[name] = r
	}
}

func phaseOf(p *cluster.Pod) phase {
	switch {
	case p.Deleting():
		return terminating
	case p.Node() == "":
		return pending
	case p.Ready:
		return ready
	}
	return unready
}

// pdbOf takes a pod's PDBs. It returns nil for several, or for one that counts no pods. Such a pod blocks its node once it runs.
func (m *model) pdbOf(records []*cluster.PDB) *pdb {
	if len(records) != 1 || records[0].Stale || records[0].SyncError != "" || records[0].Expected == 0 {
		return nil
	}
	record := records[0]
	if m.pdbs[record] == nil {
		m.pdbs[record] = m.budgets.next()
		*m.pdbs[record] = pdb{record: record, desired: record.Desired, operator: m.Catalog.OperatorOf(record)}
	}
	return m.pdbs[record]
}

func (m *model) migrate(r *replica) {
	r.migrates = true
	r.workload.modelled = true
	r.pdb = &pdb{record: &cluster.PDB{Healthy: 1}, desired: 1, migration: true, freed: true}
	m.pdbs[r.pdb.record] = r.pdb
}

func (w *workload) measureStarts() {
	var seconds []int
	for _, r := range w.replicas {
		if took, known := r.record.Startup(); known {
			seconds = append(seconds, int(took/time.Second))
		}
	}
	if w.typicalStart, w.slowestStart = -1, -1; len(seconds) > 0 {
		slices.Sort(seconds)
		w.typicalStart, w.slowestStart = seconds[len(seconds)/2], seconds[len(seconds)-1]
	}
}
