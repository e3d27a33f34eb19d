package rehearsal

import (
	"math"
	"slices"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/placement"
)

// ending is how one node's drain ended in one run, from best to worst.
type ending uint8

const (
	drained ending = iota
	outage
	stalled
)

// drain is what kubectl does with one node: it lists the pods once, and evicts them all at the same time.
type drain struct {
	*target
	run *run
	// waiting are not evicted yet, and leaving are.
	waiting, leaving []*pod
	// tryAt is the next time at which evictions are tried, and backAt when the node is back. Both may be never.
	tryAt, backAt int
	// took is how long it has had something to wait for, and last is the pod that left last.
	took        int
	last        *pod
	ending      ending
	tried, done bool
	// paced are the pods that had to wait for their PDB. opened are the PDBs whose operator now lets the node's other pods go.
	paced  []*pod
	opened []*pdb
	// perNode are the evicted pods that come back with the node.
	perNode []*pod
}

// isLate is false where the scheduler's choices are unlikely ones, such as moving every pod to the next node.
func (d *drain) isLate() bool {
	return d.done && d.ending != stalled && d.last != nil && d.run.choice == likely && d.drainer.Limit > 0 && d.took > int(d.drainer.Limit/time.Second)
}

const never = math.MaxInt

// play rehearses the plan in waves, and reports each drain to ended. It stops if that returns false.
func (r *run) play(ended func(wave int, d *drain) bool) {
	for start := 0; start < len(r.targets) && r.unwanted() == nil; start += r.parallel {
		r.next = min(start+r.parallel, len(r.targets))
		for _, d := range r.playWave(r.targets[start:r.next]) {
			if !ended(start/r.parallel, d) {
				return
			}
		}
	}
}

// playWave drains each blocked node alone, as if it had been freed, and then the others together.
func (r *run) playWave(wave []*target) (ended []*drain) {
	var rest []*target
	for _, t := range wave {
		if t.blocked {
			ended = append(ended, r.drainTogether([]*target{t})...)
		} else {
			rest = append(rest, t)
		}
	}
	if len(rest) > 0 {
		ended = append(ended, r.drainTogether(rest)...)
	}
	return ended
}

// drainTogether runs until every node is back.
func (r *run) drainTogether(targets []*target) []*drain {
	r.addSpares(targets)
	start, drains := r.now, make([]*drain, len(targets))
	for i, t := range targets {
		drains[i] = r.cordon(t)
	}
	for active := slices.Clone(drains); len(active) > 0; {
		next := never
		for _, d := range active {
			next = min(next, d.tryAt, d.backAt)
		}
		if next = r.nextEvent(next); next == never {
			r.noteStalls(active)
			r.passStalls(active)
			continue
		}
		r.advance(next)
		if r.timing == random {
			// Any of the nodes may get a PDB's last disruption.
			r.rand.Shuffle(len(active), func(i, j int) { active[i], active[j] = active[j], active[i] })
		}
		for _, d := range active {
			r.evict(d)
		}
		r.settle()
		for _, d := range active {
			r.follow(d, start)
		}
		active = r.bringBack(active, drains)
	}
	return drains
}

// passStalls goes on as if the drains had been freed. What they did to other workloads stays, since it may stall a later node.
func (r *run) passStalls(drains []*drain) {
	lowered := r.relaxStalled(drains)
	for _, d := range drains {
		if lowered {
			d.tryAt = r.now
			continue
		}
		d.waiting = nil
		d.leaving = nil
		d.done = true
		d.backAt = r.now + int(r.Downtime/time.Second)
	}
}

// addSpares makes sure that the next Surge nodes have their replacements.
func (r *run) addSpares(wave []*target) {
	ahead := r.targets[r.next:min(len(r.targets), r.next+max(r.Surge-len(wave), 0))]
	for _, t := range slices.Concat(wave[:min(len(wave), r.Surge)], ahead) {
		if t.spare.State != placement.Absent || (t.blocked && t != wave[0]) {
			continue
		}
		r.place.SetState(t.spare, placement.Open)
		for _, p := range r.fixedOn(t.Node) {
			r.set(r.newPod(r.pods[p.ID].replica), state{unready, t.spare})
		}
		r.opened = t.spare
	}
}

func (r *run) cordon(t *target) *drain {
	r.place.SetState(t.Node, max(t.State, placement.Cordoned))
	d := &drain{target: t, run: r, tryAt: r.now, backAt: never}
	d.waiting = make([]*pod, 0, len(t.Pods))
	d.leaving = make([]*pod, 0, len(t.Pods))
	t.Shuffle(r.rand.Shuffle)
	r.noteLostPVs(t)
	for _, placed := range slices.Clone(t.Pods) {
		switch p := r.pods[placed.ID]; {
		case p.fixed, t.drainer.Leaves != nil && t.drainer.Leaves(p.record):
		case p.phase != terminating:
			d.waiting = append(d.waiting, p)
			if p.migrates {
				r.replace(p, t)
			}
		case t.blocked && p.record.Deleting() && p.replaces == nil:
			// It may be stuck, which is known already.
			r.set(p, state{})
		default:
			d.leaving = append(d.leaving, p)
		}
	}
	return d
}

func (d *drain) mayEvict(p *pod) bool {
	return p.pdb == nil || p.phase == terminating || p.phase == absent || p.pdb.allows(p) || slices.Contains(d.opened, p.pdb)
}

func (r *run) evict(d *drain) {
	if d.tryAt > r.now {
		return
	}
	mayLag, again := r.timing == random && !d.tried, d.tried
	d.tryAt, d.tried = never, true
	d.waiting = slices.DeleteFunc(d.waiting, func(p *pod) bool {
		// A request or a controller may be slow, so that one pod's replacement overtakes another's.
		if !d.mayEvict(p) || (mayLag && r.rand.IntN(2) == 0) {
			return false
		}
		if p.phase != terminating && p.phase != absent {
			r.noteEvicted(p, d.target)
			d.evicted(p)
			r.remove(p, d.target)
		}
		if again && p.pdb != nil {
			d.paced = append(d.paced, p)
		}
		d.leaving = append(d.leaving, p)
		if r.timing == random && r.rand.IntN(2) == 0 {
			// The scheduler may see one replacement before the next pod is evicted.
			r.settleOnce(p)
		}
		return true
	})
}

// evicted notes what an operator does about a pod's eviction.
func (d *drain) evicted(p *pod) {
	if b := p.pdb; b != nil && b.operator != nil && b.operator.WholeNode && !slices.Contains(d.opened, b) {
		d.opened = append(d.opened, b)
	}
	if p.perNode {
		d.perNode = append(d.perNode, p)
	}
}

// restorePerNode starts those pods again on the node that is back, or on the one that replaces it.
func (r *run) restorePerNode(d *drain, node *placement.Node) {
	for _, old := range d.perNode {
		p := r.newPod(old.replica)
		p.replaces, p.from = old, d.target
		r.set(p, state{starting, node})
		r.after(r.timeToStart(p), p)
	}
}

// settleOnce schedules the replacement of a pod that has just been evicted, if there is one.
func (r *run) settleOnce(old *pod) {
	if p := r.pods[len(r.pods)-1]; p.replaces == old && p.phase == awaited && r.mayCreate(p) {
		r.set(p, state{phase: pending})
		r.schedule(p)
	}
}

// follow notes the pods that have left, plans the next try, and sees whether the drain is done.
func (r *run) follow(d *drain, start int) {
	if d.done {
		return
	}
	d.leaving = slices.DeleteFunc(d.leaving, func(p *pod) bool {
		if p.phase == absent {
			d.last, d.took = p, r.now-start
		}
		return p.phase == absent
	})
	if d.tryAt == never && slices.ContainsFunc(d.waiting, d.mayEvict) {
		d.tryAt = r.now + r.pick(retryEvery-(r.now-start)%retryEvery, retryEvery)
	}
	if len(d.waiting)+len(d.leaving) == 0 {
		// kubectl looks once a second whether the pods are gone.
		d.done, d.took = true, r.now-start+r.pick(1, slowCleanup)
		d.backAt = start + d.took + int(r.Downtime/time.Second)
	}
}

// bringBack ends the downtime of the nodes that are due, and returns the drains that remain.
func (r *run) bringBack(active, wave []*drain) []*drain {
	if !slices.ContainsFunc(active, func(d *drain) bool { return d.backAt <= r.now }) {
		return active
	}
	r.noteOutages(wave)
	active = slices.DeleteFunc(active, func(d *drain) bool {
		switch {
		case d.backAt > r.now:
			return false
		case d.spare != nil && d.spare.State != placement.Absent:
			for _, p := range slices.Clone(d.Pods) {
				r.removeWithNode(r.pods[p.ID], d.target)
			}
			r.place.SetState(d.Node, placement.Absent)
			r.restorePerNode(d, d.spare)
		case d.initial != placement.Open && (r.timing == worst || d.blocked):
			// Whoever cordoned it before may want it to stay so, and a dead node may stay dead.
			r.place.SetState(d.Node, d.initial)
		default:
			r.place.SetState(d.Node, placement.Open)
			r.opened = d.Node
			r.restorePerNode(d, d.Node)
		}
		return true
	})
	// The next drain may begin before the scheduler has tried the pending pods again.
	if len(active) > 0 || r.timing != random || r.rand.IntN(2) == 0 {
		r.settle()
	}
	return active
}

func (r *run) removeWithNode(p *pod, cause *target) {
	if p.phase != terminating {
		r.replace(p, cause)
	}
	r.set(p, state{})
}
