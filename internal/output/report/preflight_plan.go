package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/support/prose"
)

// Count counts the nodes that have an outcome.
func (p *Preflight) Count(outcome finding.Forecast) (n int) {
	for i := range p.Nodes {
		if p.Nodes[i].Outcome == outcome {
			n++
		}
	}
	return n
}

// Headline is the answer in a sentence or two. It says "would drain" only of nodes that were rehearsed.
func (p *Preflight) Headline() string {
	if p.IsFiltered() {
		return p.filteredHeadline()
	}
	if p.Part != nil {
		return p.partHeadline()
	}
	if len(p.Nodes) == 0 {
		return "No node was checked, because the cluster has none."
	}
	var answer string
	switch blocked, risky, down := p.Blocked(), p.Count(finding.AtRisk), p.Count(finding.WouldOutage); {
	case blocked > 0:
		answer = p.some(blocked) + " would not drain now."
	case p.Plan.Outcome == finding.WouldDeadlock:
		answer = "The plan would not finish: one node or another would hang."
	case risky > 0:
		answer = p.some(risky) + " may not drain, or not without an outage."
	case down > 0:
		answer = p.some(down) + " would drain only with an outage."
	case p.Plan.Problem != "":
		return "It is unknown whether the drain would finish: " + p.Plan.Problem + "."
	case p.Count(finding.NotRehearsed) > 0:
		answer = "No eviction is refused now."
	case p.unread() != "":
		answer = p.some(len(p.Nodes)) + " would drain now, as far as could be read."
	default:
		answer = p.some(len(p.Nodes)) + " would drain now."
	}
	answer += p.acceptedNote()
	switch unplaced := p.unplaced(); {
	case p.Plan.Unchecked != "" && p.Count(finding.WouldDeadlock) > 0:
		answer += " Placement was checked only in part."
	case p.Plan.Unchecked != "":
		answer += " Placement was not checked."
	case unplaced > 0:
		answer += " Placement was not checked for " + prose.Count(unplaced, "node") + "."
	}
	if unread := p.unread(); unread != "" && p.Blocked() == 0 {
		answer += " " + notChecked + unread + "."
	}
	return answer
}

// acceptedNote keeps an answer that rests on accepted risks from reading as if there were none.
func (p *Preflight) acceptedNote() string {
	accepted := map[finding.ConcernID]bool{}
	for _, n := range p.Nodes {
		for _, problem := range n.Problems {
			if problem.Accepted {
				accepted[problem.ID()] = true
			}
		}
	}
	if len(accepted) == 0 {
		return ""
	}
	return " That leaves out " + prose.Count(len(accepted), "accepted risk") + "."
}

// unplaced counts the nodes with a pod whose placement was not checked, whatever else they have.
func (p *Preflight) unplaced() (n int) {
	for i := range p.Nodes {
		if slices.ContainsFunc(p.Nodes[i].Problems, func(problem finding.Problem) bool { return problem.Outcome == finding.NotRehearsed }) {
			n++
		}
	}
	return n
}

// whyUnknown says why a node that is not blocked may still not drain. A risk that was found does not lift that doubt.
func (p *Preflight) whyUnknown() string {
	switch {
	case len(p.Nodes) == 0:
		return "no node was checked"
	case p.Plan.Problem != "":
		return p.Plan.Problem
	case p.Plan.Unchecked != "":
		return "placement was not checked: " + p.Plan.Unchecked
	case p.unplaced() > 0:
		return "placement was not checked for " + prose.Count(p.unplaced(), "node")
	}
	return ""
}

// unread lists what could block a node and was not read, or not all of it. It is usually empty.
func (p *Preflight) unread() string {
	unread := slices.Clone(p.Plan.Unread)
	for _, gap := range p.Gaps {
		unread = append(unread, strings.Trim(gap.Resource, "()")+" ("+gap.Reason+")")
	}
	return prose.List(unread, len(unread))
}

func (p *Preflight) some(n int) string {
	switch {
	case len(p.Nodes) == 1:
		return "Node " + p.Nodes[0].Node
	case n == len(p.Nodes) && p.Count(finding.WouldDrain) == n:
		return fmt.Sprintf("All %d nodes", n)
	}
	return fmt.Sprintf("%d of %d nodes", n, len(p.Nodes))
}

// IsTimed reports whether the plan has times.
func (p *Preflight) IsTimed() bool { return p.Plan.WorstSeconds > 0 }

// Seconds is a number of seconds in words.
func Seconds(n int) string { return prose.Duration(time.Duration(n) * time.Second) }

// PlanLines say how long the plan takes, and how fast it could go.
func (p *Preflight) PlanLines() (lines []string) {
	plan := p.Plan
	if plan.Unchecked != "" {
		lines = append(lines, "Whether replacements have somewhere to run is unknown: "+plan.Unchecked+".")
	}
	if !p.IsTimed() {
		return lines
	}
	how := prose.Count(plan.Parallel, "node") + " at a time"
	if plan.Surge > 0 {
		how += fmt.Sprintf(", a surge of %d", plan.Surge)
	}
	if how += ", "; plan.DowntimeSeconds > 0 {
		how += "each away for " + Seconds(plan.DowntimeSeconds)
	} else {
		how += "with no downtime counted"
	}
	times := fmt.Sprintf("Time (%s): about %s, and at worst %s.", how, Seconds(plan.ExpectedSeconds), Seconds(plan.WorstSeconds))
	if plan.Outcome.Fails() {
		times += " A drain that deadlocks counts only until it stops, and a blocked one as if it were fixed."
	}
	lines = append(lines, times)
	lines = append(lines, p.drainerLines()...)
	if plan.MaxParallel == max(finding.FastestPace, plan.Parallel) && plan.MaxParallel < len(p.Nodes) {
		lines = append(lines, fmt.Sprintf("--parallel %d is safe. More is tried only if you ask for it.", plan.MaxParallel))
	} else if plan.MaxParallel > 0 && len(p.Nodes) > 1 {
		lines = append(lines, fmt.Sprintf("The largest safe --parallel is %d.", plan.MaxParallel))
	}
	var slowest []string
	for _, w := range plan.Slowest {
		slowest = append(slowest, fmt.Sprintf("%s (%s)", finding.NameWorkload(w.Namespace, w.Workload), Seconds(w.Seconds)))
	}
	if len(slowest) > 0 {
		lines = append(lines, "The drains wait longest for "+prose.List(slowest, len(slowest))+".")
	}
	return lines
}

// drainerLines has a line for each drainer that has a time limit.
func (p *Preflight) drainerLines() (lines []string) {
	for _, n := range p.Nodes {
		if n.TimeoutSeconds == 0 {
			continue
		}
		line := fmt.Sprintf("The drainer (%s) gives a node %s.", n.Drainer, Seconds(n.TimeoutSeconds))
		if n.AtTimeout != "" {
			line += " Then it " + n.AtTimeout + "."
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// ToneOf is the colour of an outcome on the page: good, warn or bad.
func (*Preflight) ToneOf(outcome finding.Forecast) string { return toneNames[toneOfForecast(outcome)] }

// Tone is that of a row. A problem is never good, even if this drain finishes.
func (r *PlanRow) Tone() string {
	return toneNames[toneOfForecast(r.Outcome.Worse(finding.WouldOutage))]
}

var toneNames = map[tone]string{good: "good", worrying: "warn", bad: "bad"}

func toneOfForecast(outcome finding.Forecast) tone {
	switch {
	case outcome.Fails():
		return bad
	case slices.Contains([]finding.Forecast{finding.WouldDrain, finding.WouldComplete}, outcome):
		return good
	}
	return worrying
}
