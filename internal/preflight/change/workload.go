package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/eviction"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/newpod"
)

// newHash stands for the hash of a changed template.
const newHash = "new"

// mostReplicas bounds the time that one manifest can cost.
const mostReplicas = 10_000

// workload is a Deployment or a StatefulSet whose pods change.
type workload struct {
	object
	// spec is empty if only its HPA changes it.
	spec     *cluster.WorkloadSpec
	replicas int
	// pods are those that it has now. example is the newest, of the Ready ones if there are any. It may be nil.
	pods    []*cluster.Pod
	example *cluster.Pod
	// rolls is true if its pods are replaced.
	rolls bool
	// more are the pods with which a Deployment grows before it rolls. fresh has a pod for each replica.
	more, fresh []*cluster.Pod
}

func (s *Set) recordOf(o object) *cluster.Workload {
	if eviction.WorkloadKinds[o.kind] == nil {
		return nil
	}
	return cluster.Get[*cluster.Workload](s.before.Clues(), eviction.WorkloadKinds[o.kind], o.Key)
}

// replicasOf counts the pods of a workload that was not read.
func (s *Set) replicasOf(o object) int {
	if replicas, changes := s.replicas[o]; changes {
		return replicas
	}
	if record := s.recordOf(o); record != nil {
		return int(record.Replicas)
	}
	return len(s.pods[o])
}

// putWorkload takes a manifest and an HPA that may be nil.
func (s *Set) putWorkload(o object, m *cluster.Manifest, hpa *cluster.HPA) {
	w := &workload{object: o, spec: &cluster.WorkloadSpec{}, pods: s.pods[o], example: exampleOf(s.pods[o])}
	old := s.recordOf(o)
	exists := old != nil || w.example != nil
	if !exists && m == nil {
		return
	}
	if kind := eviction.WorkloadKinds[o.kind]; old == nil && exists && !slices.Contains(s.unread, kind.Plural) {
		s.unread = append(s.unread, kind.Plural)
	}
	was := s.replicasOf(o)
	w.replicas = was
	if !exists {
		s.note(o, isNew)
		w.replicas = 1
	}
	why := ""
	if m != nil {
		w.spec = m.Spec
		// The API server's default takes the place of a field that is removed. An HPA that is at work soon undoes that.
		if old != nil && old.Template != nil && s.hpasBefore[o] == nil && (old.Template.AppliedReplicas || (old.Template.PatchedByHelm && hpa != nil)) {
			w.replicas = 1
			why = ", if its last manifest had the field that this one lacks"
		}
	}
	if w.spec.Replicas != nil {
		w.replicas = int(*w.spec.Replicas)
		why = ""
	}
	// An HPA leaves a workload alone that has been scaled to 0.
	if hpa != nil && w.replicas > 0 {
		w.replicas = min(max(w.replicas, int(hpa.Min)), int(hpa.Max))
	}
	if exists && w.replicas != was {
		s.note(o, fmt.Sprintf("from %d to %d replicas%s", was, w.replicas, why))
	}
	var next *cluster.Pod
	if m != nil {
		next = s.applyManifest(w, m, old)
	} else if old != nil && w.replicas != was {
		scaled := *old
		scaled.Replicas = int32(w.replicas) //nolint:gosec // It was one.
		s.clues.Put(eviction.WorkloadKinds[w.kind], cluster.Item{Key: w.Key, Record: &scaled})
	}
	if w.rolls || w.replicas != was {
		s.addPods(w, next)
	}
}

// applyManifest puts the workload's record. It returns a pod of the manifest's template.
func (s *Set) applyManifest(w *workload, m *cluster.Manifest, old *cluster.Workload) *cluster.Pod {
	manifest, _ := m.Record.(*cluster.Workload)
	record := *manifest
	record.Key = w.Key
	record.Replicas = int32(w.replicas) //nolint:gosec // It was one.
	var template *cluster.Template
	if old != nil {
		template = old.Template
		record.Meta = metaAfter(old.Meta, manifest.Meta)
		record.ManagedBy = old.ManagedBy
		if record.Ignore != old.Ignore {
			s.note(w.object, ignoreChanges)
		}
	}
	next, doubt := s.admitted(w, template)
	if template != nil {
		w.rolls = template.RuntimeClass != manifest.Template.RuntimeClass || template.Pod.Node() != manifest.Template.Pod.Node() ||
			!w.alike(template.Pod, manifest.Template.Pod)
		if !w.rolls && w.kind == deployment && s.restarts(w.object) && !template.Has(&w.spec.Template) {
			w.rolls = true
			s.restarted = true
		}
	} else if w.example != nil {
		w.rolls = !w.alike(w.example, next)
	}
	if w.rolls {
		s.note(w.object, "its pod template")
	}
	if old != nil && !w.rolls {
		// What refuses its pods now still does.
		record.FailedCreate = old.FailedCreate
		record.RolledOut = old.RolledOut
		record.Revision = old.Revision
	}
	s.clues.Put(eviction.WorkloadKinds[w.kind], cluster.Item{Key: w.Key, Record: &record})
	if doubt != "" && w.replicas > 0 && (w.rolls || (w.example == nil && s.changes[w.object] != nil)) {
		s.doubt(w.object, doubt)
	}
	return next
}

// admitted makes a pod of the workload's new template. The old one may be nil. doubt says what could not be worked out, or is "".
func (s *Set) admitted(w *workload, old *cluster.Template) (next *cluster.Pod, doubt string) {
	pod := cluster.PodOf(&w.spec.Template)
	pod.Namespace = w.Namespace
	owner := metav1.OwnerReference{Kind: statefulSet, Name: w.Name, Controller: new(true)}
	hashLabel := appsv1.StatefulSetRevisionLabel
	if w.kind == deployment {
		owner.Kind = "ReplicaSet"
		owner.Name += "-" + newHash
		hashLabel = appsv1.DefaultDeploymentUniqueLabelKey
	}
	pod.OwnerReferences = []metav1.OwnerReference{owner}
	metav1.SetMetaDataLabel(&pod.ObjectMeta, hashLabel, newHash)
	return s.server.Admit(pod, w.example, old)
}

// alike is true if a rehearsal cannot tell two of the workload's pods apart.
func (w *workload) alike(a, b *cluster.Pod) bool {
	pvcsOfA, _ := w.pvcsOf(a)
	pvcsOfB, _ := w.pvcsOf(b)
	return slices.Equal(pvcsOfA, pvcsOfB) && newpod.Alike(a, b)
}

func exampleOf(pods []*cluster.Pod) (example *cluster.Pod) {
	for _, p := range pods {
		if example == nil || (p.Ready && !example.Ready) || (p.Ready == example.Ready && p.Created().After(example.Created())) {
			example = p
		}
	}
	return example
}

// addPods makes every pod that the workload may create. next may be nil.
func (s *Set) addPods(w *workload, next *cluster.Pod) {
	if !w.rolls {
		next = cmp.Or(w.example, next)
	}
	switch {
	case w.replicas > mostReplicas:
		s.doubt(w.object, fmt.Sprintf("It has more than %d replicas.", mostReplicas))
		return
	case next == nil:
		s.doubt(w.object, "It has no pod that shows what its new pods would be like. Add its manifest.")
		return
	}
	if w.kind == statefulSet {
		s.addOrdinals(w, next)
	} else {
		w.addReplicas(next)
	}
	s.replicas[w.object] = w.replicas
	s.workloads = append(s.workloads, w)
}

func (w *workload) addReplicas(next *cluster.Pod) {
	copies := func(p *cluster.Pod, n int, infix string) (all []*cluster.Pod) {
		for i := range n {
			all = append(all, p.Sibling(fmt.Sprint(w.Name, infix, i+1), p.Labels(), slices.Collect(p.PVCs())))
		}
		return all
	}
	if w.example != nil {
		w.more = copies(w.example, w.replicas-len(w.pods), "-more-")
	}
	if w.rolls || w.example == nil {
		w.fresh = copies(next, w.replicas, "-"+newHash+"-")
	}
}

// addOrdinals gives each pod of a StatefulSet its own PVCs. One that does not exist yet is not bound.
func (s *Set) addOrdinals(w *workload, next *cluster.Pod) {
	shared, prefixes := w.pvcsOf(next)
	first := int(w.spec.Ordinals.Start)
	if len(w.spec.Template.Spec.Containers) == 0 {
		// Without a manifest, only the pods show where the ordinals start.
		for _, p := range w.pods {
			ordinal, _ := strconv.Atoi(p.Labels().Get(appsv1.PodIndexLabel))
			first = max(first, ordinal+1-max(s.replicasOf(w.object), len(w.pods)))
		}
	}
	if w.example != nil {
		// The API server lets nobody change the volumeClaimTemplates.
		_, prefixes = w.pvcsOf(w.example)
	} else {
		for _, t := range w.spec.VolumeClaimTemplates {
			prefixes = append(prefixes, t.Name+"-")
		}
	}
	for ordinal := first; ordinal < first+w.replicas; ordinal++ {
		name := fmt.Sprint(w.Name, "-", ordinal)
		labels := maps.Collect(next.Labels().All())
		labels[appsv1.StatefulSetPodNameLabel] = name
		labels[appsv1.PodIndexLabel] = strconv.Itoa(ordinal)
		pvcs := slices.Clone(shared)
		for _, prefix := range prefixes {
			pvcs = append(pvcs, prefix+name)
		}
		w.fresh = append(w.fresh, next.Sibling(name, cluster.NewLabels(labels), pvcs))
		for _, pvc := range pvcs[len(shared):] {
			s.addPVC(cluster.Key{Namespace: w.Namespace, Name: pvc})
		}
	}
}

func (s *Set) addPVC(key cluster.Key) {
	if cluster.Get[*cluster.PVC](s.before, cluster.PVCs, key) == nil && s.before.IsComplete(cluster.PVCs, key.Namespace) {
		s.store.Put(cluster.PVCs, cluster.Item{Key: key, Record: &cluster.PVC{Meta: cluster.Meta{Key: key}, OneNode: true}})
	}
}

// pvcsOf lists the PVCs that a pod's template names. Of those that are the pod's own, it lists what comes before the pod's name.
func (w *workload) pvcsOf(p *cluster.Pod) (shared, prefixes []string) {
	for name := range p.PVCs() {
		if w.kind == statefulSet && p.Name != "" && strings.HasSuffix(name, "-"+p.Name) {
			prefixes = append(prefixes, strings.TrimSuffix(name, p.Name))
		} else {
			shared = append(shared, name)
		}
	}
	return shared, prefixes
}

// serve puts the new pods behind the Services that the old ones are behind, since those may be a webhook's.
func (w *workload) serve(store *cluster.Store) {
	for old := range cluster.In[*cluster.EndpointSlice](store.Copy(nil), cluster.EndpointSlices, w.Namespace) {
		if w.example == nil || !old.Pods.Has(w.example.Name) {
			continue
		}
		names := maps.Collect(old.Pods.All())
		for _, p := range slices.Concat(w.more, w.fresh) {
			names[p.Name] = ""
		}
		slice := *old
		slice.Pods = cluster.NewLabels(names)
		store.Put(cluster.EndpointSlices, cluster.Item{Key: slice.Key, Record: &slice})
	}
}
