//go:build servers

package rehearsal

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

// A drain hangs if it is refused and its pool is at rest. Before that counts against a prediction, the
// wait is longer than any of the scheduler's retries, however busy the machine is.
const (
	restOfAHang        = 7 * time.Second
	restOfAnUnseenHang = time.Minute
)

// trial is one pool's prediction, and what then happened.
type trial struct {
	answer
	hung bool
	// drains counts those that were really run.
	drains int
}

// tryPool drains a pool as it was rehearsed, up to the first drain that hangs. A wrong prediction is an error.
func (w *world) tryPool(p *pool) (t trial, err error) {
	defer w.remove(p)
	if err := w.create(p); err != nil {
		return t, err
	}
	var before string
	for after := "unknown"; before != after; after, _ = w.look(p) {
		if before, err = w.awaitRest(p, time.Second); err != nil {
			return t, err
		}
		t.answer, err = w.preflight("-l", "pool="+p.name, "--downtime=2m", "--parallel="+strconv.Itoa(p.parallel), "--surge="+strconv.Itoa(p.surge), "--timeout="+p.timeout.String())
		if err != nil {
			return t, err
		}
	}
	wasReady := w.readyApps(p)
	for start := 0; start < len(p.nodes) && !t.hung; start += p.parallel {
		end := min(start+p.parallel, len(p.nodes))
		predicted := t.Nodes[start:end]
		if p.parallel > 1 && slices.ContainsFunc(predicted, func(n finding.NodePreflight) bool { return n.Outcome == finding.WouldBlock }) {
			// The other nodes of the wave were rehearsed without the blocked one, so only that one is tried.
			i := slices.IndexFunc(predicted, func(n finding.NodePreflight) bool { return n.Outcome == finding.WouldBlock })
			start, end, predicted = start+i, start+i+1, predicted[i:i+1]
		}
		if t.hung, err = w.tryWave(p, p.nodes[start:end], predicted, wasReady); err != nil {
			after, _ := w.look(p)
			return t, fmt.Errorf("pool %s: %w\nbefore: %s\nafter: %s\npredicted: %+v", p.name, err, before, after, predicted[0].Problems)
		}
		t.drains += end - start
	}
	if t.Plan.Outcome == finding.WouldDeadlock && !t.hung {
		return t, fmt.Errorf("pool %s was predicted as a deadlock, and finished", p.name)
	}
	return t, nil
}

func (w *world) tryWave(p *pool, nodes []*corev1.Node, predicted []finding.NodePreflight, wasReady map[string]bool) (hung bool, err error) {
	if p.surge > 0 {
		err = second(w.Client.CoreV1().Nodes().Create(w.ctx, spareFor(nodes[0]), metav1.CreateOptions{}))
	}
	for _, node := range nodes {
		p.away.Store(node.Name, true)
		err = errors.Join(err, w.cordon(node, true))
	}
	if err != nil {
		return false, err
	}
	hangs, group := make([]bool, len(nodes)), errgroup.Group{}
	for i, node := range nodes {
		group.Go(func() (err error) {
			hangs[i], err = w.tryNode(p, node, predicted[i], wasReady)
			return err
		})
	}
	err = group.Wait()
	return slices.Contains(hangs, true), err
}

func (w *world) tryNode(p *pool, node *corev1.Node, answer finding.NodePreflight, wasReady map[string]bool) (hung bool, err error) {
	rest, predicted, began := restOfAHang, withoutLimit(answer), time.Now()
	if predicted == finding.WouldDrain || predicted == finding.WouldOutage || p.parallel > 1 && !predicted.Fails() {
		rest = restOfAnUnseenHang
	}
	hung, err = w.hangs(p, node.Name, rest)
	late := p.timeout > 0 && len(answer.Pods) > 0 && time.Since(began) > p.timeout
	switch {
	case err != nil:
		return hung, err
	case !hung && late && answer.Outcome.Rank() < finding.AtRisk.Rank(), !hung && !late && answer.Outcome == finding.WouldTimeOut && len(answer.Pods) > 0:
		return hung, fmt.Errorf("node %s was predicted as %s, and took %s of %s", node.Name, answer.Outcome, time.Since(began), p.timeout)
	case hung && predicted != finding.AtRisk && !predicted.Fails(), !hung && predicted.Fails():
		return hung, fmt.Errorf("node %s was predicted as %s, and whether it hung is %t", node.Name, predicted, hung)
	case hung:
		return true, nil
	}
	if _, err := w.awaitRest(p, 2*time.Second); err != nil {
		return false, err
	}
	// With several nodes at once, an outage may be the other node's.
	for app := range wasReady {
		for deadline := time.Now().Add(restOfAnUnseenHang); !w.readyApps(p)[app] && predicted == finding.WouldDrain && p.parallel == 1; time.Sleep(time.Second) {
			if time.Now().After(deadline) {
				return false, fmt.Errorf("node %s was predicted as %s, and %s has no Ready pod", node.Name, predicted, app)
			}
		}
		if (p.surge > 0 || p.refuses) && !w.readyApps(p)[app] {
			// The node that it needs is never back, or its pods are never admitted.
			delete(wasReady, app)
		}
	}
	if p.surge > 0 {
		err = w.Client.CoreV1().Nodes().Delete(w.ctx, node.Name, metav1.DeleteOptions{})
	} else {
		err = w.cordon(node, false)
	}
	if p.away.Delete(node.Name); err == nil {
		_, err = w.awaitRest(p, 2*time.Second)
	}
	return false, err
}

// withoutLimit is how a drain is predicted to end if its drainer waits for as long as it takes.
func withoutLimit(node finding.NodePreflight) finding.Forecast {
	outcome := finding.WouldDrain
	for _, problem := range node.Problems {
		if problem.Cause != finding.TooSlow {
			outcome = outcome.Worse(problem.Outcome)
		}
	}
	return outcome
}

// hangs runs kubectl drain until it ends, or until it has been refused in a pool at rest for this long.
func (w *world) hangs(p *pool, node string, rest time.Duration) (bool, error) {
	result, stop := w.drain(node)
	defer stop()
	var clock restClock
	// Nothing hangs while another node of the wave has drained and is about to come back.
	look := func() (string, bool) {
		state, atRest := w.look(p)
		for other := range p.away.Range {
			atRest = atRest && w.isRefused(p, other.(string))
		}
		return state, atRest
	}
	for deadline := time.Now().Add(slowest); time.Now().Before(deadline); {
		select {
		case err := <-result:
			// kubectl gives up at once on an eviction that a policy refuses.
			if mentions(err, policyKind) {
				return true, nil
			}
			return false, err
		case <-time.After(200 * time.Millisecond):
		}
		if clock.read(look()) <= rest {
			continue
		}
		if rest == restOfAHang {
			return true, nil
		}
		if err := w.awaitScheduler(); err != nil {
			return false, err
		}
		if time.Sleep(restOfAHang); clock.read(look()) > rest {
			return true, nil
		}
	}
	return false, fmt.Errorf("the drain of %s neither ends nor hangs", node)
}

// awaitScheduler waits until the scheduler has worked through its queue, by giving it a pod that fits nowhere.
func (w *world) awaitScheduler() error {
	pods := w.Client.CoreV1().Pods(metav1.NamespaceDefault)
	spec := corev1.PodSpec{NodeSelector: map[string]string{"pool": "none"}, Containers: []corev1.Container{{Name: "main", Image: "app"}}}
	pod, err := pods.Create(w.ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-"}, Spec: spec}, metav1.CreateOptions{})
	for ; err == nil && !hasCondition(pod, corev1.PodScheduled, corev1.ConditionFalse); time.Sleep(time.Second) {
		pod, err = pods.Get(w.ctx, pod.Name, metav1.GetOptions{})
	}
	if err != nil {
		return err
	}
	return pods.Delete(w.ctx, pod.Name, metav1.DeleteOptions{})
}

// remove deletes a pool's workloads if any pod is pending, since the scheduler would try it again at every change in any pool.
func (w *world) remove(p *pool) {
	if slices.ContainsFunc(in[*corev1.Pod](w.pods, p.name), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }) {
		_ = w.Client.AppsV1().Deployments(p.name).DeleteCollection(w.ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
		_ = w.Client.AppsV1().StatefulSets(p.name).DeleteCollection(w.ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
	}
}

// tally is the sum of some trials.
type tally struct {
	sync.Mutex
	pools, hung, drains int
	plans, nodes        map[finding.Forecast]int
}

func (s *tally) try(tb testing.TB, w *world, first, count, atOnce int) {
	tb.Helper()
	if s.plans == nil {
		s.plans, s.nodes = map[finding.Forecast]int{}, map[finding.Forecast]int{}
	}
	var group errgroup.Group
	group.SetLimit(atOnce)
	for seed := first; seed < first+count; seed++ {
		group.Go(func() error {
			t, err := w.tryPool(randomPool(seed))
			s.Lock()
			defer s.Unlock()
			if err != nil {
				tb.Error(err)
			}
			if s.pools, s.drains = s.pools+1, s.drains+t.drains; t.hung {
				s.hung++
			}
			s.plans[t.Plan.Outcome]++
			for _, n := range t.Nodes {
				s.nodes[n.Outcome]++
			}
			if t.Plan.Outcome == finding.AtRisk {
				tb.Logf("pool %d is at risk: %v", seed, t.Nodes)
			}
			if s.pools%10 == 0 {
				fmt.Println(s)
			}
			return nil
		})
	}
	_ = group.Wait()
}

func (s *tally) String() string {
	return fmt.Sprintf("%d pools, of which %d hung, in %d real drains. Predicted for plans: %v. For nodes: %v", s.pools, s.hung, s.drains, s.plans, s.nodes)
}

func TestTheRealSchedulerAgreesWithTheRehearsal(t *testing.T) {
	t.Parallel()
	var sum tally
	sum.try(t, newWorld(t), 0, len(features), len(features))
	if t.Log(&sum); sum.hung == 0 || sum.hung == sum.pools {
		t.Errorf("the pools must have both endings: %s", &sum)
	}
}

// BenchmarkRandomPools fails on any wrong prediction. Each control plane takes a share of the pools, so that lists stay short.
func BenchmarkRandomPools(b *testing.B) {
	const pools, each, atOnce = 200, 50, 25
	var sum tally
	for first := 0; first < pools; first += each {
		b.Run(fmt.Sprint("from=", first), func(b *testing.B) {
			sum.try(b, newWorld(b), first, each, atOnce)
		})
	}
	nodes := 0
	for _, n := range sum.nodes {
		nodes += n
	}
	if 3*sum.hung < sum.pools || 20*sum.plans[finding.AtRisk] > sum.pools || 20*sum.nodes[finding.AtRisk] > nodes {
		b.Errorf("want a third of the pools to hang, and at most 5%% at risk: %s", &sum)
	}
}
