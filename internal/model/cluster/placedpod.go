package cluster

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// This file decodes pods for NeedPlacement. Their containers are costly to decode, and a list has
// the pods of a workload one after the other. So a pod takes its rules from a recent one, if they are alike.

var (
	neverReadOfPlacedPod = slices.Concat(neverReadOfPod, []string{
		"Spec.Containers.Env", "Spec.Containers.EnvFrom", "Spec.Containers.Args", "Spec.Containers.Command", "Spec.Containers.Image",
		"Spec.Containers.VolumeMounts", "Spec.Containers.LivenessProbe.ProbeHandler.Exec", "Spec.Containers.ReadinessProbe.ProbeHandler.Exec",
		"Spec.InitContainers.Env", "Spec.InitContainers.Args", "Spec.InitContainers.Command", "Spec.InitContainers.VolumeMounts",
	})
	unreadOfPlacedPod = fieldsOf[corev1.Pod](neverReadOfPlacedPod...)
	// unreadOfSibling is for a pod that takes its rules from another.
	unreadOfSibling = fieldsOf[corev1.Pod](slices.Concat(neverReadOfPod, onlyForPlacement, []string{"Spec.Tolerations"})...)
	// ownOfPod adds the fields in which the pods of one workload differ.
	ownOfPod = fieldsOf[corev1.Pod](slices.Concat(neverReadOfPlacedPod, []string{
		"ObjectMeta.Name", "ObjectMeta.UID", "ObjectMeta.ResourceVersion", "ObjectMeta.CreationTimestamp", "ObjectMeta.Labels", "ObjectMeta.Annotations",
		"Spec.NodeName", "Spec.Hostname", "Spec.Volumes.Name", "Spec.Volumes.VolumeSource.PersistentVolumeClaim.ClaimName",
		"Status.StartTime", "Status.Conditions", "Status.ContainerStatuses", "Status.InitContainerStatuses",
	})...)
)

func placedPodDecoder() decoder {
	d := protoDecoder(newPlacedPod)
	whole := d.proto
	recent := &recentPods{}
	pool := sync.Pool{New: func() any { return newSiblings(recent) }}
	d.proto = func(data []byte) (Item, error) {
		// A pod that is being resized needs the resources in its status.
		if bytes.Contains(data, []byte("PodResize")) {
			return whole(data)
		}
		s, _ := pool.Get().(*siblings)
		defer pool.Put(s)
		return s.decode(data)
	}
	return d
}

// example is the rules of a pod that had a node and needed no detail, with all that they were made from.
type example struct {
	// shared is the pod without ownOfPod, and extra the parts of those fields that the rules have.
	shared, extra string
	rules         unique.Handle[podRules]
}

// recentExamples is more than one, since several pages are read at once.
const recentExamples = 4

type recentPods struct {
	examples [recentExamples]atomic.Pointer[example]
	added    atomic.Uint32
}

func (r *recentPods) add(e *example) { r.examples[r.added.Add(1)%recentExamples].Store(e) }

func (r *recentPods) find(shared []byte) *example {
	newest := r.added.Load()
	for i := range uint32(recentExamples) {
		// The newest is first, since an older one may differ in its extra.
		if e := r.examples[(newest-i)%recentExamples].Load(); e != nil && e.shared == string(shared) {
			return e
		}
	}
	return nil
}

// siblings decodes one pod at a time.
type siblings struct {
	recent *recentPods
	// quick gives no record unless the pod is like the example.
	quick, slow func(data []byte) (Item, error)
	// These are of the current pod.
	shared  []byte
	example *example
}

func newSiblings(recent *recentPods) *siblings {
	s := &siblings{recent: recent}
	s.quick = prunedDecoder(s.likeExample, unreadOfSibling, resetPod).proto
	s.slow = prunedDecoder(s.newExample, unreadOfPlacedPod, resetPod).proto
	return s
}

func (s *siblings) decode(data []byte) (Item, error) {
	s.shared = ownOfPod.prune(s.shared[:0], data)
	s.example = s.recent.find(s.shared)
	if s.example != nil {
		item, err := s.quick(data)
		if err != nil || item.Record != nil {
			return item, err
		}
	}
	return s.slow(data)
}

func isOrdinary(o *corev1.Pod) bool { return o.Spec.NodeName != "" && !needsDetail(o) }

func extraOf(o *corev1.Pod) string {
	extra := string(profilesOf(o)) + o.Annotations[defaultedAnnotation]
	for _, v := range volumeTypes(o.Spec.Volumes) {
		extra += separator + v.Name
	}
	return extra
}

func (s *siblings) likeExample(o *corev1.Pod) Record {
	if !isOrdinary(o) || extraOf(o) != s.example.extra {
		return nil
	}
	return placedPod(o, s.example.rules)
}

func (s *siblings) newExample(o *corev1.Pod) Record {
	p := NewPod(o)
	if isOrdinary(o) {
		s.recent.add(&example{string(s.shared), extraOf(o), p.shape.Value().rules})
	}
	return p
}
