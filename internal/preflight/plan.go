package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/admission"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/drainer"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/placement"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/rehearsal"
)

// This file turns what the rehearsal saw into outcomes and words.

// whyNoPlacement says what the input lacks for a rehearsal, or returns "".
func (d *prediction) whyNoPlacement() string {
	for _, kind := range []*cluster.Kind{cluster.Nodes, cluster.Pods} {
		if !d.Snapshot.IsComplete(kind, "") {
			return "not all " + kind.Plural + " could be read"
		}
	}
	if len(d.nodesWhere(placement.IsKnown)) == 0 && len(d.nodesWhere(func(n *cluster.Node) bool { return !n.Unreachable() })) > 0 {
		return noAllocatable
	}
	return ""
}

const noAllocatable = "the input does not have every node's allocatable resources"

// whyPlacementInPart says why a rehearsal can show a deadlock, and cannot show that there is none. It is usually "".
func (d *prediction) whyPlacementInPart() string {
	switch {
	case !d.Snapshot.IsComplete(cluster.PDBs, ""):
		return "not all " + cluster.PDBs.Plural + " could be read"
	case len(d.nodesWhere(hasUnknownRoom)) > 0:
		return noAllocatable
	}
	return ""
}

// hasUnknownRoom is false of a node that is not Ready, since that takes no pods whatever its size.
func hasUnknownRoom(n *cluster.Node) bool { return n.Ready.True() && !placement.IsKnown(n) }

func (d *prediction) nodesWhere(holds func(*cluster.Node) bool) map[string]bool {
	names := map[string]bool{}
	for n := range cluster.All[*cluster.Node](d.Snapshot, cluster.Nodes) {
		if holds(n) {
			names[n.Name] = true
		}
	}
	return names
}

// newRehearsal may run beside other uses of d. It asks a prediction of its own, since each remembers its answers.
func (d *prediction) newRehearsal(options rehearsal.Options, nodes []*cluster.Node) rehearsal.Rehearsal {
	own := newPrediction(d.Input)
	in := rehearsal.Input{
		Options: options, Snapshot: d.Snapshot, Now: d.Now, PDBsOf: own.Evictions.PDBsOf,
		Catalog:      d.Catalog,
		Drainers:     map[string]rehearsal.Drainer{},
		Successor:    own.successor,
		AtBest:       own.atBest,
		CannotCreate: own.cannotReplace,
		Migrates:     func(p *cluster.Pod) bool { return own.machineOf(p).fate == migratesLive },
		WorkloadOf:   own.Evictions.RecordOf,
		Autoscaled:   d.nodesWhere(hasAutoscalersMark),
		UnknownRoom:  d.nodesWhere(hasUnknownRoom),
	}
	for _, n := range nodes {
		in.Nodes = append(in.Nodes, n.Name)
		in.Drainers[n.Name] = rehearsal.Drainer{Limit: d.drains[n.Name].limit.After, Leaves: d.drains[n.Name].Leaves}
	}
	return rehearsal.New(in)
}

// mostCosts is how many workloads a plan names as the slowest.
const mostCosts = 5

func (d *prediction) addRehearsal(plan *finding.Plan, nodes []*nodeResult, played *rehearsal.Result) {
	plan.MaxParallel, plan.ExpectedSeconds, plan.WorstSeconds = played.MaxParallel, played.Expected, played.Worst
	for _, cost := range played.Costs[:min(len(played.Costs), mostCosts)] {
		plan.Slowest = append(plan.Slowest, finding.WorkloadTime{Namespace: cost.Pod.Namespace(), Workload: workloadOf(cost.Pod), Seconds: cost.Seconds})
	}
	readings := d.readings(nodes, played)
	hanging := hangingPDBs(readings, played)
	for _, r := range readings {
		r.result.StartSeconds = r.seen.Start
		r.result.ExpectedSeconds = r.seen.Expected
		r.result.WorstSeconds = r.seen.Worst
		r.hanging = hanging
		r.addNotes()
		r.addLateness()
	}
}

// addDeadlocks takes from a rehearsal only what holds whatever the rest of the input is.
func (d *prediction) addDeadlocks(nodes []*nodeResult, played *rehearsal.Result) {
	for _, r := range d.readings(nodes, played) {
		for _, note := range r.seen.Notes {
			if problem := r.problemOf(note); problem.Outcome == finding.WouldDeadlock {
				r.result.add(problem, note.Pod)
			}
		}
	}
}

func (d *prediction) readings(nodes []*nodeResult, played *rehearsal.Result) []reading {
	autoscaler := d.hasAutoscalersPod()
	readings := make([]reading, len(nodes))
	for i, result := range nodes {
		autoscaled := (autoscaler || drainer.IsKarpenters(result.node)) && !isControlPlane(result.node)
		readings[i] = reading{prediction: d, result: result, seen: played.Nodes[i], played: played, autoscaled: autoscaled}
	}
	return readings
}

func isControlPlane(n *cluster.Node) bool {
	return n.Labels.Has("node-role.kubernetes.io/control-plane")
}

// hasAutoscalersMark shows that cluster-autoscaler manages this node's pool, and says nothing of any other pool.
func hasAutoscalersMark(n *cluster.Node) bool {
	marked := n.Annotations().Has("cluster-autoscaler.kubernetes.io/scale-down-disabled") || n.Taint("DeletionCandidateOfClusterAutoscaler") != nil
	return marked && !isControlPlane(n)
}

// hasAutoscalersPod does not find a cloud provider's autoscaler, which runs outside the cluster.
func (d *prediction) hasAutoscalersPod() bool {
	for p := range cluster.All[*cluster.Pod](d.Snapshot, cluster.Pods) {
		if p.Ready && strings.Contains(p.Name, "cluster-autoscaler") && !strings.Contains(p.Name, "operator") {
			return true
		}
	}
	return false
}

// reading is one node's part of a rehearsal.
type reading struct {
	*prediction
	result     *nodeResult
	seen       rehearsal.Node
	played     *rehearsal.Result
	autoscaled bool
	// hanging are the PDBs that would stop the plan, at one node or another.
	hanging map[*cluster.PDB]bool
}

func (r reading) addNotes() {
	for _, note := range r.seen.Notes {
		if problem := r.problemOf(note); problem.Outcome != "" {
			r.result.add(problem, note.Pod)
		}
		if note.Kind == rehearsal.Outage {
			r.addLostWebhooks(note.Pod)
		}
	}
	for _, note := range r.seen.NextTime {
		r.result.add(r.stallNextTime(note), note.Pod)
	}
	r.addEffects()
}

// problemOf returns the zero value for a note that is only a warning.
func (r reading) problemOf(note rehearsal.Note) finding.Problem {
	name := nameOf(note.Pod)
	problem := finding.Problem{Outcome: finding.AtRisk, Cause: finding.NotModelled, Root: workloadRoot(note.Pod)}
	switch note.Kind {
	case rehearsal.NoPlacement, rehearsal.NoReplacement:
		return r.stall(note)
	case rehearsal.Outage:
		return r.outage(note)
	case rehearsal.BrieflyDown:
		return r.needsItself(note.Pod)
	case rehearsal.Trapped:
		return r.trapped(note)
	case rehearsal.OverQuota:
		return r.overQuota(note)
	case rehearsal.BacksOff:
		return r.backsOff(note)
	case rehearsal.HeldBack:
		return r.heldBack(note)
	case rehearsal.Unevictable:
		return r.unevictable(note.Pod)
	case rehearsal.Unmodelled:
		problem.Summary = fmt.Sprintf("%s uses %s, which the rehearsal does not model. Its replacement may have nowhere to run.", name, note.Detail)
	case rehearsal.ManyVolumes:
		problem.Summary = fmt.Sprintf("A replacement of %s would go to a node with more PVs than any node has now. That node's CSINode, which has its limit, was not read.", name)
		problem.Steps = []finding.Step{{Text: "Compare with each node's limit.", Risk: finding.RiskNone, Command: advice.Kubectl("get", "csinodes", "-o", "yaml")}}
	case rehearsal.InputMissing:
		problem.Outcome, problem.Cause = finding.NotRehearsed, finding.PlacementUnknown
		problem.Summary = fmt.Sprintf("The placement of %s was not checked, because %s could not be read.", name, note.Detail)
	default:
		return finding.Problem{}
	}
	return problem
}

// doubtAbout says why a note about an unplaced pod may not come true, or returns "". always is whether every run had one.
func (r reading) doubtAbout(note rehearsal.Note, always bool) string {
	switch {
	case note.Uncertain:
		return " That is not certain, since the rehearsal does not model all that this pod uses."
	case note.FitsAtBest:
		return " That is not certain, since no pod shows which of today's rules its replacement would still have."
	case note.ReachesUnknownRoom:
		return " It may fit on a node that does not say how much it can hold."
	case (r.autoscaled || note.FitsOnAutoscaled) && note.Unplaced != nil && !note.TiedToNode:
		return " An autoscaler may add a node for it, if the pool is below its maximum size."
	case !always && note.Behind != nil:
		return " The drain finishes only if that pod becomes Ready."
	case !always:
		return fmt.Sprintf(" It depends on the scheduler's choices and on timing: it happened in %d of %d rehearsals.", note.Runs, r.played.Runs)
	}
	return ""
}

func (r reading) outage(note rehearsal.Note) finding.Problem {
	problem, b := finding.Problem{Outcome: finding.WouldOutage, Cause: finding.NoPlacement, Root: workloadRoot(note.Pod)}, &advice.Builder{}
	lost, until := r.losesPV(note.Pod), "until the node is back"
	if lost {
		until = "any more"
	}
	problem.Summary = fmt.Sprintf("%s would have no Ready pod %s, because its replacement has nowhere to run: %s.", nameOf(note.Pod), until, note.Detail)
	// An outage that only some runs have is still no worse than an outage.
	if r.doubtAbout(note, true) != "" {
		problem.Outcome = finding.AtRisk
	}
	problem.Summary += r.doubtAbout(note, r.seen.Outages+r.seen.Stalls == r.played.Runs)
	if lost {
		b.SafeStep(keepLocalPVs, "")
	} else if r.offerNode(b, note); !note.FitsOnNewNode {
		b.SafeStep("Agree on the downtime with the workload's owner. One more node like this one would not help.", "")
	}
	problem.Steps = b.Build().Steps
	return problem
}

const keepLocalPVs = "Upgrade the nodes that have its local PVs in place, or move each replica's data before its node is replaced."

func (r reading) losesPV(p *cluster.Pod) bool {
	return slices.ContainsFunc(r.seen.Notes, func(n rehearsal.Note) bool { return n.Kind == rehearsal.LosesPV && nameOf(n.Pod) == nameOf(p) })
}

func (r reading) offerNode(b *advice.Builder, note rehearsal.Note) {
	if note.FitsOnNewNode {
		b.SafeStep("Add a node like "+r.result.Node+" before the drain, or let the upgrade surge. The flag --surge rehearses that.", "")
	}
}

// needsItself finds a workload that goes down while it is the backend of a webhook that must admit its own pods.
func (r reading) needsItself(p *cluster.Pod) finding.Problem {
	for w := range r.webhooks.Covering(admission.PodRequest(admissionv1.Create, p)) {
		if w.FailClosed && r.serves(p, w) {
			return finding.Problem{
				Outcome: finding.AtRisk, Cause: finding.NoReplacement, Root: w.Root(),
				Summary: fmt.Sprintf("%s would have no Ready pod, and it serves webhook %s, which must admit its replacements. They may never be created.", nameOf(p), w.Name),
				Steps:   []finding.Step{{Text: "Run it on two nodes under a PDB, or exclude its namespace from the webhook.", Risk: finding.RiskNone}},
			}
		}
	}
	return finding.Problem{}
}

// addLostWebhooks notes the webhooks that the drain needs, and whose backend is down until the node is back.
func (r reading) addLostWebhooks(backend *cluster.Pod) {
	for _, w := range r.webhooks.All() {
		if !w.FailClosed || !r.serves(backend, w) {
			continue
		}
		for p := range cluster.OnNode[*cluster.Pod](r.Snapshot, cluster.Pods, r.result.Node) {
			awaited := len(r.Evictions.PDBsOf(p)) > 0 && r.webhooks.MayCover(w, admission.PodRequest(admissionv1.Create, p))
			if !drainer.SkippedByKubectl(p) && (awaited || r.webhooks.MayCover(w, admission.PodRequest(admissionv1.Delete, p))) {
				r.result.add(finding.Problem{
					Outcome: finding.AtRisk, Cause: finding.Webhook, Root: w.Root(),
					Summary: fmt.Sprintf("%s would have no Ready pod, and it serves webhook %s, which fails closed. The drain may hang, since pods could not be removed or replaced.", nameOf(backend), w.Name),
					Steps:   []finding.Step{{Text: "Run the webhook's backend on another node too, before the drain.", Risk: finding.RiskNone}},
				}, p)
			}
		}
	}
}

func (r reading) serves(p *cluster.Pod, w *admission.Webhook) bool {
	if w.Service.Namespace != p.Namespace() {
		return false
	}
	for slice := range r.Snapshot.SlicesOf(w.Service) {
		if slice.Pods.Has(p.Name) {
			return true
		}
	}
	return false
}

func workloadOf(p *cluster.Pod) string { return cmp.Or(p.Workload(), "Pod/"+p.Name) }

// nameOf names a pod's workload in a sentence.
func nameOf(p *cluster.Pod) string {
	return finding.NameWorkload(p.Namespace(), workloadOf(p))
}

func workloadRoot(p *cluster.Pod) finding.Root {
	return finding.WorkloadRoot(p.Namespace(), workloadOf(p))
}

func seconds(d time.Duration) int { return int(d / time.Second) }
