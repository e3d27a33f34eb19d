package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

func autoscalerMark(c *drainCase) *mark {
	tainted, since := c.marks.Autoscaler, c.marks.AutoscalerSince
	failures := c.autoscalerFailures(cmp.Or(since, c.now))
	m := &mark{says: "The node has the taint ToBeDeletedByClusterAutoscaler.", start: since, lastActive: c.now}
	switch {
	case tainted:
		m.countOne("taints", since)
	case len(failures) > 0 && !c.marks.Cordoned:
		m.resting, m.lastActive = true, failures[0].Last
		m.says = "The autoscaler failed to drain the node, and has taken its taint off for now."
	default:
		return nil
	}
	m.countEvents("failures", failures)
	if c.before.Drainer != finding.Autoscaler {
		m.recallAttempts(failures, since, c.drainer.comesBack)
	}
	return m
}

// autoscalerFailures are those that an attempt at this time would continue, newest first.
func (c *drainCase) autoscalerFailures(attempt time.Time) []*cluster.Event {
	failures := keep(eventsSince(c.events, attempt.Add(eventLead-c.drainer.comesBack), "ScaleDownFailed"), func(e *cluster.Event) bool {
		// A new node often gets the name of one that was removed.
		return (e.AboutUID == "" || e.AboutUID == c.node.UID) && !strings.Contains(e.Message, "failed to mark the node")
	})
	// The same reason tells of a node that was drained and that the cloud then kept, which ends the drain.
	if last := slices.IndexFunc(failures, func(e *cluster.Event) bool { return strings.Contains(e.Message, "failed to delete") }); last >= 0 {
		return failures[:last]
	}
	return failures
}

// recallAttempts adds the attempts that failed before this drain was first seen. An event
// adds up for as long as the autoscaler runs, so of one whose repeats lie too far apart only the last counts.
func (m *mark) recallAttempts(failures []*cluster.Event, running time.Time, gap time.Duration) {
	earlier := history.Tally{Series: "taints", ID: "earlier"}
	for _, e := range failures {
		first, count := e.First, e.Count
		if e.Last.Sub(e.First) > time.Duration(e.Count-1)*gap {
			first, count = e.Last, 1
		}
		if !running.IsZero() && e.Last.After(running) {
			count-- // The taint is still on, and has been counted.
		}
		m.start, earlier.Count = history.Earliest(m.start, first), earlier.Count+count
	}
	m.tallies = append(m.tallies, earlier)
}

// autoscalerSkips leaves DaemonSet pods, which it evicts but does not wait for, and pods that finished by themselves.
func autoscalerSkips(_ *drainCase, p *cluster.Pod) bool {
	return p.Is(cluster.Mirror) || inDaemonSet(p) || (p.Terminal() && !p.Deleting())
}

func notSafeToEvict(_ *drainCase, p *cluster.Pod) string {
	if !p.Is(cluster.NotSafeToEvict) {
		return ""
	}
	return "annotation cluster-autoscaler.kubernetes.io/safe-to-evict"
}
