package change

import (
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/eviction"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// This file finds what a release loses: the objects that serve one of its workloads, and that its manifests no longer have.

// removeMissing takes manifests that have only the modelled kinds to be a few chosen files, and no whole release.
func (s *Set) removeMissing(manifests map[object]*cluster.Manifest) {
	given, whole := map[object]bool{}, false
	for _, m := range s.request.Manifests {
		given[object{m.Kind, cluster.Key{Namespace: s.request.namespaceOf(m), Name: m.Name}}] = true
		whole = whole || (m.Record == nil && !m.Hook)
	}
	if !whole {
		return
	}
	for _, o := range inOrder(manifests) {
		switch next := manifests[o].Record.(type) {
		case *cluster.Workload:
			if old := s.recordOf(o); old != nil && old.ManagedBy != nil {
				removal{s, given, old.ManagedBy}.around(o, old, next)
			}
		case *cluster.PDB:
			if old := cluster.Get[*cluster.PDB](s.before, cluster.PDBs, o.Key); old != nil && old.ManagedBy != nil {
				removal{s, given, old.ManagedBy}.dropWorkloadsUnder(old)
			}
		}
	}
}

// removal is for one Helm release, Argo CD Application or Flux object.
type removal struct {
	*Set
	given   map[object]bool
	release *cluster.Package
}

func (r removal) around(o object, old, next *cluster.Workload) {
	if hpa := r.hpasBefore[o]; hpa != nil && r.drops(cluster.HPAClues.Name, hpa.Key, hpa.ManagedBy, cluster.MayPrune) {
		r.clues.Delete(cluster.HPAClues, hpa.Key)
	}
	key := cluster.Key{Namespace: o.Namespace, Name: next.ServiceAccount}
	account := cluster.Get[*cluster.ServiceAccount](r.before.Clues(), cluster.ServiceAccountClues, key)
	if account != nil && r.drops(cluster.ServiceAccountClues.Name, key, account.ManagedBy, cluster.MayPrune) {
		r.clues.Delete(cluster.ServiceAccountClues, key)
	}
	for pdb := range cluster.In[*cluster.PDB](r.before, cluster.PDBs, o.Namespace) {
		// A PDB that is not pruned still blocks, so it goes only if that is certain.
		if pdb.Selector.Matches(old.PodLabels) && r.drops(cluster.PDBs.Name, pdb.Key, pdb.ManagedBy, cluster.AlwaysPrunes) {
			r.store.Delete(cluster.PDBs, pdb.Key)
		}
	}
}

// dropWorkloadsUnder takes away the pods that a PDB would otherwise go on counting.
func (r removal) dropWorkloadsUnder(pdb *cluster.PDB) {
	for _, kind := range []string{deployment, statefulSet} {
		for w := range cluster.In[*cluster.Workload](r.before.Clues(), eviction.WorkloadKinds[kind], pdb.Namespace) {
			if o := (object{kind, w.Key}); pdb.Selector.Matches(w.PodLabels) && r.drops(kind, w.Key, w.ManagedBy, cluster.MayPrune) {
				r.clues.Delete(eviction.WorkloadKinds[kind], w.Key)
				r.replicas[o] = 0
				r.workloads = append(r.workloads, &workload{object: o, spec: &cluster.WorkloadSpec{}, pods: r.pods[o]})
			}
		}
	}
}

// drops reports whether an object is removed, and notes that. It is true only once for each.
func (r removal) drops(kind string, key cluster.Key, by *cluster.Package, least cluster.Pruning) bool {
	o := object{kind, key}
	if r.given[o] || r.changes[o] != nil || by == nil || by.Prunes < least || by.String() != r.release.String() {
		return false
	}
	r.note(o, "removed: it belongs to "+by.String()+", and is not in the manifests")
	return true
}
