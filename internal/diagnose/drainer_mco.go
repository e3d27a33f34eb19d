package diagnose

import (
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

func mcoMark(c *drainCase) *mark {
	marks := c.marks
	if marks.MCORequest == "" || (marks.MCODone && !marks.Cordoned) {
		return nil
	}
	m := &mark{
		says:    "The machine-config daemon asked for " + marks.MCORequest + ".",
		request: marks.MCORequest, reportsEnd: true, done: marks.MCODone, end: marks.MCODoneBy, lastError: marks.MCOReason,
	}
	since := c.cordonedAt()
	if marks.Cordoned {
		m.start = c.announced(keep(c.nodeEvents("Drain"), func(e *cluster.Event) bool { return e.Source == "machineconfigdaemon" }))
	} else {
		// The controller has not cordoned yet, or goes on draining a node that an admin has uncordoned.
		m.start, since = marks.MCOAskedBy, history.Earliest(marks.MCOAskedBy, since)
	}
	for _, reason := range []string{"DrainThresholdExceeded", "DrainFailed", "FailedToDrain"} {
		m.countEvents(reason, eventsSince(c.events, since, reason))
	}
	if node := cluster.Get[*cluster.ConfigNode](c.d.snap, cluster.ConfigNodes, c.node.Key); node != nil {
		m.owner = object{cluster.ConfigNodes, node}
		switch drained := node.Drained; {
		case drained.Since.Before(since):
		case drained.True():
			m.end = history.Earliest(m.end, drained.Since)
		case drained.Status == "Unknown" && strings.HasPrefix(drained.Message, "Error"):
			m.countOne("failures", drained.Since)
			m.lastError = drained.Message
		case drained.Status == "Unknown":
			m.countOne("starts", drained.Since)
		}
	}
	return m
}
