package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

const (
	// eventLead is how long before its cordon a drainer may announce a drain.
	eventLead = time.Minute
	// machineRetryWindow covers the machine controller's longest backoff, and an event series that is written only every half hour.
	machineRetryWindow = 35 * time.Minute
	// upgradeRetryWindow covers a Job's longest backoff.
	upgradeRetryWindow = 10 * time.Minute
)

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

// deletingMachine begins the mark of a Machine that is being deleted with a drain, or returns nil.
func (c *drainCase) deletingMachine(kind *cluster.Kind) (*mark, *cluster.Machine) {
	for _, machine := range cluster.Sorted(cluster.OnNode[*cluster.Machine](c.d.snap, kind, c.node.Name)) {
		// A management cluster holds the Machines of other clusters, whose nodes may have the same names.
		foreign := machine.ProviderID != "" && c.node.ProviderID != "" && machine.ProviderID != c.node.ProviderID
		if machine.Deleting() && !machine.SkipsDrain && !foreign {
			return &mark{
				says:    fmt.Sprintf("Machine %s is being deleted.", machine.Key),
				request: machine.UID, start: machine.Deletion.At, reportsEnd: true, owner: object{kind, machine},
				done: machine.Drained.True(), end: machine.Drained.Since,
			}, machine
		}
	}
	return nil, nil
}

func machineAPIMark(c *drainCase) *mark {
	m, machine := c.deletingMachine(cluster.OpenShiftMachines)
	if m == nil {
		return nil
	}
	m.hooks = machine.PreDrainHooks
	if m.done {
		m.hooks = machine.PreTerminateHooks
	}
	events := c.d.snap.EventsAbout("Machine", machine.Key)
	failures := eventsSince(events, m.start, "DrainRequeued")
	m.countEvents("failures", failures)
	m.countEvents("starts", eventsSince(events, m.start, "DrainProceeds"))
	m.failing = len(failures) > 0 && history.Elapsed(failures[0].Last, c.now) < machineRetryWindow
	return m
}

var stagesAfterDrain = []string{
	"WaitingForVolumeDetach", "WaitingForPreTerminateHook", "WaitingForInfrastructureDeletion",
	"WaitingForBootstrapDeletion", "DeletingNode", "DeletionCompleted",
}

// clusterAPIMark counts no attempts: that controller retries on a timer, and records none.
func clusterAPIMark(c *drainCase) *mark {
	m, machine := c.deletingMachine(cluster.ClusterAPIMachines)
	if m == nil {
		return nil
	}
	stage := machine.Stage.Reason
	m.lastError = cmp.Or(machine.Stage.Message, machine.Drained.Message)
	// An error in a later stage takes the place of that stage's name.
	m.done = m.done || slices.Contains(stagesAfterDrain, stage) || (!machine.DetachStart.IsZero() && stage != "DrainingNode")
	m.end = history.Latest(m.end, machine.DetachStart)
	m.events = eventsSince(c.d.snap.EventsAbout("Machine", machine.Key), m.start, "FailedDrainNode")
	switch {
	case stage == "WaitingForVolumeDetach" || (stage == "" && machine.Detached.False()):
		m.detaching = cmp.Or(machine.DetachStart, machine.Detached.Since, m.start)
	case m.done:
		m.hooks = machine.PreTerminateHooks
	case machine.DrainStart.IsZero():
		m.hooks = machine.PreDrainHooks
	}
	m.start = cmp.Or(machine.DrainStart, m.start)
	return m
}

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

func kuredMark(c *drainCase) *mark {
	if !c.marks.Cordoned {
		return nil
	}
	m := &mark{says: "The node is cordoned, and kured has marked it for a reboot.", lastActive: c.now}
	for set := range cluster.Troubled[*cluster.DaemonSet](c.d.snap, cluster.DaemonSets) {
		if since, holds := set.KuredLocks[c.node.Name]; holds {
			m.says, m.start, m.owner = "The node holds kured's reboot lock.", since, object{cluster.DaemonSets, set}
			m.countOne("locks", since)
			return m
		}
	}
	// The annotation is set long before the lock is taken, so it stands in only where the lock cannot be seen.
	if !c.marks.KuredRebooting || c.d.seesKured() {
		return nil
	}
	if c.marks.CordonTainted {
		m.countOne("cordons", c.marks.CordonedAt)
	}
	return m
}

func (d *diagnosis) seesKured() bool {
	for set := range cluster.All[*cluster.DaemonSet](d.snap, cluster.DaemonSets) {
		if strings.Contains(set.Name, "kured") {
			return true
		}
	}
	return false
}

func maintenanceMark(c *drainCase) *mark {
	for _, request := range cluster.Sorted(cluster.OnNode[*cluster.Maintenance](c.d.snap, cluster.Maintenances, c.node.Name)) {
		if request.Deleting() || (request.Phase == "Failed" && !c.marks.Cordoned) {
			continue
		}
		m := &mark{
			says:    fmt.Sprintf("NodeMaintenance %s asks for it.", request.Name),
			request: request.UID, start: request.Created, reportsEnd: true, owner: object{cluster.Maintenances, request},
			done: request.Phase == "Succeeded", end: request.LastUpdate, lastError: request.LastError,
		}
		if request.LastError != "" && !m.done {
			m.countOne("failures", request.LastUpdate)
		}
		return m
	}
	if c.marks.MaintenanceTaint && c.marks.Cordoned {
		return &mark{says: "The node has the taint medik8s.io/drain."}
	}
	return nil
}

// upgradeMark reads the drain container of the upgrade's pods. Each attempt is a new pod.
func upgradeMark(c *drainCase) *mark {
	if !c.marks.Cordoned {
		return nil
	}
	m := &mark{reportsEnd: true}
	var latest cluster.Container
	for _, p := range c.pods {
		if p.Detail == nil || p.Labels().Get(cluster.UpgradeNodeLabel) == "" {
			continue
		}
		for _, container := range p.Detail.Containers {
			if !container.Init || container.Name != "drain" || container.Started.IsZero() ||
				(!container.Finished.IsZero() && container.Finished.Before(c.cordonedAt())) {
				continue
			}
			m.start = history.Earliest(m.start, container.Started)
			m.countOne("pods", container.Started)
			if container.Started.After(latest.Started) {
				latest, m.owner = container, object{cluster.Pods, p}
				m.says = fmt.Sprintf("Pod %s drains it for an upgrade plan.", p.Key())
			}
		}
	}
	m.done, m.end = latest.State == cluster.ContainerTerminated && latest.ExitCode == 0, latest.Finished
	if m.start.IsZero() || (!m.done && history.Elapsed(latest.Finished, c.now) > upgradeRetryWindow) {
		return nil
	}
	return m
}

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

// conditionMark honours the conditions that admins and their tools may set.
// Nothing clears them, so Drained ends only the drain or the cordon during which it was set.
func conditionMark(c *drainCase) *mark {
	inProgress, drained := c.marks.DrainInProgress, c.marks.Drained
	switch {
	case inProgress.True() && (!drained.True() || drained.Since.Before(inProgress.Since)):
		return &mark{says: "The node has the condition DrainInProgress.", start: inProgress.Since}
	case !drained.True():
	case c.marks.Cordoned && !drained.Since.Before(c.marks.CordonedAt), c.before.Running() && drained.Since.After(c.before.Start):
		return &mark{says: "The node has the condition Drained.", start: inProgress.Since, done: true, end: drained.Since}
	}
	return nil
}
