package rehearsal

import (
	"maps"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// relax lowers the needs further until nothing stalls, since a node that now drains moves pods to the nodes after it.
// A run lowers a need as soon as it stalls, and goes on. So one run follows a whole chain of stalls, and later rounds only add guesses.
// It stops once a whole round lowers none of the needs that it was given, since only those are printed.
func (m *model) relax(needs map[*cluster.PDB]int32, twice bool, runs, rounds int) {
	given := maps.Clone(needs)
	for range rounds {
		for record, healthy := range needs {
			m.pdbs[record].desired = healthy
		}
		if len(needs) == 0 {
			return
		}
		n := m.newNotes()
		n.relaxes = true
		if twice {
			n.second, n.secondRuns = n, runs
		}
		m.playWith(n, runs, m.Parallel, nil)
		settled := true
		for record, healthy := range n.needs {
			if before, known := needs[record]; !known || healthy < before {
				needs[record] = healthy
				_, isGiven := given[record]
				settled = settled && !isGiven
			}
		}
		if settled {
			return
		}
	}
}

// relaxStalled lowers the PDBs that stalled these drains to what they need, in a run that is for that. It reports whether it lowered any.
func (r *run) relaxStalled(drains []*drain) (lowered bool) {
	if r.notes == nil || !r.notes.relaxes {
		return false
	}
	for _, d := range drains {
		for _, p := range d.waiting {
			if healthy := r.notes.needs[p.pdb.record]; healthy < p.pdb.desired {
				p.pdb.desired = healthy
				lowered = true
			}
		}
	}
	return lowered
}
