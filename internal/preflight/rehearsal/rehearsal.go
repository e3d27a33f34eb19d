// Package rehearsal plays a rolling drain on a model of the cluster: cordon, evict as the PDBs allow, place each
// replacement, wait, and go on. The scheduler's choices and the pods' times cannot be known, so it plays the plan
// many times with different guesses. What happens in only some runs is a risk.
package rehearsal

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/placement"
	"github.com/teardown-exporter/teardown-exporter/internal/model/catalog"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

// Options are how the nodes are drained.
type Options struct {
	// Parallel nodes are drained at once, and all are back before the next ones start.
	Parallel int
	// Surge is how many new nodes join ahead of those that they replace.
	Surge int
	// Downtime is how long a drained node is away.
	Downtime time.Duration
}

// Input is a cluster that was read with cluster.NeedPlacement, and a plan.
type Input struct {
	Options
	Snapshot *cluster.Snapshot
	Now      time.Time
	// Nodes are drained in this order.
	Nodes []string
	// Autoscaled are the nodes whose pool may grow. UnknownRoom are those that do not say what they can hold, and that take no pods in the model.
	Autoscaled, UnknownRoom map[string]bool

	// Drainers are by node. A node that has none gets kubectl, with no limit.
	Drainers map[string]Drainer

	Catalog *catalog.Catalog
	PDBsOf  func(*cluster.Pod) []*cluster.PDB
	// WorkloadOf returns a pod's Deployment or StatefulSet, or nil.
	WorkloadOf func(*cluster.Pod) *cluster.Workload
	// Successor returns a pod as its replacement will be. That is usually the pod itself.
	Successor func(*cluster.Pod) *cluster.Pod
	// AtBest returns it with the fewest rules that it may have, or nil if those of Successor are known.
	AtBest func(*cluster.Pod) *cluster.Pod
	// CannotCreate is true if the API server would refuse the pod's replacement.
	CannotCreate func(*cluster.Pod) bool
	// Migrates is true of a Ready pod that leaves only once its replacement is Ready on another node.
	Migrates func(*cluster.Pod) bool
}

// Drainer is how a node's drainer differs from kubectl.
type Drainer struct {
	// Limit is how long it gives the node, or 0.
	Limit time.Duration
	// Leaves is true of the pods that it does not evict, besides those that kubectl skips. It may be nil.
	Leaves func(*cluster.Pod) bool
}

// Kind is what a note is about.
type Kind uint8

// The kinds of note.
const (
	// NoPlacement is a PDB that waits for a pod that fits nowhere. With NoReplacement, no such pod is created or becomes Ready.
	NoPlacement Kind = iota
	NoReplacement
	// Outage is a workload that has no Ready pod until the node is back. BrieflyDown has none while its replacements start.
	Outage
	BrieflyDown
	Preempted
	// Returns is a replacement that is scheduled on a cordoned node.
	Returns
	// Trapped is a replacement that fits only on the node that it left.
	Trapped
	// OverQuota is a replacement that a ResourceQuota still refuses when the node is back.
	OverQuota
	// BacksOff is one under a PDB that a quota refuses at first, so that its ReplicaSet tries again later.
	BacksOff
	// HeldBack is one that its StatefulSet has not created by then, because an earlier pod is not Ready.
	HeldBack
	Unmodelled
	InputMissing
	// ManyVolumes is a replacement on a node that may not be able to attach its PVs.
	ManyVolumes
	// LosesPV is a pod with a local PV on a node that a surge replaces.
	LosesPV
	// Unevictable is a Pending pod that becomes Ready on the node, under several PDBs or under one that cannot count its pods.
	Unevictable
)

// IsStall is true of the kinds with which a drain does not finish.
func (k Kind) IsStall() bool { return k <= NoReplacement }

// Note is something that happened to a workload during a node's drain, in at least one run.
type Note struct {
	Kind Kind
	// Runs counts those that had it.
	Runs int
	// Pod is the real pod that it happened to, or to a successor of. PDB may be nil: in a stall, a live migration then waits.
	Pod *cluster.Pod
	PDB *cluster.PDB
	// Unplaced is the pod whose replacement fits nowhere. Detail then says why. Otherwise it names what is not modelled or missing.
	Unplaced *cluster.Pod
	Detail   string
	// Quota, if it is not nil, refuses the replacement of Refused.
	Quota   *cluster.Quota
	Refused *cluster.Pod
	// Behind, if it is not nil, is the pod that is not Ready, and for which a StatefulSet waits before it creates the replacement.
	Behind *cluster.Pod
	// FitsOnNewNode is true if one more node like this one would take the replacement. TiedToNode is true if no other node ever could.
	FitsOnNewNode, TiedToNode bool
	// FitsOnAutoscaled is true if a new node like one of Autoscaled would take it, and ReachesUnknownRoom if one of UnknownRoom may.
	FitsOnAutoscaled, ReachesUnknownRoom bool
	// FitsAtBest is true if a node would take it with the fewest rules that it may have.
	FitsAtBest bool
	// Uncertain is true if the replacement depends on something that is not modelled.
	Uncertain bool
}

// Endings counts the runs in which a node, or any node of the plan, stalled.
type Endings struct {
	Runs, Stalls int
	// Finishes is true if it did not stall in some run whose pods took their expected or their worst times.
	Finishes bool
}

// Node is what the runs show of one node.
type Node struct {
	Endings
	// Outages counts the runs that ended so.
	Outages int
	// The times are in seconds. Start is counted from the start of the plan.
	Start, Expected, Worst int
	// Late counts the runs that passed the drainer's limit, of those in which the scheduler chose as it is likely to.
	// InTime counts those that did not, of the runs in which the pods also took their expected times.
	Late, InTime int
	// Slowest is the pod that left last in the first late run, or nil. Paced is true if it had to wait for its PDB.
	Slowest *cluster.Pod
	Paced   bool
	Notes   []Note
	// NextTime are the stalls of a second drain that follows this plan. They are looked for only if the plan has none.
	NextTime []Note
}

// Cost is the time of the drains in which a workload's pod was the last to leave.
type Cost struct {
	Pod     *cluster.Pod
	Seconds int
}

// Result is what the runs show of the plan.
type Result struct {
	Endings
	// ByPDB has the endings that each PDB alone would cause, for those that stall a drain. Nil stands for the live migrations.
	ByPDB map[*cluster.PDB]Endings
	// SecondRuns counts those that went on to a second drain.
	SecondRuns int
	// Nodes are in the order of the input.
	Nodes           []Node
	Expected, Worst int
	// Costs are by workload, the highest first.
	Costs []Cost
	// MaxParallel is the most nodes at once with which none ends worse than alone. It is 0 if one can stall even alone.
	MaxParallel int
	// Needs has, for each PDB that stalls a drain, a number of healthy pods with which it would not.
	Needs map[*cluster.PDB]int32
}

// Rehearsal is a model of one cluster. It is not safe for concurrent use.
type Rehearsal struct{ *model }

// New builds the model.
func New(in Input) Rehearsal {
	in.Parallel, in.Surge = max(min(in.Parallel, len(in.Nodes)), 1), min(in.Surge, len(in.Nodes))
	return Rehearsal{newModel(in)}
}

// HasRoom reports whether one more replica of a pod would fit on another node, without preemption.
func (m Rehearsal) HasRoom(p *cluster.Pod) bool {
	if len(m.changed) > 0 {
		m.restore()
	}
	return slices.ContainsFunc(m.place.Options(nil, m.place.ClassOf(p), nil), func(o placement.Option) bool {
		return o.Node.Name != p.Node() && !o.Preempts
	})
}

// The number of runs falls as the plan grows, so that they move about this many pods in all.
const (
	podsInAllRuns, podsInAllProbes = 120_000, 30_000
	mostRuns, mostRounds           = 64, 16
	// With more pods, one run tries a pace on as many waves as all the runs of a smaller plan do.
	podsForOneProbe = 2 * podsInAllProbes
)

// Play rehearses the plan, and the blocked nodes as if they were not. It fails only if the context ends.
func (m Rehearsal) Play(ctx context.Context, blocked map[string]bool) (*Result, error) {
	m.unwanted = ctx.Err
	pods := 1 + len(m.unsettled)
	for _, t := range m.targets {
		t.blocked, pods = blocked[t.Name], pods+len(t.Pods)
	}
	runs, probes := min(max(podsInAllRuns/pods, 3), mostRuns), min(max(podsInAllProbes/pods, 2), mostRuns)
	n := m.newNotes()
	if m.Surge == 0 && !slices.ContainsFunc(m.targets, func(t *target) bool { return t.blocked }) {
		n.second, n.secondRuns = m.newNotes(), min(podsInAllProbes/pods, runs)
	}
	result := m.measure(n, runs)
	result.addSecondDrain(n)
	alone := result.Nodes
	if m.Parallel > 1 {
		alone = m.playWith(m.newNotes(), probes, 1, nil).nodes
	}
	runsOfAPace := probes
	if pods > podsForOneProbe {
		runsOfAPace = 1
	}
	result.MaxParallel = m.maxParallel(alone, runsOfAPace)
	m.relax(result.Needs, result.SecondRuns > 0, probes, min(probes, mostRounds, max(podsInAllRuns/(probes*pods), 2)))
	return result, ctx.Err()
}

func (m *model) newNotes() *notes {
	return &notes{nodes: make([]Node, len(m.targets)), seen: map[seenKey]sighting{}, needs: map[*cluster.PDB]int32{}, byPDB: map[*cluster.PDB]Endings{}}
}

// playWith fills in the notes from some runs. each, if not nil, sees every drain.
func (m *model) playWith(n *notes, runs, parallel int, each func(r *run, wave int, d *drain)) *notes {
	for number := range runs {
		r := m.newRun(number, parallel, n)
		r.play(func(wave int, d *drain) bool {
			n.nodes[m.order[d.ID]-1].count(d)
			if each != nil {
				each(r, wave, d)
			}
			return true
		})
		n.countRun(r)
		if number < n.secondRuns && (n.plan.Stalls == 0 || n.relaxes) {
			r.playSecondDrain()
		}
	}
	return n
}

// measure plays the plan as it was asked for. An expected time is the mean of the likely runs, and a worst time the longest of any.
func (m *model) measure(n *notes, runs int) *Result {
	costs := map[*workload]int{}
	waves := (len(m.targets) + m.Parallel - 1) / m.Parallel
	likelyRuns, worstWave := map[*run][]int{}, make([]int, waves)
	m.playWith(n, runs, m.Parallel, func(r *run, wave int, d *drain) {
		node := &n.nodes[m.order[d.ID]-1]
		node.Worst, worstWave[wave] = max(node.Worst, d.took), max(worstWave[wave], d.took)
		if r.timing != expected {
			return
		}
		if likelyRuns[r] == nil {
			likelyRuns[r] = make([]int, waves)
		}
		node.Expected, likelyRuns[r][wave] = node.Expected+d.took, max(likelyRuns[r][wave], d.took)
		if d.last != nil {
			costs[d.last.workload] += d.took
		}
	})
	result := &Result{Endings: n.plan, ByPDB: n.byPDB, Nodes: n.nodes, Needs: n.needs}
	count, downtime, sum := max(len(likelyRuns), 1), int(m.Downtime/time.Second), 0
	for wave := range waves {
		for i := wave * m.Parallel; i < min((wave+1)*m.Parallel, len(m.targets)); i++ {
			n.nodes[i].Start, n.nodes[i].Expected = result.Expected, n.nodes[i].Expected/count
		}
		for _, took := range likelyRuns {
			sum += took[wave] + downtime
		}
		result.Expected, result.Worst = sum/count, result.Worst+worstWave[wave]+downtime
	}
	for _, w := range slices.SortedFunc(maps.Keys(costs), func(a, b *workload) int { return cmp.Or(costs[b]-costs[a], int(a.id-b.id)) }) {
		result.Costs = append(result.Costs, Cost{w.replicas[0].record, costs[w] / count})
	}
	return result
}

// Up to fewNodes, every pace is tried. Beyond, the search ends within a quarter of the answer.
const fewNodes = 16

func (m *model) maxParallel(alone []Node, runs int) int {
	for i, t := range m.targets {
		if t.blocked || alone[i].Stalls+alone[i].Late > 0 {
			return 0
		}
	}
	safe, unsafe := min(1, len(m.targets)), len(m.targets)+1
	if limit := min(max(finding.FastestPace, m.Parallel), len(m.targets)); limit > fewNodes {
		if m.isSafe(limit, alone, runs) {
			return limit
		}
		unsafe = limit
	}
	for unsafe-safe > max(1, safe/4) || (unsafe-safe > 1 && len(m.targets) <= fewNodes) {
		try := (safe + unsafe) / 2
		if len(m.targets) <= fewNodes {
			try = safe + 1
		}
		if m.isSafe(try, alone, runs) {
			safe = try
		} else {
			unsafe = try
		}
	}
	return safe
}

func (m *model) isSafe(parallel int, alone []Node, runs int) bool {
	safe := true
	for number := 0; number < runs && safe; number++ {
		r := m.newRun(number, parallel, nil)
		r.play(func(_ int, d *drain) bool {
			safe = !d.isLate() && (d.ending == drained || (d.ending == outage && alone[m.order[d.ID]-1].Outages > 0))
			return safe
		})
	}
	return safe
}
