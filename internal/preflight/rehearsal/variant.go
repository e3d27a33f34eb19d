package rehearsal

import (
	"math"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/placement"
)

// variant is one guess at everything that cannot be known.
type variant struct {
	choice choice
	timing timing
	// lucky lets Jobs finish, and unready pods recover unless they are crashing. It takes a StatefulSet that was not read to start its pods in parallel.
	lucky bool
}

// choice is how the scheduler picks among the nodes that fit.
type choice uint8

const (
	// likely follows the default scores: few pods of the same workload, and then the most room.
	likely choice = iota
	// nextToDrain makes a pod move as often as it can.
	nextToDrain
	fullest
	anyNode
)

type timing uint8

const (
	expected timing = iota
	worst
	// random draws each time between none and the worst, so that races go both ways.
	random
)

// variants are run in turn, each time with another seed. A large cluster gets only the first few.
var variants = []variant{
	{likely, expected, false},
	{nextToDrain, worst, false},
	{fullest, random, true},
	{anyNode, worst, false},
	{likely, expected, false},
	{likely, random, false},
	{anyNode, random, true},
	{likely, random, true},
}

// choose picks one of the places where a pod can go.
func (r *run) choose(p *pod, options []placement.Option) (best *placement.Node, victims []*placement.Pod) {
	if options[0].Preempts {
		return r.choosePreemption(p, options)
	}
	bestScore := math.Inf(-1)
	for _, o := range options {
		if score := r.score(p, o); score > bestScore {
			best, bestScore = o.Node, score
		}
	}
	return best, nil
}

func (r *run) score(p *pod, o placement.Option) float64 {
	noise := r.rand.Float64()
	switch place := r.order[o.Node.ID]; {
	case r.choice == anyNode:
		return noise
	case r.choice == fullest:
		return o.Node.Load() + noise/10
	case r.choice == nextToDrain && place > r.next:
		return 1 + 1/float64(place-r.next)
	}
	return noise/50 + o.Node.Appeal(&p.Pod)
}

// candidate is an option that preempts. hope is its score if it took only the pod that matters least.
type candidate struct{ noise, hope float64 }

// choosePreemption works out victims for the most hopeful nodes, until no other can win. Of equal nodes it takes the first.
func (r *run) choosePreemption(p *pod, options []placement.Option) (node *placement.Node, bestVictims []*placement.Pod) {
	r.candidates = r.candidates[:0]
	for _, o := range options {
		noise := r.rand.Float64()
		r.candidates = append(r.candidates, candidate{noise, preemptionScore(0, o.Node.LowestPriority(), 1) + noise})
	}
	best, bestScore := 0, math.Inf(-1)
	for range options {
		next := 0
		for i, c := range r.candidates {
			if c.hope > r.candidates[next].hope {
				next = i
			}
		}
		c := &r.candidates[next]
		if c.hope < bestScore {
			break
		}
		c.hope = math.Inf(-1)
		victims := r.place.Victims(p.Class, options[next])
		score := preemptionScore(r.violations(victims), victims[0].Class.Priority, len(victims)) + c.noise
		if score > bestScore || (score == bestScore && next < best) {
			best, bestVictims, bestScore = next, victims, score
		}
	}
	return options[best].Node, bestVictims
}

// preemptionScore follows the scheduler, which has no setting for it: the fewest violated PDBs, the lowest priority, the fewest victims.
func preemptionScore(violations int, priority int32, victims int) float64 {
	return -1e13*float64(violations) - 1e3*float64(priority) - float64(victims)
}

func (r *run) violations(victims []*placement.Pod) (count int) {
	for _, v := range victims {
		if b := r.pods[v.ID].pdb; b != nil && b.healthy <= b.desired {
			count++
		}
	}
	return count
}

// These are in seconds.
const (
	// retryEvery is how often kubectl tries a refused eviction again.
	retryEvery = 5
	// A pod with no preStop sleep is expected to use its grace period, up to longestExpectedStop.
	longestExpectedStop = 60
	// stopAfterSleep is how long a pod takes to exit after its preStop sleep.
	stopAfterSleep = 2
	// slowCleanup is what the kubelet, the API and kubectl may add to a stop, and slowPull what an image may add to a start.
	slowCleanup, slowPull = 10, 30
	// The times of a workload none of whose pods shows how long it took to start.
	unknownStart, slowUnknownStart = 30, 300
)

func (r *run) pick(usual, slowest int) int {
	switch r.timing {
	case expected:
		return usual
	case worst:
		return slowest
	}
	// Many pods stop or start at once.
	if r.rand.IntN(3) == 0 {
		return 0
	}
	return r.rand.IntN(slowest + 1)
}

// measureStop is done once, since a pod's settings are slow to reach.
func (r *replica) measureStop() {
	s := r.record.Scheduling()
	grace := int32(s.Grace / time.Second) //nolint:gosec // It is at most a year.
	r.usualStop = min(grace, longestExpectedStop)
	if s.PreStop > 0 {
		r.usualStop = min(grace, int32(s.PreStop/time.Second)+stopAfterSleep) //nolint:gosec // So is this.
	}
	r.slowestStop = grace + slowCleanup
}

func (r *run) timeToStart(p *pod) int {
	if w := p.workload; w.typicalStart >= 0 {
		return r.pick(w.typicalStart, 2*w.slowestStart+slowPull)
	}
	return r.pick(unknownStart, slowUnknownStart)
}
