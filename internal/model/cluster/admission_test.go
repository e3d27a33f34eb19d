package cluster

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

// A failure here means that Pod Security now checks a field that a record leaves out.
func TestPodSecurityJudgesARecordAsItsPod(t *testing.T) {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		t.Fatal(err)
	}
	check := func(pod *corev1.Pod) {
		t.Helper()
		kept := admissionOf(pod).Security().Pod()
		for _, version := range []api.Version{api.MajorMinorVersion(1, 18), api.LatestVersion()} {
			for _, level := range []api.Level{api.LevelBaseline, api.LevelRestricted} {
				failed := func(p *corev1.Pod) []string {
					return policy.AggregateCheckResults(evaluator.EvaluatePod(api.LevelVersion{Level: level, Version: version}, &p.ObjectMeta, &p.Spec)).ForbiddenReasons
				}
				if got, want := failed(kept), failed(pod); !slices.Equal(got, want) {
					t.Fatalf("%s %s: got %q, want %q", level, version, got, want)
				}
			}
		}
	}
	filler := randomObjects()
	for range 100 {
		pod := &corev1.Pod{}
		filler.Fill(&pod.Spec.Containers)
		filler.Fill(&pod.Spec.InitContainers)
		filler.Fill(&pod.Spec.SecurityContext)
		filler.Fill(&pod.Spec.HostNetwork)
		check(pod)
	}
	named := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}}}
	named.Annotations = map[string]string{corev1.SeccompContainerAnnotationKeyPrefix + "app": "unconfined"}
	check(named)
}
