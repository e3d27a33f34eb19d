package preflight

import (
	"fmt"
	"slices"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/newpod"
)

// This file has the pods that their StatefulSet creates again from a template that they do not have yet.

// revised is nil for any other pod. A Deployment's pod is replaced by its own ReplicaSet, which has the old template.
func (d *prediction) revised(p *cluster.Pod) *newpod.Revised {
	if kind, _ := p.Controller(); kind != cluster.StatefulSetClues.Name {
		return nil
	}
	w := d.Evictions.RecordOf(p)
	if w == nil || !w.Revision.Changes(p) {
		return nil
	}
	if d.revisions[w] == nil {
		pods := d.podsOfWorkload(p.Namespace(), p.Workload())
		if len(pods) == 0 {
			pods = []*cluster.Pod{p}
		}
		d.revisions[w] = newpod.Server{Snapshot: d.Snapshot, Clues: d.Snapshot.Clues()}.Revise(w.Revision, pods)
	}
	return d.revisions[w]
}

// recreated is a pod with the template that its replacement gets. It is usually the pod itself.
func (d *prediction) recreated(p *cluster.Pod) *cluster.Pod {
	if r := d.revised(p); r != nil {
		return p.Becoming(r.Pod)
	}
	return p
}

// successor adds the defaults of today's LimitRanges to that.
func (d *prediction) successor(p *cluster.Pod) *cluster.Pod {
	return d.Snapshot.Successor(d.recreated(p))
}

// atBest is nil unless a pod's replacement may be free to run on more nodes than its successor is.
func (d *prediction) atBest(p *cluster.Pod) *cluster.Pod {
	if r := d.revised(p); r != nil && r.AtBest != nil {
		return p.Becoming(r.AtBest)
	}
	return nil
}

// isUntried is true if no pod has been admitted with the template that the pod's replacement gets.
func (d *prediction) isUntried(p *cluster.Pod) bool {
	r := d.revised(p)
	return r != nil && !r.Exists
}

const tryTheTemplate = "Have its owner give one pod the new template before the drain, or change the template back. Then run preflight again."

// revisionRefusal finds a template with which no pod has become Ready. One that only has no node is left to the rehearsal.
func (d *prediction) revisionRefusal(p *cluster.Pod) []refusal {
	r := d.revised(p)
	if r == nil || !r.Exists || r.Pod.Ready || r.Pod.Node() == "" {
		return nil
	}
	b := &advice.Builder{}
	b.SafeStep("Get that pod Ready before the drain, or change the template back.", advice.KubectlOn("describe", "pod", r.Pod.Key()))
	return []refusal{{finding.NoReplacement, false, fmt.Sprintf("pod %s has the template that they would get, and is not Ready.", r.Pod.Key()), b.Build().Steps}}
}

func (d *prediction) addRevision(result *nodeResult, p *cluster.Pod) {
	r := d.revised(p)
	if r == nil {
		return
	}
	news := nameOf(p) + " has a new template, which its evicted pods would get."
	result.warn(news)
	if r.Doubt != "" {
		result.add(finding.Problem{
			Outcome: finding.AtRisk, Cause: finding.NotModelled, Root: workloadRoot(p), Summary: news + " " + r.Doubt,
			Steps: []finding.Step{{Text: tryTheTemplate, Risk: finding.RiskNone}},
		}, p)
	}
}

// nameRevision says so if a problem is of a template that today's pods do not show.
func (a *adviser) nameRevision(problem *finding.Problem, pods []*cluster.Pod) {
	ofTheTemplate := []finding.Cause{finding.NoPlacement, finding.NoReplacement, finding.QuotaRefuses, finding.PodSecurityRefuses}
	i := slices.IndexFunc(pods, func(p *cluster.Pod) bool { return a.revised(p) != nil })
	if i < 0 || !slices.Contains(ofTheTemplate, problem.Cause) {
		return
	}
	problem.Summary += " The replacement gets the StatefulSet's new template, which today's pod does not have."
	if problem.Cause == finding.NoPlacement && a.revised(pods[i]).Moves {
		resource, key := objectOf(pods[i])
		b := &advice.Builder{}
		b.SafeStep("Check the new template's requests and scheduling rules. If they are wrong, correct them or change the template back.",
			advice.KubectlOn("describe", resource, key))
		// With a relaxed PDB, every pod might go and none come back.
		problem.Steps = slices.Concat(b.Build().Steps, slices.DeleteFunc(problem.Steps, func(s finding.Step) bool { return s.Risk != finding.RiskNone }))
	}
}
