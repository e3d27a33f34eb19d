//go:build servers

package rehearsal

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/testenv"
)

// rising has a CPU amount, or none, for each of some settings. They are in the order that the API server demands.
func rising(r *rand.Rand, settings int) []corev1.ResourceList {
	lists, milli := make([]corev1.ResourceList, settings), 100
	for i := range lists {
		milli += 100 * r.IntN(3)
		if r.IntN(2) == 0 {
			lists[i] = cpu(milli)
		}
	}
	return lists
}

func randomTemplate(r *rand.Rand, namespace string) *corev1.Pod {
	container := func(name string) corev1.Container {
		amounts := rising(r, 2)
		return corev1.Container{Name: name, Image: "app", Resources: corev1.ResourceRequirements{Requests: amounts[0], Limits: amounts[1]}}
	}
	owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "app", UID: "app", Controller: new(true)}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "app-", OwnerReferences: []metav1.OwnerReference{owner}},
		Spec:       corev1.PodSpec{NodeName: "pool-0", ServiceAccountName: "app", Containers: []corev1.Container{container("main")}},
	}
	switch r.IntN(3) {
	case 0:
		pod.Spec.Containers = append(pod.Spec.Containers, container("side"))
	case 1:
		pod.Spec.InitContainers = []corev1.Container{container("init")}
	}
	return pod
}

func randomLimit(r *rand.Rand) corev1.LimitRangeItem {
	amounts := rising(r, 4)
	switch r.IntN(5) {
	case 0:
		return corev1.LimitRangeItem{Type: corev1.LimitTypePod, Min: amounts[0], Max: amounts[3]}
	case 1:
		return corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, MaxLimitRequestRatio: cpu(1500), DefaultRequest: amounts[1], Default: amounts[2]}
	}
	return corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, Min: amounts[0], DefaultRequest: amounts[1], Default: amounts[2], Max: amounts[3]}
}

func (w *world) setLimit(namespace string, item corev1.LimitRangeItem) error {
	ranges := w.Client.CoreV1().LimitRanges(namespace)
	limit := &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "limits"}, Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}}
	err := second(ranges.Create(w.ctx, limit, metav1.CreateOptions{}))
	if apierrors.IsAlreadyExists(err) {
		return second(ranges.Update(w.ctx, limit, metav1.UpdateOptions{}))
	}
	return err
}

func (w *world) submit(pod *corev1.Pod) (*corev1.Pod, error) {
	return w.Client.CoreV1().Pods(pod.Namespace).Create(w.ctx, pod, metav1.CreateOptions{DryRun: dryRun})
}

// awaitLimits returns once admission has seen every LimitRange. It sees them in order, but may look a new one up before its turn.
func (w *world) awaitLimits(probe *corev1.Pod, marks ...int) (err error) {
	for _, milli := range marks {
		err = errors.Join(err, w.setLimit(probe.Namespace, corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, Default: cpu(milli)}),
			await("admission sees the LimitRanges", func() bool {
				admitted, err := w.submit(probe)
				return err == nil && admitted.Spec.Containers[0].Resources.Limits.Cpu().MilliValue() == int64(milli)
			}))
	}
	return err
}

// Pods are created, their namespaces' rules change, and the API server then judges their replacements.
func TestTheAPIServerRefusesTheReplacementsThatPreflightNames(t *testing.T) {
	t.Parallel()
	w := &world{Cluster: testenv.Start(t, testenv.Options{NoControllers: true, RealNode: true}), tb: t, ctx: t.Context()}
	r, core, check := rand.New(rand.NewPCG(1, 2)), w.Client.CoreV1(), func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	w.Apply(t, (&pool{name: "pool"}).addNode("0", 1_000_000), &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "old"}})
	templates := make([]*corev1.Pod, 100)
	for i := range templates {
		name := fmt.Sprint("team-", i)
		templates[i] = randomTemplate(r, name)
		check(second(core.Namespaces().Create(w.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})))
		check(second(core.ServiceAccounts(name).Create(w.ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "app"}}, metav1.CreateOptions{})))
		if i%2 == 0 {
			check(w.setLimit(name, corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, DefaultRequest: cpu(50), Default: cpu(2000)}))
		}
	}
	probe, losesAccount, losesClass, limited := templates[0], templates[1], templates[3], templates[4:]
	probe.Spec.Containers[0].Resources = corev1.ResourceRequirements{}
	losesClass.Spec.PriorityClassName = "old"
	check(w.awaitLimits(probe, 1001, 1002))
	check(await("admission sees the PriorityClass", func() bool { return second(w.submit(losesClass)) == nil }))
	for _, pod := range templates {
		check(second(core.Pods(pod.Namespace).Create(w.ctx, pod, metav1.CreateOptions{})))
	}

	check(core.ServiceAccounts(losesAccount.Namespace).Delete(w.ctx, "app", metav1.DeleteOptions{}))
	check(w.Client.SchedulingV1().PriorityClasses().Delete(w.ctx, "old", metav1.DeleteOptions{}))
	for _, pod := range limited {
		check(w.setLimit(pod.Namespace, randomLimit(r)))
	}
	check(w.awaitLimits(probe, 1003))
	check(await("admission misses both", func() bool { return second(w.submit(losesAccount)) != nil && second(w.submit(losesClass)) != nil }))

	a, err := w.preflight()
	check(err)
	refused := 0
	for _, pod := range templates {
		_, err := w.submit(pod)
		i := slices.IndexFunc(a.Nodes[0].Problems, func(p finding.Problem) bool { return p.Namespace == pod.Namespace && p.Cause == finding.NoReplacement })
		switch {
		case i < 0 && err != nil:
			t.Errorf("%s: preflight misses: %v", pod.Namespace, err)
		case i >= 0 && err == nil:
			t.Errorf("%s: the pod is admitted, and preflight says: %s", pod.Namespace, a.Nodes[0].Problems[i].Summary)
		case err != nil:
			refused++
		}
	}
	if refused < 20 || refused > 80 {
		t.Errorf("%d of %d pods are refused, which shows too little", refused, len(templates))
	}
	t.Logf("%d of %d pods are refused", refused, len(templates))
}
