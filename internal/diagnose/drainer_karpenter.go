package diagnose

import (
	"cmp"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

// karpenterMark needs the node's deletion. The taint alone is also set while a
// replacement launches, and FailedDraining measures time and not attempts.
func karpenterMark(c *drainCase) *mark {
	if !c.node.HasFinalizer("karpenter.sh/termination") {
		return nil
	}
	m := &mark{says: "The node is being deleted, and has Karpenter's finalizer.", start: c.node.Deletion.At}
	m.events = eventsSince(c.events, m.start, "FailedDraining")
	for claim := range cluster.OnNode[*cluster.NodeClaim](c.d.snap, cluster.NodeClaims, c.node.Name) {
		// Older releases have no such condition.
		m.owner, m.reportsEnd = object{cluster.NodeClaims, claim}, claim.Drained.Status != ""
		if m.done = claim.Drained.True(); m.done {
			m.end = history.Latest(claim.Drained.Since, claim.Detached.Since)
		}
		if claim.Detached.Status == "Unknown" {
			m.detaching = cmp.Or(claim.Detached.Since, m.start)
		}
	}
	return m
}

func karpenterSkips(c *drainCase, p *cluster.Pod) bool {
	return p.Is(cluster.Mirror) || p.Terminal() || p.Is(cluster.ToleratesKarpenter) || c.pastDeadline(p, time.Minute)
}

func karpenterWave(p *cluster.Pod) int {
	wave := 0
	if p.Is(cluster.Critical) {
		wave += 2
	}
	if inDaemonSet(p) {
		wave++
	}
	return wave
}

// doNotDisrupt reads Karpenter's annotation, which is "true" or a time counted from the pod's start.
func doNotDisrupt(c *drainCase, p *cluster.Pod) string {
	protected, err := time.ParseDuration(p.DoNotDisrupt())
	if p.DoNotDisrupt() != "true" && (err != nil || history.Elapsed(p.Created(), c.now) >= protected) {
		return ""
	}
	return "annotation karpenter.sh/do-not-disrupt"
}
