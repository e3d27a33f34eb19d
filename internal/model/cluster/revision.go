package cluster

import (
	"maps"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// Revision is a StatefulSet's template while some of its pods have an earlier one, as they do with OnDelete.
type Revision struct {
	Name     string
	Template *corev1.PodTemplateSpec
	// DependsOnOrder is true if a pod gets it only after all later ones have. That is so in a rolling update with no partition field.
	DependsOnOrder bool
	// partition is the first ordinal that gets it.
	partition int
}

func newPlacedStatefulSet(o *appsv1.StatefulSet) Record {
	record := newStatefulSet(o)
	if w, ok := record.(*Workload); ok && o.Status.UpdateRevision != "" && o.Status.UpdatedReplicas < o.Status.Replicas {
		strategy := o.Spec.UpdateStrategy
		w.Revision = &Revision{
			Name: o.Status.UpdateRevision, Template: o.Spec.Template.DeepCopy(),
			DependsOnOrder: strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && strategy.RollingUpdate == nil,
		}
		if update := strategy.RollingUpdate; update != nil && update.Partition != nil {
			w.Revision.partition = int(w.FirstOrdinal) + int(*update.Partition)
		}
	}
	return record
}

// Has reports whether a pod was made from it.
func (r *Revision) Has(p *Pod) bool { return p.Labels().Get(appsv1.StatefulSetRevisionLabel) == r.Name }

// Changes reports whether a pod gets it only when it is created again. r may be nil.
func (r *Revision) Changes(p *Pod) bool { return r != nil && !r.Has(p) && p.Ordinal() >= r.partition }

// Becoming returns a StatefulSet's pod with the rules and labels of another. It keeps its own name and PVCs.
func (p *Pod) Becoming(other *Pod) *Pod {
	labels := maps.Collect(p.Labels().All())
	for key, value := range other.Labels().All() {
		if key != appsv1.StatefulSetPodNameLabel && key != appsv1.PodIndexLabel {
			labels[key] = value
		}
	}
	shape := p.shape.Value()
	shape.labels = NewLabels(labels)
	shape.rules = other.shape.Value().rules
	shape.traits = other.shape.Value().traits
	next := *p
	next.shape = unique.Make(shape)
	return &next
}
