package placement

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// reach is the rules that depend only on a node's labels and taints. Many classes share one.
type reach struct {
	affinity        nodeaffinity.RequiredNodeAffinity
	tolerations     []corev1.Toleration
	toleratesCordon bool
	volumes         []*volumeAffinity
	zones           []cluster.Labels
	// nodes are the IDs of those that pass, in order. They are worked out on first use.
	nodes []int32
	known bool
}

// nodeRules are a pod's node selector, node affinity and tolerations. Many workloads share them.
type nodeRules struct {
	id   int
	spec corev1.PodSpec
	// reaches are by the topologies of a pod's PVs.
	reaches map[string]*reach
}

func (c *Cluster) nodeRulesOf(whole *corev1.PodSpec) *nodeRules {
	spec := corev1.PodSpec{NodeSelector: whole.NodeSelector, Tolerations: whole.Tolerations}
	if whole.Affinity != nil && whole.Affinity.NodeAffinity != nil {
		spec.Affinity = &corev1.Affinity{NodeAffinity: whole.Affinity.NodeAffinity}
	}
	data, _ := spec.Marshal() // These fields always encode.
	if c.nodeRules[string(data)] == nil {
		c.nodeRules[string(data)] = &nodeRules{id: len(c.nodeRules), spec: spec, reaches: map[string]*reach{}}
	}
	return c.nodeRules[string(data)]
}

func (r *nodeRules) reachWith(volumes []cluster.Topology) *reach {
	var key string
	for _, v := range volumes {
		key += v.ID()
	}
	if found := r.reaches[key]; found != nil {
		return found
	}
	found := &reach{affinity: nodeaffinity.NewRequiredNodeAffinity(r.spec.NodeSelector, r.spec.Affinity), tolerations: r.spec.Tolerations}
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	found.toleratesCordon = schedulinghelpers.TolerationsTolerateTaint(klog.Logger{}, found.tolerations, cordon, false)
	for _, v := range volumes {
		if affinity := v.Affinity(); affinity != nil {
			found.volumes = append(found.volumes, newVolumeAffinity(affinity))
		}
		if v.Labels != "" {
			found.zones = append(found.zones, v.Labels)
		}
	}
	r.reaches[key] = found
	return found
}

func (r *reach) selects(n *Node) bool {
	matches, _ := r.affinity.Match(n.api) // A term that does not parse matches nothing.
	return matches
}

func (r *reach) untolerated(n *Node) (corev1.Taint, bool) {
	return schedulinghelpers.FindMatchingUntoleratedTaint(klog.Logger{}, n.api.Spec.Taints, r.tolerations, func(t *corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectNoSchedule || t.Effect == corev1.TaintEffectNoExecute
	}, false)
}

func (r *reach) check(n *Node) refusal {
	if !r.selects(n) {
		return refusal{filter: bySelector}
	}
	if taint, found := r.untolerated(n); found {
		return refusal{byTaint, taint.Key}
	}
	for _, v := range r.volumes {
		if !reaches(n, v) {
			return refusal{filter: byVolume}
		}
	}
	if slices.ContainsFunc(r.zones, func(pv cluster.Labels) bool { return !inZones(n.api.Labels, pv) }) {
		return refusal{filter: byVolume}
	}
	return refusal{}
}

// volumeAffinity is a PV's node affinity.
type volumeAffinity struct {
	selector *nodeaffinity.LazyErrorNodeSelector
	// needed is a requirement that every node must meet, or nil. It rules out most nodes for a local PV at little cost.
	needed *corev1.NodeSelectorRequirement
}

func newVolumeAffinity(s *corev1.NodeSelector) *volumeAffinity {
	v := &volumeAffinity{selector: nodeaffinity.NewLazyErrorNodeSelector(s)}
	if len(s.NodeSelectorTerms) == 1 {
		for _, r := range s.NodeSelectorTerms[0].MatchExpressions {
			if r.Operator == corev1.NodeSelectorOpIn {
				v.needed = &r
			}
		}
	}
	return v
}

// reaches gives a PV's affinity the node's labels and not its name, as the scheduler does.
func reaches(n *Node, pv *volumeAffinity) bool {
	if pv.needed != nil && !slices.Contains(pv.needed.Values, n.api.Labels[pv.needed.Key]) {
		return false
	}
	matches, _ := pv.selector.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: n.api.Labels}})
	return matches
}

// inZones compares a node with the zone labels of a PV. A node that has no such label can use any PV.
func inZones(node map[string]string, pv cluster.Labels) bool {
	if !slices.ContainsFunc(cluster.ZoneLabels, func(key string) bool { _, has := node[key]; return has }) {
		return true
	}
	for key, zones := range pv.All() {
		zone, has := node[key]
		if !has {
			zone, has = node[strings.Replace(key, "failure-domain.beta.", "topology.", 1)]
		}
		if !has || !slices.Contains(strings.Split(zones, "__"), zone) {
			return false
		}
	}
	return true
}

func (c *Cluster) nodesIn(r *reach) []int32 {
	if !r.known {
		r.known = true
		for _, n := range c.Nodes {
			if r.check(n).passes() {
				r.nodes = append(r.nodes, int32(n.ID)) //nolint:gosec // A count of nodes.
			}
		}
	}
	return r.nodes
}

// Reaches reports whether the selector, tolerations and PVs of a class allow any node that is wanted.
func (c *Cluster) Reaches(class *Class, wanted func(*Node) bool) bool {
	return slices.ContainsFunc(c.nodesIn(class.reach), func(id int32) bool { return wanted(c.Nodes[id]) })
}

func (c *Cluster) isIn(r *reach, n *Node) bool {
	nodes := c.nodesIn(r)
	if len(nodes) == len(c.Nodes) {
		return true
	}
	_, found := slices.BinarySearch(nodes, int32(n.ID)) //nolint:gosec // A count of nodes.
	return found
}
