package cluster

import (
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Manifest is an object that is about to be applied.
type Manifest struct {
	Group, Kind string
	// The namespace may be empty.
	Key
	// Hook is true of a Helm hook, which is no part of its release.
	Hook bool
	// Record is a *Workload with its Template, a *PDB or an *HPA, and Data is then its JSON. Record is nil for any other kind.
	Record Record
	Data   []byte
	// Admits is set, with Data, for a kind that decides whether new pods are admitted, and that is not rehearsed by itself.
	Admits *Kind
	// Spec is set beside a *Workload.
	Spec *WorkloadSpec
	// PriorityClass is set if it is one.
	PriorityClass *schedulingv1.PriorityClass
}

// WorkloadSpec is the spec of a Deployment or of a StatefulSet.
type WorkloadSpec struct {
	Replicas *int32                 `json:"replicas"`
	Template corev1.PodTemplateSpec `json:"template"`

	Strategy appsv1.DeploymentStrategy `json:"strategy"`

	VolumeClaimTemplates []metav1.PartialObjectMetadata `json:"volumeClaimTemplates"`
	PodManagementPolicy  appsv1.PodManagementPolicyType `json:"podManagementPolicy"`
	Ordinals             appsv1.StatefulSetOrdinals     `json:"ordinals"`
}

// applied are the kinds whose manifests have a Record.
var applied = []*Kind{DeploymentClues, StatefulSetClues, PDBs, HPAClues}

// NewManifest reads an object in JSON. It refuses one whose effect on a drain is not defined, as the API server would.
func NewManifest(group, kind string, data []byte) (*Manifest, error) {
	var head metav1.PartialObjectMetadata
	headErr := json.Unmarshal(data, &head)
	m := &Manifest{Group: group, Kind: kind, Key: Key{head.Namespace, head.Name}, Hook: head.Annotations["helm.sh/hook"] != ""}
	if k := ClueKind(group, kind); k == ServiceAccountClues || k == PriorityClassClues || k == LimitRangeClues {
		m.Admits = k
		m.Data = data
	}
	if group == schedulingv1.GroupName && kind == "PriorityClass" {
		return m, json.Unmarshal(data, &m.PriorityClass)
	}
	for _, k := range applied {
		switch {
		case k.Name != kind:
		case headErr != nil:
			return nil, headErr
		case head.APIVersion == "":
			return nil, errors.New("it has no apiVersion")
		case k.Group != group:
		case head.Name == "":
			return nil, errors.New("it has no metadata.name")
		default:
			return m, m.read(k, data)
		}
	}
	return m, nil
}

// AdmittingItem makes the record of a manifest that has Admits. It has none if the manifest cannot be read.
func (m *Manifest) AdmittingItem(namespace string) Item {
	item, _ := m.Admits.FromJSON(m.Data)
	if m.Admits.Namespaced {
		item.Namespace = namespace
	}
	switch r := item.Record.(type) {
	case *LimitRange:
		r.Key = item.Key
	case *Object:
		r.Key = item.Key
	}
	return item
}

func (m *Manifest) read(kind *Kind, data []byte) error {
	item, err := kind.With(NeedPlacement | NeedTemplates).CheckJSON(data)
	if err != nil {
		return err
	}
	m.Record = item.Record
	m.Data = data
	switch kind {
	case PDBs:
		return checkPDB(data)
	case HPAClues:
		return checkHPA(item.Record)
	}
	var o struct {
		Spec WorkloadSpec `json:"spec"`
	}
	if err := json.Unmarshal(data, &o); err != nil {
		return err
	}
	m.Spec = &o.Spec
	switch {
	case item.Record == nil:
		return errors.New("spec.template has no containers; give the whole object, and not a patch")
	case o.Spec.Replicas != nil && *o.Spec.Replicas < 0:
		return errors.New("spec.replicas is negative")
	case o.Spec.Strategy.RollingUpdate != nil:
		return checkCounts(o.Spec.Strategy.RollingUpdate.MaxSurge, o.Spec.Strategy.RollingUpdate.MaxUnavailable)
	}
	return nil
}

func checkPDB(data []byte) error {
	var o policyv1.PodDisruptionBudget
	if err := json.Unmarshal(data, &o); err != nil {
		return err
	}
	if o.Spec.MinAvailable != nil && o.Spec.MaxUnavailable != nil {
		return errors.New("it has both minAvailable and maxUnavailable")
	}
	if _, err := metav1.LabelSelectorAsSelector(o.Spec.Selector); err != nil {
		return fmt.Errorf("spec.selector: %w", err)
	}
	return checkCounts(o.Spec.MinAvailable, o.Spec.MaxUnavailable)
}

func checkHPA(record Record) error {
	hpa, ok := record.(*HPA)
	switch {
	case !ok:
		return errors.New("it has no spec.scaleTargetRef")
	case hpa.Max < max(hpa.Min, 1):
		return errors.New("spec.maxReplicas must be at least 1, and at least minReplicas")
	}
	return nil
}

func checkCounts(counts ...*intstr.IntOrString) error {
	for _, count := range counts {
		if count == nil {
			continue
		}
		n, err := intstr.GetScaledValueFromIntOrPercent(count, 100, true)
		if err != nil || n < 0 {
			return fmt.Errorf("%q is no count of pods; write a number without quotes, or a percentage", count.String())
		}
	}
	return nil
}
