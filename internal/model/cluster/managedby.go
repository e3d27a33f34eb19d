package cluster

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// managedBy returns what would undo a change to an object, or nil. Of several, it is the one whose source people edit:
// Flux and Argo CD run Helm, and an operator copies the labels of its own object.
func managedBy(o *metav1.ObjectMeta) *Package {
	if owner := metav1.GetControllerOfNoCopy(o); owner != nil {
		return &Package{Type: owner.Kind, Key: Key{o.Namespace, owner.Name}}
	}
	p := deployerOf(o)
	switch {
	case p == nil || p.Type == olmOperator || o.Annotations["helm.sh/resource-policy"] == "keep":
	case o.Annotations[helmReleaseAnnotation] != "":
		p.Prunes = AlwaysPrunes
	default:
		p.Prunes = MayPrune
	}
	return p
}

// Pruning says whether an object is deleted once its source no longer has it.
type Pruning uint8

// Helm always prunes. For Argo CD and Flux it is a setting.
const (
	NeverPrunes Pruning = iota
	MayPrune
	AlwaysPrunes
)

func deployerOf(o *metav1.ObjectMeta) *Package {
	if application := applicationOf(o); application != "" {
		namespace, name, qualified := strings.Cut(application, "_")
		if !qualified {
			return &Package{Type: "Argo CD Application", Key: Key{Name: application}}
		}
		return &Package{Type: "Argo CD Application", Key: Key{namespace, name}}
	}
	for _, flux := range []struct{ kind, prefix string }{
		{"Flux HelmRelease", "helm.toolkit.fluxcd.io/"}, {"Flux Kustomization", "kustomize.toolkit.fluxcd.io/"},
	} {
		if name := o.Labels[flux.prefix+"name"]; name != "" {
			return &Package{Type: flux.kind, Key: Key{o.Labels[flux.prefix+"namespace"], name}}
		}
	}
	if packages := packagesOf(o); len(packages) > 0 {
		p := packages[0]
		p.Key = Key{clip(p.Namespace), clip(p.Name)}
		return &p
	}
	return nil
}

// applicationOf is the Argo CD Application that tracks an object: NAME, NAMESPACE_NAME or "".
func applicationOf(o *metav1.ObjectMeta) string {
	// The ID ends in the object's own name. Argo CD takes one that does not for a copy, and leaves that object alone.
	if id := o.Annotations["argocd.argoproj.io/tracking-id"]; strings.HasSuffix(id, "/"+o.Name) {
		application, _, _ := strings.Cut(id, ":")
		return clip(application)
	}
	if application := o.Labels["argocd.argoproj.io/instance"]; application != "" {
		return application
	}
	// Most charts set this label too, so it counts only if Argo CD has written the object.
	if slices.ContainsFunc(o.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "argocd-controller" }) {
		return o.Labels["app.kubernetes.io/instance"]
	}
	return ""
}

// ServiceAccount is the record of a ServiceAccount with NeedTemplates.
type ServiceAccount struct {
	Meta
	ManagedBy *Package
}

func newServiceAccount(o *metav1.PartialObjectMetadata) Record {
	return &ServiceAccount{Meta{Key: Key{o.Namespace, o.Name}}, managedBy(&o.ObjectMeta)}
}
