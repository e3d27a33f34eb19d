package finding

import (
	"cmp"
	"slices"
)

// Impact says in which part of a plan a concern belongs.
type Impact string

// The impacts, in the order of the plan.
const (
	// Blocks keeps a drain from finishing, or may.
	Blocks Impact = "blocks"
	// BlocksLater may keep a second drain from finishing.
	BlocksLater Impact = "later"
	// GoesDown is a workload that goes down or loses data, or may.
	GoesDown Impact = "down"
	// Slows only costs time.
	Slows Impact = "slows"
)

var impacts = []Impact{Blocks, BlocksLater, GoesDown, Slows}

// ConcernID tells a concern from the others of its plan. It has no outcome, and names a pod or a node only if that is
// the thing to fix. So two plans of one cluster can be compared by it.
type ConcernID struct {
	Root  Root  `json:"root"`
	Cause Cause `json:"cause"`
}

// Concern is one row of a plan: a problem or an effect, with all the nodes that have it.
type Concern struct {
	ConcernID
	Impact Impact `json:"impact"`
	// Outcome is the worst that it makes of the plan on any node, and the words and steps are that node's. It is WouldDrain for an effect.
	Outcome Forecast `json:"outcome"`
	// Accepted is true if it is so on every node.
	Accepted bool `json:"accepted,omitempty"`
	// Namespace and Workload are empty for a shared root. Of several workloads under one PDB, Workload is one, and Workloads has all.
	Namespace string            `json:"namespace,omitempty"`
	Workload  string            `json:"workload,omitempty"`
	Workloads []string          `json:"workloads,omitempty"`
	Owner     map[string]string `json:"owner,omitempty"`
	Summary   string            `json:"summary"`
	Steps     []Step            `json:"steps"`
	ManagedBy []Manager         `json:"managedBy,omitempty"`
	Nodes     []string          `json:"nodes"`
	Pods      []string          `json:"pods,omitempty"`
}

// Manager is what would undo a change to an object: a Helm release, an Argo CD Application, or an operator's object.
type Manager struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// ID is that of the problem's concern.
func (p Problem) ID() ConcernID {
	if p.Cause == DoNotDisrupt && p.Workload != "" {
		// Its fix is for all the workload's pods.
		return ConcernID{WorkloadRoot(p.Namespace, p.Workload), p.Cause}
	}
	return ConcernID{p.Root, p.Cause}
}

// ID is that of the effect's concern.
func (e Effect) ID() ConcernID { return ConcernID{WorkloadRoot(e.Namespace, e.Workload), e.Cause} }

// leavesUnreplaced are the causes that take a workload down, unless a PDB holds the drain for it.
var leavesUnreplaced = []Cause{NoPlacement, NoReplacement, JobFails, QuotaRefuses, PodSecurityRefuses, PolicyRefuses}

func (p Problem) impact() Impact {
	if p.Cause == NextDrain {
		return BlocksLater
	}
	if p.Outcome == WouldOutage || (slices.Contains(leavesUnreplaced, p.Cause) && p.Root == WorkloadRoot(p.Namespace, p.Workload)) {
		return GoesDown
	}
	return Blocks
}

// ConcernsOf joins what the nodes have in common. In each impact the worst is first, and then what concerns most nodes.
func ConcernsOf(nodes []NodePreflight, owners Owners) []*Concern {
	var all []*Concern
	index := map[ConcernID]*Concern{}
	onNode := func(id ConcernID, node string) (c *Concern, isNew bool) {
		c = index[id]
		if c == nil {
			c = &Concern{ConcernID: id, Steps: []Step{}}
			index[id] = c
			all = append(all, c)
		}
		isNew = len(c.Nodes) == 0
		if isNew || c.Nodes[len(c.Nodes)-1] != node {
			c.Nodes = append(c.Nodes, node)
		}
		return c, isNew
	}
	for _, n := range nodes {
		for _, p := range n.Problems {
			c, isNew := onNode(p.ID(), n.Node)
			if isNew || p.PlanOutcome().Rank() > c.Outcome.Rank() {
				c.describe(p)
			}
			c.Accepted = p.Accepted && (isNew || c.Accepted)
			c.Pods = append(c.Pods, p.Pods...)
			c.Workloads = append(append(c.Workloads, p.Workload), p.OtherWorkloads...)
		}
		for _, e := range n.Effects {
			if c, isNew := onNode(e.ID(), n.Node); isNew {
				c.describeEffect(e)
			}
		}
	}
	for _, c := range all {
		c.Owner = owners[c.Namespace]
		slices.Sort(c.Pods)
		c.Pods = slices.Compact(c.Pods)
		c.Workloads = severalOf(c.Workloads)
	}
	slices.SortStableFunc(all, worstFirst)
	return all
}

// severalOf sorts the workloads, and returns nil if there are not two. A bare pod has none.
func severalOf(workloads []string) []string {
	slices.Sort(workloads)
	workloads = slices.DeleteFunc(slices.Compact(workloads), func(w string) bool { return w == "" })
	if len(workloads) < 2 {
		return nil
	}
	return workloads
}

func (c *Concern) describe(p Problem) {
	c.Impact = p.impact()
	c.Outcome = p.PlanOutcome()
	c.Namespace = p.Namespace
	c.Workload = p.Workload
	c.Summary = p.Summary
	c.Steps = append([]Step{}, p.Steps...)
	c.ManagedBy = p.ManagedBy
}

func (c *Concern) describeEffect(e Effect) {
	c.Impact = Slows
	if i := effectRank(e.Cause); i >= 0 {
		c.Impact = effectTable[i].impact
	}
	c.Outcome = WouldDrain
	c.Namespace = e.Namespace
	c.Workload = e.Workload
	c.Summary = NameWorkload(e.Namespace, e.Workload) + " " + e.Cause.Happens() + "."
}

func worstFirst(a, b *Concern) int {
	if a.Impact != b.Impact {
		return slices.Index(impacts, a.Impact) - slices.Index(impacts, b.Impact)
	}
	if a.Outcome != b.Outcome {
		return b.Outcome.Rank() - a.Outcome.Rank()
	}
	if a.Outcome == WouldDrain {
		return cmp.Or(effectRank(a.Cause)-effectRank(b.Cause), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Root, b.Root))
	}
	return len(b.Nodes) - len(a.Nodes)
}

// OutcomeOf is the worst outcome of the problems that are not accepted.
func OutcomeOf(problems []Problem) Forecast {
	outcome := WouldDrain
	for _, p := range problems {
		if !p.Accepted {
			outcome = outcome.Worse(p.Outcome)
		}
	}
	return outcome
}

// PlanOutcome is what the problem alone would make of the plan.
func (p Problem) PlanOutcome() Forecast {
	if p.HangsPlan {
		return WouldDeadlock
	}
	return p.Outcome
}

// PlanOutcome is what the node alone would make of the plan.
func (n *NodePreflight) PlanOutcome() Forecast {
	if slices.ContainsFunc(n.Problems, func(p Problem) bool { return p.HangsPlan }) {
		return n.Outcome.Worse(WouldDeadlock)
	}
	return n.Outcome
}

// CanBeAccepted is false of what is certain to hang or was not checked. Nor is the fault of a node or a webhook its victims' to accept.
func (p Problem) CanBeAccepted() bool {
	return (p.PlanOutcome() == AtRisk || p.Outcome == WouldOutage || p.Cause == NextDrain) && p.Root.Type() != RootNode && p.Root.Type() != RootWebhook
}
