package preflight

import (
	"fmt"
	"strings"
	"testing"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/fixture"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/stories"
)

// A PDB whose pods are all Pending blocks no node, until the drain makes room for one of them.
func TestAPDBOfPendingPods(t *testing.T) {
	cpus := func(n int) fixture.PodOption { return spec("containers: [{" + requests(fmt.Sprint("cpu: ", n)) + "}]") }
	waiting := func(needs int, owners ...string) *fixture.Cluster {
		c := pool("", "")
		for i, owner := range owners {
			c.Pod("shop", fmt.Sprint("other-", i), fixture.On(fmt.Sprint("n", i+1)), fixture.OwnedBy(owner), cpus(1))
		}
		for i := range 2 {
			stories.WithDBPod(c, fmt.Sprint("db-", i), fixture.On(""), fixture.Pending, fixture.OwnedBy("ReplicaSet/db"), cpus(2))
		}
		return stories.WithPDB(c, "db", "", stories.PDBStatus(needs, 0, 2))
	}
	expect(t, Request{}, map[string]expectation{
		"one gets the node before its turn": {waiting(1, "Job/report", "DaemonSet/agent"), "at_risk", "PodDisruptionBudget shop/db would wait"},
		"one gets the node when it is back": {waiting(1, "ReplicaSet/web", "DaemonSet/agent"), "at_risk", "a second drain of this node would then hang"},
		"after the printed fix":             {waiting(0, "ReplicaSet/web", "DaemonSet/agent"), "drains", ""},
		"none gets a node":                  {waiting(1, "DaemonSet/agent", "DaemonSet/agent"), "drains", ""},
		"both get one":                      {waiting(1, "Job/report", "Job/report"), "drains", ""},
	})
}

// Whichever of db and web gets the last room, one of the two nodes hangs. So the plan does, although neither node always does.
func TestAPlanThatHangsAtOneNodeOrAnother(t *testing.T) {
	race := func(secondNode string) *fixture.Cluster {
		return replicas(pool("", secondNode), "n1 n1", spec("containers: [{"+requests("cpu: 1")+"}]"), fixture.OwnedBy("StatefulSet/db")).
			Pod("shop", "web", fixture.On("n1"), fixture.OwnedBy("StatefulSet/web"), spec("containers: [{"+requests("cpu: 1500m")+"}]"))
	}
	answer := rehearse(t, race(""), Request{})
	if first, second := answer.Nodes[0], answer.Nodes[1]; first.Outcome != finding.AtRisk || answer.Plan.Outcome != finding.WouldDeadlock ||
		!strings.Contains(fmt.Sprint(second.Problems), "had not hung at an earlier node") {
		t.Errorf("got %s, want a deadlock at the second node: %v", answer.Plan.Outcome, answer.Nodes)
	}
	const autoscaled = `metadata: {annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}}`
	if got := rehearse(t, race(autoscaled), Request{}).Plan.Outcome; got != finding.AtRisk {
		t.Errorf("got %s in a pool that may grow", got)
	}
}
