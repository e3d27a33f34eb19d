package eviction

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/admission"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/timeline"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

// facts are what stands in the way of one pod's eviction. Each is nil if it does not.
type facts struct {
	checker     *Checker
	pod         *cluster.Pod
	terminating *cluster.Namespace
	pdbs        []*cluster.PDB
	webhook     *admission.Webhook
}

// row is one cause of a refusal. None of its functions changes the facts.
type row struct {
	name     finding.Cause
	matches  func(facts) bool
	refusal  func(facts) Refusal
	describe func(*Refusal) string
	// explain returns the smallest change that would allow the eviction.
	explain func(*Refusal, *advice.Builder) finding.Step
}

// rows are tried in order, and the first that matches is the cause.
var rows = []row{
	{finding.NamespaceTerminating, inTerminatingNamespace, byNamespace, describeNamespace, explainNamespace},
	{finding.PDBOverlap, underSeveralPDBs, byOverlap, describeOverlap, explainOverlap},
	{finding.PDBSyncFailed, underPDB(isNotComputed), byPDB, describeSyncFailed, explainSyncFailed},
	{finding.PDBOperator, underPDB(isHeldByOperator), byPDB, describeOperator, explainOperator},
	{finding.PDBPodUnhealthy, underPDB(holdsUnreadyPod), byPDB, describePodUnhealthy, explainPodUnhealthy},
	{finding.PDBWaiting, underPDB(waitsForOtherPods), byOtherPods, describeWaiting, explainWaiting},
	{finding.PDBImpossible, underAnyPDB, byPDB, describeImpossible, explainImpossible},
	{finding.EvictionWebhook, hitsWebhook, byWebhook, describeWebhook, explainWebhook},
}

var (
	suspectRow = row{name: finding.EvictionWebhook, describe: describeSuspect, explain: explainWebhook}
	deniedRow  = row{name: finding.EvictionWebhook, describe: describeDenied, explain: explainWebhook}
)

// Causes lists the causes of a refusal, in the order in which they are tried.
func Causes() []finding.Cause {
	names := make([]finding.Cause, len(rows))
	for i := range rows {
		names[i] = rows[i].name
	}
	return names
}

func inTerminatingNamespace(f facts) bool { return f.terminating != nil }

func byNamespace(f facts) Refusal {
	return Refusal{Root: finding.NewRoot(finding.RootNamespace, "", f.terminating.Name), Since: f.terminating.Deletion.At}
}

func describeNamespace(r *Refusal) string {
	return fmt.Sprintf("pod %s is in a namespace that is being deleted, and evictions are forbidden there.", r.Pod.Key())
}

func explainNamespace(r *Refusal, b *advice.Builder) finding.Step {
	return b.SafeStep("Wait for the namespace controller to delete the pod, or see what holds the namespace.", advice.Explain(string(r.Root)))
}

func underAnyPDB(f facts) bool { return len(f.pdbs) > 0 }

func underPDB(test func(facts, *cluster.PDB) bool) func(facts) bool {
	return func(f facts) bool { return underAnyPDB(f) && test(f, f.pdbs[0]) }
}

func byPDB(f facts) Refusal {
	pdb := f.pdbs[0]
	r := Refusal{Root: finding.NewRoot(finding.RootPDB, pdb.Namespace, pdb.Name), PDBs: f.pdbs, Since: pdb.Since}
	if pdb.Stale {
		r.Since = time.Time{}
	}
	return r
}

func underSeveralPDBs(f facts) bool { return len(f.pdbs) > 1 }

func byOverlap(f facts) Refusal {
	r := byPDB(f)
	r.Since = timeline.Latest(f.pdbs[0].Created, f.pdbs[1].Created)
	return r
}

func describeOverlap(r *Refusal) string {
	return fmt.Sprintf("%d PodDisruptionBudgets select pod %s, and the API server does not evict a pod that has more than one.", len(r.PDBs), r.Pod.Key())
}

func explainOverlap(r *Refusal, b *advice.Builder) finding.Step {
	words := []string{"describe", "-n", r.Pod.Namespace()}
	for _, pdb := range advice.FirstN(r.PDBs) {
		words = append(words, "pdb/"+pdb.Name)
		b.Evidence("PodDisruptionBudget %s selects %s.", pdb.Key, cmp.Or(pdb.Selector.String(), "every pod in the namespace"))
		if operator := r.checker.catalog.OperatorOf(pdb); operator != nil {
			b.Evidence("That PDB belongs to %s. Change the other one.", operator.Operator)
		}
	}
	return b.SafeStep("Narrow the selectors until only one PDB selects the pod. Make the change in the chart or repository that manages them.", advice.Kubectl(words...))
}

func isNotComputed(_ facts, pdb *cluster.PDB) bool { return pdb.Stale || pdb.SyncError != "" }

func describeSyncFailed(r *Refusal) string {
	return fmt.Sprintf("the status of PodDisruptionBudget %s has not been computed, so pod %s cannot be evicted.", r.PDBs[0].Key, r.Pod.Key())
}

func explainSyncFailed(r *Refusal, b *advice.Builder) finding.Step {
	pdb := r.PDBs[0]
	if pdb.Stale {
		b.Evidence("Its status is for an earlier spec.")
		return b.SafeStep("This normally takes seconds. If it takes longer, check that kube-controller-manager is running.", advice.ControllerManagerLease())
	}
	b.Evidence("The controller says: %s", pdb.SyncError)
	if r.checker.catalog.OperatorOf(pdb) != nil {
		return explainOperator(r, b)
	}
	r.addStrangers(b)
	return b.DisruptiveStep("Set the PDB's minAvailable to a whole number. maxUnavailable and percentages work only if each pod's owner has a scale subresource.",
		advice.KubectlOn("edit", "pdb", pdb.Key))
}

// isHeldByOperator is false if the PDB would allow the eviction, but for a pod that shows a fault. Any PDB would refuse then.
func isHeldByOperator(f facts, pdb *cluster.PDB) bool {
	return f.checker.catalog.OperatorOf(pdb) != nil &&
		(!waitsForOtherPods(f, pdb) || !slices.ContainsFunc(f.checker.PodsUnder(pdb).Unhealthy, f.checker.showsFault))
}

func describeOperator(r *Refusal) string {
	pdb := r.PDBs[0]
	text := fmt.Sprintf("%s holds PodDisruptionBudget %s on purpose, so pod %s cannot be evicted yet.", r.checker.catalog.OperatorOf(pdb).Operator, pdb.Key, r.Pod.Key())
	if r.lacksStandby() {
		return text + fmt.Sprintf(" It is the only pod of %s, so no other can take over.", r.Pod.Workload())
	}
	if m := r.missingManager(); m != nil {
		return text + fmt.Sprintf(" DaemonSet %s manages that pod and has no pod on this node, so probably nothing releases the PDB.", m.key)
	}
	if peers := r.faultyPeers(); len(peers) > 0 {
		return text + fmt.Sprintf(" It probably waits for pod %s, which is down.", peers[0].Key())
	}
	return text
}

const leaveThePDB = "Do not change the PDB: it protects data or quorum."

// explainOperator gives the operator's usual advice last, since a pod that is down is the more likely reason.
func explainOperator(r *Refusal, b *advice.Builder) finding.Step {
	operator := r.checker.catalog.OperatorOf(r.PDBs[0])
	if operator.Until != "" {
		b.Evidence("It holds the PDB until %s.", operator.Until)
	}
	var heal finding.Step
	usual := cmp.Or(operator.Advice, "See what "+operator.Operator+" waits for.")
	if m := r.missingManager(); m != nil {
		heal = m.bringBack(b)
		usual = "If it still holds the PDB once that pod runs: " + usual
	} else if peers := r.faultyPeers(); len(peers) > 0 {
		heal = r.heal(b, peers[0])
		usual = "If it still holds the PDB once that pod is healthy or removed: " + usual
	}
	return cmp.Or(heal, b.SafeStep(usual+" "+leaveThePDB, r.showOperatorsView()))
}

// isOperators notes that an operator manages the PDB, if one does.
func (r *Refusal) isOperators(b *advice.Builder) bool {
	operator := r.checker.catalog.OperatorOf(r.PDBs[0])
	if operator != nil {
		b.Evidence("%s manages the PDB. %s", operator.Operator, leaveThePDB)
	}
	return operator != nil
}

func holdsUnreadyPod(f facts, pdb *cluster.PDB) bool {
	return !f.pod.Ready && pdb.Healthy < pdb.Desired
}

func describePodUnhealthy(r *Refusal) string {
	return fmt.Sprintf("pod %s is not Ready, and PodDisruptionBudget %s has too few healthy pods to allow even its eviction.", r.Pod.Key(), r.PDBs[0].Key)
}

func explainPodUnhealthy(r *Refusal, b *advice.Builder) finding.Step {
	look := b.SafeStep("Find out why the pod is not Ready. It can be evicted once enough pods are Ready.", advice.KubectlOn("describe", "pod", r.Pod.Key()))
	if r.isOperators(b) {
		return look
	}
	return b.DisruptiveStep("Let the PDB allow the eviction of pods that are not Ready. A pod that was about to recover can then be evicted too.",
		advice.MergePatch("pdb", r.PDBs[0].Key, `{"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}`))
}

// waitsForOtherPods is false if the PDB would refuse even if all the pods that its workloads want were healthy.
func waitsForOtherPods(f facts, pdb *cluster.PDB) bool {
	return pdb.Disrupted > 0 || f.checker.opensWith(pdb, 0) || (pdb.CountsEveryPod() && f.checker.opensWith(pdb, f.checker.shortfallOf(pdb).pods))
}

// opensWith reports whether a PDB would allow an eviction if the pods that it expects, and some more, were healthy.
func (c *Checker) opensWith(pdb *cluster.PDB, more int32) bool {
	possible := pdb.Expected
	if possible > pdb.Healthy && pdb.CountsEveryPod() {
		possible -= int32(len(c.PodsUnder(pdb).Finished)) //nolint:gosec // A count of pods.
	}
	return possible+more > max(pdb.Healthy, pdb.Desired)
}

func byOtherPods(f facts) Refusal {
	r := byPDB(f)
	r.Since = timeline.Latest(r.Since, f.checker.PodsUnder(f.pdbs[0]).LastCreated)
	return r
}

func describeWaiting(r *Refusal) string {
	text := fmt.Sprintf("PodDisruptionBudget %s does not allow the eviction of pod %s until its other pods are healthy.", r.PDBs[0].Key, r.Pod.Key())
	if p, h := r.checker.homeless(r.PDBs[0]); h != nil {
		return text + " " + r.describeHome(p, h)
	}
	unhealthy := r.checker.PodsUnder(r.PDBs[0]).Unhealthy
	if len(unhealthy) == 0 && r.PDBs[0].Disrupted == 0 {
		return text + r.describeMissing()
	}
	switch first := r.checker.firstsUnder(r.PDBs[0]); {
	case first.faulty != nil:
		return text + fmt.Sprintf(" Pod %s is down.", first.faulty.Key())
	case first.staying != nil:
		return text + fmt.Sprintf(" Pod %s is not Ready.", first.staying.Key())
	}
	return text
}

func explainWaiting(r *Refusal, b *advice.Builder) finding.Step {
	pdb := r.PDBs[0]
	pods := r.checker.PodsUnder(pdb)
	r.isOperators(b)
	homeless, _ := r.checker.homeless(pdb)
	switch {
	case len(pods.Unhealthy) == 0:
		return r.addMissing(b)
	case pods.WithinGrace && homeless == nil:
		return b.SafeStep("Wait: one of them is still in its grace period.", advice.Kubectl("get", "pods", "-n", pdb.Namespace, "-l", pdb.Selector.String()))
	}
	return r.heal(b, cmp.Or(homeless, r.Awaited()[0]))
}

func describeImpossible(r *Refusal) string {
	if standby := r.downStandby(); standby != nil {
		return fmt.Sprintf("PodDisruptionBudget %s allows no disruption of pod %s. Its operator probably has to move that pod's role to another first, and pod %s is down.",
			r.PDBs[0].Key, r.Pod.Key(), standby.Key())
	}
	return fmt.Sprintf("PodDisruptionBudget %s allows no disruption even when all its pods are healthy, so pod %s can never be evicted.", r.PDBs[0].Key, r.Pod.Key())
}

func explainImpossible(r *Refusal, b *advice.Builder) finding.Step {
	if standby := r.downStandby(); standby != nil {
		return r.explainDownStandby(b, standby)
	}
	pdb, workload := r.PDBs[0], r.Pod.Workload()
	if pdb.Expected == 0 {
		b.Evidence("It expects no pods: with maxUnavailable or a percentage, it counts only pods that have a controller.")
	}
	if finished := r.checker.PodsUnder(pdb).Finished; len(finished) > 0 {
		b.Evidence("It also selects finished pods, which never count as healthy: %s.", advice.ListPods(finished))
	}
	var scale finding.Step
	if workloadOf(r.Pod).Kind == cluster.DeploymentClues && pdb.CountsEveryPod() && pdb.Healthy == pdb.Desired && r.checker.hasRoomFor(r.Pod) {
		scale = r.addReplica(b)
	}
	text := "If its owner agrees, let the PDB allow one disruption."
	if pdb.Healthy <= 1 {
		text += " The application is then down while its only pod moves."
	}
	if workload == "" {
		text += " The pod has no controller, so nothing creates it again."
	}
	return cmp.Or(scale, b.DisruptiveStep(text+advice.ChangeTheSource, r.checker.allowOne(r.Pod, pdb)))
}

// allowOne is the command that lets a PDB allow one more eviction for good. It sets maxUnavailable, which holds for any number of
// replicas. That needs an owner with a scale subresource for each pod, and all the pods that the owner wants.
func (c *Checker) allowOne(p *cluster.Pod, pdb *cluster.PDB) string {
	if w := c.RecordOf(p); keepsMinAvailable(pdb) || w == nil || w.Replicas != pdb.Expected || len(c.PodsOfWorkload(p)) != int(pdb.Expected) {
		return Relax(pdb, pdb.Healthy-1)
	}
	return limitUnavailable(pdb, pdb.Healthy-1)
}

func (c *Checker) hasRoomFor(p *cluster.Pod) bool { return c.HasRoom == nil || c.HasRoom(p) }

// Relax is the command that makes a PDB need only this many healthy pods.
func Relax(pdb *cluster.PDB, healthy int32) string {
	healthy = max(healthy, 0)
	if pdb.CountsEveryPod() || pdb.Expected == 0 || keepsMinAvailable(pdb) {
		return advice.MergePatch("pdb", pdb.Key, fmt.Sprintf(`{"spec":{"minAvailable":%d,"maxUnavailable":null}}`, healthy))
	}
	return limitUnavailable(pdb, healthy)
}

// keepsMinAvailable is true if its source would add that field again. The API server refuses a PDB that has both, and so the whole deployment.
func keepsMinAvailable(pdb *cluster.PDB) bool { return pdb.MinAvailable != "" && pdb.ManagedBy != nil }

func limitUnavailable(pdb *cluster.PDB, healthy int32) string {
	return advice.MergePatch("pdb", pdb.Key, fmt.Sprintf(`{"spec":{"minAvailable":null,"maxUnavailable":%d}}`, max(pdb.Expected-max(healthy, 0), 1)))
}

func hitsWebhook(f facts) bool { return f.webhook != nil }

func byWebhook(f facts) Refusal { return Refusal{Root: f.webhook.Root(), Webhook: f.webhook} }

func describeWebhook(r *Refusal) string {
	return fmt.Sprintf("webhook %s has no backend and fails closed, so pod %s cannot be evicted.", r.Webhook.Name, r.Pod.Key())
}

func describeSuspect(r *Refusal) string {
	return fmt.Sprintf("nothing else explains why pod %s stays, and webhook %s is the only one that could be refusing its eviction.", r.Pod.Key(), r.Webhook.Name)
}

func describeDenied(r *Refusal) string {
	return fmt.Sprintf("the drainer reports that webhook %s does not allow the eviction of pod %s.", r.Webhook.Name, r.Pod.Key())
}

func explainWebhook(r *Refusal, b *advice.Builder) finding.Step {
	return r.checker.webhooks.Explain(b, r.Webhook)
}
