//go:build servers

package sets

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/testenv"
)

// trial is one random set. It is simply deleted, and the steps are followed on its twin.
type trial struct {
	set, twin          *scene
	answer, twinAnswer finding.SetForecast
	actual             finding.Forecast
}

func (s *scene) ask() finding.SetForecast {
	s.install()
	s.awaitOperators()
	return s.preflight(manifests(s.targets), "--delete", "-")
}

// needsTwin is false for at_risk, whose steps leave a decision to the user.
func (t *trial) needsTwin() bool { return t.answer.Outcome.Fails() }

func (t *trial) ask() {
	t.answer = t.set.ask()
	if t.needsTwin() {
		t.twinAnswer = t.twin.ask()
	}
}

func (t *trial) deleteAtOnce() {
	s := t.set
	cmd := s.KubectlCommand(s.tb, "delete", "--filename=-", "--wait=false", "--ignore-not-found")
	cmd.Stdin = strings.NewReader(manifests(s.targets))
	// A webhook may refuse one of the requests, and that target then stays.
	if run := testenv.Run(s.tb, cmd); run.Status != 0 && !strings.Contains(run.Stderr, "failed calling webhook") {
		s.tb.Fatalf("%s: %+v", s.name, run)
	}
	end := s.awaitEnd()
	t.actual = end.outcome
	if !agrees(t.answer, end.outcome) {
		s.tb.Errorf("%s: the deletion of %s %s\n%s", s.name, s.targets, end, describe(t.answer))
	}
	if t.answer.Outcome == finding.WouldComplete && end.outcome == finding.WouldComplete && len(t.answer.Steps) == 1 {
		end.checkLeaves(t.answer)
	}
	end.clear()
}

func (t *trial) followSteps() {
	if t.needsTwin() {
		end := t.twin.follow(t.twinAnswer, manifests(t.twin.targets))
		end.checkLeaves(t.twinAnswer)
		end.clear()
	}
}

// clear ends what hangs, which would hold up other sets or keep the namespace controller busy.
func (s state) clear() {
	for _, o := range slices.Backward(s.objects) {
		var err error
		switch {
		case s.gone(o):
		case o.GetKind() == webhookKind || o.GetKind() == "APIService":
			err = o.in(s.Dynamic).Delete(s.tb.Context(), o.GetName(), metav1.DeleteOptions{})
		case o.operator != nil && s.deleting(o):
			s.await(func() error {
				_, err := o.in(s.Dynamic).Patch(s.tb.Context(), o.GetName(), types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`), metav1.PatchOptions{})
				return client.IgnoreNotFound(err)
			})
		}
		s.must(client.IgnoreNotFound(err))
	}
}

// setsPerWorld keeps the CRDs few, since the deletion of a namespace lists every kind.
const setsPerWorld = 10

// trySets fails on any wrong answer for the seeds from first on.
func trySets(tb testing.TB, first int) (trials []*trial) {
	tb.Helper()
	var scenes []*scene
	for seed := first; seed < first+setsPerWorld; seed++ {
		t := &trial{set: randomScene(fmt.Sprint("set", seed), seed), twin: randomScene(fmt.Sprint("twin", seed), seed)}
		trials = append(trials, t)
		scenes = append(scenes, t.set, t.twin)
	}
	newWorld(tb, scenes...)
	var work sync.WaitGroup
	for _, t := range trials {
		work.Go(t.ask)
	}
	work.Wait()
	if tb.Failed() {
		tb.FailNow()
	}
	// A dead APIService holds every namespace of the cluster, so such sets go one at a time.
	var inTurn []func()
	for _, t := range trials {
		if t.set.operators[0].apiService != nil {
			inTurn = append(inTurn, t.followSteps, t.deleteAtOnce)
		} else {
			work.Go(t.deleteAtOnce)
			work.Go(t.followSteps)
		}
	}
	work.Wait()
	for _, do := range inTurn {
		do()
	}
	return trials
}

// checkShares wants a third of the sets to hang or break, and returns how many answers are at_risk.
func checkShares(tb testing.TB, trials []*trial) (atRisk int) {
	tb.Helper()
	counts := map[string]int{}
	failed := 0
	for _, t := range trials {
		counts[fmt.Sprintf("foreseen %s and really %s", t.answer.Outcome, t.actual)]++
		if t.actual.Fails() {
			failed++
		}
		if t.answer.Outcome == finding.AtRisk {
			atRisk++
		}
	}
	// The log of a benchmark that has parts is not shown.
	fmt.Printf("%d sets: %v\n", len(trials), counts)
	if 3*failed < len(trials) {
		tb.Errorf("want a third of the sets to hang or break, got %d of %d", failed, len(trials))
	}
	return atRisk
}

func TestRealOperatorsAgreeOnRandomSets(t *testing.T) {
	t.Parallel()
	checkShares(t, trySets(t, 0))
}

// BenchmarkRandomSets fails on any wrong answer, and on too many that are at_risk.
func BenchmarkRandomSets(b *testing.B) {
	const sets = 100
	var trials []*trial
	for first := 0; first < sets; first += setsPerWorld {
		b.Run(fmt.Sprint("from=", first), func(b *testing.B) {
			trials = append(trials, trySets(b, first)...)
		})
	}
	if atRisk := checkShares(b, trials); 10*atRisk > len(trials) {
		b.Errorf("want at most 10%% of the answers at risk, got %d of %d", atRisk, len(trials))
	}
}
