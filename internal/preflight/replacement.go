package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/admission"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/rehearsal"
)

// This file says whether the API server would admit the replacement of a pod.

// refusal is a reason why it would not.
type refusal struct {
	cause finding.Cause
	// certain is false if it only may refuse.
	certain bool
	// why is the rest of a sentence.
	why   string
	steps []finding.Step
}

// controllerKey names a pod's own controller.
type controllerKey struct{ namespace, kind, name string }

func controllerOf(p *cluster.Pod) controllerKey {
	kind, name := p.Controller()
	return controllerKey{p.Namespace(), kind, name}
}

// admissions remembers what has been worked out about replacements.
type admissions struct {
	policies *admission.Policies
	refusals map[cluster.Shape][]refusal
	// levels are those that Pod Security enforces, by namespace.
	levels map[*cluster.Namespace]api.LevelVersion
	// failedChecks are those of Pod Security, by what they read.
	failedChecks map[securityCheck][]string
	// newest is when each controller last got a pod admitted, by namespace.
	newest map[string]map[controllerKey]time.Time
}

func newAdmissions(s *cluster.Snapshot) admissions {
	return admissions{
		policies: admission.PoliciesOf(s), refusals: map[cluster.Shape][]refusal{}, levels: map[*cluster.Namespace]api.LevelVersion{},
		failedChecks: map[securityCheck][]string{}, newest: map[string]map[controllerKey]time.Time{},
	}
}

func (d *prediction) refusalsOf(p *cluster.Pod) []refusal {
	found, known := d.refusals[p.Shape()]
	if !known && controllerOf(p).kind != "" {
		found = slices.Concat(d.podSecurityRefusals(p), d.policyRefusals(p), d.unsetResourceRefusals(p))
		d.refusals[p.Shape()] = found
	}
	return found
}

// certainRefusal returns nil if there is none.
func (d *prediction) certainRefusal(p *cluster.Pod) *refusal {
	all := d.refusalsOf(p)
	if i := slices.IndexFunc(all, func(r refusal) bool { return r.certain }); i >= 0 {
		return &all[i]
	}
	return nil
}

// explainNewPod is for the fixes that need one more pod.
func (d *prediction) explainNewPod(b *advice.Builder, p *cluster.Pod) string {
	r := d.certainRefusal(p)
	if r == nil {
		return ""
	}
	b.Include(finding.Explanation{Steps: r.steps})
	b.Needed(r.steps[0])
	return sentence(r.why)
}

// admittedAfter reports whether a pod of the same controller was created after a rule's last change, and so has passed that rule.
func (d *prediction) admittedAfter(p *cluster.Pod, changed time.Time) bool {
	if d.newest[p.Namespace()] == nil {
		newest := map[controllerKey]time.Time{}
		for each := range cluster.In[*cluster.Pod](d.Snapshot, cluster.Pods, p.Namespace()) {
			if key := controllerOf(each); each.Created().After(newest[key]) {
				newest[key] = each.Created()
			}
		}
		d.newest[p.Namespace()] = newest
	}
	return !changed.IsZero() && d.newest[p.Namespace()][controllerOf(p)].After(changed)
}

// addRefusals notes them for the workload. The rehearsal shows whether a PDB then stops the drain.
func (d *prediction) addRefusals(result *nodeResult, p *cluster.Pod) {
	for _, r := range d.refusalsOf(p) {
		problem := finding.Problem{Outcome: finding.WouldOutage, Cause: r.cause, Root: workloadRoot(p), Steps: r.steps}
		problem.Summary = fmt.Sprintf("The evicted pods of %s would not be replaced: %s", nameOf(p), r.why)
		if !r.certain {
			problem.Outcome = finding.AtRisk
			problem.Summary = fmt.Sprintf("The evicted pods of %s may not be replaced: %s", nameOf(p), r.why)
		}
		result.add(problem, p)
	}
}

func (d *prediction) policyRefusals(p *cluster.Pod) (found []refusal) {
	for _, request := range replacementRequests(p) {
		for policy, certain := range d.policies.Refusing(request) {
			b := &advice.Builder{}
			switch {
			case certain:
				found = append(found, refusal{finding.PolicyRefuses, true, "ValidatingAdmissionPolicy " + policy.Name + " refuses them.", b.Changes(policy.Explain(b))})
			case !d.admittedAfter(p, policy.Changed()):
				b.SafeStep("Ask the API server, without creating anything. If it answers that the pod already exists, the policy has let it pass.",
					advice.KubectlOn("get", "pod", p.Key(), "-o", "json")+" | kubectl create --dry-run=server -f -")
				policy.Explain(b)
				why := "ValidatingAdmissionPolicy " + policy.Name + " applies to them, and none has been created since it last changed."
				found = append(found, refusal{finding.PolicyRefuses, false, why, b.Build().Steps})
			}
		}
	}
	return found
}

// addPolicies notes the policies on a pod's eviction, and on the call with which the kubelet removes it. It returns those that are certain to refuse.
func (d *prediction) addPolicies(result *nodeResult, p *cluster.Pod) (found []obstacle) {
	if d.policies.None() {
		return nil
	}
	evict := admission.PodRequest(admissionv1.Create, p)
	// Object selectors see the Eviction, which has no labels.
	evict.Subresource, evict.Name, evict.Labels = "eviction", p.Name, ""
	calls := []policyObstacle{{request: evict, what: "eviction"}}
	if !p.Terminal() {
		calls = append(calls, policyObstacle{request: admission.PodRequest(admissionv1.Delete, p), what: "removal"})
	}
	for _, o := range calls {
		for policy, certain := range d.policies.Refusing(o.request) {
			o.Policy = policy
			if certain {
				found = append(found, o)
				continue
			}
			b := &advice.Builder{}
			verb := []string{"drain", result.Node, "--ignore-daemonsets", "--delete-emptydir-data", "--force", "--timeout=30s"}
			if o.request.Operation == admissionv1.Delete {
				verb = []string{"delete", "pod", p.Name, "-n", p.Namespace(), "--as=system:node:" + result.Node, "--as-group=system:nodes"}
			}
			b.SafeStep("Ask the API server, without changing anything.", advice.Kubectl(append(verb, "--dry-run=server")...))
			policy.Explain(b)
			result.add(finding.Problem{
				Outcome: finding.AtRisk, Cause: finding.PolicyRefuses, Root: policy.Root(), Steps: b.Build().Steps,
				Summary: fmt.Sprintf("ValidatingAdmissionPolicy %s may refuse the %s of pods, and its answer cannot be known.", policy.Name, o.what),
			}, p)
		}
	}
	return found
}

// policyObstacle is a policy that refuses a call about a pod.
type policyObstacle struct {
	*admission.Policy
	request admission.Request
	what    string
}

func (policyObstacle) Cause() finding.Cause { return finding.PolicyRefuses }

func (o policyObstacle) Describe() string {
	return fmt.Sprintf("ValidatingAdmissionPolicy %s refuses the %s of pod %s/%s.", o.Name, o.what, o.request.Namespace, o.request.Name)
}

// unsetResourceRefusals finds the quotas that demand a request or a limit which the pod lacks, and which no LimitRange fills in.
func (d *prediction) unsetResourceRefusals(p *cluster.Pod) (found []refusal) {
	clues := d.Snapshot.Clues()
	for quota := range cluster.In[*cluster.Quota](clues, cluster.QuotaClues, p.Namespace()) {
		_, unset := p.Admission().Usage()
		var lacking []string
		for _, name := range unset {
			if _, demanded := quota.Hard[name]; demanded && quota.Counts(p.Admission()) && !d.hasDefault(p.Namespace(), name) {
				lacking = append(lacking, string(name))
			}
		}
		if len(lacking) > 0 {
			b := &advice.Builder{}
			b.SafeStep("Set "+advice.List(lacking)+" for each container in its template, or give the namespace a LimitRange with defaults.", "")
			why := fmt.Sprintf("ResourceQuota %s demands %s of every container, and they lack that.", quota.Key, advice.List(lacking))
			found = append(found, refusal{finding.QuotaRefuses, clues.IsComplete(cluster.LimitRangeClues, p.Namespace()), why, b.Build().Steps})
		}
	}
	return found
}

func (d *prediction) hasDefault(namespace string, name corev1.ResourceName) bool {
	for r := range cluster.In[*cluster.LimitRange](d.Snapshot.Clues(), cluster.LimitRangeClues, namespace) {
		if _, has := r.Defaults[name]; has {
			return true
		}
	}
	return false
}

// fullQuota is the refusal of a quota that has no room for a pod. Its step makes room for one more than there are now.
func fullQuota(quota *cluster.Quota, p *cluster.Pod) *refusal {
	b := &advice.Builder{}
	why := cmp.Or(admission.ExplainQuota(b, quota, p), fmt.Sprintf("ResourceQuota %s has no room once the other replacements are created.", quota.Key))
	b.SafeStep("See what uses the quota, and remove what is not needed.", advice.KubectlOn("describe", "resourcequota", quota.Key))
	return &refusal{finding.QuotaRefuses, true, why, b.Build().Steps}
}

// refusalIn returns the refusal behind a note about a replacement that was not created, or nil.
func (r reading) refusalIn(note rehearsal.Note) *refusal {
	if note.Quota != nil {
		return fullQuota(note.Quota, note.Refused)
	}
	return r.certainRefusal(note.Pod)
}

// overQuota is a replacement that is still not created when its node is back.
func (r reading) overQuota(note rehearsal.Note) finding.Problem {
	stalls := func(n rehearsal.Note) bool {
		return n.Kind == rehearsal.NoReplacement && n.Quota == note.Quota && n.PDB == note.PDB
	}
	if slices.ContainsFunc(r.seen.Notes, stalls) {
		return finding.Problem{}
	}
	full, verb := r.refusalIn(note), "would"
	if note.Runs < r.played.Runs {
		verb = "may"
	}
	return finding.Problem{
		Outcome: finding.WouldOutage, Cause: full.cause, Root: workloadRoot(note.Pod), Steps: full.steps,
		Summary: fmt.Sprintf("An evicted pod of %s %s not be replaced: %s", nameOf(note.Pod), verb, full.why),
	}
}
