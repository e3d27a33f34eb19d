package placement

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// spread is a topology spread constraint with DoNotSchedule.
type spread struct {
	pods       *tally
	minDomains int
	// lead is how many pods more than the emptiest a domain may have, and still take this one.
	lead int32
}

// domains are the values of a topology key on the nodes that count for a constraint.
type domains struct {
	id       string
	topology *topology
	// eligible is by node ID. onlyOpen is true if the constraint honours taints, and the pod does not tolerate a cordon.
	eligible []bool
	onlyOpen bool
	// nodes counts those that it includes.
	nodes counts
	watched
}

// evenness follows the emptiest domain of a spread, without a look at every domain.
type evenness struct {
	domains *domains
	// having counts the domains by their number of pods. None that has a pod has fewer than least.
	having []int32
	least  int32
}

func (c *Cluster) addSpread(class *Class, r *rules) {
	hard := slices.DeleteFunc(slices.Clone(r.spread), func(t corev1.TopologySpreadConstraint) bool {
		return t.WhenUnsatisfiable != corev1.DoNotSchedule
	})
	var keys []string
	for i := range hard {
		keys = append(keys, hard[i].TopologyKey)
	}
	for i := range hard {
		t := &hard[i]
		selector := spreadSelector(class, t)
		s := spread{lead: t.MaxSkew, minDomains: 1}
		if t.MinDomains != nil {
			s.minDomains = max(int(*t.MinDomains), 1)
		}
		if selector.Matches(class.labels) {
			s.lead--
		}
		if selector.Empty() {
			// The scheduler counts no pod for an empty selector.
			selector = labels.Nothing()
		}
		d := c.domainsOf(class, r.nodeRules, t, keys)
		s.pods = c.tallyOf(t.TopologyKey, d.id, term{pods: selector, namespaces: []string{class.namespace}})
		if s.pods.evenness == nil {
			s.pods.evenness = &evenness{domains: d}
		}
		class.spread = append(class.spread, s)
	}
}

func spreadSelector(class *Class, t *corev1.TopologySpreadConstraint) labels.Selector {
	selector := selectorOf(t.LabelSelector)
	for _, key := range t.MatchLabelKeys {
		if value, ok := class.labels.Lookup(key); ok {
			if r, err := labels.NewRequirement(key, selection.Equals, []string{value}); err == nil {
				selector = selector.Add(*r)
			}
		}
	}
	return selector
}

// domainsOf takes the keys of all the pod's constraints, since a node that lacks one counts for none.
func (c *Cluster) domainsOf(class *Class, r *nodeRules, t *corev1.TopologySpreadConstraint, allKeys []string) *domains {
	bySelector := t.NodeAffinityPolicy == nil || *t.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor
	byTolerations := t.NodeTaintsPolicy != nil && *t.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor
	key := fmt.Sprint(t.TopologyKey, allKeys, bySelector, byTolerations, r.id)
	if d := c.domains[key]; d != nil {
		return d
	}
	d := &domains{
		id: strconv.Itoa(len(c.domains)), topology: c.topologyOf(t.TopologyKey),
		eligible: make([]bool, len(c.Nodes)), onlyOpen: byTolerations && !class.reach.toleratesCordon,
	}
	for _, n := range c.Nodes {
		_, tainted := class.reach.untolerated(n)
		lacksKey := slices.ContainsFunc(allKeys, func(key string) bool { _, has := n.api.Labels[key]; return !has })
		d.eligible[n.ID] = !lacksKey && (!bySelector || class.reach.selects(n)) && (!byTolerations || !tainted)
		if d.includes(n, n.State) {
			d.nodes.add(d.topology, n, 1)
		}
	}
	c.domains[key] = d
	return d
}

// includes is true of a cordoned node unless the constraint honours taints. That is how a drain deadlocks a strict spread.
func (d *domains) includes(n *Node, state State) bool {
	return d.eligible[n.ID] && state != Absent && (!d.onlyOpen || state == Open)
}

// changeState counts a node as it will be in another state, and reports whether that differs.
func (d *domains) changeState(n *Node, to State) bool {
	included := d.includes(n, to)
	switch {
	case included == d.includes(n, n.State):
		return false
	case included:
		d.nodes.add(d.topology, n, 1)
	default:
		d.nodes.add(d.topology, n, -1)
	}
	return true
}

// move notes that a domain has gained or lost a pod.
func (e *evenness) move(from, to int32) {
	for int(to) >= len(e.having) {
		e.having = append(e.having, 0)
	}
	if from > 0 {
		e.having[from]--
	}
	if to > 0 {
		e.having[to]++
		e.least = min(e.least, to)
	}
}

// fewest is the number of pods in the emptiest domain.
func (s *spread) fewest() int32 {
	e := s.pods.evenness
	if domains := e.domains.nodes.occupied; s.pods.matching.occupied < domains || domains < s.minDomains {
		return 0
	}
	for e.having[e.least] == 0 {
		e.least++
	}
	return e.least
}

// bound is what a spread allows, until a pod moves.
type bound struct {
	domainOf []int32
	pods     *counts
	most     int32
}

func (s *spread) bound() bound {
	return bound{s.pods.topology.of, &s.pods.matching, s.fewest() + s.lead}
}

func (b *bound) excludes(node int) bool {
	domain := b.domainOf[node]
	return domain == noDomain || b.pods.at(domain) > b.most
}

func (class *Class) checkSpread(n *Node) refusal {
	for i := range class.spread {
		s := &class.spread[i]
		if b := s.bound(); b.excludes(n.ID) {
			return refusal{bySpread, s.pods.topology.key}
		}
	}
	return refusal{}
}
