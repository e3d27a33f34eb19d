package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/support/prose"
)

// Request is some manifests to apply.
type Request struct {
	Manifests []*cluster.Manifest
	// Namespace is for the objects that name none. If it is empty, Home is, which the user did not choose.
	Namespace, Home string
}

// Check returns an error if there is nothing to rehearse, or if the manifests are for another namespace.
func (r Request) Check() error {
	if manifests := r.modelled(); len(manifests) > 0 {
		return r.checkNamespaces(inOrder(manifests))
	}
	kinds := prose.ListOf(r.Skipped(), len(r.Manifests), func(k finding.SkippedKind) string { return k.Resource })
	return fmt.Errorf("it has no Deployment, StatefulSet, PodDisruptionBudget or HorizontalPodAutoscaler, and these kinds are not modelled: %s", kinds)
}

// checkNamespaces finds a chart that was rendered without its namespace. It lets a chart put some of its objects elsewhere.
func (r Request) checkNamespaces(objects []object) error {
	if r.Namespace == "" {
		return r.checkWithoutNamespace()
	}
	wrong := slices.IndexFunc(objects, func(o object) bool { return o.Namespace == metav1.NamespaceDefault })
	if !slices.ContainsFunc(objects, func(o object) bool { return o.Namespace == r.Namespace }) {
		wrong = 0
	}
	if wrong < 0 || objects[wrong].Namespace == r.Namespace {
		return nil
	}
	o := objects[wrong]
	return fmt.Errorf("-n is %s, but %s %q names the namespace %q; if that is wrong, give helm template -n too, and otherwise give it as -n here", r.Namespace, o.kind, o.Name, o.Namespace)
}

// checkWithoutNamespace refuses to guess whether the objects that name none go with the others, as with Helm, or to the kubeconfig's.
func (r Request) checkWithoutNamespace() error {
	var named, unnamed *cluster.Manifest
	for _, m := range r.Manifests {
		switch {
		case m.Record == nil && (m.Admits == nil || !m.Admits.Namespaced):
		case m.Namespace == "":
			unnamed = m
		default:
			named = m
		}
	}
	if named == nil || unnamed == nil {
		return nil
	}
	return fmt.Errorf("%s %q names the namespace %q, and %s %q names none; say with -n which it is for", named.Kind, named.Name, named.Namespace, unnamed.Kind, unnamed.Name)
}

func (r Request) creates(namespace string) bool {
	return slices.ContainsFunc(r.Manifests, func(m *cluster.Manifest) bool { return m.Kind == cluster.Namespaces.Name && m.Name == namespace })
}

// The kinds, and the whole API groups, that have no part in a drain.
var (
	harmlessKinds  = []string{"ConfigMap", "Secret", "Service", "ServiceAccount", "CustomResourceDefinition.apiextensions.k8s.io"}
	harmlessGroups = []string{"rbac.authorization.k8s.io", "networking.k8s.io", "gateway.networking.k8s.io", "monitoring.coreos.com"}
)

// Skipped lists the kinds that are not modelled, by name.
func (r Request) Skipped() (kinds []finding.SkippedKind) {
	mayMatter := map[string]bool{}
	for _, m := range r.Manifests {
		if m.Record == nil && m.PriorityClass == nil {
			name := strings.TrimSuffix(m.Kind+"."+m.Group, ".")
			harmless := m.Hook || slices.Contains(harmlessKinds, name) || slices.Contains(harmlessGroups, m.Group)
			mayMatter[name] = mayMatter[name] || !harmless
		}
	}
	for _, name := range slices.Sorted(maps.Keys(mayMatter)) {
		kinds = append(kinds, finding.SkippedKind{Resource: name, MayMatter: mayMatter[name]})
	}
	return kinds
}

// object names a manifest's object, or the workload of a pod.
type object struct {
	kind string
	cluster.Key
}

// workloadAt takes KIND/NAME, as pods and HPAs give it.
func workloadAt(namespace, workload string) object {
	kind, name, _ := strings.Cut(workload, "/")
	return object{kind, cluster.Key{Namespace: namespace, Name: name}}
}

// modelled has the manifests that are rehearsed. Of two for one object, the later counts.
func (r Request) modelled() map[object]*cluster.Manifest {
	all := map[object]*cluster.Manifest{}
	for _, m := range r.Manifests {
		if m.Record != nil {
			all[object{m.Kind, cluster.Key{Namespace: r.namespaceOf(m), Name: m.Name}}] = m
		}
	}
	return all
}

func (r Request) namespaceOf(m *cluster.Manifest) string {
	return cmp.Or(m.Namespace, r.Namespace, r.Home)
}

func inOrder[T any](all map[object]T) []object {
	return slices.SortedFunc(maps.Keys(all), func(a, b object) int { return cmp.Or(a.Compare(b.Key), strings.Compare(a.kind, b.kind)) })
}
