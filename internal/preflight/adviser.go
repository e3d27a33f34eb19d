package preflight

import (
	"slices"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

// adviser finishes the problems that were found: each gets steps that last, and its owner may have accepted it.
type adviser struct{ *prediction }

func (d *prediction) advise(nodes []*nodeResult) {
	a := &adviser{d}
	for _, node := range nodes {
		for i := range node.Problems {
			a.finish(&node.Problems[i])
		}
		node.Outcome = finding.OutcomeOf(node.Problems)
		copyFixes(&node.NodePreflight)
	}
}

func (a *adviser) finish(problem *finding.Problem) {
	pods := a.podsOf(problem)
	problem.Accepted = a.isAccepted(problem, pods)
	if len(problem.Steps) == 0 {
		problem.Steps = a.firstSteps(problem, pods)
	}
	if len(pods) > 0 {
		a.nameRevision(problem, pods)
		a.makeLast(problem, pods)
	}
}

// copyFixes gives each blocked pod the first step of its problem.
func copyFixes(node *finding.NodePreflight) {
	for i := range node.Pods {
		pod := &node.Pods[i]
		if pod.Verdict != finding.VerdictBlocked {
			continue
		}
		own := func(p finding.Problem) bool {
			return p.Outcome == finding.WouldBlock && p.Cause == pod.Cause && p.Root == pod.Root
		}
		if at := slices.IndexFunc(node.Problems, own); at >= 0 {
			pod.Fix = new(node.Problems[at].Steps[0])
		}
	}
}

// podsOf lists the pods that a problem names. One about a pod that would only move to the node names none, and gets one of its workload.
func (a *adviser) podsOf(problem *finding.Problem) (pods []*cluster.Pod) {
	for _, name := range problem.Pods {
		if p := a.Snapshot.Pod(keyOf(name)); p != nil {
			pods = append(pods, p)
		}
	}
	if len(pods) == 0 && problem.Workload != "" {
		all := a.podsOfWorkload(problem.Namespace, problem.Workload)
		return all[:min(len(all), 1)]
	}
	return pods
}

// podsOfWorkload leaves out the pods that have finished or are being deleted.
func (d *prediction) podsOfWorkload(namespace, workload string) []*cluster.Pod {
	if d.pods[namespace] == nil {
		byWorkload := map[string][]*cluster.Pod{}
		for p := range cluster.In[*cluster.Pod](d.Snapshot, cluster.Pods, namespace) {
			if !p.Terminal() && !p.Deleting() {
				byWorkload[workloadOf(p)] = append(byWorkload[workloadOf(p)], p)
			}
		}
		d.pods[namespace] = byWorkload
	}
	return d.pods[namespace][workload]
}

// objectOf is a pod's workload as kubectl takes it.
func objectOf(p *cluster.Pod) (resource string, key cluster.Key) {
	kind, name, _ := strings.Cut(workloadOf(p), "/")
	return strings.ToLower(kind), cluster.Key{Namespace: p.Namespace(), Name: name}
}
