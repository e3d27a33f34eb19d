package rehearsal

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/placement"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// run is one rehearsal of the whole plan. This file has what the control plane and the kubelets do in it.
type run struct {
	*model
	variant
	rand     *rand.Rand
	parallel int
	// notes takes in what happens. It is nil if only the outcomes are wanted.
	notes *notes

	now    int
	events events
	// queue has the pods that are awaited or pending. The first refused of them fitted nowhere when the cluster's count of changes was refusedAt.
	queue              []*pod
	refused, refusedAt int
	fitting            map[*placement.Class]bool
	// opened is the node that came back last.
	opened *placement.Node
	// next is the number of targets whose turn has come.
	next int
	// hungOn has the PDBs that have stalled a drain.
	hungOn map[*cluster.PDB]bool
}

// scratch is the memory that each run takes over from the one before.
type scratch struct {
	// changed has the IDs of the real pods whose replicas the last run has changed.
	changed    []int32
	options    []placement.Option
	candidates []candidate
	made       blocks[pod]
}

func (m *model) newRun(number, parallel int, n *notes) *run {
	m.restore()
	r := &run{model: m, variant: variants[number%len(variants)], parallel: parallel, notes: n, fitting: map[*placement.Class]bool{}, hungOn: map[*cluster.PDB]bool{}}
	r.rand = rand.New(rand.NewPCG(uint64(number), 0)) //nolint:gosec // Seeded, so that the same input gives the same answer.
	var unschedulable []*pod
	for _, p := range m.unsettled {
		switch {
		case p.phase == terminating:
			r.finishDeletion(p)
		case r.lucky && p.workload.kind == "Job":
			r.set(p, state{})
		case p.phase == pending && p.record.Unschedulable() && p.unmodelled() != "":
			// The model would place it at once, since it lacks the reason why the scheduler does not.
			unschedulable = append(unschedulable, p)
		case p.phase == pending:
			r.queue = append(r.queue, p)
		case p.phase == unready && r.lucky && p.Node.State != placement.Down && !p.record.Crashing():
			r.set(p, state{starting, p.Node})
			r.after(r.timeToStart(p), p)
		}
	}
	r.settle()
	r.queue = append(r.queue, unschedulable...)
	return r
}

// finishDeletion lets a real pod that is being deleted go. One that is long overdue holds its room, unless its own drain is rehearsed.
func (r *run) finishDeletion(p *pod) {
	left := int(p.record.Detail.Deletion.At.Sub(r.Now) / time.Second)
	place := r.order[p.Node.ID]
	switch isHeld := (left < -longestExpectedStop || p.Node.State == placement.Down) && (place == 0 || r.targets[place-1].blocked); {
	case isHeld && !r.lucky:
		return
	case isHeld:
		// It is gone before the plan starts.
		r.set(p, state{})
	default:
		left = max(left, 0)
		r.after(r.pick(min(left, longestExpectedStop), left+slowCleanup), p)
	}
	if p.workload.kind == "StatefulSet" {
		r.replace(p, nil)
	}
}

// restore undoes the last run. It takes the replicas in the order in which they lie in memory.
func (m *model) restore() {
	if 2*len(m.changed) > m.real {
		m.place.Clear()
		for _, p := range m.pods[:m.real] {
			m.restoreReplica(p.replica)
		}
	} else {
		slices.Sort(m.changed)
		for _, id := range m.changed {
			m.restoreReplica(m.pods[id].replica)
		}
	}
	for _, t := range m.targets {
		if m.place.SetState(t.Node, t.initial); t.spare != nil {
			m.place.SetState(t.spare, placement.Absent)
		}
	}
	m.pods = m.pods[:m.real]
	m.changed = m.changed[:0]
	m.made.used = 0
	m.place.Restart()
}

func (m *model) restoreReplica(r *replica) {
	for ; r.latest != r.original.ID; r.latest = m.pods[r.latest].earlier {
		m.apply(m.pods[r.latest], state{})
	}
	m.apply(&r.original, r.initial)
	r.touched = false
}

func (r *run) set(p *pod, to state) {
	if !p.touched {
		p.touched = true
		r.changed = append(r.changed, p.original.ID)
	}
	r.apply(p, to)
}

// remove starts the deletion of a pod that is on a node, and returns how long it takes.
func (r *run) remove(p *pod, cause *target) int {
	wasReady, seconds := p.phase == ready, r.pick(int(p.usualStop), int(p.slowestStop))
	r.set(p, state{terminating, p.Node})
	r.after(seconds, p)
	// On a cordoned node, a migration has made the replacement already.
	if !p.migrates || p.Node.State == placement.Open {
		r.replace(p, cause)
	}
	r.noteRemoved(p, cause, wasReady)
	return seconds
}

func (r *run) replace(old *pod, cause *target) {
	if old.replaced && !old.refused {
		p := r.newPod(old.replica)
		p.replaces, p.from = old, cause
		r.set(p, state{phase: awaited})
		r.queue = append(r.queue, p)
		if r.timing == expected && p.replacedAtOnce && p.pdb != nil && p.refusingQuota() != nil {
			describeRefused(r.note(cause, BacksOff, p), p)
		}
	}
}

// mayCreate is true once a pod's controller would create it, its quotas would admit it, and its PVs would be free.
func (r *run) mayCreate(p *pod) bool {
	if p.refusingQuota() != nil {
		return false
	}
	if p.migrates || (p.replacedAtOnce && !p.Class.OneAtATime) {
		return true
	}
	if p.replaces.phase != absent {
		return false
	}
	return r.mayOvertake(p) || p.followsReady()
}

// mayOvertake is true if a pod's controller does not wait for the pods before it.
func (r *run) mayOvertake(p *pod) bool {
	return p.workload.order == anyOrder || (p.workload.order == unknownOrder && r.lucky)
}

// settle creates and schedules pods until no more can be.
func (r *run) settle() {
	for progress := len(r.queue) > 0; progress; {
		progress = false
		r.wake()
		due := r.gather()
		if len(due) == 0 {
			return
		}
		r.rand.Shuffle(len(due), func(i, j int) { due[i], due[j] = due[j], due[i] })
		if r.timing != random {
			slices.SortStableFunc(due, func(a, b *pod) int { return cmp.Compare(b.Class.Priority, a.Class.Priority) })
		}
		// Preemption adds to the queue. Those pods have their turn in the next pass.
		for i := r.refused; i < r.refused+len(due); i++ {
			progress = r.attempt(r.queue[i]) || progress
		}
		r.setAside(len(due))
	}
}

// gather puts the pods that are not created yet, and cannot be, at the end of the queue. It returns those between them and the refused.
func (r *run) gather() []*pod {
	rest := r.queue[r.refused:]
	due := 0
	for i, p := range rest {
		if p.phase != awaited || r.mayCreate(p) {
			rest[i], rest[due] = rest[due], rest[i]
			due++
		}
	}
	return rest[:due]
}

func (r *run) attempt(p *pod) bool {
	if p.phase == awaited && r.mayCreate(p) {
		r.set(p, state{phase: pending})
	}
	return p.phase == pending && r.schedule(p)
}

// wake gives another turn to the refused pods that fit now.
func (r *run) wake() {
	if r.refusedAt == r.place.Changes() {
		return
	}
	clear(r.fitting)
	for i := r.refused - 1; i >= 0; i-- {
		if r.fitsNow(r.queue[i].Class) {
			r.refused--
			r.queue[i], r.queue[r.refused] = r.queue[r.refused], r.queue[i]
		}
	}
	r.refusedAt = r.place.Changes()
}

// fitsNow looks once in each call of wake for a class that fits. The cluster itself remembers those that do not.
func (r *run) fitsNow(class *placement.Class) bool {
	if !r.fitting[class] {
		r.options = r.place.Options(r.options[:0], class, nil)
		if len(r.options) == 0 {
			return false
		}
		r.fitting[class] = true
	}
	return true
}

// setAside counts the pods that have just been tried in vain as refused, and drops those that have a node.
func (r *run) setAside(tried int) {
	for i, end := r.refused, r.refused+tried; i < end; i++ {
		if r.queue[i].phase == pending {
			r.queue[i], r.queue[r.refused] = r.queue[r.refused], r.queue[i]
			r.refused++
		}
	}
	rest := slices.DeleteFunc(r.queue[r.refused:], func(p *pod) bool { return p.phase > pending })
	r.queue = r.queue[:r.refused+len(rest)]
}

// schedule binds a preemptor at once, which stands for its nomination. It starts when its victims are gone.
func (r *run) schedule(p *pod) bool {
	hints := make([]*placement.Node, 0, 2)
	if r.opened != nil {
		hints = append(hints, r.opened)
	}
	if r.choice == nextToDrain && r.next < len(r.targets) {
		hints = append(hints, r.targets[r.next].Node)
	}
	r.options = r.place.Options(r.options[:0], p.Class, hints)
	if p.migrates {
		r.options = slices.DeleteFunc(r.options, func(o placement.Option) bool { return o.Node == p.replaces.Node })
	}
	if len(r.options) == 0 {
		return false
	}
	chosen, victims := r.choose(p, r.options)
	wait := 0
	for _, v := range victims {
		if victim := r.pods[v.ID]; victim.phase != terminating {
			r.notePreempted(victim, p.from)
			wait = max(wait, r.remove(victim, p.from))
		}
	}
	if p.ailing && !r.lucky {
		r.set(p, state{unready, chosen})
		return true
	}
	r.set(p, state{starting, chosen})
	r.after(wait+r.timeToStart(p), p)
	r.noteScheduled(p)
	return true
}
