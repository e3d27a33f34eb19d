package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

// Readiness keeps preflight's totals for a running exporter. It works out again
// only the namespaces in which something changed. It is not safe for concurrent use.
type Readiness struct {
	blocked map[string][]finding.BlockedNodes
	dirty   map[string]struct{}
	// hooks are the dead eviction webhooks that the totals were worked out with.
	hooks []*cluster.Webhook
}

// NewReadiness starts with nothing known.
func NewReadiness() *Readiness {
	return &Readiness{blocked: map[string][]finding.BlockedNodes{}, dirty: map[string]struct{}{}}
}

// Note takes in one change to the cluster.
func (r *Readiness) Note(c cluster.Change) {
	switch c.Kind {
	case cluster.Pods, cluster.Budgets:
		r.dirty[c.Key.Namespace] = struct{}{}
	case cluster.Namespaces:
		r.dirty[c.Key.Name] = struct{}{}
	}
}

// Refresh works out the namespaces that changed. It returns false where a kind that preflight needs is not known.
func (r *Readiness) Refresh(s *cluster.Snapshot, past *history.History, now time.Time, o Options) bool {
	if slices.ContainsFunc(preflightNeeds, func(kind *cluster.Kind) bool { return !s.Knows(kind, "") }) {
		return false
	}
	d := begin(s, past, now, o)
	var hooks []*cluster.Webhook
	for _, h := range d.allHooks() {
		if h.refusesAll() && h.HasRuleFor(evictionRequest) {
			hooks = append(hooks, h.Webhook)
		}
	}
	if !slices.Equal(hooks, r.hooks) {
		r.hooks = hooks
		for namespace := range s.Occupied(cluster.Pods) {
			r.dirty[namespace] = struct{}{}
		}
	}
	for namespace := range r.dirty {
		if r.blocked[namespace] = d.blockedNodes(namespace); len(r.blocked[namespace]) == 0 {
			delete(r.blocked, namespace)
		}
		// A namespace is looked at once, so keeping its budgets would only hold memory.
		delete(d.budgets, namespace)
	}
	r.dirty = map[string]struct{}{}
	return true
}

// Blocked returns the totals, those that block the most nodes first, or none where they cannot be known.
func (r *Readiness) Blocked(s *cluster.Snapshot, past *history.History, now time.Time, o Options) []finding.BlockedNodes {
	// A pod that is being deleted turns overdue, and its root changes, with no change in its namespace.
	for p := range cluster.Troubled[*cluster.Pod](s, cluster.Pods) {
		r.dirty[p.Namespace()] = struct{}{}
	}
	if !r.Refresh(s, past, now, o) {
		return nil
	}
	all := slices.Concat(slices.Collect(maps.Values(r.blocked))...)
	slices.SortFunc(all, func(a, b finding.BlockedNodes) int {
		if a.Nodes != b.Nodes {
			return cmp.Compare(b.Nodes, a.Nodes)
		}
		if a.Namespace != b.Namespace {
			return cmp.Compare(a.Namespace, b.Namespace)
		}
		return cmp.Or(cmp.Compare(a.Root, b.Root), cmp.Compare(a.Cause, b.Cause))
	})
	return all
}

func (d *diagnosis) blockedNodes(namespace string) []finding.BlockedNodes {
	type onNode struct {
		reason finding.BlockedNodes
		node   string
	}
	seen, nodes := map[onNode]bool{}, map[finding.BlockedNodes]int{}
	for p := range cluster.In[*cluster.Pod](d.snap, cluster.Pods, namespace) {
		if p.Node() == "" || skippedByKubectl(p) {
			continue
		}
		if b := d.refusal(p); b != nil {
			if key := (onNode{finding.BlockedNodes{Namespace: namespace, Cause: b.cause, Root: b.root}, p.Node()}); !seen[key] {
				seen[key] = true
				nodes[key.reason]++
			}
		}
	}
	var blocked []finding.BlockedNodes
	for reason, n := range nodes {
		reason.Nodes = n
		blocked = append(blocked, reason)
	}
	return blocked
}
