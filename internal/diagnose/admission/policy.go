package admission

import (
	"iter"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

// PolicyKinds are the clues that PoliciesOf reads. If they are not complete, any request may be refused.
var PolicyKinds = []*cluster.Kind{cluster.PolicyClues, cluster.PolicyBindingClues}

// Policy is a ValidatingAdmissionPolicy with one of the bindings that make it deny requests.
type Policy struct {
	*cluster.Policy
	Binding *cluster.PolicyBinding

	applies, allows condition
}

// Root names the policy as the thing to fix.
func (p *Policy) Root() finding.Root {
	return finding.NewRoot(cluster.PolicyClues.Resource(), "", p.Name)
}

// Changed is the last time at which the policy or its binding is known to have changed.
func (p *Policy) Changed() time.Time {
	return slices.MaxFunc([]time.Time{p.Created, p.Edited, p.Binding.Created, p.Binding.Edited}, time.Time.Compare)
}

// Explain adds the evidence and steps for a policy that refuses a request. It returns the first step.
func (p *Policy) Explain(b *advice.Builder) finding.Step {
	b.BasedOn(cluster.PolicyClues, p.Key)
	b.BasedOn(cluster.PolicyBindingClues, p.Binding.Key)
	b.Evidence("ValidatingAdmissionPolicy %s denies requests through its binding %s.", p.Name, p.Binding.Name)
	read := b.SafeStep("Read what policy "+p.Name+" asks for. Meet it, or ask its owner for an exception.",
		advice.KubectlOn("get", cluster.PolicyClues.Resource(), p.Key, "-o", "yaml"))
	b.DisruptiveStep("If its owner agrees, let the binding only warn. The policy then protects nothing, until you set the action to Deny again.",
		advice.MergePatch(cluster.PolicyBindingClues.Resource(), p.Binding.Key, `{"spec":{"validationActions":["Warn"]}}`))
	return read
}

// Policies are the policies of one snapshot that can deny a request. They are not safe for concurrent use.
type Policies struct {
	snap   *cluster.Snapshot
	all    []*Policy
	byRule map[Request][]*Policy
}

// PoliciesOf reads the policies among a snapshot's clues.
func PoliciesOf(s *cluster.Snapshot) *Policies {
	policies := &Policies{snap: s, byRule: map[Request][]*Policy{}}
	for binding := range cluster.In[*cluster.PolicyBinding](s.Clues(), cluster.PolicyBindingClues, "") {
		p := cluster.Get[*cluster.Policy](s.Clues(), cluster.PolicyClues, cluster.Key{Name: binding.Policy})
		if p != nil && binding.Denies {
			policies.all = append(policies.all, &Policy{p, binding, parseConditions(p.Conditions), parseConditions(p.Validations)})
		}
	}
	return policies
}

// Refusing yields the policies that may refuse a request, and whether each is certain to.
func (ps *Policies) Refusing(r Request) iter.Seq2[*Policy, bool] {
	return func(yield func(*Policy, bool) bool) {
		for _, p := range ps.withRuleFor(r) {
			refuses := min(ps.matches(p.Match, r), ps.matches(p.Binding.Match, r), p.denies(r))
			if refuses != no && !yield(p, refuses == yes) {
				return
			}
		}
	}
}

// None is true if the cluster has no policy that denies.
func (ps *Policies) None() bool { return len(ps.all) == 0 }

func (ps *Policies) withRuleFor(r Request) []*Policy {
	// No policy applies to policies and their bindings, so that a broken one can always be removed.
	if ps.None() || slices.ContainsFunc(PolicyKinds, func(k *cluster.Kind) bool { return k.Group == r.Group && k.Plural == r.Resource }) {
		return nil
	}
	r = r.ofAnyObject()
	found, ok := ps.byRule[r]
	if !ok {
		found = slices.DeleteFunc(slices.Clone(ps.all), func(p *Policy) bool { return anyRuleNames(p.Match.Rules, r) == no })
		ps.byRule[r] = found
	}
	return found
}

// denies is for a request that the policy and its binding match.
func (p *Policy) denies(r Request) truth {
	denies := min(p.applies(r), yes-p.allows(r))
	switch {
	case p.HasParams && p.Binding.NeedsParams:
		return max(denies, maybe)
	case p.HasParams:
		// Without its parameters it lets the request pass.
		return min(denies, maybe)
	}
	return denies
}

func (ps *Policies) matches(m cluster.Match, r Request) truth {
	matches := min(ps.selectsNamespace(m.Namespaces, r), r.selectedBy(m.Objects), yes-anyRuleNames(m.Excluded, r))
	if len(m.Rules) > 0 {
		return min(matches, anyRuleNames(m.Rules, r))
	}
	return matches
}

func (ps *Policies) selectsNamespace(selector labels.Selector, r Request) truth {
	if r.Namespace == "" || selector.Empty() {
		return yes
	}
	namespace := ps.snap.Namespace(r.Namespace)
	if namespace == nil {
		return maybe
	}
	return truthOf(selector.Matches(namespace.Labels))
}

func anyRuleNames(rules []admissionv1.NamedRuleWithOperations, r Request) truth {
	names := no
	for i := range rules {
		switch rule := &rules[i]; {
		case !ruleCovers(rule.RuleWithOperations, r):
		case len(rule.ResourceNames) == 0:
			return yes
		case r.Name != "" && !slices.Contains(rule.ResourceNames, r.Name):
		case r.Name == "" || r.Collection:
			names = maybe
		default:
			return yes
		}
	}
	return names
}
