package rehearsal

import "slices"

// This file drains the nodes a second time, as an upgrade over two releases does. The first drain may leave the pods so that the second hangs.

func (m *model) playSecondDrain(result *Result) {
	n := m.newNotes()
	n.twice = true
	m.playWith(n, result.SecondRuns, m.Parallel, nil)
	for i, node := range n.nodes {
		result.Nodes[i].NextTime = slices.DeleteFunc(node.Notes, func(note Note) bool { return !note.Kind.IsStall() })
	}
	result.Needs = n.needs
}

// playFirstDrain takes no notes, and ends when all pods are at rest.
func (r *run) playFirstDrain() {
	n := r.notes
	r.notes = nil
	r.play(func(int, *drain) bool { return true })
	for r.settle(); len(r.events) > 0; r.settle() {
		r.advance(r.nextEvent(never))
	}
	r.notes = n
}
