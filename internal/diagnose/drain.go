package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

// suspectAfter is how long a drain must be idle before a webhook is suspected.
const suspectAfter = 15 * time.Minute

// drainCase is a node that is cordoned or being drained.
type drainCase struct {
	d      *diagnosis
	now    time.Time
	node   *cluster.Node
	marks  *cluster.DrainMarks
	pods   []*cluster.Pod
	events []*cluster.Event
	// before is the memory of the same drain, or the zero value. memory is that, brought up to now.
	before, memory history.Drain
	traffic        history.Traffic

	drainer *drainer
	// mark is nil where no drainer says that it drains the node.
	mark      *mark
	remaining []*cluster.Pod
	blockers  []*blocker
	// evictions are the times at which pods were evicted since the cordon.
	evictions []time.Time
	guessed   bool
}

// Track brings the memory of each drain up to now, for History.Commit.
func Track(s *cluster.Snapshot, past *history.History, now time.Time, o Options) map[string]history.Drain {
	d := begin(s, past, now, o)
	drains := map[string]history.Drain{}
	if !d.coversDrains() {
		return drains
	}
	for _, c := range d.drainCases() {
		drains[c.node.Name] = c.memory
	}
	return drains
}

func (d *diagnosis) coversDrains() bool {
	return d.On(finding.Drains) && d.snap.Has(cluster.Nodes) && d.snap.Has(cluster.Pods)
}

func (d *diagnosis) drainCases() []*drainCase {
	var cases []*drainCase
	for _, name := range d.drainCandidates() {
		if node := d.snap.Node(name); node != nil {
			if c := d.drainCase(node); c != nil {
				cases = append(cases, c)
			}
		}
	}
	return cases
}

// drainCandidates are the nodes at which anything hints at a drain.
func (d *diagnosis) drainCandidates() []string {
	names := d.past.DrainingNodes()
	for node := range cluster.Troubled[*cluster.Node](d.snap, cluster.Nodes) {
		names = append(names, node.Name)
	}
	for _, kind := range []*cluster.Kind{cluster.OpenShiftMachines, cluster.ClusterAPIMachines} {
		for machine := range cluster.Troubled[*cluster.Machine](d.snap, kind) {
			names = append(names, machine.Node)
		}
	}
	for request := range cluster.Troubled[*cluster.Maintenance](d.snap, cluster.Maintenances) {
		names = append(names, request.Node)
	}
	for e := range cluster.Troubled[*cluster.Event](d.snap, cluster.Events) {
		names = append(names, e.About.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// drainCase returns nil for a node that is neither cordoned nor draining.
func (d *diagnosis) drainCase(node *cluster.Node) *drainCase {
	c := &drainCase{
		d: d, now: d.asOf(cluster.Nodes, cluster.Pods), node: node,
		marks:   cmp.Or(node.Marks, &cluster.DrainMarks{}),
		pods:    cluster.Sorted(cluster.OnNode[*cluster.Pod](d.snap, cluster.Pods, node.Name)),
		events:  d.snap.EventsAbout("Node", node.Key),
		before:  d.past.Drain(node.Name),
		traffic: d.past.Traffic(node.Name),
	}
	if c.before.Exists() && !c.sameCordon() {
		c.forget()
	}
	if c.recognise(); c.mark == nil && !c.marks.Cordoned {
		return nil
	}
	if c.before.Exists() && !c.sameDrain() {
		c.forget()
	}
	c.findRemaining()
	c.findBlockers()
	sighting := c.sight()
	c.memory = c.before.Advance(sighting, c.now)
	if c.suspectWebhook() {
		sighting.State, sighting.Stalling, sighting.StallBegan = finding.Blocked, true, c.memory.QuietSince.Add(suspectAfter)
		c.memory = c.before.Advance(sighting, c.now)
	}
	return c
}

func (c *drainCase) forget() {
	if c.before.State != finding.Cordoned {
		c.traffic = history.Traffic{}
	}
	c.before = history.Drain{}
}

func drainerNamed(name finding.Drainer) *drainer {
	return drainers[slices.IndexFunc(drainers, func(d *drainer) bool { return d.name == name })]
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

// cordonedAt is the best that is known of when the cordon was set, and now where nothing is.
func (c *drainCase) cordonedAt() time.Time {
	if c.marks.CordonTainted || !c.before.Cordoned {
		return cmp.Or(c.marks.CordonedAt, c.now)
	}
	return history.Earliest(c.before.CordonedAt, c.marks.CordonedAt)
}

// evictsFrom is the cordon's time for a drainer that evicts nothing before it, however long
// it waited for a hook or its turn. It is zero for the others, and where that time is not exact.
func (c *drainCase) evictsFrom() time.Time {
	if !c.marks.CordonTainted || c.drainer.tolerance != cluster.ToleratesCordon || c.drainer.comesBack > 0 {
		return time.Time{}
	}
	return c.marks.CordonedAt
}

func (c *drainCase) findRemaining() {
	evicted := map[uint64]time.Time{}
	for id, departure := range c.traffic.Departures {
		evicted[id] = departure.Evicted
	}
	for _, p := range c.pods {
		if at := p.Detail.Evicted(); !at.IsZero() {
			evicted[p.ID] = at
		}
		if (c.mark == nil || !c.mark.done) && !c.drainer.skips(c, p) {
			c.remaining = append(c.remaining, p)
		}
	}
	// The taint is added a moment after the cordon, and kubectl does not wait for it.
	since := c.cordonedAt().Add(-watchLag)
	for _, at := range evicted {
		if at.After(since) {
			c.evictions = append(c.evictions, at)
		}
	}
}

// sight decides the drain's state.
func (c *drainCase) sight() history.Sighting {
	m := cmp.Or(c.mark, &mark{})
	s := history.Sighting{
		Identity: history.Identity{
			NodeUID: c.node.UID, Drainer: c.drainer.name, Request: cmp.Or(m.request, c.before.Request),
			Cordoned: c.marks.Cordoned, CordonTainted: c.marks.CordonTainted,
		},
		OwnStart: m.start, Resting: m.resting, LastActive: m.lastActive, Tallies: m.tallies,
		LastDeparture: c.traffic.LastDeparture,
	}
	if c.marks.Cordoned {
		s.CordonedAt = c.cordonedAt()
	}
	for _, p := range c.remaining {
		if p.Deleting() {
			s.Leaving = append(s.Leaving, p)
		} else {
			s.ToEvict++
		}
	}
	if m.done {
		s.End = m.end
	}
	switch s.State = c.state(m, len(s.Leaving) > 0); s.State {
	case finding.Drained:
		c.remaining, c.blockers = nil, nil
	case finding.Blocked:
		s.Stalling, s.StallBegan = c.stalledSince()
	case finding.Idle:
		s.Quiet, s.QuietBegan = true, c.quietSince()
	}
	return s
}

func (c *drainCase) state(m *mark, leaving bool) finding.DrainState {
	sure := c.mark != nil || c.traffic.Calls > 0 || len(c.evictions) > 1
	seesAll := c.d.snap.Knows(cluster.Pods, "")
	allBlocked := seesAll && len(c.remaining) > 0 && len(c.blockers) == len(c.remaining)
	c.guessed = !sure && (len(c.evictions) == 1 || allBlocked)
	switch {
	case c.before.State == finding.Drained && !m.reportsEnd && len(m.hooks) == 0 && m.detaching.IsZero():
		return finding.Drained
	case !sure && !c.guessed:
		return finding.Cordoned
	case len(c.blockers) > 0:
		return finding.Blocked
	case m.done || (seesAll && len(c.remaining) == 0 && !m.reportsEnd && !m.resting):
		return finding.Drained
	case leaving:
		return finding.Progressing
	case c.blockOnUnread():
		return finding.Blocked
	}
	return finding.Idle
}

// began is the first sign that more than a cordon is going on, where no drainer says.
func (c *drainCase) began() time.Time {
	if c.mark != nil {
		return time.Time{}
	}
	return history.Earliest(append(slices.Clone(c.evictions), c.traffic.FirstCall)...)
}

// stalledSince reports whether being blocked counts as a stall, and since when the API says so.
func (c *drainCase) stalledSince() (bool, time.Time) {
	first := c.blockers[0]
	if first.excused {
		return false, time.Time{}
	}
	deciding := c.blockers[:1]
	if c.guessed && len(c.evictions) == 0 {
		// It has looked like a drain only since the last of its pods was blocked.
		deciding = c.blockers
	}
	since := c.began()
	for _, b := range deciding {
		switch {
		case !b.due.IsZero():
			since = history.Latest(since, b.due)
		case c.before.Exists():
			return true, time.Time{}
		case c.guessed && b.cause == finding.PDBSyncFailed:
			// Every edit of a budget makes it stale for a moment, which says nothing of an old cordon.
			return true, c.now
		}
	}
	if first.pod != nil {
		since = history.Latest(since, c.evictsFrom())
	}
	for _, p := range c.remaining {
		if !p.Created().After(c.cordonedAt()) {
			since = history.Latest(since, p.Detail.Evicted())
		}
	}
	return true, since
}

// quietSince is the last time at which the API shows that anything happened.
func (c *drainCase) quietSince() time.Time {
	since := history.Latest(append(slices.Clone(c.evictions), c.began())...)
	for _, p := range c.remaining {
		since = history.Latest(since, p.Created())
		for _, budget := range c.d.budgetsOf(p) {
			since = history.Latest(since, budget.Since)
		}
	}
	return since
}

func (d *diagnosis) drainFindings() []finding.Drain {
	var found []finding.Drain
	for _, c := range d.drainCases() {
		f := c.finding()
		if f.State == finding.Blocked {
			c.settle(&f)
		}
		if d.Explain {
			f.Explanation = c.explain(&f)
		}
		found = append(found, f)
	}
	slices.SortFunc(found, func(a, b finding.Drain) int { return oldestFirst(&a.Finding, &b.Finding) })
	return found
}

func (c *drainCase) finding() finding.Drain {
	m := c.memory
	f := finding.Drain{
		Finding: finding.Finding{
			Ref: finding.Ref{Kind: finding.KindDrain, Name: c.node.Name}, Subject: finding.Drains, Runbook: finding.AlertNodeLeftCordoned,
			Age: m.Duration(c.now), Ignored: c.node.Ignored,
		},
		Drainer: m.Drainer, State: m.State, Guessed: c.guessed, Resting: m.Resting, Timeline: m.Timeline,
		PodsRemaining: len(c.remaining), IsCordoned: m.Cordoned, CordonedFor: history.Elapsed(m.CordonedAt, c.now),
		EvictionRequests: c.traffic.Calls, Callers: c.traffic.Callers,
	}
	f.Attempts, f.AttemptSource = c.attempts()
	for _, b := range c.blockers {
		listed := finding.Blocker{Cause: b.cause, Root: b.root}
		if b.pod != nil {
			listed.Namespace, listed.Pod = b.pod.Namespace(), b.pod.Name
		}
		f.Blockers = append(f.Blockers, listed)
	}
	if m.State == finding.Idle && !m.Resting {
		f.Idle, f.Runbook = history.Elapsed(m.QuietSince, c.now), finding.AlertDrainIdle
		f.Overdue = f.Idle
		f.Stuck = !f.Ignored && f.Drainer != finding.Other && f.Idle >= thresholds.DrainIdleWarning
	}
	if !f.Ignored && c.drainer.comesBack > 0 && m.Running() && f.Attempts >= thresholds.DrainAttempts {
		f.Stuck, f.Runbook = true, finding.AlertDrainRetrying
	}
	return f
}

// attempts is the highest count. The drainer's own wins a tie.
func (c *drainCase) attempts() (int, finding.AttemptSource) {
	own := c.memory.Attempts()
	switch {
	case c.traffic.Bursts > own:
		return c.traffic.Bursts, finding.FromObserver
	case own > 0:
		return own, finding.FromDrainer
	case c.memory.State == finding.Cordoned:
		return 0, finding.FromCordon
	}
	return 1, finding.FromCordon
}

// settle fills in a blocked drain's cause and root, and enters it under its roots.
func (c *drainCase) settle(f *finding.Drain) {
	first := c.blockers[0]
	v := first.verdict
	v.muted = v.muted || c.guessed
	for _, b := range c.blockers {
		v.others = append(append(slices.Clip(v.others), b.root), b.others...)
	}
	f.Cause, f.Root, f.OtherRoots, f.Inferred = v.cause, v.root, without(v.others, v.root), v.inferred || c.guessed
	f.Stalled, f.Overdue, f.Runbook = c.memory.Stalled, c.memory.Stalled, finding.AlertDrainStalled
	if f.Ignored {
		return
	}
	threshold := thresholds.DrainStalled
	if c.guessed || v.cause == finding.PDBOperator {
		threshold = thresholds.DrainStalledSlow
	}
	if v.root.Shared() && !v.inherited && !v.muted {
		threshold = min(threshold, rootThreshold(v.root))
	}
	f.Stuck = f.Stuck || f.Stalled >= threshold
	c.d.roots.enter(&f.Finding, &v, 1)
}
