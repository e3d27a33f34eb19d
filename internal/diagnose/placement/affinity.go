package placement

import (
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// term selects pods.
type term struct {
	pods       labels.Selector
	namespaces []string
	// namespaceLabels is nil if the term has no namespace selector.
	namespaceLabels labels.Selector
}

// tally counts the pods that match all of some terms.
type tally struct {
	terms    []term
	topology *topology
	// matching counts those pods, and owners the pods that have this as an anti-affinity term.
	matching, owners counts
	hasOwners        bool
	// evenness is nil unless it is for a topology spread.
	evenness *evenness
	tie      ties
	// lowest is the lowest priority of the classes that it counts, or that own it.
	lowest int32
	watched
}

func (t *tally) count(p *Pod, n *Node, sign int32) {
	switch {
	case t.evenness == nil:
		t.matching.add(t.topology, n, sign)
	case !p.Terminating && t.evenness.domains.includes(n, n.State):
		pods := t.matching.add(t.topology, n, sign)
		t.evenness.move(pods-sign, pods)
	}
}

// tallyOf counts by a topology key. Tallies with different scopes are kept apart.
func (c *Cluster) tallyOf(key, scope string, terms ...term) *tally {
	id := key + "|" + scope
	for _, t := range terms {
		// A selector of nothing prints as one of everything does.
		id += fmt.Sprintf("|%s %t %q %v", t.pods, t.pods.Empty(), t.namespaces, t.namespaceLabels)
	}
	if c.tallies[id] == nil {
		c.tallies[id] = &tally{terms: terms, topology: c.topologyOf(key), lowest: math.MaxInt32, tie: 1 << (firstTieOfTallies + len(c.tallies)%tiesOfTallies)}
	}
	return c.tallies[id]
}

func selectorOf(s *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

// termOf needs no matchLabelKeys: the API server has merged them into the selector.
func (c *Cluster) termOf(class *Class, t *corev1.PodAffinityTerm) term {
	result := term{pods: selectorOf(t.LabelSelector), namespaces: t.Namespaces}
	switch {
	case t.NamespaceSelector != nil:
		if result.namespaceLabels = selectorOf(t.NamespaceSelector); !result.namespaceLabels.Empty() && !c.snap.IsComplete(cluster.Namespaces, "") {
			class.Missing = "the namespaces that its affinity selects"
		}
	case len(t.Namespaces) == 0:
		result.namespaces = []string{class.namespace}
	}
	return result
}

func (c *Cluster) addAffinity(class *Class, r *rules) {
	if r.antiAffinity != nil {
		for _, t := range r.antiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			shunned := c.tallyOf(t.TopologyKey, "", c.termOf(class, &t))
			shunned.hasOwners = true
			class.antiAffinity = append(class.antiAffinity, shunned)
		}
	}
	if r.podAffinity == nil {
		return
	}
	// A pod counts for an affinity term only if it matches all of them.
	required := r.podAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	terms := make([]term, len(required))
	for i := range required {
		terms[i] = c.termOf(class, &required[i])
	}
	for i := range required {
		class.affinity = append(class.affinity, c.tallyOf(required[i].TopologyKey, "", terms...))
	}
}

func (c *Cluster) matches(t *tally, class *Class) bool {
	return !slices.ContainsFunc(t.terms, func(t term) bool { return !c.inNamespaces(t, class.namespace) || !t.pods.Matches(class.labels) })
}

func (c *Cluster) inNamespaces(t term, name string) bool {
	if slices.Contains(t.namespaces, name) {
		return true
	}
	var set cluster.Labels
	if namespace := c.snap.Namespace(name); namespace != nil {
		set = namespace.Labels
	}
	return t.namespaceLabels != nil && t.namespaceLabels.Matches(set)
}

// filing is a namespace and a label that a pod must have to match a tally. Either may be empty.
type filing struct{ namespace, key, value string }

// linkTallies finds the tallies that count each class, without trying every pair.
func (c *Cluster) linkTallies() {
	filed := map[filing][]*tally{}
	for _, id := range slices.Sorted(maps.Keys(c.tallies)) {
		t := c.tallies[id]
		place := slices.MinFunc(filingsOf(t.terms[0]), func(a, b filing) int { return len(filed[a]) - len(filed[b]) })
		filed[place] = append(filed[place], t)
	}
	for _, class := range c.classes {
		try := func(key, value string) {
			for _, t := range slices.Concat(filed[filing{class.namespace, key, value}], filed[filing{"", key, value}]) {
				if c.matches(t, class) {
					class.countedBy = append(class.countedBy, t)
				}
			}
		}
		try("", "")
		for key, value := range class.labels.All() {
			try(key, value)
		}
		for _, t := range slices.Concat(class.countedBy, class.antiAffinity) {
			t.lowest = min(t.lowest, class.Priority)
		}
	}
	for _, class := range c.classes {
		class.watch()
	}
}

// watch lists all that the checks of a class read of other pods.
func (class *Class) watch() {
	for _, t := range class.countedBy {
		if t.hasOwners {
			class.shunnedBy = append(class.shunnedBy, t)
		}
	}
	read := slices.Concat(class.affinity, class.antiAffinity, class.shunnedBy)
	for _, s := range class.spread {
		read = append(read, s.pods)
		class.watches = append(class.watches, &s.pods.evenness.domains.watched)
	}
	for _, t := range read {
		// An anti-affinity between the pods of one node ends only when a pod leaves, which frees that node.
		if t.topology.shared || t.evenness != nil || slices.Contains(class.affinity, t) {
			class.watches = append(class.watches, &t.watched)
		}
	}
	class.ignoresOthers = len(read)+len(class.disks)+len(class.ports) == 0
	for _, d := range class.disks {
		class.watches = append(class.watches, &d.watched)
	}
	class.tie(read)
}

func filingsOf(t term) (all []filing) {
	var namespace string
	if len(t.namespaces) == 1 && t.namespaceLabels == nil {
		namespace = t.namespaces[0]
	}
	requirements, _ := t.pods.Requirements()
	for i := range requirements {
		r := &requirements[i]
		if values := r.ValuesUnsorted(); len(values) == 1 && (r.Operator() == selection.Equals || r.Operator() == selection.In) {
			all = append(all, filing{namespace, r.Key(), values[0]})
		}
	}
	if all == nil {
		return []filing{{namespace: namespace}}
	}
	return all
}

func (class *Class) checkAffinity(n *Node) refusal {
	found, anywhere := true, false
	for _, t := range class.affinity {
		domain := t.topology.of[n.ID]
		if domain == noDomain {
			return refusal{filter: byAffinity}
		}
		found = found && t.matching.at(domain) > 0
		anywhere = anywhere || t.matching.occupied > 0
	}
	// The first pod of a group that wants to be with itself may go anywhere.
	if !found && (anywhere || !slices.Contains(class.countedBy, class.affinity[0])) {
		return refusal{filter: byAffinity}
	}
	for _, t := range class.antiAffinity {
		if t.matching.at(t.topology.of[n.ID]) > 0 {
			return refusal{filter: byAntiAffinity}
		}
	}
	for _, t := range class.shunnedBy {
		if t.owners.at(t.topology.of[n.ID]) > 0 {
			return refusal{filter: byOthersAntiAffinity}
		}
	}
	return refusal{}
}
