package diagnose

import (
	"cmp"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

// recognise finds the drainer and its mark. With no mark it ends on the table's last row, unless the memory knows better.
func (c *drainCase) recognise() {
	for _, c.drainer = range drainers {
		if c.mark = c.drainer.recognise(c); c.mark == nil {
			continue
		}
		// Failures that were heard of late do not bring back a drain that has since finished.
		if c.mark.resting && c.before.State == finding.Drained {
			c.mark = nil
			continue
		}
		return
	}
	if !c.before.Exists() || c.before.Drainer == finding.Other {
		return
	}
	previous := drainerNamed(c.before.Drainer)
	switch {
	case c.before.State == finding.Drained && c.marks.Cordoned:
		c.drainer, c.mark = previous, &mark{says: "The drain has finished, and the node is still cordoned.", done: true}
	case c.before.Running() && history.Elapsed(c.before.LastActive, c.now) < previous.comesBack && !c.cordonedByAnother():
		c.drainer, c.mark = previous, &mark{says: "The drainer gave up, and is expected back.", resting: true, lastActive: c.before.LastActive}
	}
}

// cordonedByAnother is true for a cordon that has no drainer's mark, once the mark has
// had time to follow it. Kured, for one, lets go of its lock before it uncordons.
func (c *drainCase) cordonedByAnother() bool {
	return c.marks.Cordoned && history.Elapsed(history.Latest(c.cordonedAt(), c.before.LastActive), c.now) > eventLead
}

// sameCordon is false where the node was replaced, or uncordoned and cordoned again between two looks.
func (c *drainCase) sameCordon() bool {
	recordoned := c.before.CordonTainted && c.marks.CordonTainted && !c.before.CordonedAt.Equal(c.marks.CordonedAt)
	// A drain that has a name, or whose drainer comes back, can outlast a cordon.
	outlasts := c.before.Running() && (c.before.Request != "" || drainerNamed(c.before.Drainer).comesBack > 0)
	return c.before.NodeUID == c.node.UID && (!recordoned || outlasts)
}

// sameDrain is true where the memory is of this drainer's drain, or of a cordon that turns out to be its first step.
func (c *drainCase) sameDrain() bool {
	if c.before.Drainer != c.drainer.name {
		return c.before.Drainer == finding.Other && c.before.State != finding.Drained
	}
	return c.mark == nil || c.mark.request == "" || c.before.Request == "" || c.mark.request == c.before.Request
}

// forget drops the memory of an earlier drain. The traffic under a mere cordon belongs to the drain that follows.
func (c *drainCase) forget() {
	if c.before.State != finding.Cordoned {
		c.traffic = history.Traffic{}
	}
	c.before = history.Drain{}
}

// cordonedAt is the best that is known of when the cordon was set, and now where nothing is.
func (c *drainCase) cordonedAt() time.Time {
	if c.marks.CordonTainted || !c.before.Cordoned {
		return cmp.Or(c.marks.CordonedAt, c.now)
	}
	return history.Earliest(c.before.CordonedAt, c.marks.CordonedAt)
}

// start is the drain's start as far as it is known before the memory is brought up to date.
func (c *drainCase) start() time.Time {
	if c.mark != nil && !c.mark.start.IsZero() {
		return history.Earliest(c.mark.start, c.before.Start)
	}
	return cmp.Or(c.before.Start, c.cordonedAt())
}

// evictsFrom is the cordon's time for a drainer that evicts nothing before it, however long
// it waited for a hook or its turn. It is zero for the others, and where that time is not exact.
func (c *drainCase) evictsFrom() time.Time {
	if !c.marks.CordonTainted || c.drainer.tolerance != cluster.ToleratesCordon || c.drainer.comesBack > 0 {
		return time.Time{}
	}
	return c.marks.CordonedAt
}

// inMidDrain allows for a pod's creation time being in whole seconds.
func (c *drainCase) inMidDrain(created time.Time) bool {
	return created.After(history.Latest(c.start(), c.evictsFrom()).Add(-time.Second))
}
