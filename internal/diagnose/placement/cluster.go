// Package placement says on which nodes the scheduler could put a pod. It has the filters of kube-scheduler 1.34
// and its preemption, and none of its scores: the caller chooses among the nodes that fit.
package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// Cluster is nodes and the pods on them, as the scheduler sees them. It is not safe for concurrent use.
// All nodes are added first, and then all classes. Then comes Seal, and only then the rest.
type Cluster struct {
	Nodes []*Node

	snap           *cluster.Snapshot
	resources      []corev1.ResourceName
	classes        map[classKey]*Class
	rules          map[cluster.Scheduling]*rules
	requests       map[string][]request
	nodeRules      map[string]*nodeRules
	topologies     map[string]*topology
	tallies        map[string]*tally
	domains        map[string]*domains
	disks          map[*cluster.PV]*disk
	limitedDrivers map[string]bool
	fromDRA        map[corev1.ResourceName]bool
	// uneven says whether a controller's pods differ in their requests.
	uneven map[controller]bool
	// lowestPriority is that of any class. A pod that has it preempts nothing.
	lowestPriority int32

	// freed lists, in order, the nodes that a pod left or that opened. Cordoned ones are listed only while cordons is watched.
	freed   []*Node
	cordons watched
	changes int
	// mostRoom is, for each resource, no less than what any open node has left.
	mostRoom []int64
	// generation makes classes forget their failures. cursor is where the next sample of a large cluster starts.
	generation, cursor int

	// These belong to the current call of Options.
	searches        int
	refusedByOthers bool
	bounds          []bound
	victims         []*Pod
	spare           []request
}

// The places of the resources that every node has.
const (
	cpu = iota
	memory
	podSlots
)

// New starts an empty model of a snapshot.
func New(s *cluster.Snapshot) *Cluster {
	return &Cluster{
		snap: s, resources: []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods}, generation: 1,
		classes: map[classKey]*Class{}, rules: map[cluster.Scheduling]*rules{}, requests: map[string][]request{}, nodeRules: map[string]*nodeRules{},
		tallies: map[string]*tally{}, domains: map[string]*domains{}, topologies: map[string]*topology{}, disks: map[*cluster.PV]*disk{},
		limitedDrivers: map[string]bool{}, fromDRA: map[corev1.ResourceName]bool{}, uneven: map[controller]bool{},
	}
}

// State says whether a node takes pods.
type State uint8

// The states. A node that is Down still counts as a topology domain, and one that is Absent does not.
const (
	Open State = iota
	Cordoned
	Down
	Absent
)

// Node is a node with its pods.
type Node struct {
	Name  string
	State State
	Pods  []*Pod
	// Volumes counts the PVs of its pods. KnowsVolumeLimits is true if its CSINode was read.
	Volumes           int
	KnowsVolumeLimits bool

	// ID is its place in Cluster.Nodes.
	ID int

	api               *corev1.Node
	allocatable, used []int64
	ports             []corev1.ContainerPort
	// volumeLimits and attached are by CSI driver.
	volumeLimits, attached map[string]int32
	// workloads has that of each of Pods, or noWorkload for one that is terminating. Appeal reads them in one sweep.
	workloads []int32
	// ranked is empty, or has all its pods by priority.
	ranked []ranked
	// triedIn is the last search that looked at it.
	triedIn int
}

func (n *Node) room(resource int) int64 { return n.allocatable[resource] - n.used[resource] }

// Pod is a pod, which may be on no node.
type Pod struct {
	Class       *Class
	Node        *Node
	Terminating bool
	// ID is for the caller. Workload is the same for the pods that the scheduler prefers to keep apart.
	ID, Workload int32
	// place is its index in its node's Pods.
	place int32
}

const noWorkload = -1

// IsKnown reports whether a node's record says how much it can hold.
func IsKnown(n *cluster.Node) bool {
	_, known := n.Allocatable[corev1.ResourcePods]
	return known
}

// AddNode adds a node in the state that it has now.
func (c *Cluster) AddNode(record *cluster.Node) *Node {
	api := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: record.Name, Labels: maps.Collect(record.Labels.All())}}
	api.Status.Allocatable = record.Allocatable
	api.Spec.Taints = slices.DeleteFunc(slices.Clone(record.Taints), func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnschedulable })
	n := &Node{Name: record.Name, api: api, ID: len(c.Nodes)}
	switch {
	case !record.Ready.True() || record.Deleting():
		n.State = Down
	case record.Cordoned():
		n.State = Cordoned
	}
	c.readVolumeLimits(n)
	c.Nodes = append(c.Nodes, n)
	return n
}

// Seal ends the adding of nodes and classes.
func (c *Cluster) Seal() {
	// A search reads the nodes in order, so their amounts lie in that order too.
	count := len(c.resources)
	amounts := make([]int64, 2*count*len(c.Nodes))
	for _, n := range c.Nodes {
		n.allocatable, n.used, amounts = amounts[:count:count], amounts[count:2*count:2*count], amounts[2*count:]
		for i, name := range c.resources {
			n.allocatable[i] = amountOf(name, n.api.Status.Allocatable[name])
		}
	}
	c.leaveToDRA()
	c.linkTallies()
	c.mostRoom = make([]int64, len(c.resources))
	c.Restart()
}

func amountOf(name corev1.ResourceName, q resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return q.MilliValue()
	}
	return q.Value()
}

// SetState cordons, opens, adds or removes a node.
func (c *Cluster) SetState(n *Node, state State) {
	var recount []*Pod
	for _, d := range c.domains {
		if d.changeState(n, state) {
			c.change(&d.watched)
			recount = n.Pods
		}
	}
	for _, p := range recount {
		n.link(p, -1)
	}
	n.State = state
	for _, p := range recount {
		n.link(p, 1)
	}
	c.free(n)
}

// Load is the share of a node that is requested, from 0 to 1.
func (n *Node) Load() float64 {
	share := func(i int) float64 { return float64(n.used[i]) / float64(max(n.allocatable[i], 1)) }
	return 0.45*share(cpu) + 0.45*share(memory) + 0.1*share(podSlots)
}

// Appeal follows the scheduler's default scores. It is highest for a node with few pods of the same workload, and then with the most room.
func (n *Node) Appeal(p *Pod) float64 {
	siblings := 0
	for _, workload := range n.workloads {
		if workload == p.Workload {
			siblings++
		}
	}
	return -n.Load() - 0.7*float64(siblings)
}
