package preflight

import (
	"fmt"
	"regexp"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/rehearsal"
)

// This file has the replacements that a controller cannot create, or does not try to.

// missingRefusals finds the objects that a pod names and that are gone. A running pod does without them, and a new one is refused.
// Admission may have added a name that the template lacks, and the template may have changed since.
func (d *prediction) missingRefusals(p *cluster.Pod) (found []refusal) {
	clues := d.Snapshot.Clues()
	for o := range d.recreated(p).Needs() {
		if !clues.IsComplete(o.Kind, o.Namespace) || cluster.Get[cluster.Record](clues, o.Kind, o.Key) != nil {
			continue
		}
		w := d.Evictions.RecordOf(p)
		inTemplate := w != nil && templateNames(w, o)
		if w != nil && !inTemplate && (w.RolledOut || w.Kind == cluster.StatefulSetClues.Name) {
			continue
		}
		b := &advice.Builder{}
		b.SafeStep(fmt.Sprintf("Create the %s again from its chart or manifest, or name another in the workload's template.", o.Kind.Name), "")
		found = append(found, refusal{finding.NoReplacement, inTemplate, fmt.Sprintf("%s %s does not exist.", o.Kind.Name, o.Key), b.Build().Steps})
	}
	return found
}

func templateNames(w *cluster.Workload, o cluster.ClueObject) bool {
	if o.Kind == cluster.PriorityClassClues {
		return w.PriorityClass == o.Name
	}
	return w.ServiceAccount == o.Name
}

// fullQuotaNamed finds the quota in a controller's error. It may be one of OpenShift's for several namespaces, which are not read.
var fullQuotaNamed = regexp.MustCompile(`exceeded quota: ([^, ]+)`)

// reportedRefusal takes a Deployment's word that its new pods are refused, whatever refuses them. The rehearsal knows better when a quota has room.
// During a rollout, it may be only the new template that is refused.
func (d *prediction) reportedRefusal(p *cluster.Pod) []refusal {
	w := d.Evictions.RecordOf(p)
	if w == nil || w.FailedCreate == "" {
		return nil
	}
	quota := fullQuotaNamed.FindStringSubmatch(w.FailedCreate)
	if quota != nil && cluster.Get[*cluster.Quota](d.Snapshot.Clues(), cluster.QuotaClues, cluster.Key{Namespace: w.Namespace, Name: quota[1]}) != nil {
		return nil
	}
	b := &advice.Builder{}
	b.SafeStep("Fix what the error names, and wait until the Deployment has all its pods. After many failures, its controller can take 17 minutes to try again.",
		advice.KubectlOn("describe", "deployment", w.Key))
	return []refusal{{finding.NoReplacement, w.RolledOut && quota == nil, "the Deployment cannot create pods now. Its status says: " + w.FailedCreate, b.Build().Steps}}
}

// gapRefusal finds a pod that a StatefulSet lacks, and without which it creates none of the later ones.
func (d *prediction) gapRefusal(p *cluster.Pod) []refusal {
	w := d.Evictions.RecordOf(p)
	if w == nil || w.Kind != cluster.StatefulSetClues.Name || w.Parallel || !d.Snapshot.IsComplete(cluster.Pods, w.Namespace) {
		return nil
	}
	name := func(ordinal int) cluster.Key {
		return cluster.Key{Namespace: w.Namespace, Name: fmt.Sprint(w.Name, "-", ordinal)}
	}
	gap, known := d.firstGaps[w]
	if !known {
		gap = int(w.FirstOrdinal)
		for d.Snapshot.Pod(name(gap)) != nil {
			gap++
		}
		d.firstGaps[w] = gap
	}
	if p.Ordinal() < gap || p.Ordinal() >= int(w.FirstOrdinal)+int(w.Replicas) {
		return nil
	}
	b := &advice.Builder{}
	b.SafeStep("See why it does not create that pod, and fix it before the drain.", advice.KubectlOn("describe", "statefulset", w.Key))
	return []refusal{{finding.NoReplacement, false, fmt.Sprintf("the StatefulSet creates its pods in order, and pod %s does not exist.", name(gap)), b.Build().Steps}}
}

// behind is the refusal of a StatefulSet to create a pod while an earlier one is not Ready. It is certain if that one keeps failing.
func (d *prediction) behind(earlier *cluster.Pod) *refusal {
	b := &advice.Builder{}
	b.SafeStep(fmt.Sprintf("Get pod %s Ready before the drain. Do not relax a PDB for this: more pods would go, and none would come back.", earlier.Key()),
		advice.KubectlOn("describe", "pod", earlier.Key()))
	why := "the StatefulSet creates no pod while an earlier one is not Ready. "
	isRead := d.Evictions.RecordOf(earlier) != nil
	if !isRead {
		why = "unless its podManagementPolicy is Parallel, " + why
	}
	return &refusal{finding.NoReplacement, isRead && earlier.Crashing(), why + advice.WhyNotReady(earlier), b.Build().Steps}
}

// heldBack is such a pod on a node that drains all the same.
func (r reading) heldBack(note rehearsal.Note) finding.Problem {
	if r.stallsAlike(note) {
		return finding.Problem{}
	}
	return r.behind(note.Behind).problem(note.Pod)
}
