// Package newpod makes the pod that the API server would admit for a template.
package newpod

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// Server is what admission would know.
type Server struct {
	// Snapshot has the pods, and Clues the LimitRanges.
	Snapshot, Clues *cluster.Snapshot
	// Manifests are applied with the template, and may have its PriorityClass.
	Manifests []*cluster.Manifest
}

// controllersLabels are on pods and not in their templates.
var controllersLabels = []string{appsv1.DefaultDeploymentUniqueLabelKey, appsv1.StatefulSetRevisionLabel, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel}

func labelsOf(p *cluster.Pod) map[string]string {
	labels := maps.Collect(p.Labels().All())
	for _, key := range controllersLabels {
		delete(labels, key)
	}
	return labels
}

// rulesOf leaves out what every pod gets without asking.
func rulesOf(p *cluster.Pod) *corev1.PodSpec {
	spec := p.Scheduling().Spec()
	spec.Priority = nil
	spec.PreemptionPolicy = nil
	spec.Tolerations = slices.DeleteFunc(spec.Tolerations, func(t corev1.Toleration) bool {
		return t.Effect == corev1.TaintEffectNoExecute && (t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable)
	})
	return spec
}

// Alike is true if a rehearsal cannot tell two pods apart but by their PVCs. Their images, for one, may differ.
func Alike(a, b *cluster.Pod) bool {
	x, y := a.Scheduling(), b.Scheduling()
	return x.Grace == y.Grace && x.PreStop == y.PreStop && x.Unmodelled == y.Unmodelled && x.Finalizer == y.Finalizer &&
		a.Admission() == b.Admission() && a.Is(cluster.UsesEmptyDir) == b.Is(cluster.UsesEmptyDir) &&
		maps.Equal(labelsOf(a), labelsOf(b)) && equality.Semantic.DeepEqual(rulesOf(a), rulesOf(b)) &&
		!slices.ContainsFunc(cluster.PodAnnotations, func(key string) bool { return a.Annotation(key) != b.Annotation(key) })
}

// Admit takes a pod as its controller submits it. An earlier pod of the workload, and that one's template, may be nil.
// doubt says what could not be worked out, or is "".
func (s Server) Admit(pod *corev1.Pod, earlier *cluster.Pod, old *cluster.Template) (next *cluster.Pod, doubt string) {
	for r := range cluster.In[*cluster.LimitRange](s.Clues, cluster.LimitRangeClues, pod.Namespace) {
		r.AddDefaults(pod)
	}
	if earlier != nil {
		inherit(pod, earlier, old)
	}
	mergeLabelKeys(pod)
	if class := pod.Spec.RuntimeClassName; class != nil && *class != "" && (earlier == nil || (old != nil && old.RuntimeClass != *class)) {
		doubt = "Its RuntimeClass " + *class + " may add to its requests and its node selector, and RuntimeClasses are not read."
	}
	if !s.setPriority(&pod.Spec, earlier) {
		doubt = "No pod has its PriorityClass " + pod.Spec.PriorityClassName + ", so its priority is unknown."
		if len(s.Manifests) > 0 {
			doubt += " Add the PriorityClass to the manifests."
		}
	}
	if pod.Spec.NodeName != "" {
		doubt = "Its template sets nodeName, which is not modelled."
	}
	next = cluster.NewPod(pod)
	if earlier != nil {
		next = next.Succeeding(earlier)
	}
	return next, doubt
}

// inherit gives a pod what admission has added to an earlier one, such as a sidecar. Without that one's template, only containers are taken to be added.
func inherit(pod *corev1.Pod, earlier *cluster.Pod, old *cluster.Template) {
	has, asked := &earlier.Admission().Pod().Spec, &corev1.PodSpec{}
	if old != nil {
		asked = &old.Pod.Admission().Pod().Spec
	}
	own := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers, asked.InitContainers, asked.Containers)
	isOwn := func(c corev1.Container) bool {
		return slices.ContainsFunc(own, func(other corev1.Container) bool { return other.Name == c.Name })
	}
	pod.Spec.InitContainers = append(pod.Spec.InitContainers, slices.DeleteFunc(has.InitContainers, isOwn)...)
	pod.Spec.Containers = append(pod.Spec.Containers, slices.DeleteFunc(has.Containers, isOwn)...)
	if pod.Spec.RuntimeClassName != nil {
		pod.Spec.Overhead = has.Overhead
	}
	if old == nil {
		return
	}
	has, asked = rulesOf(earlier), rulesOf(old.Pod)
	pod.Labels = withAdded(pod.Labels, labelsOf(earlier), labelsOf(old.Pod))
	pod.Spec.NodeSelector = withAdded(pod.Spec.NodeSelector, has.NodeSelector, asked.NodeSelector)
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, addedTolerations(has, asked)...)
	if asked.Affinity == nil {
		pod.Spec.Affinity = cmp.Or(pod.Spec.Affinity, has.Affinity)
	}
	if old.Pod.Admission().PriorityClass() == "" {
		// It is the cluster's default.
		pod.Spec.PriorityClassName = cmp.Or(pod.Spec.PriorityClassName, earlier.Admission().PriorityClass())
	}
}

// addedTolerations are those that a pod has and a template does not ask for.
func addedTolerations(has, asked *corev1.PodSpec) []corev1.Toleration {
	return slices.DeleteFunc(slices.Clone(has.Tolerations), func(t corev1.Toleration) bool {
		return slices.ContainsFunc(asked.Tolerations, func(other corev1.Toleration) bool { return other.MatchToleration(&t) })
	})
}

// withAdded returns own, with the keys that a pod has and its template did not ask for.
func withAdded(own, has, asked map[string]string) map[string]string {
	all := map[string]string{}
	for key, value := range has {
		if _, wasAsked := asked[key]; !wasAsked {
			all[key] = value
		}
	}
	maps.Copy(all, own)
	return all
}

// mergeLabelKeys puts the matchLabelKeys and mismatchLabelKeys of a pod's affinity into its selectors, as the API server does.
func mergeLabelKeys(pod *corev1.Pod) {
	affinity := cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
	terms := slices.Concat(
		cmp.Or(affinity.PodAffinity, &corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution,
		cmp.Or(affinity.PodAntiAffinity, &corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution)
	merge := func(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator) {
		for _, key := range keys {
			if value, has := pod.Labels[key]; has && selector != nil {
				selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
			}
		}
	}
	for _, t := range terms {
		merge(t.LabelSelector, t.MatchLabelKeys, metav1.LabelSelectorOpIn)
		merge(t.LabelSelector, t.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
	}
}

// systemPriorities are the classes that every cluster has.
var systemPriorities = map[string]int32{"": 0, "system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

// setPriority looks for the pod's PriorityClass in the manifests and in other pods. It reports whether it was found.
func (s Server) setPriority(spec *corev1.PodSpec, earlier *cluster.Pod) bool {
	if priority, known := systemPriorities[spec.PriorityClassName]; known {
		spec.Priority = &priority
		return true
	}
	for _, m := range s.Manifests {
		if class := m.PriorityClass; class != nil && class.Name == spec.PriorityClassName {
			spec.Priority = &class.Value
			spec.PreemptionPolicy = class.PreemptionPolicy
			return true
		}
	}
	takeFrom := func(p *cluster.Pod) bool {
		if p == nil || p.Admission().PriorityClass() != spec.PriorityClassName {
			return false
		}
		other := p.Scheduling().Spec()
		spec.Priority = other.Priority
		spec.PreemptionPolicy = other.PreemptionPolicy
		return true
	}
	if takeFrom(earlier) {
		return true
	}
	for p := range cluster.All[*cluster.Pod](s.Snapshot, cluster.Pods) {
		if takeFrom(p) {
			return true
		}
	}
	return false
}
