package preflight

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/drainer"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/eviction"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/rehearsal"
	"github.com/teardown-exporter/teardown-exporter/internal/support/prose"
)

// This file has what depends on the drainer that will really run.

// nodeDrain is the drain that a node would get.
type nodeDrain struct {
	*drainer.Drain
	limit        drainer.Limit
	limitIsGiven bool
}

func (d *prediction) expectedDrains(nodes []*cluster.Node, request Request) map[string]nodeDrain {
	table, drains := drainer.NewTable(d.Catalog), map[string]nodeDrain{}
	for _, node := range nodes {
		drain := table.Expected(d.Snapshot, node, d.Now)
		limit := drain.ExpectedLimit()
		if request.HasTimeout {
			limit.After = request.Timeout
		}
		drains[node.Name] = nodeDrain{drain, limit, request.HasTimeout}
	}
	return drains
}

func (n nodeDrain) describe(node *finding.NodePreflight) {
	node.Drainer = n.Drainer.Name
	if n.limit.After > 0 {
		node.TimeoutSeconds = seconds(n.limit.After)
		node.AtTimeout = n.limit.Then()
	}
}

func (n nodeDrain) name() string {
	if n.Drainer.Name == finding.Other {
		return "the drainer"
	}
	return fmt.Sprintf("the drainer (%s)", n.Drainer.Name)
}

// atLimit is a sentence that follows another, or "".
func (n nodeDrain) atLimit() string {
	if n.limit.After == 0 {
		return ""
	}
	return fmt.Sprintf(" After %s %s %s.", prose.Duration(n.limit.After), n.name(), n.limit.Then())
}

// unreadLimits lists the kinds that were not read, and that may set a node's limit.
func (d *prediction) unreadLimits() (kinds []*cluster.Kind) {
	for _, drain := range d.drains {
		if kind := drain.LimitKind(); kind != nil && !drain.limitIsGiven && !d.Snapshot.IsComplete(kind, "") && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	slices.SortFunc(kinds, func(a, b *cluster.Kind) int { return strings.Compare(a.Plural, b.Plural) })
	return kinds
}

// addDrainerDoubts notes the pods that may keep this drainer from finishing, although kubectl would.
func (d *prediction) addDrainerDoubts(result *nodeResult, p *cluster.Pod) {
	drain := result.drain
	if drain.MayNeverEnd(p) && p.Workload() != "" && !d.isPerNode(p) {
		result.add(returnsToNode(drain, p, finding.AtRisk, "may be scheduled on the same node again"), p)
	}
	if s := p.Scheduling(); drain.limit.After > 0 && s.Grace > drain.limit.After && s.PreStop == 0 {
		b := &advice.Builder{}
		b.SafeStep("Ask its owner how long its pods really take to stop. If that is too long, stop them before the upgrade.", "")
		result.add(finding.Problem{
			Outcome: finding.AtRisk, Cause: finding.TooSlow, Root: workloadRoot(p), Steps: b.Build().Steps,
			Summary: fmt.Sprintf("%s has a grace period of %s, and the drain waits if it uses that.%s", nameOf(p), prose.Duration(s.Grace), drain.atLimit()),
		}, p)
	}
}

func returnsToNode(drain nodeDrain, p *cluster.Pod, outcome finding.Forecast, how string) finding.Problem {
	b := &advice.Builder{}
	b.SafeStep("Narrow the tolerations in its template, so that it does not tolerate a node that is being drained. If an operator manages it, set them in the operator's object.", "")
	b.DisruptiveStep("Or scale it to 0 for the upgrade. It is then down until you scale it up again.", "")
	return finding.Problem{
		Outcome: outcome, Cause: finding.ReturnsToNode, Root: workloadRoot(p), Steps: b.Build().Steps,
		Summary: fmt.Sprintf("%s tolerates the cordon, so its replacement %s, and %s waits until the node is empty.%s", nameOf(p), how, drain.name(), drain.atLimit()),
	}
}

// trapped is a replacement that in every run could go only to the node that it left.
func (r reading) trapped(note rehearsal.Note) finding.Problem {
	drain := r.result.drain
	if !drain.MayNeverEnd(note.Pod) || note.Runs < r.played.Runs || r.autoscaled || r.whyPlacementInPart() != "" {
		return finding.Problem{}
	}
	return returnsToNode(drain, note.Pod, finding.WouldDeadlock, "would go back to the only node that has room for it")
}

// addLateness compares the rehearsed times with the drainer's limit. The worst time alone is no risk, since it takes every pod at its slowest.
func (r reading) addLateness() {
	drain, p := r.result.drain, r.seen.Slowest
	if p == nil {
		if worst := time.Duration(r.seen.Worst) * time.Second; drain.limit.After > 0 && worst > drain.limit.After && !r.result.Outcome.Fails() {
			r.result.warn("If every pod is at its slowest, a node's drain takes too long." + drain.atLimit())
		}
		return
	}
	expected := time.Duration(r.seen.Expected) * time.Second
	problem := finding.Problem{
		Outcome: finding.WouldTimeOut, Cause: finding.TooSlow, Root: workloadRoot(p),
		Summary: fmt.Sprintf("The drain would take about %s, and %s leaves last.%s", prose.Duration(expected), nameOf(p), drain.atLimit()),
	}
	if r.seen.InTime > 0 {
		problem.Outcome = finding.AtRisk
		problem.Summary = fmt.Sprintf("The drain took too long in %d of %d rehearsals, and %s leaves last.%s", r.seen.Late, r.played.Runs, nameOf(p), drain.atLimit())
	}
	b := &advice.Builder{}
	if pdbs := r.Evictions.PDBsOf(p); r.seen.Paced && len(pdbs) == 1 && r.Catalog.OperatorOf(pdbs[0]) == nil {
		// The time falls with the number of pods that may go together. Aim at half the limit.
		pdb := pdbs[0]
		together := min(max(pdb.Allowed, 1)*int32(2*max(expected, drain.limit.After)/drain.limit.After+1), pdb.Healthy-1) //nolint:gosec // A small ratio.
		if together > pdb.Allowed {
			b.DisruptiveStep(fmt.Sprintf("If its owner agrees, let the PDB allow %d pods to go at once. The application may then be down to %s.",
				together, advice.Count(pdb.Healthy-together, "healthy pod")), eviction.Relax(pdb, pdb.Healthy-together))
		}
	}
	b.SafeStep("Make its pods stop or start sooner, or raise the drainer's limit where it has a setting. Rehearse a new limit with --timeout.", "")
	b.SafeStep("Or drain each node with kubectl just before its upgrade. kubectl has no time limit.", "")
	problem.Steps = b.Build().Steps
	r.result.add(problem, p)
}
