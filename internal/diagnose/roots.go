package diagnose

import (
	"cmp"
	"slices"

	"github.com/teardown-exporter/teardown-exporter/internal/finding"
)

// rootLedger gathers what waits on each root.
type rootLedger map[finding.Root]*rootEntry

type rootEntry struct {
	finding.RootSummary
	lead standing
}

// standing is how well a finding speaks for a root. Higher is better.
type standing int

const (
	noLead standing = iota
	alsoWaits
	waitsThroughAnother
	guessed
	waitsDirectly
)

// enter counts a finding, which stands for this many objects, under each of its roots.
func (l rootLedger) enter(f *finding.Finding, v *verdict, objects int) {
	s := waitsDirectly
	switch {
	case v.inherited:
		s = waitsThroughAnother
	case v.muted:
		s = guessed
	}
	l.entry(f.Root).add(f, s, v.muted, objects)
	for _, root := range f.OtherRoots {
		l.entry(root).add(f, alsoWaits, true, objects)
	}
}

func (l rootLedger) entry(root finding.Root) *rootEntry {
	e := l[root]
	if e == nil {
		e = &rootEntry{RootSummary: finding.RootSummary{Root: root, Objects: map[string]int{}}}
		l[root] = e
	}
	return e
}

func (e *rootEntry) add(f *finding.Finding, s standing, muted bool, objects int) {
	e.Objects[f.Kind] += objects
	e.Stuck = e.Stuck || (f.Stuck && s != alsoWaits)
	better := cmp.Or(cmp.Compare(s, e.lead), cmp.Compare(f.Overdue, e.Longest))
	if better < 0 || (better == 0 && compareRefs(f.Ref, e.Lead) > 0) {
		return
	}
	e.lead, e.Lead, e.Cause, e.Longest, e.Held = s, f.Ref, f.Cause, f.Overdue, f.Overdue
	if muted {
		e.Held = 0
	}
}

func (l rootLedger) summaries() []finding.RootSummary {
	roots := make([]finding.RootSummary, 0, len(l))
	for _, e := range l {
		roots = append(roots, e.RootSummary)
	}
	slices.SortFunc(roots, func(a, b finding.RootSummary) int {
		// Stranded objects hold nothing up, and their age is only an upper bound.
		return cmp.Or(finding.TrueFirst(a.Stuck, b.Stuck), finding.TrueFirst(a.Cause != finding.NamespaceGone, b.Cause != finding.NamespaceGone),
			cmp.Compare(b.Longest, a.Longest), cmp.Compare(a.Root, b.Root))
	})
	return roots
}
