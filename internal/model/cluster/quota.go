package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// QuotaClues say whether a namespace has room for one more pod.
var QuotaClues = clueKind("", "resourcequotas", "ResourceQuota", true, protoDecoder(newQuota))

// Quota is the record of a ResourceQuota.
type Quota struct {
	Meta
	Labels   Labels
	Packages []Package
	// ManagedBy is what would undo a change to it, or nil.
	ManagedBy *Package
	// Hard and Used are from its status, which is what the API server enforces.
	Hard, Used corev1.ResourceList

	scopes []corev1.ScopedResourceSelectorRequirement
}

func newQuota(o *corev1.ResourceQuota) Record {
	q := &Quota{
		Meta: newMeta(&o.ObjectMeta), Labels: NewLabels(o.Labels), Packages: packagesOf(&o.ObjectMeta), ManagedBy: managedBy(&o.ObjectMeta),
		Hard: o.Status.Hard, Used: o.Status.Used,
	}
	if len(q.Hard) == 0 && len(o.Spec.Hard) > 0 {
		// Its controller has not counted yet, or its status was not saved.
		return nil
	}
	for _, scope := range o.Spec.Scopes {
		q.scopes = append(q.scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if o.Spec.ScopeSelector != nil {
		q.scopes = append(q.scopes, o.Spec.ScopeSelector.MatchExpressions...)
	}
	return q
}

// Counts reports whether a pod is in all of the quota's scopes.
func (q *Quota) Counts(a Admission) bool {
	return !slices.ContainsFunc(q.scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !a.isIn(scope) })
}

func (a Admission) isIn(scope corev1.ScopedResourceSelectorRequirement) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return a.hasDeadline
	case corev1.ResourceQuotaScopeNotTerminating:
		return !a.hasDeadline
	case corev1.ResourceQuotaScopeBestEffort:
		return a.bestEffort
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !a.bestEffort
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return a.crossesNamespaces
	case corev1.ResourceQuotaScopePriorityClass:
		wanted := scope.Operator == corev1.ScopeSelectorOpIn || scope.Operator == corev1.ScopeSelectorOpExists
		return wanted == (a.priorityClass != "" && (len(scope.Values) == 0 || slices.Contains(scope.Values, a.priorityClass)))
	}
	return false
}
