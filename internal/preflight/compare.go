package preflight

import (
	"cmp"
	"context"
	"slices"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/drainer"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/change"
)

// This file says what some manifests make worse.

// The scheduler's choices for the new pods cannot be known, so several are rehearsed: fewer as the cluster grows.
const podsInAllGuesses, fewestGuesses, mostGuesses = 6000, 2, 8

// Compare rehearses a drain before and after some manifests are applied. The snapshot was read with cluster.NeedTemplates too.
func Compare(ctx context.Context, in diagnose.Input, request Request, manifests change.Request) (*finding.Comparison, error) {
	before, err := Preflight(ctx, in, request)
	if err != nil {
		return nil, err
	}
	base := newBaseline(before, mayHaveMoreRoom(in) || before.Plan.Unchecked != "")
	set := change.New(in.Snapshot, in.Now, manifests, base.moreRoom)
	var guesses []*finding.Comparison
	tried := map[string]bool{}
	for number := range min(max(podsInAllGuesses/(in.Snapshot.CountAll(cluster.Pods)+1), fewestGuesses), mostGuesses) {
		applied := set.Apply(number)
		if tried[applied.Placement] {
			continue
		}
		tried[applied.Placement] = true
		after := before
		if len(applied.Changes) > 0 {
			after, err = Preflight(ctx, diagnose.Input{Options: in.Options, Snapshot: applied.Snapshot, Now: in.Now}, request)
		}
		if err != nil {
			return nil, err
		}
		guesses = append(guesses, base.compare(after, applied))
	}
	answer := worstOf(guesses)
	answer.Unchanged = set.Unchanged
	answer.Skipped = manifests.Skipped()
	return answer, nil
}

// mayHaveMoreRoom is true if an autoscaler shows.
func mayHaveMoreRoom(in diagnose.Input) bool {
	d := &prediction{Diagnosis: diagnose.New(in)}
	return d.hasAutoscalersPod() || len(d.nodesWhere(hasAutoscalersMark)) > 0 || len(d.nodesWhere(drainer.IsKarpenters)) > 0
}

// baseline is what is wrong without the manifests. What an owner has accepted is left out.
type baseline struct {
	*finding.Rehearsal
	concerns map[finding.ConcernID]finding.Forecast
	roots    map[finding.Root]finding.Forecast
	// late has the outcome of each node whose drain takes too long, whichever pod leaves last.
	late map[string]finding.Forecast
	// moreRoom is true if a pod that fits on no node may get one all the same.
	moreRoom bool
}

func newBaseline(before *finding.Rehearsal, moreRoom bool) *baseline {
	b := &baseline{before, map[finding.ConcernID]finding.Forecast{}, map[finding.Root]finding.Forecast{}, map[string]finding.Forecast{}, moreRoom}
	for _, n := range before.Nodes {
		for _, e := range n.Effects {
			b.concerns[e.ID()] = finding.WouldDrain
		}
		for _, p := range n.Problems {
			if p.Accepted {
				continue
			}
			id := p.ID()
			b.concerns[id] = b.concerns[id].Worse(p.PlanOutcome())
			b.roots[id.Root] = b.roots[id.Root].Worse(p.PlanOutcome())
			if p.Cause == finding.TooSlow {
				b.late[n.Node] = b.late[n.Node].Worse(p.Outcome)
			}
		}
	}
	return b
}

// isWorse is false of a problem that only takes the place of one that is as bad.
func (b *baseline) isWorse(p finding.Problem, node string) bool {
	id := p.ID()
	was := b.concerns[id]
	if b.roots[id.Root].Fails() {
		was = b.roots[id.Root]
	}
	if p.Cause == finding.TooSlow && b.late[node].Fails() {
		was = was.Worse(b.late[node])
	}
	// A second drain is not rehearsed in every plan, so it may be new only in the answer.
	return !p.Accepted && p.Cause != finding.NextDrain && p.PlanOutcome().Rank() > was.Rank()
}

func (b *baseline) compare(after *finding.Rehearsal, applied *change.Applied) *finding.Comparison {
	c := &finding.Comparison{Before: b.Plan, After: after.Plan, Owners: after.Owners, Changes: applied.Changes}
	c.After.Unread = slices.Concat(c.After.Unread, applied.Unread)
	for _, n := range after.Nodes {
		worse := finding.NodePreflight{Node: n.Node}
		for _, p := range n.Problems {
			if p.Outcome == finding.NotRehearsed {
				// Even if it is not new, it may hide what is.
				c.After.Unchecked = cmp.Or(c.After.Unchecked, "some PVCs or PVs could not be read")
			}
			if p.Cause == finding.PDBWaiting && b.moreRoom && applied.Unplaced[p.Namespace] {
				p = onlyAtRisk(p, " That ends if its new pods get a node, as from an autoscaler.")
			}
			if b.isWorse(p, n.Node) {
				worse.Problems = append(worse.Problems, p)
			}
		}
		for _, e := range n.Effects {
			if b.concerns[e.ID()] == "" {
				worse.Effects = append(worse.Effects, e)
			}
		}
		c.Nodes = append(c.Nodes, judged(worse))
	}
	return c
}

func onlyAtRisk(p finding.Problem, why string) finding.Problem {
	if p.PlanOutcome().Fails() {
		p.Outcome = finding.AtRisk
		p.HangsPlan = false
		p.Summary += why
	}
	return p
}

func judged(n finding.NodePreflight) finding.NodePreflight {
	n.Outcome = finding.OutcomeOf(n.Problems)
	n.Drainable = !n.Outcome.Fails()
	return n
}

// worstOf returns the worst guess, with the doubts of all. What fails in only some is at risk.
func worstOf(guesses []*finding.Comparison) *finding.Comparison {
	worst := slices.MaxFunc(guesses, func(a, b *finding.Comparison) int {
		return cmp.Or(a.Outcome().Rank()-b.Outcome().Rank(), a.After.Outcome.Rank()-b.After.Outcome.Rank())
	})
	for _, other := range guesses {
		for i := range worst.Changes {
			worst.Changes[i].Problem = cmp.Or(worst.Changes[i].Problem, other.Changes[i].Problem)
		}
		if worst.After.Outcome.Fails() != other.After.Outcome.Fails() {
			worst.After.Outcome = finding.AtRisk
		}
	}
	if !slices.ContainsFunc(guesses, func(c *finding.Comparison) bool { return !c.Outcome().Fails() }) {
		return worst
	}
	for i, n := range worst.Nodes {
		for j, p := range n.Problems {
			n.Problems[j] = onlyAtRisk(p, " It depends on where the scheduler puts the new pods.")
		}
		worst.Nodes[i] = judged(n)
	}
	return worst
}
