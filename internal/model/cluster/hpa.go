package cluster

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HPAClues say how few replicas a workload may have by the time of a drain.
var HPAClues = clueKind("autoscaling", "horizontalpodautoscalers", "HorizontalPodAutoscaler", true, jsonDecoder(newHPA))

// HPA is the record of a HorizontalPodAutoscaler.
type HPA struct {
	Meta
	// ManagedBy is what would undo a change to it, or nil.
	ManagedBy *Package
	// Workload is its target as KIND/NAME, as Pod.Workload gives it.
	Workload string
	Min, Max int32
}

func (h *HPA) link() Key { return Key{h.Namespace, h.Workload} }

// hpaObject has the fields that all versions share.
type hpaObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ScaleTargetRef struct{ Kind, Name string }
		MinReplicas    *int32
		MaxReplicas    int32
	}
}

func newHPA(o *hpaObject) Record {
	target := o.Spec.ScaleTargetRef
	if target.Name == "" {
		// Only its metadata was saved.
		return nil
	}
	h := &HPA{
		Meta: newMeta(&o.ObjectMeta), ManagedBy: managedBy(&o.ObjectMeta),
		Workload: target.Kind + "/" + target.Name, Min: 1, Max: o.Spec.MaxReplicas,
	}
	if o.Spec.MinReplicas != nil {
		h.Min = *o.Spec.MinReplicas
	}
	return h
}

// HPAOf finds the HPA of a pod's workload among the clues, or returns nil.
func (s *Snapshot) HPAOf(p *Pod) *HPA {
	if s.Clues().Count(HPAClues, p.Namespace()) == 0 {
		return nil
	}
	for h := range linked[*HPA](s.Clues(), HPAClues, Key{p.Namespace(), p.Workload()}) {
		return h
	}
	return nil
}
