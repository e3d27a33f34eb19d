package rehearsal

import (
	"slices"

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
	// nextClass is that of its successors. bestClass is from AtBest, and is usually nil.
	nextClass, bestClass *placement.Class
	charges              []charge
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
	// ailing is true if the real pod and its successors may never be Ready: it is not Ready, is not being deleted, and does not only lack a node.
	ailing bool
	// unevictable is true of a Pending pod whose PDBs will refuse its eviction once it runs, however many pods are healthy.
	unevictable bool
	// touched is true if the current run has changed it.
	touched bool
	record  *cluster.Pod
	initial state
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
	order        order
	// modelled is true if it is known how its controller replaces a pod.
	modelled bool
	// typicalStart and slowestStart are in seconds, or -1.
	typicalStart, slowestStart int
}

// order is how a controller creates its pods.
type order uint8

const (
	anyOrder order = iota
	// byOrdinal is a StatefulSet that waits until the pods before are Ready, and unknownOrder one that was not read.
	byOrdinal
	unknownOrder
)

// pdb is a PDB as its controller would keep it. Replicas do not change, so neither does desired.
type pdb struct {
	record           *cluster.PDB
	healthy, desired int32
	// operator is nil unless one manages it.
	operator *catalog.OperatorPDB
	// migration is true if it only stands for the wait of a live migration.
	migration bool
	// freed is true if it blocks a node of the plan now, or its operator holds it. It is rehearsed as if that had been fixed.
	freed bool
}

func (b *pdb) allows(p *pod) bool {
	if p.phase != ready && (b.record.EvictsUnhealthy || b.freed || (b.healthy >= b.desired && b.desired > 0) || p.isStillPending()) {
		return true
	}
	return b.healthy > b.desired
}

// isStillPending is for a pod that is not Ready. A successor that never starts is taken to stop in the phase of the real pod.
func (p *pod) isStillPending() bool {
	return (p.replaces == nil || p.phase == unready) && p.record.Phase == cluster.Pending
}

// free lets one pod go at a time.
func (b *pdb) free() {
	b.freed = b.record.Allowed <= 0
	b.desired = max(min(b.desired, b.healthy-1), 0)
}

// newPod makes one that lasts until the model is restored.
func (m *model) newPod(r *replica) *pod {
	return m.addPod(m.made.next(), r, r.nextClass)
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
		p.charge(int64(sign))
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
