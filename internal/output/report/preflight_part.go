package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/support/prose"
)

// Part says whose part of a plan this is, and how the whole plan ends.
type Part struct {
	// Owner is the label that chose the namespaces. It is empty if one was named.
	Owner      map[string]string `json:"owner,omitempty"`
	Namespaces []string          `json:"namespaces"`
	// Outcome and Summary are the answer for the whole cluster.
	Outcome finding.Forecast `json:"outcome"`
	Summary string           `json:"summary"`
}

// PartFor keeps what concerns the pods of some namespaces. The outcomes are then those of this part.
// Whether a node is drainable, and the times, are still those of the whole plan.
func (p *Preflight) PartFor(owner map[string]string, namespaces []string) *Preflight {
	own := ownNamespaces{}
	for _, name := range namespaces {
		own[name] = true
	}
	part := *p
	part.Part = &Part{Owner: owner, Namespaces: namespaces, Outcome: p.Plan.Outcome, Summary: p.Headline()}
	part.Plan.Slowest = keep(p.Plan.Slowest, func(w finding.WorkloadTime) bool { return own[w.Namespace] })
	part.Plan.Outcome = finding.WouldDrain
	// Doubt about the whole input is doubt about each part.
	if len(p.Nodes) == 0 || p.Plan.Unchecked != "" || p.Plan.Problem != "" {
		part.Plan.Outcome = finding.NotRehearsed
	}
	atBest := part.Plan.Outcome
	part.Nodes = slices.Clone(p.Nodes)
	for i := range part.Nodes {
		n := &part.Nodes[i]
		n.Pods = keep(n.Pods, func(pod finding.PodPreflight) bool { return own[pod.Namespace] })
		n.Effects = keep(n.Effects, func(e finding.Effect) bool { return own[e.Namespace] })
		n.Problems = own.problems(n.Problems)
		n.Outcome = atBest.Worse(finding.OutcomeOf(n.Problems))
		part.Plan.Outcome = part.Plan.Outcome.Worse(n.PlanOutcome())
	}
	return &part
}

func keep[S ~[]T, T any](items S, wanted func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

type ownNamespaces map[string]bool

// problems keeps a problem that names no namespace and no pod, since it may be anyone's.
func (own ownNamespaces) problems(all []finding.Problem) (kept []finding.Problem) {
	for _, problem := range all {
		anyones := problem.Namespace == "" && len(problem.Pods) == 0
		problem.Pods = keep(problem.Pods, func(pod string) bool {
			namespace, _, _ := strings.Cut(pod, "/")
			return own[namespace]
		})
		if anyones || own[problem.Namespace] || len(problem.Pods) > 0 {
			kept = append(kept, problem)
		}
	}
	return kept
}

func (p *Preflight) partHeadline() string {
	who := "namespace " + prose.List(p.Part.Namespaces, mostNamed)
	if len(p.Part.Owner) > 0 {
		who = ownerName(p.Part.Owner)
	}
	failing := len(keep(p.Nodes, func(n finding.NodePreflight) bool { return n.Outcome.Fails() }))
	of := func(n int) string { return fmt.Sprintf("%d of %s", n, prose.Count(len(p.Nodes), "node")) }
	var answer string
	switch risky, down := p.Count(finding.AtRisk), p.Count(finding.WouldOutage); {
	case failing > 0:
		answer = "its pods would keep " + of(failing) + " from draining."
	case p.Plan.Outcome.Fails():
		answer = "its pods would keep one node or another from draining."
	case risky > 0:
		answer = "on " + of(risky) + ", its pods may hold up the drain or go down."
	case p.Plan.Outcome == finding.NotRehearsed:
		answer = "it is unknown whether its pods would hold up a drain."
	case down > 0:
		answer = "it would have an outage during the drain of " + of(down) + "."
	default:
		answer = "its pods would hold up no node."
	}
	return "For " + who + ": " + answer + p.acceptedNote()
}

// wholeNote gives a team the answer for the whole cluster too.
func (p *Part) wholeNote() string {
	note := "For the whole cluster: " + p.Summary
	if len(p.Owner) > 0 {
		note += " This part has " + prose.Count(len(p.Namespaces), "namespace") + ": " + prose.List(p.Namespaces, mostNamed) + "."
	}
	return note
}
