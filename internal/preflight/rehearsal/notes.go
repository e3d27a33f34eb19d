package rehearsal

import (
	"slices"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/placement"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// notes are what the runs have seen so far.
type notes struct {
	// nodes is by place in the plan.
	nodes []Node
	seen  map[seenKey]sighting
	// needs is the most healthy pods that each PDB may ask for, if the drains that stalled are to finish.
	needs map[*cluster.PDB]int32
	// relaxes is true if only the needs are wanted.
	relaxes bool
	// plan counts the stalls of any PDB, byPDB those of each, and none those of one that has not stalled yet.
	plan, none Endings
	byPDB      map[*cluster.PDB]Endings
	// second takes the notes of a second drain, which the first secondRuns runs go on to.
	second     *notes
	secondRuns int
}

func (r *run) takesNotes() bool { return r.notes != nil && !r.notes.relaxes }

// sighting is a note's place in its node's list, and the last run that had it.
type sighting struct {
	index int
	run   *run
}

type seenKey struct {
	node     *target
	kind     Kind
	workload *workload
	pdb      *pdb
}

// note returns a new entry to fill in, or nil if the node already has one of this kind for the pod's workload.
func (r *run) note(t *target, kind Kind, p *pod) *Note {
	if !r.takesNotes() || t == nil {
		return nil
	}
	key := seenKey{t, kind, p.workload, p.pdb}
	node := &r.notes.nodes[r.order[t.ID]-1]
	if seen, ok := r.notes.seen[key]; ok {
		if seen.run != r {
			node.Notes[seen.index].Runs++
			r.notes.seen[key] = sighting{seen.index, r}
		}
		return nil
	}
	r.notes.seen[key] = sighting{len(node.Notes), r}
	node.Notes = append(node.Notes, Note{Kind: kind, Pod: p.record, PDB: p.realPDB(), Runs: 1})
	return &node.Notes[len(node.Notes)-1]
}

func (r *replica) realPDB() *cluster.PDB {
	if r.pdb == nil || r.migrates {
		return nil
	}
	return r.pdb.record
}

func (r *run) noteDetail(t *target, kind Kind, p *pod, detail string) {
	if n := r.note(t, kind, p); n != nil {
		n.Detail = detail
	}
}

func (p *pod) unmodelled() string {
	if p.sharesPVC {
		return "a ReadWriteOnce PVC that other pods use too"
	}
	if p.migrates && p.Class.OneAtATime {
		return "a ReadWriteOnce PVC in a live migration"
	}
	return p.Class.Unmodelled
}

func (r *run) noteEvicted(p *pod, t *target) {
	if p.unevictable && p.phase == ready {
		r.note(t, Unevictable, p)
	}
	// A pod that only moved here is a doubt for its own node already. Here it matters only if a PDB could wait for it.
	if !r.takesNotes() || !p.replaced || (p.replaces != nil && p.pdb == nil) {
		return
	}
	switch {
	case p.Class.Missing != "":
		r.noteDetail(t, InputMissing, p, p.Class.Missing)
	case p.unmodelled() != "":
		r.noteDetail(t, Unmodelled, p, p.unmodelled())
	case p.pdb != nil && p.pdb.desired > 0 && !p.workload.modelled:
		r.noteDetail(t, Unmodelled, p, "an operator to replace its pods")
	}
}

// noteLostPVs looks at real pods only, since one with a local PV never moves.
func (r *run) noteLostPVs(t *target) {
	if !r.takesNotes() || t.spare == nil || t.spare.State == placement.Absent {
		return
	}
	for _, placed := range t.Pods {
		p := r.pods[placed.ID]
		if _, known := r.notes.seen[seenKey{t, LosesPV, p.workload, p.pdb}]; !known && p.replaces == nil && r.place.HasLocalPV(p.Class, t.Node) {
			r.note(t, LosesPV, p)
		}
	}
}

func (r *run) noteRemoved(p *pod, t *target, wasReady bool) {
	if wasReady && p.workload.ready == 0 && !p.hasPeers() && p.replaced && p.workload.kind != "Job" && (p.replaces == nil || r.timing == expected) {
		r.note(t, BrieflyDown, p)
	}
}

func (r *run) notePreempted(victim *pod, t *target) {
	if victim.fixed {
		r.noteDetail(t, Unmodelled, victim, "room that a replacement would take by preemption")
	} else if r.timing == expected {
		r.note(t, Preempted, victim)
	}
}

func (r *run) noteScheduled(p *pod) {
	if p.Class.Volumes > 0 && !p.Node.KnowsVolumeLimits && p.Node.Volumes > r.mostVolumes && r.choice == likely {
		r.note(p.from, ManyVolumes, p)
	}
	if p.Node.State == placement.Cordoned {
		r.note(p.from, Returns, p)
		if p.from != nil && p.from.Node == p.Node && len(r.options) == 1 {
			r.note(p.from, Trapped, p)
		}
	}
}

// noteOutages is called just before a node comes back.
func (r *run) noteOutages(wave []*drain) {
	var drains map[*target]*drain
	for _, p := range r.queue {
		w := p.workload
		down := p.phase == pending && w.wasReady && w.ready+w.starting == 0 && w.kind != "Job" && !p.hasPeers()
		behind := r.heldBackBy(p)
		if p.from == nil || (!down && behind == nil && !p.staysOverQuota()) {
			continue
		}
		if drains == nil {
			drains = map[*target]*drain{}
			for _, d := range wave {
				drains[d.target] = d
			}
		}
		switch d := drains[p.from]; {
		case d == nil:
		case down:
			d.ending = max(d.ending, outage)
			r.describeUnplaced(r.note(p.from, Outage, p), p, p.from)
		case d.backAt > r.now:
		case behind != nil:
			d.ending = max(d.ending, outage)
			if n := r.note(p.from, HeldBack, p); n != nil {
				n.Behind = behind
			}
		default:
			d.ending = max(d.ending, outage)
			describeRefused(r.note(p.from, OverQuota, p), p)
		}
	}
}

// hasPeers is true while an operator's PDB has other healthy pods. Rook, for one, gives each member of a group a Deployment of its own.
func (p *pod) hasPeers() bool { return p.pdb != nil && p.pdb.operator != nil && p.pdb.healthy > 0 }

// isOverQuota is true of a replacement that a quota refuses, although the pod that it replaces is gone, or waits for it to migrate.
func (p *pod) isOverQuota() bool {
	return p.phase == awaited && (p.replaces.phase == absent || p.migrates) && p.refusingQuota() != nil
}

// staysOverQuota is false if the pods that are terminating will make room.
func (p *pod) staysOverQuota() bool {
	return p.isOverQuota() && slices.ContainsFunc(p.charges, func(c charge) bool { return c.next > max(c.left+c.leaving, 0) })
}

// heldBackBy returns the real pod that is not Ready in this run, and for which a replacement's StatefulSet waits. It is usually nil.
func (r *run) heldBackBy(p *pod) *cluster.Pod {
	if p.phase != awaited || p.replaces.phase != absent || r.mayOvertake(p) || p.followsReady() {
		return nil
	}
	if earlier := p.workload.replicas[p.workload.readyInOrder]; earlier.ailing && (!r.lucky || earlier.original.phase == unready) {
		return earlier.record
	}
	return nil
}

// describeRefused takes nil for either.
func describeRefused(n *Note, p *pod) {
	if n != nil && p != nil {
		n.Quota, n.Refused = p.refusingQuota(), p.record
	}
}

func (e *Endings) count(r *run, stalled bool) {
	e.Runs++
	if stalled {
		e.Stalls++
	}
	e.Finishes = e.Finishes || (!stalled && r.timing != random)
}

// countRun adds how a whole run ended.
func (n *notes) countRun(r *run) {
	n.plan.count(r, len(r.hungOn) > 0)
	for record := range r.hungOn {
		if _, known := n.byPDB[record]; !known {
			n.byPDB[record] = n.none
		}
	}
	for record, endings := range n.byPDB {
		endings.count(r, r.hungOn[record])
		n.byPDB[record] = endings
	}
	n.none.count(r, false)
}

// count adds how one run's drain ended.
func (n *Node) count(d *drain) {
	n.Endings.count(d.run, d.ending == stalled)
	if d.ending == outage {
		n.Outages++
	}
	switch {
	case d.isLate():
		n.Late++
		if n.Slowest == nil {
			n.Slowest, n.Paced = d.last.record, slices.Contains(d.paced, d.last)
		}
	case d.run.timing == expected:
		n.InTime++
	}
}

func (r *run) describeUnplaced(n *Note, p *pod, t *target) {
	if n != nil {
		n.Unplaced, n.Detail = p.record, r.place.Why(p.Class)
		n.FitsOnNewNode = r.place.FitsOnCopy(p.Class, t.Node, r.fixedOn(t.Node))
		n.TiedToNode = !n.FitsOnNewNode && r.place.IsTiedToOneNode(p.Class)
		n.FitsOnAutoscaled = len(r.Autoscaled) > 0 && r.place.Reaches(p.Class, func(node *placement.Node) bool {
			return r.Autoscaled[node.Name] && r.place.FitsOnCopy(p.Class, node, r.fixedOn(node))
		})
		n.ReachesUnknownRoom = len(r.UnknownRoom) > 0 && r.place.Reaches(p.Class, func(node *placement.Node) bool { return r.UnknownRoom[node.Name] })
		n.FitsAtBest = p.bestClass != nil && len(r.place.Options(nil, p.bestClass, nil)) > 0
		n.Uncertain = p.unmodelled() != "" || !p.workload.modelled
	}
}

// noteStalls is called when nothing more can happen, and these drains still have pods.
func (r *run) noteStalls(drains []*drain) {
	r.noteOutages(drains)
	left := map[*pdb]int32{}
	for _, d := range drains {
		d.ending = stalled
		for _, p := range d.waiting {
			left[p.pdb]++
			r.hungOn[p.realPDB()] = true
		}
	}
	if r.notes == nil {
		return
	}
	for b, pods := range left {
		if most, ok := r.notes.needs[b.record]; !ok || b.healthy-pods < most {
			r.notes.needs[b.record] = max(b.healthy-pods, 0)
		}
	}
	awaited := r.awaitedByPDB()
	for _, d := range drains {
		noted := []*pdb{}
		for _, p := range d.waiting {
			if !slices.Contains(noted, p.pdb) {
				noted = append(noted, p.pdb)
				r.noteStall(d, p, awaited[p.pdb])
			}
		}
	}
}

// missing has a pod for each reason why a PDB's pods do not come back. Any may be nil.
type missing struct {
	unplaced, overQuota *pod
	behind              *cluster.Pod
}

func (r *run) awaitedByPDB() map[*pdb]missing {
	all := map[*pdb]missing{}
	for _, p := range r.queue {
		m := all[p.pdb]
		switch behind := r.heldBackBy(p); {
		case p.phase == pending && (m.unplaced == nil || p.replaces != nil):
			m.unplaced = p
		case behind != nil:
			m.behind = behind
		case p.isOverQuota():
			m.overQuota = p
		}
		all[p.pdb] = m
	}
	return all
}

func (r *run) noteStall(d *drain, p *pod, m missing) {
	if m.unplaced != nil && m.behind == nil {
		r.describeUnplaced(r.note(d.target, NoPlacement, p), m.unplaced, d.target)
	} else if n := r.note(d.target, NoReplacement, p); n != nil {
		n.Uncertain = p.replaced && !p.workload.modelled
		n.Behind = m.behind
		describeRefused(n, m.overQuota)
	}
}
