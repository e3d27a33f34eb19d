package history

import (
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
)

// Drain returns the memory of a node's drain, or the zero value.
func (h *History) Drain(node string) Drain {
	if h == nil {
		return Drain{}
	}
	return h.drains[node]
}

// DrainingNodes lists the nodes that have a drain in memory, in no order.
func (h *History) DrainingNodes() []string {
	if h == nil {
		return nil
	}
	nodes := make([]string, 0, len(h.drains))
	for node := range h.drains {
		nodes = append(nodes, node)
	}
	return nodes
}

// Commit makes drains the current ones, and reports those that ended.
func (h *History) Commit(drains map[string]Drain, s *cluster.Snapshot, now time.Time) {
	for name, before := range h.drains {
		after := drains[name]
		if !before.Resting && (before.State == finding.Idle || before.State == finding.Blocked) {
			h.totals.TimeLost(before.Drainer, before.State, Elapsed(before.lastSeen, after.seenOr(now)))
		}
		if after.Exists() && after.firstSeen.Equal(before.firstSeen) && after.NodeUID == before.NodeUID {
			continue
		}
		if before.Running() {
			h.reportUnfinished(before, s.Node(name), now)
		}
		if !after.Exists() || before.State != finding.Cordoned {
			delete(h.traffic, name)
		}
		delete(h.drains, name)
	}
	for name, after := range drains {
		before := h.drains[name]
		// One that was over before this process began was counted by the process before.
		if after.State == finding.Drained && before.State != finding.Drained && (before.Exists() || after.Start.After(h.started)) {
			h.totals.DrainEnded(after.Drainer, finding.OutcomeDrained, after.Duration(now))
		}
	}
	h.drains = drains
	h.forgetStrayTraffic(now)
}

func (d Drain) seenOr(now time.Time) time.Time {
	if d.Exists() {
		return d.lastSeen
	}
	return now
}

func (h *History) reportUnfinished(d Drain, node *cluster.Node, now time.Time) {
	outcome := finding.OutcomeAbandoned
	if node == nil || node.UID != d.NodeUID {
		outcome = finding.OutcomeNodeDeleted
	}
	if d.Resting {
		now = d.LastActive
	}
	h.totals.DrainEnded(d.Drainer, outcome, d.Duration(now))
}
