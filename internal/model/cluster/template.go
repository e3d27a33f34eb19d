package cluster

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// This file makes the records of pods that do not exist yet.

// Template is what a rehearsal reads of a workload's pod template.
type Template struct {
	// Pod is made from it, with nothing that admission adds.
	Pod          *Pod
	RuntimeClass string
	// AppliedReplicas is true if the manifest that was last applied had replicas. One without them then removes the field.
	AppliedReplicas bool
	// PatchedByHelm is true if Helm removes such a field whoever has set it since, as it does without server-side apply.
	PatchedByHelm bool

	encoded []byte
}

func newDeploymentWithTemplate(o *appsv1.Deployment) Record {
	return withTemplate(newDeployment(o), &o.ObjectMeta, &o.Spec.Template)
}

func newStatefulSetWithTemplate(o *appsv1.StatefulSet) Record {
	return withTemplate(newPlacedStatefulSet(o), &o.ObjectMeta, &o.Spec.Template)
}

func withTemplate(record Record, o *metav1.ObjectMeta, t *corev1.PodTemplateSpec) Record {
	if w, ok := record.(*Workload); ok {
		w.Template = &Template{Pod: NewPod(PodOf(t)), AppliedReplicas: appliedReplicas(o), PatchedByHelm: patchedByHelm(o)}
		w.Template.encoded, _ = t.Marshal() // A template always encodes.
		if class := t.Spec.RuntimeClassName; class != nil {
			w.Template.RuntimeClass = *class
		}
	}
	return record
}

// Has reports whether it has all that a manifest's template sets. It may have more, from defaults and from other writers.
func (t *Template) Has(manifest *corev1.PodTemplateSpec) bool {
	var own corev1.PodTemplateSpec
	_ = own.Unmarshal(t.encoded) // It was made by Marshal.
	has, wanted := PodOf(&own), PodOf(manifest)
	for c := range containersOf(&wanted.Spec) {
		for other := range containersOf(&has.Spec) {
			if other.Name == c.Name && !runsAs(other, c) {
				return false
			}
		}
	}
	whole, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(has)
	part, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(wanted)
	return holds(whole, part)
}

// runsAs compares the fields in which order counts, and so does an empty value.
func runsAs(has, wanted *corev1.Container) bool {
	return slices.Equal(has.Command, wanted.Command) && slices.Equal(has.Args, wanted.Args) && !slices.ContainsFunc(wanted.Env, func(v corev1.EnvVar) bool {
		return !slices.ContainsFunc(has.Env, func(other corev1.EnvVar) bool { return other.Name == v.Name && other.Value == v.Value })
	})
}

func holds(whole, part any) bool {
	switch part := part.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for name, value := range part {
			if !holds(fields[name], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := whole.([]any)
		return !slices.ContainsFunc(part, func(value any) bool {
			return !slices.ContainsFunc(items, func(item any) bool { return holds(item, value) })
		})
	}
	return whole == part
}

// PodOf makes a pod from a template, with those of the API server's defaults that a record would show.
func PodOf(t *corev1.PodTemplateSpec) *corev1.Pod {
	t = t.DeepCopy()
	pod := &corev1.Pod{Spec: t.Spec}
	pod.Labels = t.Labels
	pod.Annotations = t.Annotations
	pod.Finalizers = t.Finalizers
	if pod.Spec.SecurityContext == nil {
		pod.Spec.SecurityContext = &corev1.PodSecurityContext{}
	}
	for i := range pod.Spec.Volumes {
		if v := &pod.Spec.Volumes[i]; v.VolumeSource == (corev1.VolumeSource{}) {
			v.EmptyDir = &corev1.EmptyDirVolumeSource{}
		}
	}
	for c := range containersOf(&pod.Spec) {
		roundUp(c.Resources.Limits)
		roundUp(c.Resources.Requests)
		requests := corev1.ResourceList{}
		maps.Copy(requests, c.Resources.Limits)
		maps.Copy(requests, c.Resources.Requests)
		c.Resources.Requests = requests
		for i := range c.Ports {
			port := &c.Ports[i]
			if port.Protocol == "" {
				port.Protocol = corev1.ProtocolTCP
			}
			if pod.Spec.HostNetwork && port.HostPort == 0 {
				port.HostPort = port.ContainerPort
			}
		}
	}
	return pod
}

func roundUp(list corev1.ResourceList) {
	for name, amount := range list {
		amount.RoundUp(resource.Milli)
		list[name] = amount
	}
}

// NewPod makes the record of a pod, as NeedPlacement does.
func NewPod(o *corev1.Pod) *Pod {
	p, _ := newPlacedPod(o).(*Pod)
	return p
}

// Sibling returns another pod of the same controller and template.
func (p *Pod) Sibling(name string, labels Labels, pvcs []string) *Pod {
	shape := p.shape.Value()
	shape.labels = labels
	shape.pvcs = ""
	if len(pvcs) > 0 {
		shape.pvcs = strings.Join(pvcs, separator) + separator
	}
	sibling := *p
	sibling.Name = name
	sibling.shape = unique.Make(shape)
	return &sibling
}

// Succeeding returns the pod with what an earlier pod shows about it: how long it takes to start and,
// if admission sees no difference between them, when it was last admitted.
func (p *Pod) Succeeding(earlier *Pod) *Pod {
	next := *p
	next.startup = earlier.startup
	if p.Admission() == earlier.Admission() {
		next.created = earlier.created
	}
	return &next
}

// Scheduled returns the pod as it is once it runs on a node. With "", it is unschedulable.
func (p *Pod) Scheduled(node string, ready bool, now time.Time) *Pod {
	placed := *p
	placed.node = unique.Make(node)
	placed.Phase = Running
	placed.Ready = ready
	placed.Detail = &PodDetail{Meta: Meta{Key: p.Key(), Created: p.Created()}, Started: now}
	if node == "" {
		placed.Phase = Pending
		placed.Detail.Scheduled = newCondition(corev1.ConditionFalse, corev1.PodReasonUnschedulable, "", now)
	}
	return &placed
}

// PriorityClass is the name of the pod's PriorityClass, or "".
func (a Admission) PriorityClass() string { return a.priorityClass }
