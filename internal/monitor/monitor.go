// Package monitor ties a store, its history and the diagnosis together for a
// running exporter, and is the only place that gives them a clock.
package monitor

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/teardown-exporter/teardown-exporter/internal/catalog"
	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

// tickEvery is how often drains are looked at between scrapes, and so how fine their clocks are.
const tickEvery = time.Second

// Options configure a Monitor. Each may be left out.
type Options struct {
	Diagnose diagnose.Options
	// Now defaults to the system's clock.
	Now func() time.Time
	// Totals is told of what finishes.
	Totals history.Totals
	// Ready says that every source has had its first answer. Until then nothing is
	// diagnosed, since half a picture gives causes that change a moment later.
	Ready func() bool
}

// Monitor is safe for concurrent use.
type Monitor struct {
	options Options
	store   *cluster.Store
	flights singleflight.Group

	// past and readiness are changed under the store's write lock, or under mu and its read lock.
	mu        sync.Mutex
	past      *history.History
	readiness *diagnose.Readiness
}

// New makes a monitor with an empty store.
func New(o Options) *Monitor {
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Totals == nil {
		o.Totals = noTotals{}
	}
	if o.Ready == nil {
		o.Ready = func() bool { return true }
	}
	if o.Diagnose.Catalog == nil {
		o.Diagnose.Catalog = catalog.Builtin()
	}
	m := &Monitor{options: o, past: history.New(o.Totals, o.Now()), readiness: diagnose.NewReadiness()}
	preflight := o.Diagnose.On(finding.Preflights)
	m.store = cluster.NewStore(func(c cluster.Change) {
		m.past.Note(c, o.Now())
		if preflight {
			m.readiness.Note(c)
		}
	})
	return m
}

// Store is for sources to fill.
func (m *Monitor) Store() *cluster.Store { return m.store }

// Run keeps the history current until the context ends.
func (m *Monitor) Run(ctx context.Context) {
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			m.Tick()
		}
	}
}

// Tick looks at the drains once, and at what changed for preflight, so that a scrape has little left to do.
func (m *Monitor) Tick() {
	if !m.options.Ready() {
		return
	}
	m.look(func(s *cluster.Snapshot, now time.Time) {
		m.track(s, now)
		if m.options.Diagnose.On(finding.Preflights) {
			m.readiness.Refresh(s, m.past, now, m.options.Diagnose)
		}
	})
}

func (m *Monitor) look(at func(*cluster.Snapshot, time.Time)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.store.Read(func(s *cluster.Snapshot) { at(s, m.options.Now()) })
}

func (m *Monitor) track(s *cluster.Snapshot, now time.Time) {
	m.past.ForgetNamespaces(s)
	m.past.Commit(diagnose.Track(s, m.past, now, m.options.Diagnose), s, now)
}

// Report diagnoses the cluster now, without words.
func (m *Monitor) Report() *finding.Report { return m.report("plain", false) }

// Explained diagnoses the cluster now, with each finding's explanation.
func (m *Monitor) Explained() *finding.Report { return m.report("explained", true) }

// report shares one diagnosis among the callers that ask while it runs.
func (m *Monitor) report(flight string, explain bool) *finding.Report {
	if !m.options.Ready() {
		return &finding.Report{Time: m.options.Now()}
	}
	shared, _, _ := m.flights.Do(flight, func() (any, error) {
		var r *finding.Report
		o := m.options.Diagnose
		o.Explain = explain
		m.look(func(s *cluster.Snapshot, now time.Time) {
			m.track(s, now)
			r = diagnose.Run(s, m.past, now, o)
		})
		return r, nil
	})
	r, _ := shared.(*finding.Report)
	return r
}

// BlockedNodes returns preflight's totals, or none where they cannot be known.
func (m *Monitor) BlockedNodes() []finding.BlockedNodes {
	if !m.options.Diagnose.On(finding.Preflights) || !m.options.Ready() {
		return nil
	}
	var blocked []finding.BlockedNodes
	m.look(func(s *cluster.Snapshot, now time.Time) {
		blocked = m.readiness.Blocked(s, m.past, now, m.options.Diagnose)
	})
	return blocked
}

// Preflight says which of these nodes would not drain now. See diagnose.Preflight.
func (m *Monitor) Preflight(nodes []string, selector labels.Selector) (results []finding.NodePreflight, err error) {
	m.store.Read(func(s *cluster.Snapshot) {
		results, err = diagnose.Preflight(s, m.options.Now(), m.options.Diagnose, nodes, selector)
	})
	return results, err
}

// EvictionCalled takes in a call that the observer saw. One for an unknown pod is dropped, so that calls cannot fill memory.
func (m *Monitor) EvictionCalled(pod cluster.Key, caller string) {
	m.look(func(s *cluster.Snapshot, now time.Time) {
		if p := s.Pod(pod); p != nil && p.Node() != "" {
			m.past.NoteEvictionCall(p.Node(), caller, now)
		}
	})
}

// Remembered is the number of entries in the history. It falls to 0 when nothing is going away.
func (m *Monitor) Remembered() (entries int) {
	m.look(func(*cluster.Snapshot, time.Time) { entries = m.past.Size() })
	return entries
}

type noTotals struct{}

func (noTotals) PodGone(time.Duration)                                       {}
func (noTotals) NamespaceGone(time.Duration)                                 {}
func (noTotals) DrainEnded(finding.Drainer, finding.Outcome, time.Duration)  {}
func (noTotals) TimeLost(finding.Drainer, finding.DrainState, time.Duration) {}
