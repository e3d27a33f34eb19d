package change

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/placement"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// rollout does what a workload's controller does.
type rollout struct {
	*state
	*workload
	// old are the pods that it had before, and those that a Deployment has added to them. made are those of fresh that it has created.
	old, made []*pod
	// stopped says why it cannot create its next pod, or is "".
	stopped string
}

// rollOut lets the controllers take turns until none can go on. It returns why some have not finished.
func (s *state) rollOut(workloads []*workload) map[object]string {
	var all []*rollout
	for _, w := range workloads {
		r := &rollout{state: s, workload: w}
		for _, record := range w.pods {
			r.old = append(r.old, s.byRecord[record])
		}
		if w.kind == deployment {
			r.scale()
		}
		all = append(all, r)
	}
	for before := -1; before != s.moves; {
		before = s.moves
		for _, r := range all {
			if r.kind == deployment {
				r.stepDeployment()
			} else {
				r.stepStatefulSet()
			}
		}
		for _, p := range s.preempted {
			s.schedule(p, p.preemptedBy)
		}
	}
	problems := map[object]string{}
	for _, p := range s.preempted {
		if p.Node == nil {
			problems[p.preemptedBy] = fmt.Sprintf("It would preempt pod %s, which would not run again.", p.record.Key())
		}
	}
	for _, r := range all {
		if why := r.whyUnfinished(); why != "" {
			problems[r.object] = "Its rollout would not finish: " + why + ". The drain was rehearsed from there."
		}
	}
	return problems
}

func (r *rollout) whyUnfinished() string {
	for _, p := range slices.Concat(r.made, r.old) {
		if !p.real && p.exists && p.Node == nil {
			return "a new pod has nowhere to run, since " + r.place.Why(p.Class)
		}
	}
	return r.stopped
}

// start creates a pod and schedules it. It returns nil if a quota refuses it.
func (r *rollout) start(record *cluster.Pod) *pod {
	p := r.byRecord[record]
	quota := r.create(p)
	r.overQuota[r.object] = quota != nil
	if quota != nil {
		r.stopped = fmt.Sprintf("ResourceQuota %s has no room for a new pod", quota.Key)
		return nil
	}
	r.stopped = ""
	r.schedule(p, r.object)
	return p
}

// scale comes first: a Deployment brings its present ReplicaSet to the new count before it rolls.
func (r *rollout) scale() {
	r.removeOld(len(r.old) - r.replicas)
	for _, record := range r.more {
		if p := r.start(record); p != nil {
			r.old = append(r.old, p)
		}
	}
}

// limits are how many pods a Deployment may have too many and too few while it rolls.
func (r *rollout) limits() (surge, unavailable int) {
	if r.spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return 0, r.replicas
	}
	usual := new(intstr.FromString("25%"))
	update := cmp.Or(r.spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
	surge = scaled(*cmp.Or(update.MaxSurge, usual), r.replicas, true)
	unavailable = scaled(*cmp.Or(update.MaxUnavailable, usual), r.replicas, false)
	if surge == 0 {
		unavailable = max(unavailable, 1)
	}
	return surge, unavailable
}

func (r *rollout) stepDeployment() {
	surge, unavailable := r.limits()
	if r.spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && r.rolls {
		r.removeOld(len(r.old))
	}
	for len(r.made) < min(len(r.fresh), r.replicas+surge-len(r.old)) {
		p := r.start(r.fresh[len(r.made)])
		if p == nil {
			break
		}
		r.made = append(r.made, p)
	}
	ready := 0
	for _, p := range r.made {
		r.schedule(p, r.object)
		if p.ready() {
			ready++
		}
	}
	if r.rolls {
		r.removeOld(len(r.old) + ready - (r.replicas - unavailable))
	}
	for _, p := range r.old {
		r.schedule(p, r.object)
	}
}

// removeOld chooses as a ReplicaSet does: first the pods with no node, then those that are not Ready, then those that share a node, and then the newest.
func (r *rollout) removeOld(n int) {
	n = min(n, len(r.old))
	if n <= 0 {
		return
	}
	sharing := map[*placement.Node]int{}
	for _, p := range slices.Concat(r.old, r.made) {
		sharing[p.Node]++
	}
	worth := func(p *pod) int {
		switch {
		case p.Node == nil:
			return 0
		case !p.ready():
			return 1
		}
		return 2
	}
	r.rand.Shuffle(len(r.old), func(i, j int) { r.old[i], r.old[j] = r.old[j], r.old[i] })
	slices.SortStableFunc(r.old, func(a, b *pod) int {
		return cmp.Or(worth(a)-worth(b), sharing[b.Node]-sharing[a.Node], b.record.Created().Compare(a.record.Created()))
	})
	for _, p := range r.old[:n] {
		r.remove(p)
	}
	r.old = r.old[n:]
}

// stepStatefulSet creates pods from the first ordinal up, removes those beyond the last, and replaces the rest from the last down.
// A partition or OnDelete only delays that, so it is rehearsed as if it had happened.
func (r *rollout) stepStatefulSet() {
	byName := map[string]*pod{}
	for _, p := range slices.Concat(r.old, r.made) {
		if p.exists {
			byName[p.record.Name] = p
		}
	}
	current := make([]*pod, len(r.fresh))
	for i, record := range r.fresh {
		current[i] = byName[record.Name]
		delete(byName, record.Name)
		if current[i] == nil {
			current[i] = r.startOrdinal(record)
		}
		if !r.isReady(current[i]) && r.spec.PodManagementPolicy != appsv1.ParallelPodManagement {
			return
		}
	}
	for _, p := range r.old {
		if byName[p.record.Name] == p {
			r.remove(p)
		}
	}
	for i := len(current) - 1; i >= 0 && r.rolls; i-- {
		if current[i] != nil && current[i].real {
			r.remove(current[i])
			current[i] = r.startOrdinal(r.fresh[i])
		}
		if !r.isReady(current[i]) {
			return
		}
	}
	if !slices.Contains(current, nil) {
		r.stopped = ""
	}
}

func (r *rollout) startOrdinal(record *cluster.Pod) *pod {
	p := r.start(record)
	if p != nil {
		r.made = append(r.made, p)
	}
	return p
}

// isReady takes nil for a pod that was refused. It notes any other that the StatefulSet waits for.
func (r *rollout) isReady(p *pod) bool {
	if p == nil {
		return false
	}
	r.schedule(p, r.object)
	if !p.ready() {
		r.stopped = fmt.Sprintf("it waits for pod %s, which is not Ready", p.record.Key())
	}
	return p.ready()
}
