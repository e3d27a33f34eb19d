package eviction

import (
	"slices"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/timeline"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// maxDisrupted is the API server's limit on a PDB's pending evictions.
const maxDisrupted = 2000

// PDBsApply is false for the pods that the API server evicts without looking at PDBs.
func PDBsApply(p *cluster.Pod) bool {
	return p.Phase != cluster.Pending && !p.Terminal() && !p.Deleting()
}

// UsesDisruption reports whether evicting the pod takes one of the disruptions that the PDB allows.
func UsesDisruption(p *cluster.Pod, pdb *cluster.PDB) bool {
	return p.Ready || (!pdb.EvictsUnhealthy && (pdb.Healthy < pdb.Desired || pdb.Desired <= 0))
}

// PDBsOf lists the PDBs that select a pod, by name. The caller does not change the list.
func (c *Checker) PDBsOf(p *cluster.Pod) []*cluster.PDB {
	return c.indexOf(p.Namespace()).selecting(p.Labels())
}

// refusingPDBs follows the API server step for step. It returns nil if PDBs allow the eviction.
func (c *Checker) refusingPDBs(p *cluster.Pod) []*cluster.PDB {
	if !PDBsApply(p) {
		return nil
	}
	pdbs := c.PDBsOf(p)
	if len(pdbs) == 1 {
		if pdb := pdbs[0]; !UsesDisruption(p, pdb) || (!pdb.Stale && pdb.Allowed > 0 && pdb.Disrupted <= maxDisrupted) {
			return nil
		}
	}
	return pdbs
}

// Pods are the pods under a PDB that do not count as healthy, by name.
type Pods struct {
	Unhealthy []*cluster.Pod
	// Finished pods never become healthy, so the PDB does not wait for them.
	Finished []*cluster.Pod
	// WithinGrace is true if one of the unhealthy pods is being deleted and is not overdue.
	WithinGrace bool
	// LastCreated is when the newest unhealthy pod was created.
	LastCreated time.Time

	// These are nil until they are asked for.
	outlook *Outlook
	short   *shortfall
	firsts  *firsts
}

// firsts has the first unhealthy pod of each sort, or nil.
type firsts struct{ homeless, faulty, staying *cluster.Pod }

func (c *Checker) firstsUnder(pdb *cluster.PDB) *firsts {
	pods := c.PodsUnder(pdb)
	first := func(is func(*cluster.Pod) bool) *cluster.Pod {
		if i := slices.IndexFunc(pods.Unhealthy, is); i >= 0 {
			return pods.Unhealthy[i]
		}
		return nil
	}
	if pods.firsts == nil {
		pods.firsts = &firsts{
			homeless: first(func(p *cluster.Pod) bool { return c.homeOf(p) != nil }),
			faulty:   first(c.showsFault),
			staying:  first(func(p *cluster.Pod) bool { return !p.Deleting() }),
		}
	}
	return pods.firsts
}

// PodsUnder returns a PDB's pods that do not count as healthy. One pass serves all the PDBs of a namespace.
func (c *Checker) PodsUnder(pdb *cluster.PDB) *Pods { return c.indexWithPods(pdb.Namespace).pods[pdb] }

// unhealthyIn lists the pods of a namespace with PDBs that are not healthy and have not finished.
func (c *Checker) unhealthyIn(namespace string) []*cluster.Pod {
	return c.indexWithPods(namespace).unhealthy
}

func (c *Checker) indexWithPods(namespace string) *pdbIndex {
	index := c.indexOf(namespace)
	if index.pods == nil && index != noPDBs {
		index.pods = make(map[*cluster.PDB]*Pods, len(index.all))
		for _, each := range index.all {
			index.pods[each] = &Pods{}
		}
		for p := range cluster.In[*cluster.Pod](c.snap, cluster.Pods, namespace) {
			if !p.Ready || p.Deleting() {
				c.addUnhealthy(index, p)
			}
		}
	}
	return index
}

func (c *Checker) addUnhealthy(index *pdbIndex, p *cluster.Pod) {
	if !p.Terminal() {
		index.unhealthy = append(index.unhealthy, p)
	}
	for _, pdb := range index.selecting(p.Labels()) {
		pods := index.pods[pdb]
		if p.Terminal() && !p.Deleting() {
			pods.Finished = append(pods.Finished, p)
			continue
		}
		pods.Unhealthy, pods.LastCreated = append(pods.Unhealthy, p), timeline.Latest(pods.LastCreated, p.Created())
		pods.WithinGrace = pods.WithinGrace || (p.Deleting() && !c.isOverdue(p))
	}
}

// PodsOfWorkload lists the pods of the same workload as a pod that is under a PDB, apart from finished and deleted ones.
func (c *Checker) PodsOfWorkload(p *cluster.Pod) []*cluster.Pod {
	return c.indexWithWorkloads(p.Namespace()).workloads[p.Workload()]
}

func (c *Checker) indexWithWorkloads(namespace string) *pdbIndex {
	index := c.indexOf(namespace)
	if index != noPDBs && index.workloads == nil {
		index.workloads = map[string][]*cluster.Pod{}
		for each := range cluster.In[*cluster.Pod](c.snap, cluster.Pods, namespace) {
			if workload := each.Workload(); workload != "" && !each.Terminal() && !each.Deleting() {
				index.workloads[workload] = append(index.workloads[workload], each)
			}
		}
	}
	return index
}

// Forget frees what is remembered of a namespace, for a caller that visits each one once.
func (c *Checker) Forget(namespace string) { delete(c.namespaces, namespace) }

var noPDBs = &pdbIndex{}

func (c *Checker) indexOf(namespace string) *pdbIndex {
	index := c.namespaces[namespace]
	if index == nil {
		if c.snap.Count(cluster.PDBs, namespace) == 0 {
			return noPDBs
		}
		index = newPDBIndex(slices.Collect(cluster.In[*cluster.PDB](c.snap, cluster.PDBs, namespace)))
		c.namespaces[namespace] = index
	}
	return index
}
