package preflight

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/admission"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/eviction"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/rehearsal"
	"github.com/teardown-exporter/teardown-exporter/internal/support/prose"
)

// longGrace is a grace period that is longer than most drainers wait.
const longGrace = 15 * time.Minute

// addEvictionEffects notes what the eviction of a pod does to its workload.
func (d *prediction) addEvictionEffects(result *nodeResult, p *cluster.Pod) {
	if kind, _ := p.Controller(); kind == "" {
		result.addEffect(finding.NotRecreated, p, "")
	}
	if p.Is(cluster.UsesEmptyDir) {
		result.addEffect(finding.EmptyDirLost, p, "")
	}
	if grace := p.Scheduling().Grace; grace >= longGrace {
		result.addEffect(finding.LongGrace, p, prose.Duration(grace))
	}
	if pdbs := d.Evictions.PDBsOf(p); eviction.PDBsApply(p) && len(pdbs) == 1 && eviction.UsesDisruption(p, pdbs[0]) {
		use := pdbOnNode{pdbs[0], result}
		d.disruptionsUsed[use]++
		if use.pdb.Allowed > 0 && d.disruptionsUsed[use] > use.pdb.Allowed {
			result.addEffect(finding.PacedByPDB, p, fmt.Sprintf("%d at once", use.pdb.Allowed))
		}
	}
}

type pdbOnNode struct {
	pdb  *cluster.PDB
	node *nodeResult
}

func (r *nodeResult) addEffect(cause finding.Cause, p *cluster.Pod, note string) {
	effect := finding.Effect{Cause: cause, Namespace: p.Namespace(), Workload: workloadOf(p), Note: note}
	if !slices.Contains(r.Effects, effect) {
		r.Effects = append(r.Effects, effect)
	}
}

var effectsOfNotes = map[rehearsal.Kind]finding.Cause{
	rehearsal.LosesPV: finding.LocalPVLost, rehearsal.BrieflyDown: finding.BrieflyDown, rehearsal.Preempted: finding.Preempted, rehearsal.Returns: finding.MayReturn,
}

// addEffects notes those that only the rehearsal shows.
func (r reading) addEffects() {
	down := map[string]bool{}
	for _, note := range r.seen.Notes {
		if note.Kind == rehearsal.Outage {
			down[nameOf(note.Pod)] = true
		}
	}
	for _, note := range r.seen.Notes {
		if cause := effectsOfNotes[note.Kind]; cause != "" && (cause != finding.BrieflyDown || (!down[nameOf(note.Pod)] && !r.migrates(note.Pod))) {
			r.result.addEffect(cause, note.Pod, "")
		}
	}
}

// unreadKinds lists the kinds that could block a node, and that preflight can do without.
func (d *prediction) unreadKinds() []*cluster.Kind {
	kinds := []*cluster.Kind{cluster.Namespaces, cluster.ValidatingWebhooks, cluster.MutatingWebhooks}
	if slices.ContainsFunc(d.webhooks.All(), func(w *admission.Webhook) bool { return w.FailClosed && w.Service.Name != "" }) {
		// They show whether a webhook has a backend.
		kinds = append(kinds, cluster.Services, cluster.EndpointSlices)
	}
	return slices.DeleteFunc(kinds, func(kind *cluster.Kind) bool { return d.Snapshot.IsComplete(kind, "") })
}

// noteUnread puts those kinds in the plan. One that is forbidden or is not in a dump is a caveat, and one that is down is a problem.
// It returns the warnings for each node.
func (d *prediction) noteUnread(plan *finding.Plan) (warnings []string) {
	var commands []string
	note := func(s *cluster.Snapshot, kinds []*cluster.Kind) {
		for _, kind := range kinds {
			plan.Unread = append(plan.Unread, kind.Plural)
			switch coverage := s.Coverage(kind); {
			case coverage.Failure == cluster.Down && plan.Problem == "":
				plan.Problem = kind.Plural + " could not be read: " + coverage.Reason
			case coverage.Reason == cluster.NotInDump:
				commands = append(commands, advice.Kubectl("get", "--raw", listPath(kind)))
			}
		}
	}
	note(d.Snapshot, append(d.unreadKinds(), d.unreadLimits()...))
	note(d.Snapshot.Clues(), d.unreadClues())
	if len(plan.Unread) > 0 {
		warnings = append(warnings, "Not checked, because they could not be read: "+strings.Join(plan.Unread, ", ")+".")
	}
	if len(commands) > 0 {
		warnings = append(warnings, "Add those kinds to the kubectl get -A that makes the dump. A kind with no objects leaves no trace there, "+
			"so also save the output of this in the dump's folder, as more.json: "+strings.Join(commands, "; "))
	}
	return warnings
}

// listPath is where the API lists a kind in all namespaces. That list names its kind even if it is empty.
func listPath(kind *cluster.Kind) string {
	if kind.Group == "" {
		return path.Join("/api", kind.Versions[0], kind.Plural)
	}
	return path.Join("/apis", kind.Group, kind.Versions[0], kind.Plural)
}
