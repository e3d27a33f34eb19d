package rehearsal

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/drainer"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/placement"
	"github.com/teardown-exporter/teardown-exporter/internal/model/catalog"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// model is the cluster that the runs change and put back.
type model struct {
	Input
	place *placement.Cluster
	// unwanted returns an error once nobody waits for the answer. Every run then ends at once.
	unwanted func() error
	// pods has the real pods first, and then those that the current run has made. A pod's ID is its place here.
	pods []*pod
	real int
	// targets are the nodes to drain, in order. order has each node's place among them plus one, by node ID.
	targets []*target
	order   []int
	pdbs    map[*cluster.PDB]*pdb
	// unsettled are the real pods that change by themselves: all but those that are Ready and stay so.
	unsettled []*pod
	// mostVolumes is the number of PVs that a node is trusted to attach.
	mostVolumes int
	replicas    blocks[replica]
	workloads   blocks[workload]
	budgets     blocks[pdb]
	scratch
}

// target is a node of the plan.
type target struct {
	*placement.Node
	// spare is its replacement, if there is a surge.
	spare   *placement.Node
	initial placement.State
	blocked bool
	drainer Drainer
}

type phase uint8

const (
	absent phase = iota
	// awaited is a replacement that its controller has not created yet.
	awaited
	pending
	starting
	// unready is a pod that is on a node and does not become Ready.
	unready
	ready
	terminating
)

type state struct {
	phase phase
	node  *placement.Node
}

// pod is 64 bytes. On a large cluster a run mostly waits for memory, so pods and replicas are small, and are allocated in blocks.
type pod struct {
	placement.Pod
	*replica
	// replaces is the pod that it stands in for, and from is the drain that led to it. Both are nil for a real pod.
	replaces *pod
	from     *target
	// earlier is the ID of the pod that its replica had before.
	earlier int32
	phase   phase
}

// replica is a real pod and all its successors.
type replica struct {
	original pod
	workload *workload
	pdb      *pdb
	charges  []charge
	// ready counts those that are Ready.
	ready int32
	// latest is the ID of the last of them.
	latest int32
	// usualStop and slowestStop are in seconds.
	usualStop, slowestStop int32
	// place is its index in a StatefulSet's replicas.
	place int32
	// fixed is true if a drain leaves it alone. replaced is false if nothing creates it again.
	fixed, replaced bool
	// replacedAtOnce is false for the controllers that wait until the old pod is gone, and for any that is not known.
	replacedAtOnce bool
	// sharesPVC is true if another pod uses one of its PVCs, and that can be on only one node.
	sharesPVC bool
	// perNode is true if its operator creates it again on the same node, once that is back. refused is true if the API server would not admit it again.
	perNode, refused bool
	// migrates is true if its replacement is created first. It then has a pdb of its own, which needs one healthy pod.
	migrates bool
	// ailing is true if the real pod is neither Ready nor being deleted, so that its successors may never be Ready.
	ailing bool
	// touched is true if the current run has changed it.
	touched bool
	record  *cluster.Pod
	initial state
}

// blocks allocates values of one type next to each other.
type blocks[T any] struct {
	all  [][]T
	used int
}

const blockSize = 512

// next returns one that is not in use. It is zero unless used was set back.
func (b *blocks[T]) next() *T {
	if b.used == len(b.all)*blockSize {
		b.all = append(b.all, make([]T, blockSize))
	}
	value := &b.all[b.used/blockSize][b.used%blockSize]
	b.used++
	return value
}

type workload struct {
	id   int32
	kind string
	// replicas are by ordinal for a StatefulSet.
	replicas        []*replica
	ready, starting int
	// The first readyInOrder replicas are Ready. More may be.
	readyInOrder int32
	wasReady     bool
	// modelled is true if it is known how its controller replaces a pod.
	modelled bool
	// typicalStart and slowestStart are in seconds, or -1.
	typicalStart, slowestStart int
}

// pdb is a PDB as its controller would keep it. Replicas do not change, so neither does desired.
type pdb struct {
	record           *cluster.PDB
	healthy, desired int32
	// operator is nil unless one manages it.
	operator *catalog.OperatorPDB
	// migration is true if it only stands for the wait of a live migration.
	migration bool
	// inPlan is true if it has a pod on a node of the plan.
	inPlan bool
	// freed is true if it allows nothing now, and is rehearsed as if that had been fixed.
	freed bool
}

func (b *pdb) allows(p *pod) bool {
	if p.phase != ready && (b.record.EvictsUnhealthy || b.freed || (b.healthy >= b.desired && b.desired > 0) || (p.replaces == nil && p.record.Phase == cluster.Pending)) {
		return true
	}
	return b.healthy > b.desired
}

// fewVolumes is a number of PVs that nearly every machine type can attach.
const fewVolumes = 8

func newModel(in Input) *model {
	m := &model{Input: in, place: placement.New(in.Snapshot), pdbs: map[*cluster.PDB]*pdb{}, mostVolumes: fewVolumes}
	nodes := map[string]*placement.Node{}
	for _, record := range cluster.Sorted(cluster.All[*cluster.Node](in.Snapshot, cluster.Nodes)) {
		nodes[record.Name] = m.place.AddNode(record)
	}
	for _, name := range in.Nodes {
		t := &target{Node: nodes[name], initial: nodes[name].State, blocked: in.Blocked[name], drainer: in.Drainers[name]}
		if in.Surge > 0 {
			t.spare = m.place.AddCopy(t.Node)
		}
		m.targets = append(m.targets, t)
	}
	m.order = make([]int, len(m.place.Nodes))
	for i, t := range m.targets {
		m.order[t.ID] = i + 1
	}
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
		// A PDB that allows nothing blocks its nodes now, or its operator opens it. They are rehearsed as if that had happened.
		// One that has no pod there blocks nothing yet, and still may once a pod arrives.
		if !b.migration && (b.inPlan || b.operator != nil) {
			b.freed = b.record.Allowed <= 0
			b.desired = max(min(b.desired, b.healthy-1), 0)
		}
	}
	for _, n := range m.place.Nodes {
		m.mostVolumes = max(m.mostVolumes, n.Volumes)
	}
	return m
}

func (m *model) addNamespace(namespace string, nodes map[string]*placement.Node) {
	workloads, users := map[string]*workload{}, map[string]*replica{}
	ns, quotas := m.Snapshot.Namespace(namespace), m.quotasOf(namespace)
	var last *replica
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
			*r = m.newReplica(record, workloads, ns == nil || !ns.Deleting())
		}
		last = r
		r.charges = m.chargesOf(quotas, record)
		if r.pdb != nil && node != nil && m.order[node.ID] > 0 {
			r.pdb.inPlan = true
		}
		r.workload.replicas, r.workload.wasReady = append(r.workload.replicas, r), r.workload.wasReady || record.Ready
		p := m.addPod(&r.original, r, r.original.Class)
		if p.initial = (state{phaseOf(record), node}); p.initial.phase != ready || r.workload.kind == "Job" {
			m.unsettled = append(m.unsettled, p)
		}
		m.notePVCs(r, users)
	}
	for _, w := range workloads {
		w.measureStarts()
		if w.kind == "StatefulSet" {
			slices.SortFunc(w.replicas, func(a, b *replica) int { return ordinal(a) - ordinal(b) })
			for i, r := range w.replicas {
				r.place = int32(i) //nolint:gosec // A count of pods.
			}
		}
	}
}

// newReplica has what a pod shares with those that are like it. It adds the pod's workload, if that is new.
func (m *model) newReplica(record *cluster.Pod, workloads map[string]*workload, takesPods bool) replica {
	kind, _ := record.Controller()
	name := cmp.Or(record.Workload(), record.Name)
	operator := m.Catalog.OperatorOfPod(record)
	if workloads[name] == nil {
		workloads[name] = m.workloads.next()
		*workloads[name] = workload{id: int32(len(m.pods)), kind: kind, modelled: IsBuiltIn(kind) || operator != nil} //nolint:gosec // A count of pods.
	}
	r := replica{record: record, workload: workloads[name], pdb: m.pdbOf(record), fixed: drainer.SkippedByKubectl(record)}
	r.original.Class = m.place.ClassOf(record)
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

func ordinal(r *replica) int {
	n, _ := strconv.Atoi(r.record.Name[strings.LastIndex(r.record.Name, "-")+1:])
	return n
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

// pdbOf returns nil for a pod under several PDBs, or under one that counts no pods. Its node is blocked anyway.
func (m *model) pdbOf(p *cluster.Pod) *pdb {
	records := m.PDBsOf(p)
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

// newPod makes one that lasts until the model is restored.
func (m *model) newPod(r *replica, class *placement.Class) *pod {
	return m.addPod(m.made.next(), r, class)
}

func (m *model) addPod(p *pod, r *replica, class *placement.Class) *pod {
	*p = pod{Pod: placement.Pod{Class: class, ID: int32(len(m.pods)), Workload: r.workload.id}, replica: r, earlier: r.latest} //nolint:gosec // A count of pods.
	r.latest = p.ID
	m.pods = append(m.pods, p)
	return p
}

// apply is the only place in which a pod changes, so that every sum follows.
func (m *model) apply(p *pod, to state) {
	p.count(-1)
	if p.Node != to.node || p.Terminating != (to.phase == terminating) {
		m.place.Move(&p.Pod, to.node, to.phase == terminating)
	}
	p.phase = to.phase
	p.count(1)
}

func (p *pod) count(sign int32) {
	if p.phase > awaited {
		for _, c := range p.charges {
			c.left -= int64(sign) * c.amount
		}
	}
	switch p.phase {
	case starting:
		p.workload.starting += int(sign)
	case ready:
		p.ready += sign
		if p.ready == 0 {
			p.workload.readyInOrder = min(p.workload.readyInOrder, p.place)
		}
		p.workload.ready += int(sign)
		if p.pdb != nil {
			p.pdb.healthy += sign
		}
	}
}

// followsReady is true if all the replicas before it in its StatefulSet are Ready.
func (r *replica) followsReady() bool {
	w := r.workload
	for w.readyInOrder < r.place && w.replicas[w.readyInOrder].ready > 0 {
		w.readyInOrder++
	}
	return w.readyInOrder >= r.place
}

// IsBuiltIn reports whether a kind of controller is one of Kubernetes' own whose way of replacing pods is modelled.
func IsBuiltIn(kind string) bool {
	return kind == "ReplicaSet" || kind == "ReplicationController" || kind == "StatefulSet" || kind == "Job"
}

// fixedOn lists the pods that every machine of a node's kind runs.
func (m *model) fixedOn(n *placement.Node) []*placement.Pod {
	return slices.DeleteFunc(slices.Clone(n.Pods), func(p *placement.Pod) bool { return !m.pods[p.ID].fixed })
}
