package cluster

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// A failure here means that a pod's rules now depend on one of ownOfPod.
func TestAPodTakesOnlyEqualRulesFromAnother(t *testing.T) {
	filler := randomObjects()
	whole := protoDecoder(newPlacedPod).proto
	slowly, all := 0, 0
	s := newSiblings(&recentPods{})
	slow := s.slow
	s.slow = func(data []byte) (Item, error) {
		slowly++
		return slow(data)
	}
	check := func(pod *corev1.Pod, field string) {
		t.Helper()
		all++
		pod.DeletionTimestamp = nil
		pod.Status.Phase = corev1.PodRunning
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		data, err := pod.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		got, gotErr := s.decode(data)
		want, wantErr := whole(data)
		if gotErr != nil || wantErr != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("with another %s: got %+v (%v), want %+v (%v)", field, got.Record, gotErr, want.Record, wantErr)
		}
	}
	for range 3 {
		pod := &corev1.Pod{}
		filler.Fill(pod)
		check(pod, "pod")
		for _, part := range []reflect.Value{reflect.ValueOf(&pod.ObjectMeta), reflect.ValueOf(&pod.Spec), reflect.ValueOf(&pod.Status)} {
			for field, value := range part.Elem().Fields() {
				filler.Fill(value.Addr().Interface())
				check(pod, field.Name)
			}
		}
	}

	pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "a", Volumes: []corev1.Volume{{Name: "a", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{}}}}}}
	check(pod, "pod")
	pod.Annotations = map[string]string{corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix + "app": "unconfined"}
	check(pod, "profile")
	pod.Spec.Volumes[0].Name = "b"
	check(pod, "volume")
	pod.Annotations[defaultedAnnotation] = "LimitRanger plugin set: cpu limit for container app"
	check(pod, "default")
	check(&corev1.Pod{Spec: corev1.PodSpec{NodeName: "a"}}, "workload")
	before := slowly
	pod.Name = "b"
	pod.Spec.NodeName = "b"
	check(pod, "name")
	if slowly != before || slowly > all*9/10 {
		t.Errorf("%d of %d pods were decoded whole, and %d before the last", slowly, all, before)
	}
}
