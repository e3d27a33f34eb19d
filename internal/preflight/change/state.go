package change

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/placement"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// state is the nodes, pods and quotas while the rollouts run. Pods start and stop at once.
type state struct {
	place *placement.Cluster
	rand  *rand.Rand
	// noise is how far the scheduler's choice may be from the likely one.
	noise float64
	// pods has those that exist and those that may be created. A pod's ID is its place here.
	pods     []*pod
	byRecord map[*cluster.Pod]*pod
	// quotas are copies, by namespace.
	quotas map[string][]*cluster.Quota
	// overQuota has the workloads whose last new pod a quota refused.
	overQuota map[object]bool
	// preempted wait for another node.
	preempted []*pod
	// moves counts what has happened.
	moves int
}

type pod struct {
	placement.Pod
	record *cluster.Pod
	// real is true if the cluster has it, and moved if it was scheduled or preempted here.
	real, exists, moved bool
	// healthy is true if it is Ready when it has a node.
	healthy bool
	// preemptedBy is the workload that took its node.
	preemptedBy object
}

func (p *pod) ready() bool { return p.healthy && p.Node != nil }

func newState(snapshot *cluster.Snapshot, workloads []*workload, guess int) *state {
	s := &state{place: placement.New(snapshot), noise: 0.02, byRecord: map[*cluster.Pod]*pod{}, quotas: map[string][]*cluster.Quota{}}
	s.overQuota = map[object]bool{}
	s.rand = rand.New(rand.NewPCG(uint64(guess), 0)) //nolint:gosec // Seeded, so that the same input gives the same answer.
	if guess%2 == 1 {
		s.noise = 1
	}
	if len(workloads) == 0 {
		return s
	}
	nodes := map[string]*placement.Node{}
	for _, record := range cluster.Sorted(cluster.All[*cluster.Node](snapshot, cluster.Nodes)) {
		nodes[record.Name] = s.place.AddNode(record)
	}
	for _, record := range cluster.Sorted(cluster.All[*cluster.Pod](snapshot, cluster.Pods)) {
		if !record.Terminal() && !record.Deleting() {
			p := s.add(record)
			p.real = true
			p.exists = true
		}
	}
	for i, w := range workloads {
		for _, record := range slices.Concat(w.more, w.fresh) {
			s.add(record)
		}
		for _, record := range slices.Concat(w.pods, w.more, w.fresh) {
			s.byRecord[record].Workload = int32(i + 1) //nolint:gosec // A count of manifests.
		}
	}
	s.place.Seal()
	for _, p := range s.pods {
		if node := nodes[p.record.Node()]; p.real && node != nil {
			s.place.Move(&p.Pod, node, false)
		}
	}
	for record := range cluster.All[*cluster.Quota](snapshot.Clues(), cluster.QuotaClues) {
		quota := *record
		quota.Used = record.Used.DeepCopy()
		s.quotas[quota.Namespace] = append(s.quotas[quota.Namespace], &quota)
	}
	return s
}

func (s *state) add(record *cluster.Pod) *pod {
	p := &pod{Pod: placement.Pod{Class: s.place.ClassOf(record), ID: int32(len(s.pods))}, record: record} //nolint:gosec // A count of pods.
	// A copy of a pod is as healthy as that is. A pod of a new template has no node.
	p.healthy = record.Ready || record.Node() == ""
	s.pods = append(s.pods, p)
	s.byRecord[record] = p
	return p
}

// create returns the quota that refuses the pod, or nil.
func (s *state) create(p *pod) *cluster.Quota {
	usage := p.record.Admission().Usage()
	for _, quota := range s.quotasOf(p) {
		for name, hard := range quota.Hard {
			needed := usage[name].DeepCopy()
			if needed.IsZero() {
				continue
			}
			needed.Add(quota.Used[name])
			if needed.Cmp(hard) > 0 {
				return quota
			}
		}
	}
	s.setExists(p, true)
	return nil
}

func (s *state) remove(p *pod) {
	s.place.Move(&p.Pod, nil, false)
	s.setExists(p, false)
}

func (s *state) quotasOf(p *pod) []*cluster.Quota {
	return slices.DeleteFunc(slices.Clone(s.quotas[p.record.Namespace()]), func(q *cluster.Quota) bool { return !q.Counts(p.record.Admission()) })
}

func (s *state) setExists(p *pod, exists bool) {
	p.exists = exists
	s.moves++
	for _, quota := range s.quotasOf(p) {
		usage := p.record.Admission().Usage()
		if quota.Used == nil {
			quota.Used = corev1.ResourceList{}
		}
		for name, amount := range usage {
			used := quota.Used[name]
			if exists {
				used.Add(amount)
			} else {
				used.Sub(amount)
			}
			quota.Used[name] = used
		}
	}
}

// schedule gives a pod a node if it has none, and one takes it. by is the workload whose change has led to this.
func (s *state) schedule(p *pod, by object) {
	if !p.exists || p.Node != nil || (p.real && !p.moved && p.record.Node() != "") {
		return
	}
	var best placement.Option
	bestScore := math.Inf(-1)
	for _, o := range s.place.Options(nil, p.Class, nil) {
		if score := s.noise*s.rand.Float64() + o.Node.Appeal(&p.Pod) - 10*float64(len(s.place.Victims(p.Class, o))); score > bestScore {
			best, bestScore = o, score
		}
	}
	if best.Node == nil {
		return
	}
	for _, v := range s.place.Victims(p.Class, best) {
		victim := s.pods[v.ID]
		s.place.Move(v, nil, false)
		victim.moved = true
		victim.preemptedBy = by
		s.preempted = append(s.preempted, victim)
		if victim.record.Workload() == "" {
			s.remove(victim)
		}
	}
	s.place.Move(&p.Pod, best.Node, false)
	p.moved = true
	s.moves++
}

// save writes the pods and the quotas to a store. It returns the pods that came, went or moved, by namespace.
func (s *state) save(store *cluster.Store, applied *Applied, now time.Time) map[string][]*cluster.Pod {
	touched := map[string][]*cluster.Pod{}
	applied.Unplaced = map[string]bool{}
	var places []string
	// A StatefulSet's new pod comes after the old one of the same name.
	for _, p := range s.pods {
		key, node := p.record.Key(), ""
		if p.Node != nil {
			node = p.Node.Name
		}
		switch {
		case p.real && !p.exists:
			store.Delete(cluster.Pods, key)
			node = "not " + p.record.Node()
		case p.exists && (p.moved || !p.real):
			store.Put(cluster.Pods, cluster.Item{Key: key, Record: p.record.Scheduled(node, p.ready(), now)})
			applied.Unplaced[key.Namespace] = applied.Unplaced[key.Namespace] || node == ""
		default:
			continue
		}
		touched[key.Namespace] = append(touched[key.Namespace], p.record)
		places = append(places, fmt.Sprint(key.Namespace, p.record.Workload(), p.record.Labels(), node))
	}
	slices.Sort(places)
	applied.Placement = strings.Join(places, ",")
	clues := store.Copy(nil).Clues().Fork()
	for _, quotas := range s.quotas {
		for _, quota := range quotas {
			clues.Put(cluster.QuotaClues, cluster.Item{Key: quota.Key, Record: quota})
		}
	}
	store.SetClues(clues.Copy(nil))
	return touched
}
