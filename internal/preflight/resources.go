package preflight

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/admission"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/rehearsal"
)

// This file has what LimitRanges and ResourceQuotas refuse.

func (d *prediction) resourceRefusals(p *cluster.Pod) (found []refusal) {
	clues := d.Snapshot.Clues()
	if clues.Count(cluster.LimitRangeClues, p.Namespace())+clues.Count(cluster.QuotaClues, p.Namespace()) == 0 {
		return nil
	}
	pod := d.Snapshot.Submitted(d.recreated(p))
	// Of several LimitRanges, any may give the defaults.
	certain := clues.Count(cluster.LimitRangeClues, p.Namespace()) == 1
	for r := range cluster.In[*cluster.LimitRange](clues, cluster.LimitRangeClues, p.Namespace()) {
		if why := r.Violation(pod); why != "" {
			b := &advice.Builder{}
			b.SafeStep("Set requests and limits in its template that the LimitRange allows, or change the LimitRange.", advice.KubectlOn("describe", "limitrange", r.Key))
			found = append(found, refusal{finding.NoReplacement, certain, fmt.Sprintf("LimitRange %s refuses them, because %s.", r.Key, why), b.Build().Steps})
		}
	}
	return append(found, d.unsetResourceRefusals(p, pod)...)
}

// unsetResourceRefusals finds the quotas that demand a request or a limit which the pod lacks, and which no LimitRange fills in.
func (d *prediction) unsetResourceRefusals(p *cluster.Pod, submitted *corev1.Pod) (found []refusal) {
	clues, unset := d.Snapshot.Clues(), cluster.UnsetResources(submitted)
	for quota := range cluster.In[*cluster.Quota](clues, cluster.QuotaClues, p.Namespace()) {
		var lacking []string
		for _, name := range unset {
			if _, demanded := quota.Hard[name]; demanded && quota.Counts(d.successor(p).Admission()) {
				lacking = append(lacking, string(name))
			}
		}
		if len(lacking) > 0 {
			b := &advice.Builder{}
			b.SafeStep("Set "+advice.List(lacking)+" for each container in its template, or give the namespace a LimitRange with defaults. Then run preflight again.", "")
			why := fmt.Sprintf("ResourceQuota %s demands %s of every container, and they lack that.", quota.Key, advice.List(lacking))
			found = append(found, refusal{finding.QuotaRefuses, clues.IsComplete(cluster.LimitRangeClues, p.Namespace()), why, b.Build().Steps})
		}
	}
	return found
}

// fullQuota is the refusal of a quota that has no room for a pod's replacement. Its step makes room for one more than there are now.
func (d *prediction) fullQuota(quota *cluster.Quota, p *cluster.Pod) *refusal {
	b, replaced := &advice.Builder{}, d.onceReplaced(quota)
	why := admission.ExplainQuota(b, replaced, d.successor(p))
	switch {
	case why == "":
		why = fmt.Sprintf("ResourceQuota %s has no room once the other replacements are created.", quota.Key)
	case d.revised(p) != nil:
		why = fmt.Sprintf("ResourceQuota %s has no room for them.", quota.Key)
	case replaced != quota:
		why = fmt.Sprintf("ResourceQuota %s has no room for the defaults that a LimitRange gives to new pods.", quota.Key)
	}
	b.SafeStep("See what uses the quota, and remove what is not needed.", advice.KubectlOn("describe", "resourcequota", quota.Key))
	return &refusal{finding.QuotaRefuses, true, why, b.Build().Steps}
}

// onceReplaced is a quota as it will be used when all its pods have today's defaults. It is usually the quota itself.
func (d *prediction) onceReplaced(quota *cluster.Quota) *cluster.Quota {
	if known := d.replacedQuotas[quota]; known != nil {
		return known
	}
	grown := *quota
	grown.Used = corev1.ResourceList{}
	maps.Copy(grown.Used, quota.Used.DeepCopy())
	d.replacedQuotas[quota] = quota
	for p := range cluster.In[*cluster.Pod](d.Snapshot, cluster.Pods, quota.Namespace) {
		next := d.successor(p)
		if next == p || p.Terminal() || !quota.Counts(next.Admission()) {
			continue
		}
		d.replacedQuotas[quota] = &grown
		now := p.Admission().Usage()
		for name, amount := range next.Admission().Usage() {
			amount.Add(grown.Used[name])
			if quota.Counts(p.Admission()) {
				amount.Sub(now[name])
			}
			grown.Used[name] = amount
		}
	}
	return d.replacedQuotas[quota]
}

// overQuota is a replacement that is still not created when its node is back.
func (r reading) overQuota(note rehearsal.Note) finding.Problem {
	if r.stallsAlike(note) {
		return finding.Problem{}
	}
	full, verb := r.refusalIn(note), "would"
	if note.Runs < r.played.Runs {
		verb = "may"
	}
	return finding.Problem{
		Outcome: finding.WouldOutage, Cause: full.cause, Root: workloadRoot(note.Pod), Steps: full.steps,
		Summary: fmt.Sprintf("An evicted pod of %s %s not be replaced: %s", nameOf(note.Pod), verb, full.why),
	}
}

// longestBackOff is how long a ReplicaSet that was refused many times waits before it tries again. Room in the quota does not wake it.
const longestBackOff = 1000 * time.Second

// backsOff is a replacement that has room only once the old pod is gone. That is a problem if the drainer may not wait for the next try.
func (r reading) backsOff(note rehearsal.Note) finding.Problem {
	if slices.ContainsFunc(r.seen.Notes, func(n rehearsal.Note) bool { return n.Quota == note.Quota && n.Kind != rehearsal.BacksOff }) {
		return finding.Problem{}
	}
	drain := r.result.drain
	if drain.limit.After == 0 || drain.limit.After > time.Duration(r.seen.Expected)*time.Second+longestBackOff {
		r.result.addEffect(finding.QuotaFull, note.Pod, note.Quota.Name)
		return finding.Problem{}
	}
	b := &advice.Builder{}
	admission.ExplainQuota(b, r.onceReplaced(note.Quota), r.successor(note.Refused))
	b.SafeStep("Give the quota room for all its pods that leave a node at the same time, or remove what is not needed.", advice.KubectlOn("describe", "resourcequota", note.Quota.Key))
	return finding.Problem{
		Outcome: finding.AtRisk, Cause: finding.TooSlow, Root: workloadRoot(note.Pod), Steps: b.Build().Steps,
		Summary: fmt.Sprintf("ResourceQuota %s refuses a replacement of %s until the old pod is gone. Its ReplicaSet may then take 17 minutes to try again, while its PDB waits.%s",
			note.Quota.Key, nameOf(note.Pod), drain.atLimit()),
	}
}
