package diagnose

import (
	"slices"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
)

// aksMark counts the events that begin a drain. The warnings repeat for each refused pod, and so measure time.
func aksMark(c *drainCase) *mark {
	events := keep(c.nodeEvents("Drain"), func(e *cluster.Event) bool { return e.Source == "upgrader" })
	if !c.marks.Cordoned || (len(events) == 0 && !c.marks.AKSQuarantined && c.before.Drainer != finding.AKS) {
		return nil
	}
	m := &mark{says: "AKS is upgrading the node.", start: c.announced(events)}
	if c.marks.AKSQuarantined {
		m.says = "AKS failed to drain the node, and has quarantined it."
	}
	m.countEvents("starts", keep(slices.Clone(events), func(e *cluster.Event) bool { return !e.Warning }))
	m.events = events
	return m
}

// awsMark does not go by the rebalance taint, for which the handler only cordons by default.
func awsMark(c *drainCase) *mark {
	events := c.nodeEvents("CordonAndDrain", "CordonAndDrainError")
	tainted := c.marks.AWSTaint != "" && !strings.HasSuffix(c.marks.AWSTaint, "/rebalance-recommendation")
	if !c.marks.Cordoned || (len(events) == 0 && !tainted && c.before.Drainer != finding.AWSHandler) {
		return nil
	}
	m := &mark{says: "The AWS node termination handler is draining it."}
	m.countEvents("results", events)
	if len(events) > 0 && events[0].Reason == "CordonAndDrain" {
		m.done, m.end = true, events[0].Last
	}
	return m
}
