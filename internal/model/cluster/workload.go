package cluster

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Workload is the record of a Deployment, StatefulSet or DaemonSet as a clue.
type Workload struct {
	Meta
	Kind                          string
	ServiceAccount, PriorityClass string
	// PodAnnotations are those of its template that a pod's record would keep.
	PodLabels, PodAnnotations Labels
	// ManagedBy is what would undo a change to it, or nil.
	ManagedBy *Package
	// Programs are its containers' names, and the last parts of their commands and images. A client's field manager is usually one of them.
	Programs []string
	// Images are the last parts of its images alone. Drivers are the CSI drivers that it names.
	Images, Drivers []string
	Packages        []Package
	// Replicas is how many pods it should have. ReadyReplicas is from its status.
	Replicas, ReadyReplicas int32
	// Parallel is true of a StatefulSet that creates its pods in any order. FirstOrdinal is the number of its first pod.
	Parallel     bool
	FirstOrdinal int32
	// RolledOut is true if all of a Deployment's pods have its present template. FailedCreate is why it cannot create one more, or "".
	RolledOut    bool
	FailedCreate string
	// Revision is set only with NeedPlacement, and is usually nil.
	Revision *Revision
	// Template is set only with NeedTemplates.
	Template *Template
}

func newWorkload(kind string, o *metav1.ObjectMeta, template *corev1.PodTemplateSpec, replicas *int32, ready int32) Record {
	spec := &template.Spec
	if len(spec.Containers) == 0 {
		// Only its metadata was saved, which says nothing of its state.
		return nil
	}
	w := &Workload{
		Meta: newMeta(o), Kind: kind, ServiceAccount: cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount, "default"),
		PodLabels: NewLabels(template.Labels), Packages: packagesOf(o), Replicas: 1, ReadyReplicas: ready,
		PodAnnotations: selectLabels(template.Annotations, PodAnnotations), ManagedBy: managedBy(o), PriorityClass: spec.PriorityClassName,
	}
	if replicas != nil {
		w.Replicas = *replicas
	}
	for i := range spec.Containers {
		w.addContainer(&spec.Containers[i])
	}
	for i := range spec.Volumes {
		if host := spec.Volumes[i].HostPath; host != nil {
			w.addDriver(host.Path)
		}
	}
	return w
}

func (w *Workload) addContainer(c *corev1.Container) {
	image, _, _ := strings.Cut(c.Image, "@")
	image, _, _ = strings.Cut(path.Base(image), ":")
	w.Images = appendName(w.Images, image)
	w.Programs = appendName(appendName(w.Programs, image), c.Name)
	words := slices.Concat(c.Command, c.Args)
	// Without a command, the first argument is one if it is a path. Any other may be a secret.
	if len(c.Command) > 0 || (len(words) > 0 && strings.HasPrefix(words[0], "/")) {
		program, _, _ := strings.Cut(words[0], " ")
		w.Programs = appendName(w.Programs, path.Base(program))
	}
	for _, word := range words {
		w.addDriver(word)
	}
	for _, variable := range c.Env {
		w.addDriver(variable.Name + "=" + variable.Value)
	}
}

// driverPattern finds a CSI driver's name in a flag or a variable that sets it, or in the path of its socket.
var driverPattern = regexp.MustCompile(`(?i)(?:driver[-_]?name=|/plugins/)([a-z0-9-]+(?:\.[a-z0-9-]+)+)(?:/|$)`)

func (w *Workload) addDriver(text string) {
	if !strings.Contains(text, ".") {
		return
	}
	m := driverPattern.FindStringSubmatch(text)
	// The kubelet keeps the mounts of all drivers under plugins/kubernetes.io.
	if m != nil && m[1] != "kubernetes.io" && !strings.HasSuffix(m[1], ".sock") {
		w.Drivers = appendName(w.Drivers, m[1])
	}
}

func appendName(names []string, name string) []string {
	if name == "" || name == "." || slices.Contains(names, name) {
		return names
	}
	return append(names, strings.Clone(name))
}

func newDeployment(o *appsv1.Deployment) Record {
	record := newWorkload("Deployment", &o.ObjectMeta, &o.Spec.Template, o.Spec.Replicas, o.Status.ReadyReplicas)
	if w, ok := record.(*Workload); ok {
		w.RolledOut = o.Status.UpdatedReplicas == o.Status.Replicas
		for i := range o.Status.Conditions {
			if c := &o.Status.Conditions[i]; c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue && c.Reason == "FailedCreate" {
				w.FailedCreate = clip(c.Message)
			}
		}
	}
	return record
}

func newStatefulSet(o *appsv1.StatefulSet) Record {
	record := newWorkload("StatefulSet", &o.ObjectMeta, &o.Spec.Template, o.Spec.Replicas, o.Status.ReadyReplicas)
	if w, ok := record.(*Workload); ok {
		w.Parallel = o.Spec.PodManagementPolicy == appsv1.ParallelPodManagement
		w.FirstOrdinal = cmp.Or(o.Spec.Ordinals, &appsv1.StatefulSetOrdinals{}).Start
	}
	return record
}

func newDaemonSetWorkload(o *appsv1.DaemonSet) Record {
	return newWorkload("DaemonSet", &o.ObjectMeta, &o.Spec.Template, &o.Status.DesiredNumberScheduled, o.Status.NumberReady)
}

// ServiceSelector is the record of a Service as a clue.
type ServiceSelector struct {
	Meta
	Selector Labels
}

func newServiceSelector(o *corev1.Service) Record {
	return &ServiceSelector{Meta{Key: Key{o.Namespace, o.Name}}, NewLabels(o.Spec.Selector)}
}

// Package is the Helm release, the OLM operator or the owner that installed an object.
type Package struct {
	// Type is "Helm release", "OLM operator", or the kind of an owner.
	Type string
	// Group is the API group of an owner.
	Group string
	// The namespace is empty for an owner, and for an OLM extension.
	Key
	// Prunes is set only in a ManagedBy.
	Prunes Pruning
}

func (p Package) String() string { return p.Type + " " + p.Key.String() }

const (
	helmRelease = "Helm release"
	olmOperator = "OLM operator"

	helmReleaseAnnotation = "meta.helm.sh/release-name"
)

func packagesOf(o *metav1.ObjectMeta) []Package {
	var packages []Package
	if name := o.Annotations[helmReleaseAnnotation]; name != "" {
		packages = append(packages, Package{Type: helmRelease, Key: Key{o.Annotations["meta.helm.sh/release-namespace"], name}})
	}
	if name := o.Labels["olm.operatorframework.io/owner-name"]; name != "" {
		packages = append(packages, Package{Type: olmOperator, Key: Key{Name: name}})
	}
	if name := o.Labels["olm.owner"]; name != "" && o.Labels["olm.owner.kind"] == "ClusterServiceVersion" {
		packages = append(packages, Package{Type: olmOperator, Key: Key{o.Labels["olm.owner.namespace"], name}})
	}
	for key, value := range o.Annotations {
		if namespace, name, ok := strings.Cut(value, "/"); ok && strings.HasPrefix(key, "operatorframework.io/installed-alongside-") {
			packages = append(packages, Package{Type: olmOperator, Key: Key{namespace, name}})
		}
	}
	for key := range o.Labels {
		// The key ends in PACKAGE.NAMESPACE, and a namespace has no dot.
		if rest, ok := strings.CutPrefix(key, "operators.coreos.com/"); ok && strings.Contains(rest, ".") {
			dot := strings.LastIndex(rest, ".")
			packages = append(packages, Package{Type: olmOperator, Key: Key{rest[dot+1:], rest[:dot]}})
		}
	}
	if owner := metav1.GetControllerOfNoCopy(o); owner != nil && len(packages) == 0 {
		group, _, _ := strings.Cut(owner.APIVersion, "/")
		packages = append(packages, Package{Type: owner.Kind, Group: group, Key: Key{Name: owner.Name}})
	}
	slices.SortFunc(packages, func(a, b Package) int { return cmp.Or(strings.Compare(a.Type, b.Type), a.Compare(b.Key)) })
	return packages
}
