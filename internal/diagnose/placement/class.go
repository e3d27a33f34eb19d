package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// Class is the pods that the scheduler cannot tell apart.
type Class struct {
	// The fields that every move of a pod reads come first, so that they share few lines of the CPU's cache.
	demands
	reach *reach
	// Volumes counts a pod's PVs. OneAtATime is true if one of them cannot be on two nodes.
	Volumes       int
	OneAtATime    bool
	ignoresOthers bool
	// affinity and antiAffinity have a tally for each of its terms. countedBy are those of any class that match its pods,
	// and shunnedBy those among them that are some class's anti-affinity.
	countedBy, antiAffinity []*tally
	disks                   []*disk
	failure                 failure
	// Unmodelled names a feature that the pods use and the model lacks. Missing names what the input lacks. Both may be "".
	Unmodelled, Missing string
	affinity, shunnedBy []*tally
	spread              []spread

	watches        []*watched
	touches, minds ties
	namespace      string
	labels         cluster.Labels
}

type classKey struct {
	namespace string
	labels    cluster.Labels
	rules     *rules
	pvcs      string
}

// rules are a pod's spec, read once.
type rules struct {
	demands
	nodeRules    *nodeRules
	podAffinity  *corev1.PodAffinity
	antiAffinity *corev1.PodAntiAffinity
	spread       []corev1.TopologySpreadConstraint
}

// demands are what a pod takes of its node. Many classes share the list of requests.
type demands struct {
	requests []request
	ports    []corev1.ContainerPort
	Priority int32
	preempts bool
}

type request struct {
	resource int
	amount   int64
}

func (d *demands) amountOf(resource int) int64 {
	for _, request := range d.requests {
		if request.resource == resource {
			return request.amount
		}
	}
	return 0
}

// ClassOf returns the class of a pod and of its replacements.
func (c *Cluster) ClassOf(p *cluster.Pod) *Class {
	scheduling, pvcs := p.Scheduling(), slices.Collect(p.PVCs())
	key := classKey{p.Namespace(), p.Labels(), c.rulesOf(scheduling), strings.Join(pvcs, "/")}
	if class := c.classes[key]; class != nil {
		return class
	}
	class := &Class{demands: key.rules.demands, namespace: key.namespace, labels: key.labels, Unmodelled: scheduling.Unmodelled}
	if c.wasResized(p) {
		class.Unmodelled = "requests that were resized in place"
	}
	class.reach = key.rules.nodeRules.reachWith(c.volumesOf(class, pvcs))
	c.addAffinity(class, key.rules)
	c.addSpread(class, key.rules)
	c.classes[key] = class
	c.lowestPriority = min(c.lowestPriority, class.Priority)
	return class
}

func (c *Cluster) rulesOf(s cluster.Scheduling) *rules {
	if r := c.rules[s]; r != nil {
		return r
	}
	c.noteDRA(s)
	spec := s.Spec()
	whole := &spec.Containers[0]
	r := &rules{nodeRules: c.nodeRulesOf(spec), spread: spec.TopologySpreadConstraints}
	r.demands = demands{
		requests: c.requestsOf(whole.Resources.Requests), ports: whole.Ports,
		preempts: spec.PreemptionPolicy == nil || *spec.PreemptionPolicy != corev1.PreemptNever,
	}
	if spec.Priority != nil {
		r.Priority = *spec.Priority
	}
	if spec.Affinity != nil {
		r.podAffinity = spec.Affinity.PodAffinity
		r.antiAffinity = spec.Affinity.PodAntiAffinity
	}
	c.rules[s] = r
	return r
}

func (c *Cluster) requestsOf(list corev1.ResourceList) []request {
	var requests []request
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if amount := amountOf(name, list[name]); amount > 0 {
			if !slices.Contains(c.resources, name) {
				c.resources = append(c.resources, name)
			}
			requests = append(requests, request{slices.Index(c.resources, name), amount})
		}
	}
	// Extended resources come first, so that "no GPU" is the reason even on a node that also lacks CPU.
	slices.SortFunc(requests, func(a, b request) int { return cmp.Compare(b.resource, a.resource) })
	key := fmt.Sprint(requests)
	if c.requests[key] == nil {
		c.requests[key] = append(requests, request{podSlots, 1})
	}
	return c.requests[key]
}

// volumesOf finds the PVs of a class.
func (c *Cluster) volumesOf(class *Class, pvcs []string) (all []cluster.Topology) {
	for _, name := range pvcs {
		pvc := cluster.Get[*cluster.PVC](c.snap, cluster.PVCs, cluster.Key{Namespace: class.namespace, Name: name})
		if pvc == nil {
			class.Missing = "its PVC " + name
			continue
		}
		class.Volumes, class.OneAtATime = class.Volumes+1, class.OneAtATime || pvc.OneNode
		switch pv := cluster.Get[*cluster.PV](c.snap, cluster.PVs, cluster.Key{Name: pvc.PV}); {
		case pvc.PV == "":
			class.Unmodelled = "a PVC that is not bound"
		case pvc.Deleting():
			class.Unmodelled = "a PVC that is being deleted"
		case pv == nil:
			class.Missing = "its PV " + pvc.PV
		default:
			topology := pv.Topology()
			all = append(all, topology)
			c.addDisk(class, pv, topology.Driver)
		}
	}
	return all
}
