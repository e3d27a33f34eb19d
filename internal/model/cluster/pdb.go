package cluster

import (
	"strings"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
)

// PDB is the record of a PodDisruptionBudget.
type PDB struct {
	Meta
	Labels   Labels
	Selector labels.Selector
	// OwnerKind is the kind of its first owner.
	OwnerKind string
	// ManagedBy is what would undo a change to it, or nil.
	ManagedBy *Package
	// MinAvailable and MaxUnavailable are as written, or empty.
	MinAvailable, MaxUnavailable string
	// Since is when it last began or ceased to allow disruptions.
	Since time.Time
	// SyncError is the controller's message if it could not compute the status.
	SyncError string

	Allowed, Healthy, Desired, Expected int32
	// Disrupted counts evictions that the controller has not yet seen through.
	Disrupted int
	// Stale is true where the status is that of an earlier spec.
	Stale bool
	// EvictsUnhealthy is the AlwaysAllow policy.
	EvictsUnhealthy bool
}

// Limit is its minAvailable or its maxUnavailable, in words.
func (b *PDB) Limit() string {
	switch {
	case b.MinAvailable != "":
		return "minAvailable " + b.MinAvailable
	case b.MaxUnavailable != "":
		return "maxUnavailable " + b.MaxUnavailable
	}
	return "neither minAvailable nor maxUnavailable"
}

// CountsEveryPod is true if it expects the pods that it selects, and not the replicas of their owners.
func (b *PDB) CountsEveryPod() bool {
	return b.MinAvailable != "" && !strings.HasSuffix(b.MinAvailable, "%")
}

func newPDB(o *policyv1.PodDisruptionBudget) Record {
	b := &PDB{
		Meta:      newMeta(&o.ObjectMeta),
		Labels:    NewLabels(o.Labels),
		ManagedBy: managedBy(&o.ObjectMeta),
		Selector:  selectorOf(o.Spec.Selector),
		Allowed:   o.Status.DisruptionsAllowed,
		Healthy:   o.Status.CurrentHealthy,
		Desired:   o.Status.DesiredHealthy,
		Expected:  o.Status.ExpectedPods,
		Disrupted: len(o.Status.DisruptedPods),
		Stale:     o.Status.ObservedGeneration < o.Generation,
	}
	if len(o.OwnerReferences) > 0 {
		b.OwnerKind = o.OwnerReferences[0].Kind
	}
	if o.Spec.MinAvailable != nil {
		b.MinAvailable = o.Spec.MinAvailable.String()
	}
	if o.Spec.MaxUnavailable != nil {
		b.MaxUnavailable = o.Spec.MaxUnavailable.String()
	}
	if policy := o.Spec.UnhealthyPodEvictionPolicy; policy != nil {
		b.EvictsUnhealthy = *policy == policyv1.AlwaysAllow
	}
	if c := meta.FindStatusCondition(o.Status.Conditions, policyv1.DisruptionAllowedCondition); c != nil {
		b.Since = timeOf(&c.LastTransitionTime)
		if c.Reason == policyv1.SyncFailedReason {
			if b.SyncError = clip(c.Message); b.SyncError == "" {
				b.SyncError = c.Reason
			}
		}
	}
	return b
}
