package preflight

import (
	"fmt"
	"slices"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

// This file makes a fix outlive the next scaling and the next deployment.

// forTheMaintenance is in the text of a step that should not last.
const forTheMaintenance = "for the maintenance, and restore it afterwards"

func (a *adviser) makeLast(problem *finding.Problem, pods []*cluster.Pod) {
	for i := range problem.Steps {
		step := &problem.Steps[i]
		if !advice.IsChange(step.Command) {
			a.nameTemplatesSource(problem, step, pods[0])
			continue
		}
		for _, p := range pods {
			a.scaleThroughHPA(step, p)
			if a.nameManager(problem, step, p) {
				break
			}
		}
	}
}

// managed is an object that a step may change.
type managed struct {
	noun, resource string
	key            cluster.Key
	by             *cluster.Package
}

func (a *adviser) objectsOf(p *cluster.Pod) (objects []managed) {
	for _, pdb := range a.Evictions.PDBsOf(p) {
		objects = append(objects, managed{"PDB", "pdb", pdb.Key, pdb.ManagedBy})
	}
	if w := a.Evictions.RecordOf(p); w != nil {
		objects = append(objects, managed{w.Kind, strings.ToLower(w.Kind), w.Key, w.ManagedBy})
	}
	if hpa := a.Snapshot.HPAOf(p); hpa != nil {
		objects = append(objects, managed{"HPA", "hpa", hpa.Key, hpa.ManagedBy})
	}
	for quota := range cluster.In[*cluster.Quota](a.Snapshot.Clues(), cluster.QuotaClues, p.Namespace()) {
		objects = append(objects, managed{"ResourceQuota", "resourcequota", quota.Key, quota.ManagedBy})
	}
	return objects
}

// nameTemplatesSource is for a step that asks for a change to a template, and has no command for it.
func (a *adviser) nameTemplatesSource(problem *finding.Problem, step *finding.Step, p *cluster.Pod) {
	if w := a.Evictions.RecordOf(p); w != nil && w.ManagedBy != nil && strings.Contains(step.Text, " template") {
		step.Text += fmt.Sprintf(" %s manages this %s, so change the template there.", w.ManagedBy, w.Kind)
		addManager(problem, w.ManagedBy)
	}
}

func addManager(problem *finding.Problem, by *cluster.Package) {
	if manager := (finding.Manager{Kind: by.Type, Namespace: by.Namespace, Name: by.Name}); !slices.Contains(problem.ManagedBy, manager) {
		problem.ManagedBy = append(problem.ManagedBy, manager)
	}
}

// nameManager says what would undo a step. It reports whether the step changes one of the pod's objects.
func (a *adviser) nameManager(problem *finding.Problem, step *finding.Step, p *cluster.Pod) bool {
	for _, o := range a.objectsOf(p) {
		if !advice.ChangesObject(step.Command, o.resource, o.key) {
			continue
		}
		if o.by != nil {
			then := "make a lasting change there"
			if strings.Contains(step.Text, forTheMaintenance) {
				then = "pause its updates until you have restored it"
			}
			step.Text = strings.Replace(step.Text, advice.ChangeTheSource, "", 1) +
				fmt.Sprintf(" %s manages this %s and would undo the command or fail on it, so %s.", o.by, o.noun, then)
			addManager(problem, o.by)
		}
		return true
	}
	return false
}

// scaleThroughHPA rewrites a step that adds a replica, which an HPA would take away again.
func (a *adviser) scaleThroughHPA(step *finding.Step, p *cluster.Pod) {
	resource, key := objectOf(p)
	hpa := a.Snapshot.HPAOf(p)
	if hpa == nil || !strings.HasPrefix(step.Command, advice.KubectlOn("scale", resource, key)+" ") {
		return
	}
	replicas := max(len(a.podsOfWorkload(p.Namespace(), p.Workload()))+1, int(hpa.Min))
	step.Text = strings.Replace(step.Text, advice.OrRaiseTheHPA, "", 1) + " HPA " + hpa.String() + " sets its replicas, so raise the HPA's minimum."
	step.Command = advice.MergePatch("hpa", hpa.Key, fmt.Sprintf(`{"spec":{"minReplicas":%d,"maxReplicas":%d}}`, replicas, max(replicas, int(hpa.Max))))
}
