package preflight

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/rehearsal"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/fixture"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/stories"
)

func withCPU(amount string) fixture.PodOption {
	return spec("containers: [{" + requests("cpu: "+amount) + "}]")
}

// A PDB whose pods are all Pending blocks no node, until the drain makes room for one of them.
func TestAPDBOfPendingPods(t *testing.T) {
	waiting := func(needs int, owners ...string) *fixture.Cluster {
		c := pool("", "")
		for i, owner := range owners {
			c.Pod("shop", fmt.Sprint("other-", i), fixture.On(fmt.Sprint("n", i+1)), fixture.OwnedBy(owner), withCPU("1"))
		}
		for i := range 2 {
			stories.WithDBPod(c, fmt.Sprint("db-", i), fixture.On(""), fixture.Pending, fixture.OwnedBy("ReplicaSet/db"), withCPU("2"))
		}
		return stories.WithPDB(c, "db", "", stories.PDBStatus(needs, 0, 2))
	}
	expect(t, Request{}, map[string]expectation{
		"one gets the node before its turn": {waiting(1, "Job/report", "DaemonSet/agent"), "at_risk", "PodDisruptionBudget shop/db would wait"},
		"one gets the node when it is back": {waiting(1, "ReplicaSet/web", "DaemonSet/agent"), "drains", "A second drain after this one hung"},
		"none gets a node":                  {waiting(1, "DaemonSet/agent", "DaemonSet/agent"), "drains", ""},
		"both get one":                      {waiting(1, "Job/report", "Job/report"), "drains", ""},
	})
}

// No PDB refuses the eviction of a Pending pod. That ends when it runs.
func TestAPendingPodThatStarts(t *testing.T) {
	pod := func(node string) *fixture.Cluster {
		return stories.WithDBPod(pool(""), "db-0", fixture.On(node), fixture.Pending, fixture.OwnedBy("ReplicaSet/db"))
	}
	tight, loose := stories.PDBStatus(1, 0, 1), stories.PDBStatus(0, 0, 1)
	expect(t, Request{}, map[string]expectation{
		"its PDB needs it":          {stories.WithPDB(pod("n1"), "db", "minAvailable: 1", tight), "at_risk", "even when all its pods are healthy"},
		"it has no node yet":        {stories.WithPDB(pod(""), "db", "minAvailable: 1", tight), "at_risk", "even when all its pods are healthy"},
		"its PDB can do without it": {stories.WithPDB(pod("n1"), "db", "maxUnavailable: 1", loose), "drains", ""},
		"it is under two such PDBs": {stories.WithPDB(stories.WithPDB(pod("n1"), "db", "maxUnavailable: 1", loose), "all", "maxUnavailable: 1", loose), "at_risk", "several PDBs"},
	})
}

// A pod that only lacks a node becomes Ready like its siblings, unless the rehearsal cannot know why it lacks one.
func TestAnUnschedulablePod(t *testing.T) {
	apart := spec("affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}}")
	unschedulable := with[corev1.Pod](`status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`)
	c := pool("", "", "")
	for i, node := range []string{"n1", "n2", "n3"} {
		stories.WithDBPod(c, fmt.Sprint("db-", i), fixture.On(node), fixture.OwnedBy("ReplicaSet/db"), apart)
	}
	stories.WithDBPod(c, "db-3", fixture.On(""), fixture.OwnedBy("ReplicaSet/db"), apart, unschedulable)
	if answer := rehearse(t, stories.WithPDB(c, "db", "minAvailable: 2", stories.PDBStatus(2, 3, 4)), Request{}); answer.Plan.Outcome != finding.WouldDrain {
		t.Errorf("got %s: %v", answer.Plan.Outcome, answer.Nodes)
	}
	gated := pool("").Pod("shop", "web", fixture.On(""), fixture.OwnedBy("ReplicaSet/web"), spec("schedulingGates: [{name: later}]"), unschedulable)
	expect(t, Request{}, map[string]expectation{"it is not on the node": {gated, "drains", ""}})
}

// db-0 is on n2, and is not Ready. The other two are on n1.
func TestAStatefulSetThatWaitsForAnEarlierPod(t *testing.T) {
	unready := with[corev1.Pod](`status: {conditions: [{type: Ready, status: "False"}]}`)
	crashing := with[corev1.Pod](`status: {conditions: [{type: Ready, status: "False"}],
		containerStatuses: [{name: db, ready: false, restartCount: 9, state: {running: null, waiting: {reason: CrashLoopBackOff}}}]}`)
	set := func(policy string, needs int, first fixture.PodOption) *fixture.Cluster {
		c := stories.WithDBPod(pool("", ""), "db-0", fixture.On("n2"), fixture.OwnedBy("StatefulSet/db"), first)
		stories.WithDBPod(c, "db-1", fixture.On("n1"), fixture.OwnedBy("StatefulSet/db"))
		stories.WithDBPod(c, "db-2", fixture.On("n1"), fixture.OwnedBy("StatefulSet/db"))
		if policy != "unread" {
			c.YAML(cluster.StatefulSetClues, "{metadata: {namespace: shop, name: db}, spec: {podManagementPolicy: "+policy+", template: {spec: {containers: [{name: db}]}}}}")
		}
		return stories.WithPDB(c, "db", fmt.Sprint("minAvailable: ", needs), stories.PDBStatus(needs, 2, 3))
	}
	expect(t, Request{}, map[string]expectation{
		"it does not exist":       {stories.WithDBPod(stories.Wanting(pool("", ""), "StatefulSet", 2), "db-1"), "at_risk", "pod shop/db-0 does not exist"},
		"it may recover":          {set("OrderedReady", 1, unready), "at_risk", "db-0 on node n2 is not Ready. The drain finishes only if that pod becomes Ready"},
		"it keeps failing":        {set("OrderedReady", 1, crashing), "deadlock", "Do not relax a PDB"},
		"no PDB stops the drain":  {set("OrderedReady", 0, crashing), "outage", "would not be replaced"},
		"nor one that may":        {set("OrderedReady", 0, unready), "at_risk", "may not be replaced"},
		"it does not wait":        {set("Parallel", 1, crashing), "drains", ""},
		"its policy was not read": {set("unread", 1, crashing), "at_risk", "unless its podManagementPolicy is Parallel"},
	})
}

// Whichever of db and web gets the last room, one of the two nodes hangs. So the plan does, although neither node always does.
func TestAPlanThatHangsAtOneNodeOrAnother(t *testing.T) {
	race := func(secondNode string) *fixture.Cluster {
		return replicas(pool("", secondNode), "n1 n1", withCPU("1"), fixture.OwnedBy("StatefulSet/db")).
			Pod("shop", "web", fixture.On("n1"), fixture.OwnedBy("StatefulSet/web"), withCPU("1500m"))
	}
	answer := rehearse(t, race(""), Request{})
	if answer.Nodes[0].Outcome != finding.AtRisk || answer.Nodes[1].Outcome != finding.AtRisk || answer.Plan.Outcome != finding.WouldDeadlock {
		t.Errorf("got %s, want a deadlock of two nodes that are at risk: %v", answer.Plan.Outcome, answer.Nodes)
	}
	if c := finding.ConcernsOf(answer.Nodes, nil)[0]; c.Root != "pdb/shop/db" || c.Outcome != finding.WouldDeadlock {
		t.Errorf("the first row is %+v", c)
	}
	accepting := race("").YAML(cluster.StatefulSetClues, `{metadata: {namespace: shop, name: db, annotations: {teardown-exporter/ignore: "true"}},
		spec: {template: {spec: {containers: [{name: c}]}}}}`)
	if c := finding.ConcernsOf(rehearse(t, accepting, Request{}).Nodes, nil)[0]; c.Root != "pdb/shop/db" || c.Accepted {
		t.Errorf("its owner can accept it: %+v", c)
	}
	const autoscaled = `metadata: {annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}}`
	if got := rehearse(t, race(autoscaled), Request{}).Plan.Outcome; got != finding.AtRisk {
		t.Errorf("got %s in a pool that may grow", got)
	}
}

// The first drain leaves all three pods on n1. In the second, web may take the room that db needs on n2.
func TestASecondDrain(t *testing.T) {
	node := func(pdb string, healthy int, request Request) finding.NodePreflight {
		c := pool("status: {allocatable: {cpu: 1750m}}", "status: {allocatable: {cpu: 1050m}}").
			Pod("shop", "web", fixture.On("n1"), fixture.OwnedBy("ReplicaSet/web"), withCPU("700m"))
		stories.WithDBPod(c, "db-0", fixture.On("n1"), withCPU("450m"))
		stories.WithDBPod(c, "db-1", fixture.On("n2"), withCPU("450m"))
		return rehearse(t, stories.WithPDB(c, "db", pdb, stories.PDBStatus(healthy, 2, 2)), request).Nodes[0]
	}
	n := node("maxUnavailable: 1", 1, Request{})
	last := n.Problems[len(n.Problems)-1]
	if n.Outcome != finding.WouldOutage || last.Cause != finding.NextDrain || last.Outcome != finding.WouldDrain || last.Root != "pdb/shop/db" ||
		!strings.Contains(fmt.Sprint(last.Steps), `"maxUnavailable":2`) {
		t.Errorf("got %s, want an outage, and a fix for the next drain: %v", n.Outcome, n.Problems)
	}
	for name, n := range map[string]finding.NodePreflight{
		"after the fix": node("maxUnavailable: 2", 0, Request{}),
		"with a surge":  node("maxUnavailable: 1", 1, Request{Options: rehearsal.Options{Surge: 1}}),
	} {
		if strings.Contains(fmt.Sprint(n.Problems), string(finding.NextDrain)) {
			t.Errorf("%s: %v", name, n.Problems)
		}
	}
}
