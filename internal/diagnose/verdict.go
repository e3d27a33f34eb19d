package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

// verdict is why one thing has not gone, and since when it should have.
type verdict struct {
	cause  finding.Cause
	root   finding.Root
	others []finding.Root
	// due is when it should have gone, patience included. It may lie ahead.
	due time.Time
	// patience is the time that the catalogue gives the finalizer at the root.
	patience time.Duration
	// inherited is true where the root is that of something it waits for.
	inherited bool
	inferred  bool
	// muted is true where the wait must not raise the root's own alert: it is on something ignored, or a guess.
	muted bool
}

// rule is one row of a subject's table. Its test returns the root where the cause holds, and "" where it does not.
type rule[Case any] struct {
	cause finding.Cause
	test  func(Case) finding.Root
}

// decide applies the first rule that matches. With none, the cause is unknown and the object is its own root.
func decide[Case any](v *verdict, rules []rule[Case], c Case, self func() finding.Root) {
	for _, r := range rules {
		if root := r.test(c); root != "" {
			v.cause, v.root = r.cause, root
			return
		}
	}
	v.cause, v.root = finding.Unknown, self()
}

// rootIf returns the root where the condition holds.
func rootIf(holds bool, root func() finding.Root) finding.Root {
	if !holds {
		return ""
	}
	return root()
}

// link is something that another object waits for.
type link struct {
	*verdict
	ref     finding.Ref
	subject finding.Subject
}

// follow takes on the root behind the longest-overdue link, and notes the other roots. It sorts the links.
func (v *verdict) follow(links []link) finding.Root {
	if len(links) == 0 {
		return ""
	}
	slices.SortFunc(links, func(a, b link) int {
		return cmp.Or(a.due.Compare(b.due), cmp.Compare(a.subject.Rank(a.cause), b.subject.Rank(b.cause)),
			cmp.Compare(a.root, b.root), compareRefs(a.ref, b.ref))
	})
	lead := links[0]
	v.inherited, v.inferred, v.muted = true, lead.inferred, lead.muted
	v.wait(lead.patience)
	for _, l := range links {
		v.others = append(append(v.others, l.root), l.others...)
	}
	v.others = without(v.others, lead.root)
	return lead.root
}

// wait gives the object a slow finalizer's time.
func (v *verdict) wait(patience time.Duration) {
	v.due, v.patience = v.due.Add(patience-v.patience), patience
}

func without(roots []finding.Root, root finding.Root) []finding.Root {
	slices.Sort(roots)
	return slices.DeleteFunc(slices.Compact(roots), func(r finding.Root) bool { return r == root || r == "" })
}

// settle fills in a finding from its verdict, if it is overdue, and enters it under its roots.
// threshold is that of the finding's own alert.
func (d *diagnosis) settle(f *finding.Finding, v *verdict, now time.Time, threshold time.Duration) {
	if f.Overdue = history.Elapsed(v.due, now); f.Overdue == 0 {
		return
	}
	f.Cause, f.Root, f.OtherRoots, f.Inferred = v.cause, v.root, v.others, v.inferred
	if f.Ignored {
		return
	}
	if v.raisesRoot() {
		threshold, f.Runbook = min(threshold, rootThreshold(v.root)), finding.AlertDeletionBlocked
		if v.root.Type() == finding.RootNode {
			f.Runbook = finding.AlertNodeHoldingPods
		}
	}
	f.Stuck = f.Overdue >= threshold
	d.roots.enter(f, v, 1)
}

// raisesRoot reports whether this wait itself sets off a shared root's alert.
func (v *verdict) raisesRoot() bool { return v.root.Shared() && !v.inherited && !v.muted }

// rootThreshold is how long something may wait on a shared root before that root's alert fires.
func rootThreshold(root finding.Root) time.Duration {
	switch root.Type() {
	case finding.RootFinalizer:
		return thresholds.FinalizerBlocked
	case finding.RootNode:
		return thresholds.NodeHoldingPods
	}
	return thresholds.DeletionBlocked
}
