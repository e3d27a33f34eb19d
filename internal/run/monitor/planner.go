package monitor

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight"
)

const (
	// mostPlannedPods bounds the memory that a reader can make the exporter use. A larger cluster needs the command.
	mostPlannedPods = 20_000
	// A plan is shared for planShare times as long as it took, and for at least planLife.
	planLife  = 30 * time.Second
	planShare = 20
)

// Planner rehearses the drains for the pages. The store lacks what placement needs, so the
// planner reads the cluster again when it is asked, and keeps only the answer. It is safe for concurrent use.
type Planner struct {
	// Read returns the cluster, read with cluster.NeedPlacement.
	Read func(context.Context) (*cluster.Store, error)

	mu     sync.Mutex
	latest *finding.Rehearsal
	// expires is on the clock of the evaluations. wasBlocked is whether the metric had a blocker when latest was made.
	expires    time.Time
	wasBlocked bool
}

// Plan returns a recent rehearsal. If the cluster cannot be read again, it answers from the evaluation, without placement.
func (p *Planner) Plan(ctx context.Context, e *Evaluation) (*finding.Rehearsal, error) {
	pods := e.Snapshot().CountAll(cluster.Pods)
	switch {
	case !e.Snapshot().Has(cluster.Pods) || !e.Snapshot().AsOf(e.Time, cluster.Pods).Equal(e.Time):
		return e.Preflight(ctx, "the exporter cannot read pods now")
	case pods > mostPlannedPods:
		return e.Preflight(ctx, "this cluster is too large for the exporter's memory; run teardown-exporter preflight")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest != nil && e.Time.Before(p.expires) && p.wasBlocked == (len(e.BlockedNodes) > 0) {
		return p.latest, nil
	}
	started := time.Now()
	store, err := p.Read(ctx)
	if err != nil {
		return e.Preflight(ctx, err.Error())
	}
	in := e.input
	in.Snapshot = store.Copy(nil)
	defer debug.FreeOSMemory()
	p.latest, err = preflight.Preflight(ctx, in, preflight.Request{})
	if err != nil {
		return nil, err
	}
	p.expires = e.Time.Add(max(planLife, planShare*time.Since(started)))
	p.wasBlocked = len(e.BlockedNodes) > 0
	return p.latest, nil
}
