package cluster

import (
	"hash/fnv"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pod is the record of a pod. There is one for every pod in the cluster, so it
// is 64 bytes and shares whatever its siblings have in common.
type Pod struct {
	Name string
	// ID is a hash of the UID. It tells a pod from a later one of the same name.
	ID uint64
	// Detail is nil unless the pod is being deleted, has failed, shows why it is not Ready, or is a run that has not started.
	Detail *PodDetail
	shape  unique.Handle[podShape]
	node   unique.Handle[string]
	// created and finished are Unix seconds, or 0.
	created, finished uint32
	Phase             Phase
	Ready             bool
	// startup is set only with NeedPlacement.
	startup uint16
}

// podShape is what the pods of one workload have in common. The runtime frees
// an interned shape with the last pod that has it.
type podShape struct {
	namespace            string
	labels               Labels
	ownerKind, ownerName string
	pvcs                 string
	annotations          Labels
	// rules are interned on their own, since the pods of a StatefulSet each have a shape.
	rules  unique.Handle[podRules]
	traits Trait
	// hashLength is that of the template hash that ends the owner's name, if the owner is a Deployment's ReplicaSet.
	hashLength uint8
}

type podRules struct {
	tolerations tolerations
	// These are set only with NeedPlacement, and for a pod that is unschedulable.
	scheduling unique.Handle[Scheduling]
	admission  unique.Handle[Admission]
	// defaulted is the value of defaultedAnnotation.
	defaulted string
}

// Phase is a pod's phase.
type Phase uint8

// The phases. PhaseUnknown also stands for an empty status.
const (
	PhaseUnknown Phase = iota
	Pending
	Running
	Succeeded
	Failed
)

var phases = map[corev1.PodPhase]Phase{
	corev1.PodPending: Pending, corev1.PodRunning: Running, corev1.PodSucceeded: Succeeded, corev1.PodFailed: Failed,
}

// Trait is a yes-or-no fact about a pod.
type Trait uint8

// The traits.
const (
	Mirror Trait = 1 << iota
	UsesEmptyDir
	// Critical is either of the system priority classes.
	Critical
	// RunsOnce is a pod that ends when its work is done, and is not restarted.
	RunsOnce
)

// Namespace is the pod's namespace.
func (p *Pod) Namespace() string { return p.shape.Value().namespace }

// Key is the pod's namespace and name.
func (p *Pod) Key() Key { return Key{p.Namespace(), p.Name} }

// Node is empty until the pod is scheduled.
func (p *Pod) Node() string { return p.node.Value() }

// Labels are the pod's labels.
func (p *Pod) Labels() Labels { return p.shape.Value().labels }

// Shape is equal for pods that have the same namespace, controller, labels, PVCs and rules. It is a cheap key for a map.
type Shape unique.Handle[podShape]

// Shape is what the pod has in common with its siblings.
func (p *Pod) Shape() Shape { return Shape(p.shape) }

// IsLike is true of two pods of one controller that differ only in their names, nodes and times.
func (p *Pod) IsLike(other *Pod) bool {
	return p.shape == other.shape && p.shape.Value().ownerKind != "" && p.Phase == other.Phase && p.Ready == other.Ready && p.Detail == nil && other.Detail == nil
}

// Is reports whether the pod has a trait.
func (p *Pod) Is(t Trait) bool { return p.shape.Value().traits&t != 0 }

// Controller is the kind and name of the pod's controller, both empty for a bare pod.
func (p *Pod) Controller() (kind, name string) {
	shape := p.shape.Value()
	return shape.ownerKind, shape.ownerName
}

// Workload is the pod's top controller as KIND/NAME, as far as the pod itself shows.
func (p *Pod) Workload() string {
	kind, name := p.Controller()
	if kind == "" {
		return ""
	}
	if suffix := int(p.shape.Value().hashLength); suffix > 0 {
		return "Deployment/" + name[:len(name)-suffix-len("-")]
	}
	if kind == "ReplicationController" {
		if config := p.Labels().Get("deploymentconfig"); config != "" {
			return "DeploymentConfig/" + config
		}
	}
	return kind + "/" + name
}

// Ordinal is the number that ends the name of a StatefulSet's pod, or 0.
func (p *Pod) Ordinal() int {
	n, _ := strconv.Atoi(p.Name[strings.LastIndex(p.Name, "-")+1:])
	return n
}

// PVCs yields the names of the PVCs that the pod refers to.
func (p *Pod) PVCs() iter.Seq[string] {
	return strings.FieldsFuncSeq(p.shape.Value().pvcs, func(r rune) bool { return r == rune(separator[0]) })
}

// UsesPVC reports whether the pod refers to a PVC in its namespace.
func (p *Pod) UsesPVC(name string) bool { return slices.Contains(slices.Collect(p.PVCs()), name) }

const doNotDisrupt = "karpenter.sh/do-not-disrupt"

// PodAnnotations are the annotations that a pod's record keeps: the ways to opt out of eviction, and to accept what one does.
var PodAnnotations = []string{doNotDisrupt, "cluster-autoscaler.kubernetes.io/safe-to-evict", IgnoreAnnotation}

// Annotation returns the value of one of PodAnnotations, or "".
func (p *Pod) Annotation(key string) string { return p.shape.Value().annotations.Get(key) }

// Tolerates reports whether the pod tolerates a NoSchedule taint that has this key and no value.
func (p *Pod) Tolerates(key string) bool {
	return p.shape.Value().rules.Value().tolerations.tolerate(&corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
}

// Created is when the pod was created.
func (p *Pod) Created() time.Time { return fromUnix(p.created) }

// Finished is when the last of its containers ended, where that is known.
func (p *Pod) Finished() time.Time { return fromUnix(p.finished) }

// Terminal reports whether the pod succeeded or failed.
func (p *Pod) Terminal() bool { return p.Phase == Succeeded || p.Phase == Failed }

// Deleting reports whether the pod's deletion was asked for.
func (p *Pod) Deleting() bool { return p.Detail != nil && p.Detail.Deletion != nil }

// Metadata implements Record. The UID is there only where the pod has Detail.
func (p *Pod) Metadata() Meta {
	if p.Detail != nil {
		return p.Detail.Meta
	}
	return Meta{Key: p.Key(), Created: p.Created()}
}

func (p *Pod) key() Key             { return p.Key() }
func (p *Pod) needsDiagnosis() bool { return p.Deleting() || p.DeleteFailed() }
func (p *Pod) link() Key            { return Key{Name: p.Node()} }

func newPod(o *corev1.Pod) Record {
	if o.Spec.NodeName == "" && hasCondition(o, corev1.PodScheduled, corev1.ConditionFalse) {
		return newPlacedPod(o)
	}
	return podWithRules(o, unique.Make(podRules{tolerations: packTolerations(o.Spec.Tolerations)}))
}

func podWithRules(o *corev1.Pod, rules unique.Handle[podRules]) *Pod {
	id := fnv.New64a()
	id.Write([]byte(o.UID))
	p := &Pod{
		Name:     o.Name,
		ID:       id.Sum64(),
		shape:    unique.Make(shapeOf(o, rules)),
		node:     unique.Make(o.Spec.NodeName),
		created:  toUnix(timeOf(&o.CreationTimestamp)),
		finished: toUnix(lastFinish(o.Status.ContainerStatuses)),
		Phase:    phases[o.Status.Phase],
		Ready:    hasCondition(o, corev1.PodReady, corev1.ConditionTrue),
	}
	if needsDetail(o) {
		p.Detail = newPodDetail(o)
	}
	return p
}

func shapeOf(o *corev1.Pod, rules unique.Handle[podRules]) podShape {
	shape := podShape{
		namespace:   o.Namespace,
		labels:      NewLabels(o.Labels),
		annotations: selectLabels(o.Annotations, PodAnnotations),
		rules:       rules,
		traits:      traitsOf(o),
	}
	if owner := metav1.GetControllerOfNoCopy(o); owner != nil {
		shape.ownerKind, shape.ownerName = owner.Kind, owner.Name
		hash := o.Labels["pod-template-hash"]
		if n := len(hash); owner.Kind == "ReplicaSet" && n <= math.MaxUint8 && strings.HasSuffix(owner.Name, "-"+hash) {
			shape.hashLength = uint8(n)
		}
	}
	for i := range o.Spec.Volumes {
		if pvc := pvcOf(o, &o.Spec.Volumes[i]); pvc != "" {
			shape.pvcs += pvc + separator
		}
	}
	return shape
}

func traitsOf(o *corev1.Pod) Trait {
	var traits Trait
	set := func(t Trait, has bool) {
		if has {
			traits |= t
		}
	}
	_, mirror := o.Annotations[corev1.MirrorPodAnnotationKey]
	set(Mirror, mirror)
	set(RunsOnce, runsOnce(o))
	set(Critical, o.Spec.PriorityClassName == "system-cluster-critical" || o.Spec.PriorityClassName == "system-node-critical")
	for i := range o.Spec.Volumes {
		set(UsesEmptyDir, o.Spec.Volumes[i].EmptyDir != nil)
	}
	return traits
}

func pvcOf(o *corev1.Pod, volume *corev1.Volume) string {
	switch {
	case volume.PersistentVolumeClaim != nil:
		return volume.PersistentVolumeClaim.ClaimName
	case volume.Ephemeral != nil:
		return o.Name + "-" + volume.Name
	}
	return ""
}

func podCondition(o *corev1.Pod, conditionType corev1.PodConditionType) Condition {
	for i := range o.Status.Conditions {
		if c := &o.Status.Conditions[i]; c.Type == conditionType {
			return newCondition(c.Status, c.Reason, c.Message, timeOf(&c.LastTransitionTime))
		}
	}
	return Condition{}
}

// hasCondition does not read the message, so it is cheap enough to ask of every pod.
func hasCondition(o *corev1.Pod, conditionType corev1.PodConditionType, status corev1.ConditionStatus) bool {
	for i := range o.Status.Conditions {
		if c := &o.Status.Conditions[i]; c.Type == conditionType {
			return c.Status == status
		}
	}
	return false
}

func lastFinish(containers []corev1.ContainerStatus) time.Time {
	var last time.Time
	for i := range containers {
		if ended := containers[i].State.Terminated; ended != nil && timeOf(&ended.FinishedAt).After(last) {
			last = timeOf(&ended.FinishedAt)
		}
	}
	return last
}

func toUnix(t time.Time) uint32 {
	if t.IsZero() {
		return 0
	}
	return uint32(t.Unix()) //nolint:gosec // Unsigned seconds last until 2106.
}

func fromUnix(seconds uint32) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0).UTC()
}
