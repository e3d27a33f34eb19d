//go:build servers

package rehearsal

import (
	"errors"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/teardown-exporter/teardown-exporter/internal/testing/testenv"
)

// rules each give a pool something besides scheduling rules. Their number has no factor in common with that of the features, so all pairs occur.
var rules = []func(*builder){
	withSlowPods,
	withPriorities,
	func(b *builder) { b.withQuota(0) },
	func(b *builder) { b.withQuota(-1) },
	func(*builder) {},
	func(b *builder) { b.withPodSecurity("baseline") },
	func(b *builder) { b.withPodSecurity("restricted") },
	func(b *builder) { b.withPolicy("pods") },
	func(*builder) {},
	func(b *builder) { b.withPolicy("pods/eviction") },
	withPriorities,
	func(b *builder) { b.timeout = 10 * time.Minute },
	func(*builder) {},
}

func withPriorities(b *builder) {
	for _, w := range b.workloads {
		w.template.Spec.PriorityClassName = oneOf(b, "", "middle", "high")
	}
}

// withSlowPods makes every pod take longer to stop than the drainer waits.
func withSlowPods(b *builder) {
	b.timeout = 3 * time.Second
	for _, w := range b.workloads {
		w.template.Annotations[stopAnnotation] = "4s"
		w.template.Spec.TerminationGracePeriodSeconds = new(int64(5))
		w.template.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 4}}}
	}
}

// withQuota has room for this many more pods than there are.
func (p *pool) withQuota(room int) {
	p.refuses = room < 0
	p.restrict = func(w *world) error {
		quotas, pods := w.Client.CoreV1().ResourceQuotas(p.name), len(in[*corev1.Pod](w.pods, p.name))
		quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "pods"}, Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: count(pods + room)}}}
		if _, err := quotas.Create(w.ctx, quota, metav1.CreateOptions{}); err != nil {
			return err
		}
		return await("the quota is counted", func() bool {
			counted, err := quotas.Get(w.ctx, quota.Name, metav1.GetOptions{})
			return err == nil && counted.Status.Used.Pods().Value() == int64(pods)
		})
	}
}

// withDefaultsOverQuota gives new pods a limit for which the quota has no room.
func (p *pool) withDefaultsOverQuota() {
	p.refuses = true
	p.restrict = func(w *world) error {
		meta, core := metav1.ObjectMeta{Name: "memory"}, w.Client.CoreV1()
		item := corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, Default: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("512Mi")}}
		hard := corev1.ResourceList{corev1.ResourceLimitsMemory: resource.MustParse("256Mi")}
		return errors.Join(
			second(core.LimitRanges(p.name).Create(w.ctx, &corev1.LimitRange{ObjectMeta: meta, Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}}, metav1.CreateOptions{})),
			second(core.ResourceQuotas(p.name).Create(w.ctx, &corev1.ResourceQuota{ObjectMeta: meta, Spec: corev1.ResourceQuotaSpec{Hard: hard}}, metav1.CreateOptions{})),
			await("the quota refuses a pod", func() bool { return mentions(w.tryCreating(p), "exceeded quota") }))
	}
}

func (p *pool) withPodSecurity(level string) {
	p.refuses = true
	p.restrict = func(w *world) error {
		patch := fmt.Appendf(nil, `{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":%q}}}`, level)
		if _, err := w.Client.CoreV1().Namespaces().Patch(w.ctx, p.name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
		return await("Pod Security refuses a pod", func() bool { return mentions(w.tryCreating(p), "PodSecurity") })
	}
}

const policyKind = "ValidatingAdmissionPolicy"

// withPolicy refuses to create this resource in the pool's namespace.
func (p *pool) withPolicy(resource string) {
	p.refuses = resource == "pods"
	p.restrict = func(w *world) error {
		meta, client := metav1.ObjectMeta{Name: p.name}, w.Client.AdmissionregistrationV1()
		rule := deadWebhook("", "", "", resource, admissionv1.Create).Webhooks[0].Rules[0]
		policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: rule}}},
			Validations:      []admissionv1.Validation{{Expression: fmt.Sprintf("request.namespace != %q", p.name)}},
		}}
		binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: p.name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		}}
		return errors.Join(
			second(client.ValidatingAdmissionPolicies().Create(w.ctx, policy, metav1.CreateOptions{})),
			second(client.ValidatingAdmissionPolicyBindings().Create(w.ctx, binding, metav1.CreateOptions{})),
			await("the policy refuses", func() bool { return w.policyRefuses(p) }))
	}
}

var dryRun = []string{metav1.DryRunAll}

// tryCreating asks for a pod that no level of Pod Security but privileged allows.
func (w *world) tryCreating(p *pool) error {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Spec: corev1.PodSpec{HostPID: true, Containers: []corev1.Container{{Name: "main", Image: "app"}}}}
	return second(w.Client.CoreV1().Pods(p.name).Create(w.ctx, pod, metav1.CreateOptions{DryRun: dryRun}))
}

func (w *world) policyRefuses(p *pool) bool {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: "probe", Namespace: p.name}, DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun}}
	return mentions(errors.Join(w.tryCreating(p), w.Client.CoreV1().Pods(p.name).EvictV1(w.ctx, eviction)), policyKind)
}

func mentions(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }

func await(what string, holds func() bool) error {
	for deadline := time.Now().Add(testenv.Timeout); !holds(); time.Sleep(300 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("it never happens that " + what)
		}
	}
	return nil
}
