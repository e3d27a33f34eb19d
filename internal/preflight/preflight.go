// Package preflight says what would get stuck if it were started now.
package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/admission"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/rehearsal"
)

// prediction asks a diagnosis what would happen.
type prediction struct {
	*diagnose.Diagnosis
	webhooks *admission.Webhooks
	admissions
	// drains are by node.
	drains map[string]nodeDrain
	// pods has the pods of each workload, for the namespaces that were asked about.
	pods map[string]map[string][]*cluster.Pod
	// spare is, by namespace, how many of each PDB's pods their HPAs may take away.
	spare map[string]map[*cluster.PDB]int32
	// retriesUsed counts each Job's pods on the nodes that have been checked.
	retriesUsed map[*cluster.JobRetries]int32
	// disruptionsUsed counts each PDB's pods on each node, in the namespace that is being checked.
	disruptionsUsed map[pdbOnNode]int32
}

func newPrediction(in diagnose.Input) *prediction {
	return &prediction{
		Diagnosis: diagnose.New(in), webhooks: admission.Of(in.Snapshot, in.Now), admissions: newAdmissions(in.Snapshot),
		pods:  map[string]map[string][]*cluster.Pod{},
		spare: map[string]map[*cluster.PDB]int32{}, retriesUsed: map[*cluster.JobRetries]int32{}, disruptionsUsed: map[pdbOnNode]int32{},
	}
}

// Kinds lists the kinds that Preflight reads. Their records need cluster.NeedPlacement.
func Kinds() []*cluster.Kind {
	return append(cluster.KindsFor([]string{string(finding.Preflights)}), cluster.PVCs, cluster.PVs, cluster.NodeClaims, cluster.ClusterAPIMachines)
}

// Clues lists the clues that Preflight reads.
func Clues() []*cluster.Kind {
	return append([]*cluster.Kind{
		cluster.HPAClues, cluster.QuotaClues, cluster.LimitRangeClues, cluster.JobClues, cluster.CSINodeClues, cluster.DeploymentClues, cluster.StatefulSetClues,
		cluster.VirtualMachineClues, cluster.ServiceAccountClues, cluster.PriorityClassClues,
	}, admission.PolicyKinds...)
}

// Request is a rolling drain to rehearse. The zero value is every node, one at a time.
type Request struct {
	rehearsal.Options
	// Nodes are drained in this order, and by default all by name. Selector, if not nil, chooses among them.
	Nodes    []string
	Selector labels.Selector
	// Timeout, if HasTimeout, is how long the drainer gives each node, and 0 is no limit. Otherwise each node has the limit of its platform.
	Timeout    time.Duration
	HasTimeout bool
	// Unchecked, if set, is a reason why no node can be said to drain, such as pods that may be missing.
	Unchecked string
}

// Preflight says how a rolling drain that started now would end. It stops soon after the context ends.
func Preflight(ctx context.Context, in diagnose.Input, request Request) (*finding.Rehearsal, error) {
	d := newPrediction(in)
	for _, kind := range []*cluster.Kind{cluster.Pods, cluster.Nodes} {
		if !d.Snapshot.Has(kind) {
			return nil, d.missingKind(kind)
		}
	}
	nodes, err := d.chooseNodes(request.Nodes, request.Selector)
	if err != nil {
		return nil, err
	}
	request.Parallel = max(request.Parallel, 1)
	d.Evictions.ExplainNewPod = d.explainNewPod
	d.drains = d.expectedDrains(nodes, request)
	answer, err := d.rehearse(ctx, nodes, request)
	if err != nil {
		return nil, err
	}
	for _, kind := range []*cluster.Kind{cluster.PDBs, cluster.Pods} {
		if !d.Snapshot.IsComplete(kind, "") {
			if answer.Nodes, err = d.onlyBlocked(answer.Nodes, kind); err != nil {
				return nil, err
			}
			break
		}
	}
	return answer, nil
}

func (d *prediction) rehearse(ctx context.Context, nodes []*cluster.Node, request Request) (*finding.Rehearsal, error) {
	lacking := d.whyNoPlacement()
	inPart := d.whyPlacementInPart()
	plan := finding.Plan{
		Outcome: finding.WouldDrain, Parallel: request.Parallel, Surge: request.Surge, DowntimeSeconds: seconds(request.Downtime),
		Unchecked: cmp.Or(request.Unchecked, lacking, inPart),
	}
	unread := d.noteUnread(&plan)
	if len(nodes) == 0 {
		plan.Outcome = finding.NotRehearsed
	}
	model := sync.OnceValue(func() rehearsal.Rehearsal { return d.newRehearsal(request.Options, nodes) })
	if lacking == "" {
		// It is built while the nodes are checked.
		go model()
		d.Evictions.HasRoom = func(p *cluster.Pod) bool { return model().HasRoom(p) }
	}
	results, err := d.checkNodes(ctx, nodes)
	if err != nil {
		return nil, err
	}
	blocked := map[string]bool{}
	for _, r := range results {
		blocked[r.Node] = r.Outcome == finding.WouldBlock
	}
	if lacking == "" {
		played, err := model().Play(ctx, blocked)
		switch {
		case err != nil:
			return nil, err
		case inPart == "":
			d.addRehearsal(&plan, results, played)
		default:
			d.addDeadlocks(results, played)
		}
	}
	d.advise(results)
	answer := &finding.Rehearsal{Time: d.Now, Owners: d.owners(), Nodes: make([]finding.NodePreflight, len(nodes))}
	for i, r := range results {
		if (plan.Unchecked != "" || plan.Problem != "") && r.Outcome == finding.WouldDrain {
			r.Outcome = finding.NotRehearsed
		}
		if r.Outcome == finding.NotRehearsed {
			plan.MaxParallel = 0
		}
		slices.SortStableFunc(r.Problems, func(a, b finding.Problem) int { return b.Outcome.Rank() - a.Outcome.Rank() })
		r.Warnings = append(r.Warnings, unread...)
		r.Drainable = !r.Outcome.Fails()
		plan.Outcome = plan.Outcome.Worse(r.PlanOutcome())
		answer.Nodes[i] = r.NodePreflight
	}
	answer.Plan = plan
	return answer, nil
}

func (d *prediction) missingKind(kind *cluster.Kind) error {
	return fmt.Errorf("it is not known whether a node would drain without all %s (%s)", kind.Resource(), d.Snapshot.Coverage(kind).Why())
}

// onlyBlocked is for a kind that is known in some namespaces at most. That can show that a node is blocked, and never that it is not.
func (d *prediction) onlyBlocked(results []finding.NodePreflight, partial *cluster.Kind) ([]finding.NodePreflight, error) {
	var blocked []finding.NodePreflight
	var undecided []string
	for _, node := range results {
		if node.Drainable {
			undecided = append(undecided, node.Node)
			continue
		}
		node.Pods = slices.DeleteFunc(node.Pods, func(p finding.PodPreflight) bool {
			return p.Verdict == finding.VerdictEvict && !d.Snapshot.IsComplete(cluster.PDBs, p.Namespace)
		})
		blocked = append(blocked, node)
	}
	if len(blocked) == 0 {
		return nil, d.missingKind(partial)
	}
	warning := fmt.Sprintf("Not all %s could be read, so more pods may be blocked.", partial.Plural)
	if len(undecided) > 0 {
		warning += " The answer is unknown for these nodes: " + advice.List(undecided) + "."
	}
	for i := range blocked {
		blocked[i].Warnings = append(blocked[i].Warnings, warning)
	}
	return blocked, nil
}

func (d *prediction) chooseNodes(names []string, selector labels.Selector) ([]*cluster.Node, error) {
	if unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return d.Snapshot.Node(name) != nil }); len(unknown) > 0 {
		message := fmt.Sprintf("no node is named %s; `kubectl get nodes` lists them", strings.Join(unknown, ", "))
		if len(unknown) == len(names) && d.Snapshot.IsComplete(cluster.Nodes, "") {
			return nil, cluster.NotFoundError(message)
		}
		return nil, errors.New(message)
	}
	nodes := slices.DeleteFunc(cluster.Sorted(cluster.All[*cluster.Node](d.Snapshot, cluster.Nodes)), func(n *cluster.Node) bool {
		return (len(names) > 0 && !slices.Contains(names, n.Name)) || (selector != nil && !selector.Matches(n.Labels))
	})
	if len(names) > 1 {
		slices.SortFunc(nodes, func(a, b *cluster.Node) int { return slices.Index(names, a.Name) - slices.Index(names, b.Name) })
	}
	if len(nodes) == 0 && selector != nil && !selector.Empty() {
		if !d.Snapshot.IsComplete(cluster.Nodes, "") {
			return nil, d.missingKind(cluster.Nodes)
		}
		return nil, cluster.NotFoundError("no node matches the selector " + selector.String())
	}
	return nodes, nil
}
