package collector

import (
	"maps"
	"slices"

	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/metric"
)

func collectNamespaces(s *scrape, r *finding.Report) {
	for i := range r.Namespaces {
		n := &r.Namespaces[i]
		s.seconds(metric.NamespaceTerminationAge, n.Age, n.Name)
		if n.Overdue > 0 && !n.Ignored {
			s.seconds(metric.NamespaceOverdue, n.Overdue, n.Name, string(n.Cause), string(n.Root))
		}
		for _, resource := range slices.Sorted(maps.Keys(n.RemainingObjects)) {
			s.count(metric.NamespaceRemainingObjects, n.RemainingObjects[resource], n.Name, resource)
		}
		for _, finalizer := range slices.Sorted(maps.Keys(n.RemainingFinalizers)) {
			s.count(metric.NamespaceRemainingFinalizers, n.RemainingFinalizers[finalizer], n.Name, finalizer)
		}
	}
	s.Totals.namespaces.Collect(s.ch)
}
