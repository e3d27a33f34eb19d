package cluster

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// FinalizerManager says which field manager added a finalizer.
type FinalizerManager struct{ Finalizer, Manager string }

// FinalizerManagers reads them from an object's managedFields.
func FinalizerManagers(o *metav1.ObjectMeta) []FinalizerManager {
	if len(o.Finalizers) == 0 {
		return nil
	}
	var managers []FinalizerManager
	for _, entry := range o.ManagedFields {
		var fields struct {
			Metadata struct {
				Finalizers map[string]struct{} `json:"f:finalizers"`
			} `json:"f:metadata"`
		}
		if entry.FieldsV1 == nil || entry.Subresource != "" || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		for _, name := range o.Finalizers {
			m := FinalizerManager{name, entry.Manager}
			if _, has := fields.Metadata.Finalizers[`v:"`+name+`"`]; has && !slices.Contains(managers, m) {
				managers = append(managers, m)
			}
		}
	}
	return managers
}

// ManagersOf lists the field managers that added a finalizer to an object that is being deleted.
func (m Meta) ManagersOf(finalizer string) []string {
	if m.Deletion == nil {
		return nil
	}
	var names []string
	for _, each := range m.Deletion.Managers {
		if each.Finalizer == finalizer {
			names = append(names, each.Manager)
		}
	}
	return names
}

// appliedReplicas reports whether a workload's replicas come from its manifest, and not from someone who scaled it.
// A dump often has no managedFields. Then Helm is assumed to have set them, as nearly every chart does.
func appliedReplicas(o *metav1.ObjectMeta) bool {
	var last struct {
		Spec struct{ Replicas *int32 }
	}
	if json.Unmarshal([]byte(o.Annotations[corev1.LastAppliedConfigAnnotation]), &last) == nil {
		return last.Spec.Replicas != nil
	}
	if len(o.ManagedFields) == 0 {
		return o.Annotations[helmReleaseAnnotation] != ""
	}
	owners := slices.DeleteFunc(slices.Clone(o.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool {
		var fields struct {
			Spec struct {
				Replicas *struct{} `json:"f:replicas"`
			} `json:"f:spec"`
		}
		return entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil || fields.Spec.Replicas == nil
	})
	// A server-side apply leaves a field that another manager owns too.
	return len(owners) == 1 && (owners[0].Operation == metav1.ManagedFieldsOperationApply || owners[0].Manager == "helm")
}

func patchedByHelm(o *metav1.ObjectMeta) bool {
	return o.Annotations[helmReleaseAnnotation] != "" && !slices.ContainsFunc(o.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply
	})
}
