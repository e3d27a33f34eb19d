package preflight

import (
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/pod-security-admission/api"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/admission"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/newpod"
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

func (r refusal) isCertain() bool { return r.certain }

// problem is what it does to a pod's workload, if no PDB stops the drain.
func (r refusal) problem(p *cluster.Pod) finding.Problem {
	outcome, verb := finding.WouldOutage, "would"
	if !r.certain {
		outcome, verb = finding.AtRisk, "may"
	}
	return finding.Problem{
		Outcome: outcome, Cause: r.cause, Root: workloadRoot(p), Steps: r.steps,
		Summary: fmt.Sprintf("The evicted pods of %s %s not be replaced: %s", nameOf(p), verb, r.why),
	}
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
	// replacedQuotas has the answers of onceReplaced.
	replacedQuotas map[*cluster.Quota]*cluster.Quota
	// firstGaps has the first ordinal for which each StatefulSet has no pod.
	firstGaps map[*cluster.Workload]int
	// revisions has what the pods of each StatefulSet become.
	revisions map[*cluster.Workload]*newpod.Revised
	// newest is when each controller last got a pod admitted, by namespace.
	newest map[string]map[controllerKey]time.Time
}

func newAdmissions(s *cluster.Snapshot) admissions {
	return admissions{
		policies: admission.PoliciesOf(s), refusals: map[cluster.Shape][]refusal{}, levels: map[*cluster.Namespace]api.LevelVersion{},
		failedChecks: map[securityCheck][]string{}, replacedQuotas: map[*cluster.Quota]*cluster.Quota{},
		revisions: map[*cluster.Workload]*newpod.Revised{},
		firstGaps: map[*cluster.Workload]int{}, newest: map[string]map[controllerKey]time.Time{},
	}
}

func (d *prediction) refusalsOf(p *cluster.Pod) []refusal {
	found, known := d.refusals[p.Shape()]
	if !known && controllerOf(p).kind != "" {
		found = slices.Concat(d.podSecurityRefusals(p), d.policyRefusals(p), d.resourceRefusals(p), d.missingRefusals(p))
		if !slices.ContainsFunc(found, refusal.isCertain) {
			found = slices.Concat(found, d.reportedRefusal(p), d.gapRefusal(p), d.revisionRefusal(p))
		}
		d.refusals[p.Shape()] = found
	}
	return found
}

// certainRefusal returns nil if there is none.
func (d *prediction) certainRefusal(p *cluster.Pod) *refusal {
	all := d.refusalsOf(p)
	if i := slices.IndexFunc(all, refusal.isCertain); i >= 0 {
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
		result.add(r.problem(p), p)
	}
}

func (d *prediction) policyRefusals(p *cluster.Pod) (found []refusal) {
	for _, request := range replacementRequests(p) {
		for policy, certain := range d.policies.Refusing(request) {
			b := &advice.Builder{}
			switch {
			case certain:
				found = append(found, refusal{finding.PolicyRefuses, true, "ValidatingAdmissionPolicy " + policy.Name + " refuses them.", b.Changes(policy.Explain(b))})
			case d.isUntried(p):
				b.SafeStep(tryTheTemplate, "")
				policy.Explain(b)
				found = append(found, refusal{finding.PolicyRefuses, false, "ValidatingAdmissionPolicy " + policy.Name + " applies to them, and no pod has their template yet.", b.Build().Steps})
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

// refusalIn returns the refusal behind a note about a replacement that was not created, or nil.
func (r reading) refusalIn(note rehearsal.Note) *refusal {
	if note.Quota != nil {
		return r.fullQuota(note.Quota, note.Refused)
	}
	if refused := r.certainRefusal(note.Pod); refused != nil || note.Behind == nil {
		return refused
	}
	return r.behind(note.Behind)
}

// stallsAlike is true if the same refusal also stops the node's drain, which says more.
func (r reading) stallsAlike(note rehearsal.Note) bool {
	return slices.ContainsFunc(r.seen.Notes, func(n rehearsal.Note) bool {
		return n.Kind == rehearsal.NoReplacement && n.PDB == note.PDB && n.Quota == note.Quota && n.Behind == note.Behind
	})
}
