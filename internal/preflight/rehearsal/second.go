package rehearsal

import "slices"

// This file drains the nodes a second time, as an upgrade over two releases does. The first drain may leave the pods so that the second hangs.

// playSecondDrain starts once all pods are at rest.
func (r *run) playSecondDrain() {
	for r.settle(); len(r.events) > 0; r.settle() {
		r.advance(r.nextEvent(never))
	}
	r.notes = r.notes.second
	r.play(func(int, *drain) bool { return true })
}

// addSecondDrain does nothing if the first drain can stall, since the fix for that changes the second.
func (result *Result) addSecondDrain(n *notes) {
	if n.secondRuns == 0 || result.Stalls > 0 {
		return
	}
	for i, node := range n.second.nodes {
		result.Nodes[i].NextTime = slices.DeleteFunc(node.Notes, func(note Note) bool { return !note.Kind.IsStall() })
	}
	result.SecondRuns, result.Needs = n.secondRuns, n.second.needs
}
