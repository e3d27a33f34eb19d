package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

// machineRetryWindow covers the machine controller's longest backoff, and an event series that is written only every half hour.
const machineRetryWindow = 35 * time.Minute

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

// machineAPISkips leaves overdue pods on a dead node behind, as OpenShift has
// since 4.4, unless the Machine's failed attempts show that it is waiting for them.
func machineAPISkips(c *drainCase, p *cluster.Pod) bool {
	return skippedByKubectl(p) || (c.unreachable() && c.pastDeadline(p, time.Second) && !c.mark.failing)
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

const clusterAPIDrainLabel = "cluster.x-k8s.io/drain"

func clusterAPISkips(c *drainCase, p *cluster.Pod) bool {
	return skippedByKubectl(p) || strings.EqualFold(p.Labels().Get(clusterAPIDrainLabel), "skip") ||
		(p.Terminal() && waitsForCompletion(c, p) != "") || (c.unreachable() && c.pastDeadline(p, time.Second))
}

func waitsForCompletion(_ *drainCase, p *cluster.Pod) string {
	if !strings.EqualFold(p.Labels().Get(clusterAPIDrainLabel), "wait-completed") {
		return ""
	}
	return "label " + clusterAPIDrainLabel
}
