package preflight

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/drainer"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

// This file has what a workload's HPA, Job or operator does to its drain.

// addHPAMinimum notes a PDB that allows an eviction now, and would allow none once its workloads have scaled down, as they often do at night.
func (d *prediction) addHPAMinimum(result *nodeResult, p *cluster.Pod) {
	pdbs, hpa := d.Evictions.PDBsOf(p), d.Snapshot.HPAOf(p)
	if hpa == nil || len(pdbs) != 1 || pdbs[0].MinAvailable == "" || pdbs[0].Allowed == 0 {
		return
	}
	pdb := pdbs[0]
	fewest := pdb.Healthy - d.aboveMinimum(pdb)
	allows := func(pods int32) bool {
		wanted, err := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(pdb.MinAvailable)), int(pods), true)
		return err != nil || int(pods) > wanted
	}
	if fewest <= 0 || fewest >= pdb.Healthy || allows(fewest) {
		return
	}
	enough := fewest
	for enough < pdb.Healthy && !allows(enough) {
		enough++
	}
	minimum := hpa.Min + enough - fewest
	b := &advice.Builder{}
	b.SafeStep(fmt.Sprintf("Raise the HPA's minReplicas to %d, so that one pod can always go.", minimum),
		advice.MergePatch("hpa", hpa.Key, fmt.Sprintf(`{"spec":{"minReplicas":%d,"maxReplicas":%d}}`, minimum, max(minimum, hpa.Max))))
	result.add(finding.Problem{
		Outcome: finding.AtRisk, Cause: finding.HPAMinimum, Root: pdbRoot(pdb), Steps: b.Build().Steps,
		Summary: fmt.Sprintf("PodDisruptionBudget %s has minAvailable %s, so it allows no eviction once HPA %s has scaled down to its minReplicas of %d.",
			pdb.Key, pdb.MinAvailable, hpa.Key, hpa.Min),
	}, p)
}

// aboveMinimum is how many of a PDB's healthy pods their HPAs may take away.
func (d *prediction) aboveMinimum(pdb *cluster.PDB) int32 {
	if d.spare[pdb.Namespace] == nil {
		spare, pods := map[*cluster.PDB]int32{}, map[*cluster.HPA]int32{}
		for p := range cluster.In[*cluster.Pod](d.Snapshot, cluster.Pods, pdb.Namespace) {
			hpa, pdbs := d.Snapshot.HPAOf(p), d.Evictions.PDBsOf(p)
			if hpa == nil || len(pdbs) != 1 || !p.Ready || p.Deleting() {
				continue
			}
			pods[hpa]++
			if pods[hpa] > max(hpa.Min, 1) {
				spare[pdbs[0]]++
			}
		}
		d.spare[pdb.Namespace] = spare
	}
	return d.spare[pdb.Namespace][pdb]
}

// addJobFailure counts a Job's evicted pods over the whole plan, since each uses up a retry.
func (d *prediction) addJobFailure(result *nodeResult, p *cluster.Pod) {
	_, name := p.Controller()
	job := cluster.Get[*cluster.JobRetries](d.Snapshot.Clues(), cluster.JobClues, cluster.Key{Namespace: p.Namespace(), Name: name})
	if job == nil {
		return
	}
	d.retriesUsed[job]++
	if d.retriesUsed[job] <= job.Left {
		return
	}
	b := &advice.Builder{}
	b.SafeStep("Wait for the Job to finish before the drain.", advice.KubectlOn("wait", "job", job.Key, "--for=condition=Complete", "--timeout=1h"))
	b.SafeStep("For later runs, begin its podFailurePolicy with a rule that ignores the pod condition DisruptionTarget.", "")
	result.add(finding.Problem{
		Outcome: finding.WouldOutage, Cause: finding.JobFails, Root: workloadRoot(p), Steps: b.Build().Steps,
		Summary: fmt.Sprintf("%s would fail permanently if it is still running. An evicted pod counts as failed, and its %s leaves no retry.", nameOf(p), job.Setting),
	}, p)
}

// isPerNode is true of an operator's pod that serves only its own node, and comes back with it.
func (d *prediction) isPerNode(p *cluster.Pod) bool {
	operator := d.Catalog.OperatorOfPod(p)
	return operator != nil && operator.PerNode
}

// addOperatorRelease notes a PDB that its operator opens or passes once the drain begins.
// That is a doubt only if some of its pods are not Ready, or if it takes a live migration.
func (d *prediction) addOperatorRelease(result *nodeResult, p *cluster.Pod) {
	pdbs := d.Evictions.PDBsOf(p)
	if len(pdbs) != 1 || pdbs[0].Allowed > 0 {
		return
	}
	pdb, operator := pdbs[0], releasedBy(d.Diagnosis, p)
	if operator == nil {
		return
	}
	does := fmt.Sprintf("releases its PDB by itself after the cordon, if %s.", operator.OnCordon)
	if d.Evictions.Moves(operator, p) {
		does = "moves its pods by itself when the drain tries to evict them."
	}
	var doubt string
	switch {
	case !p.Ready || slices.ContainsFunc(d.Evictions.PodsOfWorkload(p), func(other *cluster.Pod) bool { return !other.Ready }):
		doubt = "not all pods of " + nameOf(p) + " are Ready"
	case operator.Migrates:
		doubt = "the pod does not show whether " + nameOf(p) + " can migrate"
	default:
		result.warn(operator.Operator + " " + does)
		return
	}
	result.add(finding.Problem{
		Outcome: finding.AtRisk, Cause: finding.OperatorDecides, Root: pdbRoot(pdb),
		Summary: fmt.Sprintf("%s holds PodDisruptionBudget %s now, and %s. It %s", operator.Operator, pdb.Key, doubt, does),
		Steps:   []finding.Step{{Text: operator.Advice, Risk: finding.RiskNone}},
	}, p)
}

// migrates is true of a pod whose work goes on while it moves.
func (d *prediction) migrates(p *cluster.Pod) bool {
	operator := releasedBy(d.Diagnosis, p)
	return operator != nil && operator.Migrates
}

// unreadClues lists the kinds of clue that were not read, and that could change the answer for this cluster.
func (d *prediction) unreadClues() []*cluster.Kind {
	clues, kinds := d.Snapshot.Clues(), []*cluster.Kind{cluster.QuotaClues, cluster.LimitRangeClues, cluster.PolicyBindingClues}
	if clues.Count(cluster.PolicyBindingClues, "") > 0 {
		kinds = append(kinds, cluster.PolicyClues)
	}
	for pdb := range cluster.All[*cluster.PDB](d.Snapshot, cluster.PDBs) {
		if pdb.MinAvailable != "" && !clues.IsComplete(cluster.HPAClues, pdb.Namespace) {
			kinds = append(kinds, cluster.HPAClues)
			break
		}
	}
	return slices.DeleteFunc(append(kinds, d.unreadForPods()...), func(kind *cluster.Kind) bool { return clues.IsComplete(kind, "") })
}

// unreadForPods lists the kinds of clue of which some pod needs an object that was not read.
func (d *prediction) unreadForPods() []*cluster.Kind {
	clues, needed := d.Snapshot.Clues(), map[*cluster.Kind]bool{}
	unread := slices.DeleteFunc([]*cluster.Kind{cluster.JobClues, cluster.PriorityClassClues, cluster.ServiceAccountClues}, func(kind *cluster.Kind) bool {
		return clues.IsComplete(kind, "")
	})
	if len(unread) == 0 {
		return nil
	}
	for p := range cluster.All[*cluster.Pod](d.Snapshot, cluster.Pods) {
		controller, _ := p.Controller()
		if controller == "" || p.Terminal() || drainer.SkippedByKubectl(p) {
			continue
		}
		if controller == cluster.Jobs.Name && !clues.IsComplete(cluster.JobClues, p.Namespace()) {
			needed[cluster.JobClues] = true
		}
		for o := range d.recreated(p).Needs() {
			needed[o.Kind] = needed[o.Kind] || !clues.IsComplete(o.Kind, o.Namespace)
		}
	}
	return slices.DeleteFunc(unread, func(kind *cluster.Kind) bool { return !needed[kind] })
}
