package diagnose

import (
	"slices"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

// eventLead is how long before its cordon a drainer may announce a drain.
const eventLead = time.Minute

// mark is what a drainer says of its own drain.
type mark struct {
	// says is the evidence, as a sentence.
	says string
	// request is the drainer's own name for this drain, where it has one.
	request string
	// start and end are zero where it does not say.
	start, end time.Time
	// reportsEnd is true where it will say when it is done, so that an empty node is not yet drained.
	reportsEnd, done bool
	// resting is true between the attempts of a drainer that comes back. lastActive is its last sign of life.
	resting    bool
	lastActive time.Time
	failing    bool
	// lastError is its own word on why an attempt failed.
	lastError string
	// hooks hold the drain, and detaching is since when it has waited for volumes.
	hooks     []string
	detaching time.Time
	// owner is the Machine or the like whose deletion or presence asks for the drain.
	owner   object
	events  []*cluster.Event
	tallies []history.Tally
}

// countEvents takes each occurrence of these events for an attempt. An event is known by its
// name, since a recorder creates one that expired again, with its old count and a new UID.
func (m *mark) countEvents(series string, events []*cluster.Event) {
	for _, e := range events {
		m.tallies = append(m.tallies, history.Tally{Series: series, ID: e.Name, Count: e.Count, First: e.First})
	}
	m.events = append(m.events, events...)
}

// countOne takes something that is unique to an attempt, such as its time.
func (m *mark) countOne(series string, id time.Time) {
	m.tallies = append(m.tallies, history.Tally{Series: series, ID: id.String(), Count: 1})
}

func eventsSince(events []*cluster.Event, since time.Time, reasons ...string) []*cluster.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e *cluster.Event) bool {
		return e.Last.Before(since.Add(-eventLead)) || !slices.Contains(reasons, e.Reason)
	})
}

func keep(events []*cluster.Event, test func(*cluster.Event) bool) []*cluster.Event {
	return slices.DeleteFunc(events, func(e *cluster.Event) bool { return !test(e) })
}

func firstOf(events []*cluster.Event) time.Time {
	var first time.Time
	for _, e := range events {
		first = history.Earliest(first, e.First)
	}
	return first
}

// nodeEvents are those since the cordon, newest first.
func (c *drainCase) nodeEvents(reasons ...string) []*cluster.Event {
	return eventsSince(c.events, c.cordonedAt(), reasons...)
}

// announced is when events say that a drain began on a node that had been cordoned for a while, or zero.
func (c *drainCase) announced(events []*cluster.Event) time.Time {
	if first := firstOf(events); first.After(c.cordonedAt().Add(eventLead)) {
		return first
	}
	return time.Time{}
}
