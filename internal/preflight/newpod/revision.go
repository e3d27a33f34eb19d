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

// Revised is what a StatefulSet's pods become when they are created again from a template that they do not have yet.
type Revised struct {
	Pod *cluster.Pod
	// Exists is true if Pod is a real one. Otherwise no pod has the template yet.
	Exists bool
	// AtBest is set if the pods may be free to run on more nodes than Pod is.
	AtBest *cluster.Pod
	// Moves is true if the scheduler sees a difference from today's pods.
	Moves bool
	// Doubt says what could not be worked out, or is "".
	Doubt string
}

// Revise takes all the pods of a StatefulSet that has a Revision.
func (s Server) Revise(revision *cluster.Revision, pods []*cluster.Pod) *Revised {
	r := &Revised{}
	for _, p := range pods {
		if revision.Has(p) && (r.Pod == nil || p.Ready) {
			r.Pod = p
			r.Exists = true
		}
	}
	earlier := pods[max(slices.IndexFunc(pods, revision.Changes), 0)]
	if !r.Exists {
		worst := cluster.PodOf(revision.Template)
		worst.Namespace = earlier.Namespace()
		metav1.SetMetaDataLabel(&worst.ObjectMeta, appsv1.StatefulSetRevisionLabel, revision.Name)
		best := worst.DeepCopy()
		if assumeTheWorst(&worst.Spec, earlier) {
			best.Spec.Tolerations = append(best.Spec.Tolerations, rulesOf(earlier).Tolerations...)
			r.AtBest, _ = s.Admit(best, earlier, nil)
		}
		r.Pod, r.Doubt = s.Admit(worst, earlier, nil)
	}
	r.Moves = r.AtBest != nil || !equality.Semantic.DeepEqual(rulesOf(r.Pod), rulesOf(earlier))
	if revision.DependsOnOrder {
		r.AtBest = earlier
	}
	if feature := r.Pod.Scheduling().Unmodelled; feature != earlier.Scheduling().Unmodelled && feature != "" {
		r.Doubt = "It uses " + feature + ", which the rehearsal does not model."
	}
	for _, v := range revision.Template.Spec.Volumes {
		if claim := v.PersistentVolumeClaim; claim != nil && !earlier.UsesPVC(claim.ClaimName) && !earlier.UsesPVC(v.Name+"-"+earlier.Name) {
			r.Doubt = "It adds the PVC " + claim.ClaimName + ", which the rehearsal does not model."
		}
	}
	return r
}

// assumeTheWorst is for the rules that a pod has and its new template lacks. Admission may have added them, or the change may have removed them.
// It keeps those that close nodes to the pod, and not those that open them. It reports whether there were any.
func assumeTheWorst(spec *corev1.PodSpec, earlier *cluster.Pod) (guessed bool) {
	has := rulesOf(earlier)
	selector := withAdded(spec.NodeSelector, has.NodeSelector, nil)
	guessed = !maps.Equal(selector, spec.NodeSelector) || (spec.Affinity == nil && has.Affinity != nil)
	spec.NodeSelector = selector
	spec.Affinity = cmp.Or(spec.Affinity, has.Affinity)
	for _, t := range addedTolerations(has, spec) {
		if _, forResource := has.Containers[0].Resources.Requests[corev1.ResourceName(t.Key)]; forResource || t.Key == corev1.TaintNodeMemoryPressure {
			// The API server's own admission plugins add these.
			spec.Tolerations = append(spec.Tolerations, t)
		} else {
			guessed = true
		}
	}
	return guessed
}
