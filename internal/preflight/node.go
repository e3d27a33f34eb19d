package preflight

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/admission"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/drainer"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

// This file has what can be said of a node without a rehearsal.

// nodeResult is a node's answer while it is worked out.
type nodeResult struct {
	finding.NodePreflight
	node  *cluster.Node
	drain nodeDrain
	// ofJobs are its pods that use up a retry of their Job.
	ofJobs []*cluster.Pod
	// places has each problem's index, and listed the pods that it names.
	places map[[3]string]int
	listed map[listing]bool
}

type listing struct {
	problem int
	pod     *cluster.Pod
}

func idOf(p finding.Problem) [3]string {
	return [3]string{string(p.Cause), string(p.Root), string(p.Outcome)}
}

// add notes a problem about a pod. The pods of one cause and root share the words of the first.
func (r *nodeResult) add(problem finding.Problem, p *cluster.Pod) {
	if !problem.Root.Shared() {
		problem.Namespace, problem.Workload = p.Namespace(), p.Workload()
	}
	id := idOf(problem)
	i, known := r.places[id]
	if !known {
		r.places[id] = len(r.Problems)
		problem.Steps = append([]finding.Step{}, problem.Steps...)
		i, r.Problems = len(r.Problems), append(r.Problems, problem)
	}
	if first := &r.Problems[i]; problem.Namespace == first.Namespace && problem.Workload != first.Workload && problem.Workload != "" &&
		!slices.Contains(first.OtherWorkloads, problem.Workload) {
		first.OtherWorkloads = append(first.OtherWorkloads, problem.Workload)
	}
	if key := (listing{i, p}); p.Node() == r.Node && !r.listed[key] {
		r.listed[key], r.Problems[i].Pods = true, append(r.Problems[i].Pods, p.Key().String())
	}
	r.Outcome = r.Outcome.Worse(problem.Outcome)
}

func (r *nodeResult) warn(text string) {
	if !slices.Contains(r.Warnings, text) {
		r.Warnings = append(r.Warnings, text)
	}
}

// checkNodes takes the pods by namespace and name, and not by node. A workload's pods then follow each other, and find what they share in the CPU's cache.
func (d *prediction) checkNodes(ctx context.Context, nodes []*cluster.Node) ([]*nodeResult, error) {
	results, byName := make([]*nodeResult, len(nodes)), map[string]*nodeResult{}
	for i, node := range nodes {
		results[i] = d.newNodeResult(node)
		byName[node.Name] = results[i]
	}
	for _, namespace := range slices.Sorted(d.Snapshot.Occupied(cluster.Pods)) {
		clear(d.disruptionsUsed)
		for p := range cluster.In[*cluster.Pod](d.Snapshot, cluster.Pods, namespace) {
			result := byName[p.Node()]
			if result == nil {
				continue
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			d.checkPod(result, p)
		}
	}
	for _, result := range results {
		for _, p := range result.ofJobs {
			d.addJobFailure(result, p)
		}
	}
	return results, nil
}

func (d *prediction) newNodeResult(node *cluster.Node) *nodeResult {
	result := &nodeResult{node: node, drain: d.drains[node.Name], places: map[[3]string]int{}, listed: map[listing]bool{}}
	result.NodePreflight = finding.NodePreflight{
		Node: node.Name, Outcome: finding.WouldDrain, Problems: []finding.Problem{}, Pods: make([]finding.PodPreflight, 0, d.Snapshot.CountOnNode(cluster.Pods, node.Name)),
	}
	result.drain.describe(&result.NodePreflight)
	return result
}

func (d *prediction) checkPod(result *nodeResult, p *cluster.Pod) {
	pod := finding.PodPreflight{Namespace: p.Namespace(), Name: p.Name, Verdict: finding.VerdictSkip}
	switch {
	case drainer.SkippedByKubectl(p):
	case result.drain.Leaves(p):
		if !p.Terminal() && !p.Deleting() {
			result.warn("The upgrade's drainer leaves some pods running until the machine stops, whatever their PDBs say. kubectl drain would evict them.")
		}
	default:
		pod.Verdict = finding.VerdictEvict
		d.addObstacles(result, &pod, p)
		d.addDoubts(result, p)
		if !p.Terminal() && !d.isPerNode(p) {
			d.addEvictionEffects(result, p)
		}
	}
	result.Pods = append(result.Pods, pod)
}

// addObstacles notes all that keeps a pod on its node. Its verdict has the first.
func (d *prediction) addObstacles(result *nodeResult, pod *finding.PodPreflight, p *cluster.Pod) {
	obstacles, drain := obstaclesOf(d.Diagnosis, p), result.drain.Drain
	if !p.Deleting() && drain.OptOut(p) != nil {
		obstacles = append(obstacles, optOut{p, drain, d.Evictions.RecordOf(p)})
	}
	if w := d.refusing(admissionv1.Delete, p); w != nil && !p.Terminal() && !slices.ContainsFunc(obstacles, func(o obstacle) bool { return o.Root() == w.Root() }) {
		obstacles = append(obstacles, lastDelete{p, w, d.webhooks})
	}
	if m := d.machineOf(p); m.fate == cannotMigrate {
		obstacles = append(obstacles, m)
	}
	obstacles = append(obstacles, d.addPolicies(result, p)...)
	for i, o := range obstacles {
		problem := finding.Problem{Outcome: finding.WouldBlock, Cause: o.Cause(), Root: o.Root(), Summary: sentence(o.Describe())}
		if _, known := result.places[idOf(problem)]; !known {
			b := &advice.Builder{}
			problem.Steps = b.Changes(o.Explain(b))
		}
		if i == 0 {
			pod.Verdict, pod.Cause, pod.Root, pod.Summary = finding.VerdictBlocked, problem.Cause, problem.Root, problem.Summary
		}
		result.add(problem, p)
	}
}

// addDoubts notes what may keep a pod on its node, or its replacement from being created.
func (d *prediction) addDoubts(result *nodeResult, p *cluster.Pod) {
	doubt := func(cause finding.Cause, root finding.Root, summary string, steps ...finding.Step) {
		result.add(finding.Problem{Outcome: finding.AtRisk, Cause: cause, Root: root, Summary: summary, Steps: steps}, p)
	}
	if name := p.Scheduling().Finalizer; name != "" {
		doubt(finding.Finalizer, finding.NewRoot(finding.RootFinalizer, "", name), "Pods have the finalizer "+name+", so the drain waits until its controller removes it.")
	}
	if p.Terminal() {
		return
	}
	if node := result.node; node.Ready.False() {
		doubt(finding.NodeNotReady, finding.NewRoot(finding.RootNode, "", node.Name), "Node "+node.Name+" is not Ready, so its kubelet may not be able to stop its pods.",
			finding.Step{Text: "See why it is not Ready.", Command: advice.KubectlOn("describe", "node", node.Key), Risk: finding.RiskNone})
	}
	last := admission.PodRequest(admissionv1.Delete, p)
	for _, w := range d.webhooks.WithRuleFor(last) {
		if w.RefusesAll() && d.webhooks.MayCover(w, last) && !d.webhooks.Refuses(w, last) {
			doubt(finding.Webhook, w.Root(), fmt.Sprintf("Webhook %s has no backend and fails closed. If it applies to evicted pods, they would stay in Terminating.", w.Name), d.repair(w)...)
		} else if d.mayBeDown(w, last) {
			doubt(finding.Webhook, w.Root(), unreadBackend(w, "evicted pods would stay in Terminating"), lookAtBackend(w))
		}
	}
	if p.Deleting() {
		return
	}
	d.addDrainerDoubts(result, p)
	vm := d.machineOf(p)
	if vm.fate == notAsked {
		d.addOperatorRelease(result, p)
	}
	vm.addDoubt(result)
	d.addHPAMinimum(result, p)
	if kind, _ := p.Controller(); kind == cluster.Jobs.Name {
		result.ofJobs = append(result.ofJobs, p)
	}
	d.addRefusals(result, p)
	d.addRevision(result, p)
	for _, w := range d.Evictions.MayRefuse(p) {
		if w.Name == vm.webhook {
			continue
		}
		doubt(finding.EvictionWebhook, w.Root(), fmt.Sprintf("Webhook %s may be asked about evictions on this node, and its answer cannot be known.", w.Name),
			finding.Step{Text: "Ask the API server, without evicting anything.", Risk: finding.RiskNone,
				Command: advice.Kubectl("drain", result.Node, "--dry-run=server", "--ignore-daemonsets", "--delete-emptydir-data", "--force", "--timeout=30s")})
	}
	if kind, _ := p.Controller(); kind == "" {
		return
	}
	for _, r := range replacementRequests(p) {
		for _, w := range d.webhooks.WithRuleFor(r) {
			switch {
			case d.webhooks.Refuses(w, r):
				doubt(finding.NoReplacement, w.Root(), fmt.Sprintf("Webhook %s has no backend and fails closed, so evicted pods would not be replaced.", w.Name), d.repair(w)...)
			case w.RefusesAll() && d.webhooks.MayCover(w, r):
				doubt(finding.NoReplacement, w.Root(), fmt.Sprintf("Webhook %s has no backend and fails closed. If it applies to new pods, evicted pods would not be replaced.", w.Name), d.repair(w)...)
			case d.mayBeDown(w, r):
				doubt(finding.NoReplacement, w.Root(), unreadBackend(w, "evicted pods would not be replaced"), lookAtBackend(w))
			}
		}
	}
}

// mayBeDown is true of a fail-closed webhook that may cover a request, and whose backend could not be read.
func (d *prediction) mayBeDown(w *admission.Webhook, r admission.Request) bool {
	return w.FailClosed && d.webhooks.BackendIsUnread(w) && d.webhooks.MayCover(w, r)
}

func unreadBackend(w *admission.Webhook, result string) string {
	return fmt.Sprintf("Webhook %s fails closed, and the endpoints of its Service %s could not be read. If none is ready, %s.", w.Name, w.Service, result)
}

func lookAtBackend(w *admission.Webhook) finding.Step {
	return finding.Step{Text: "Check that the Service has a ready endpoint.", Risk: finding.RiskNone, Command: advice.KubectlOn("describe", "service", w.Service)}
}

func (d *prediction) repair(w *admission.Webhook) []finding.Step {
	b := &advice.Builder{}
	return b.Changes(d.webhooks.Explain(b, w))
}

// replacementRequests are the calls that create a pod's replacement, and bind it to a node.
func replacementRequests(p *cluster.Pod) [2]admission.Request {
	create := admission.PodRequest(admissionv1.Create, p)
	bind := create
	// Object selectors see the Binding, which has no labels.
	bind.Subresource, bind.Labels = "binding", ""
	return [2]admission.Request{create, bind}
}

func (d *prediction) cannotReplace(p *cluster.Pod) bool {
	requests := replacementRequests(p)
	return d.certainRefusal(p) != nil || slices.ContainsFunc(requests[:], func(r admission.Request) bool { return d.webhooks.Refusing(r) != nil })
}

func (d *prediction) refusing(operation admissionv1.OperationType, p *cluster.Pod) *admission.Webhook {
	return d.webhooks.Refusing(admission.PodRequest(operation, p))
}

func pdbRoot(pdb *cluster.PDB) finding.Root {
	return finding.NewRoot(finding.RootPDB, pdb.Namespace, pdb.Name)
}
