package cluster

import (
	"bytes"
	"slices"
	"sync"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// This file decodes pods for NeedPlacement. Their containers are costly to decode, and a list has
// the pods of a workload one after the other. So a pod takes its rules from the one before it, if they are alike.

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
	d := prunedDecoder(newPlacedPod, unreadOfPlacedPod, resetPod)
	pruned := d.proto
	whole := protoDecoder(newPlacedPod).proto
	pool := sync.Pool{New: func() any { return newSiblings(pruned) }}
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

// siblings remembers the rules of the last pod that had a node and needed no detail.
type siblings struct {
	// quick gives no record unless the pod is like the last one.
	quick, slow func(data []byte) (Item, error)
	// last and current are all that the rules of those two pods are made from.
	last, current []byte
	rules         unique.Handle[podRules]
}

func newSiblings(slow func(data []byte) (Item, error)) *siblings {
	s := &siblings{slow: slow}
	s.quick = prunedDecoder(s.likeLast, unreadOfSibling, resetPod).proto
	return s
}

func (s *siblings) decode(data []byte) (Item, error) {
	s.current = ownOfPod.prune(s.current[:0], data)
	item, err := s.quick(data)
	if err != nil || item.Record != nil {
		return item, err
	}
	item, err = s.slow(data)
	if p, ok := item.Record.(*Pod); ok && len(s.current) > 0 {
		s.last = append(s.last[:0], s.current...)
		s.rules = p.shape.Value().rules
	}
	return item, err
}

func (s *siblings) likeLast(o *corev1.Pod) Record {
	if o.Spec.NodeName == "" || needsDetail(o) {
		s.current = s.current[:0]
		return nil
	}
	// The rules have these parts of the pod's own fields.
	s.current = append(s.current, profilesOf(o)...)
	s.current = append(s.current, o.Annotations[defaultedAnnotation]...)
	for _, v := range volumeTypes(o.Spec.Volumes) {
		s.current = append(s.current, separator+v.Name...)
	}
	if !bytes.Equal(s.current, s.last) {
		return nil
	}
	return placedPod(o, s.rules)
}
