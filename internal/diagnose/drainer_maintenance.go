package diagnose

import (
	"fmt"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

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
