package diagnose

import (
	"fmt"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

// upgradeRetryWindow covers a Job's longest backoff.
const upgradeRetryWindow = 10 * time.Minute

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

func upgradeSkips(_ *drainCase, p *cluster.Pod) bool {
	return skippedByKubectl(p) || p.Labels().Has("upgrade.cattle.io/controller")
}
