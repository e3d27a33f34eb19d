package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/support/prose"
)

// PlanRow is one line of a plan's table: a problem, or all the effects on one workload.
type PlanRow struct {
	*finding.Concern
	// Number leads to a problem's steps. It is 0 for effects.
	Number int
	// Workload, Owner and What are cells. Owner may be empty.
	Workload, Owner, What string
	// Nodes are those of all its concerns.
	Nodes []string
}

// Tables is a plan as people read it.
type Tables struct {
	Blocks, Down []*PlanRow
	// Problems are the rows that have a number, in that order.
	Problems []*PlanRow
	// Notes are about kubectl's flags, what only costs time, and what was not checked.
	Notes []string
	// HasOwners is false if no row has one.
	HasOwners bool
}

// PlanTable is one table of a plan. What heads the column of that name.
type PlanTable struct {
	Title, What string
	Rows        []*PlanRow
}

// All lists the tables that have rows.
func (t *Tables) All() []PlanTable {
	all := []PlanTable{{"What blocks", "Why", t.Blocks}, {"What goes down or loses data", "What happens", t.Down}}
	return keep(all, func(table PlanTable) bool { return len(table.Rows) > 0 })
}

// Tables sorts the plan's concerns into what blocks and what goes down.
func (p *Preflight) Tables() *Tables {
	t := &Tables{}
	ofWorkload := map[finding.Root]*PlanRow{}
	shown := map[finding.ConcernID]bool{}
	for _, c := range p.Concerns() {
		shown[c.ConcernID] = true
		switch {
		case c.Impact == finding.Slows:
		case c.Outcome != finding.WouldDrain, c.Impact == finding.BlocksLater:
			row := t.add(c, p.ownersOf(c), whatGoesWrong(c))
			t.Problems = append(t.Problems, row)
			row.Number = len(t.Problems)
		case ofWorkload[c.Root] == nil:
			ofWorkload[c.Root] = t.add(c, p.ownersOf(c), c.Cause.Happens())
		default:
			row := ofWorkload[c.Root]
			row.What += "; " + c.Cause.Happens()
			row.Nodes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(row.Nodes, c.Nodes))))
		}
	}
	t.Notes = p.notes(shown, t.Problems)
	return t
}

func (t *Tables) add(c *finding.Concern, owner, what string) *PlanRow {
	row := &PlanRow{Concern: c, Workload: workloadCell(c), Owner: owner, What: what, Nodes: c.Nodes}
	t.HasOwners = t.HasOwners || owner != ""
	if c.Impact == finding.GoesDown {
		t.Down = append(t.Down, row)
	} else {
		t.Blocks = append(t.Blocks, row)
	}
	return row
}

// mostWorkloads is how many are named for a PDB that covers several.
const mostWorkloads = 2

// workloadCell names the root where that is shared, since it is then the thing to fix.
func workloadCell(c *finding.Concern) string {
	if len(c.Workloads) > 0 {
		return prose.ListOf(c.Workloads, mostWorkloads, func(w string) string { return finding.NameWorkload(c.Namespace, w) })
	}
	if c.Workload == "" && c.Namespace != "" && len(c.Pods) > 0 {
		return "Pod " + c.Pods[0]
	}
	if c.Workload == "" {
		return string(c.Root)
	}
	return finding.NameWorkload(c.Namespace, c.Workload)
}

func whatGoesWrong(c *finding.Concern) string {
	switch {
	case c.Impact == finding.GoesDown && c.Cause == finding.NoPlacement:
		return "has nowhere to run"
	case c.Impact == finding.GoesDown && c.Cause == finding.JobFails:
		return "fails permanently"
	case c.Impact == finding.GoesDown && c.Cause == finding.NoReplacement:
		return "is not replaced"
	case c.Impact == finding.GoesDown:
		return "is not replaced (" + string(c.Cause) + ")"
	case c.Root.Type() == finding.RootPDB:
		return string(c.Cause) + " (PDB " + strings.TrimPrefix(c.Root.Name(), c.Namespace+"/") + ")"
	}
	return string(c.Cause)
}

// mostOwners is how many are named for a root that several teams wait on.
const mostOwners = 2

func (p *Preflight) ownersOf(c *finding.Concern) string {
	if c.Namespace != "" {
		return ownerValues(c.Owner)
	}
	// No team can fix a node.
	if c.Root.Type() == finding.RootNode {
		return ""
	}
	owners := map[string]bool{}
	for _, pod := range c.Pods {
		namespace, _, _ := strings.Cut(pod, "/")
		owners[ownerValues(p.Owners[namespace])] = true
	}
	delete(owners, "")
	return prose.List(slices.Sorted(maps.Keys(owners)), mostOwners)
}

func ownerValues(labels map[string]string) string {
	var values []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		values = append(values, labels[key])
	}
	return strings.Join(slices.Compact(values), ", ")
}

func ownerName(labels map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, ",")
}

// Verdict is the row's outcome. An effect has none.
func (r *PlanRow) Verdict() string {
	switch {
	case r.Impact == finding.BlocksLater && r.Accepted:
		return "accepted"
	case r.Impact == finding.BlocksLater:
		return "not this time"
	case r.Accepted:
		return string(r.Outcome) + ", accepted"
	case r.Outcome == finding.WouldDrain:
		return ""
	}
	return string(r.Outcome)
}

// NeedsAction is true of a problem that is not accepted.
func (r *PlanRow) NeedsAction() bool { return r.Number > 0 && !r.Accepted }

// ToActOn keeps the rows that need action.
func ToActOn(rows []*PlanRow) []*PlanRow { return keep(rows, (*PlanRow).NeedsAction) }

// Where names the row's first few nodes and pods.
func (r *PlanRow) Where() string {
	where := prose.Count(len(r.Nodes), "node") + ": " + prose.List(r.Nodes, mostUnderAProblem) + "."
	if len(r.Pods) > 0 {
		where += " " + prose.Count(len(r.Pods), "pod") + ": " + prose.List(r.Pods, mostUnderAProblem) + "."
	}
	return where
}

const mostUnderAProblem = 3

var drainFlags = map[finding.Cause]string{finding.NotRecreated: "--force", finding.EmptyDirLost: "--delete-emptydir-data"}

func (p *Preflight) notes(shown map[finding.ConcernID]bool, problems []*PlanRow) (notes []string) {
	var effects []finding.Effect
	flags := map[string]bool{}
	for _, n := range p.Nodes {
		for _, e := range n.Effects {
			if shown[e.ID()] {
				effects = append(effects, e)
				flags[drainFlags[e.Cause]] = true
			}
		}
	}
	delete(flags, "")
	if len(flags) > 0 {
		notes = append(notes, "kubectl drain needs "+strings.Join(slices.Sorted(maps.Keys(flags)), " and ")+".")
	}
	notes = append(notes, finding.Warn(effects, finding.Slows)...)
	if slices.ContainsFunc(problems, (*PlanRow).canBeAccepted) {
		notes = append(notes, "To accept an at_risk or an outage, its owner annotates the workload or its PDB with "+cluster.IgnoreAnnotation+"=DATE, the day on which that ends.")
	}
	warnings, rest := capped(p.nodeWarnings(), mostEntries, "warning")
	return keep(slices.Concat(notes, warnings, []string{rest}), func(note string) bool { return note != "" })
}

func (r *PlanRow) canBeAccepted() bool {
	return !r.Accepted && finding.Problem{Outcome: r.Outcome, Root: r.Root}.CanBeAccepted()
}
