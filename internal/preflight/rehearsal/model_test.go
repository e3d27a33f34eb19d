package rehearsal

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/source/dump"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/pools"
)

func TestFollowsReadyIsALookAtEveryEarlierReplica(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	w := &workload{}
	var pods []*pod
	for place := range int32(5) {
		r := &replica{workload: w, place: place}
		w.replicas = append(w.replicas, r)
		pods = append(pods, &pod{replica: r}, &pod{replica: r})
	}
	for range 2000 {
		(&model{}).apply(pods[random.IntN(len(pods))], state{phase: []phase{ready, starting}[random.IntN(2)]})
		r := w.replicas[random.IntN(len(w.replicas))]
		want := !slices.ContainsFunc(w.replicas[:r.place], func(earlier *replica) bool { return earlier.ready == 0 })
		if r.followsReady() != want {
			t.Fatalf("replica %d: want %t", r.place, want)
		}
	}
}

func describe(m *model) (all []string) {
	for _, p := range m.pods {
		text := fmt.Sprint(p.record.Key(), p.phase, p.Terminating, p.ready, p.workload.ready, p.workload.starting)
		if p.pdb != nil {
			text += fmt.Sprint(" pdb ", p.pdb.healthy)
		}
		for _, o := range m.place.Options(nil, p.Class, nil) {
			text += fmt.Sprint(" fits ", o.Node.Name, o.Preempts)
		}
		all = append(all, text)
	}
	for _, n := range m.place.Nodes {
		all = append(all, fmt.Sprint(n.Name, n.State, len(n.Pods), n.Load(), n.Volumes))
	}
	return all
}

// Runs share one model, so each must find the cluster as the first did.
func TestRestoreUndoesEveryRun(t *testing.T) {
	for _, shape := range pools.Shapes {
		t.Run(shape.Name, func(t *testing.T) {
			m := modelOf(t, shape)
			before := describe(m)
			// A run that ends after its first node is undone pod by pod, and a whole one by clearing the nodes.
			for _, isWhole := range []bool{true, false} {
				for number := range variants {
					m.newRun(number, 1+number%2, m.newNotes()).play(func(int, *drain) bool { return isWhole })
					if len(m.changed) == 0 {
						t.Fatal("the run changed nothing")
					}
				}
				m.restore()
				if diff := cmp.Diff(before, describe(m)); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

func modelOf(t *testing.T, shape pools.Shape) *model {
	t.Helper()
	data, err := shape.Dump(180)
	if err != nil {
		t.Fatal(err)
	}
	d, err := dump.OpenWith("-", bytes.NewReader(data), dump.Options{Needs: cluster.NeedPlacement})
	if err != nil {
		t.Fatal(err)
	}
	diagnosis := diagnose.New(diagnose.Input{Snapshot: d.Store.Copy(nil), Now: d.Taken})
	no := func(*cluster.Pod) bool { return false }
	in := Input{
		Options: Options{Surge: shape.Surge}, Snapshot: diagnosis.Snapshot, Now: d.Taken,
		Catalog: diagnosis.Catalog, PDBsOf: diagnosis.Evictions.PDBsOf, WorkloadOf: diagnosis.Evictions.RecordOf, CannotCreate: no, Migrates: no,
		Successor: diagnosis.Snapshot.Successor, AtBest: func(*cluster.Pod) *cluster.Pod { return nil },
	}
	for _, n := range cluster.Sorted(cluster.All[*cluster.Node](in.Snapshot, cluster.Nodes)) {
		in.Nodes = append(in.Nodes, n.Name)
	}
	m := New(in).model
	m.unwanted = t.Context().Err
	return m
}
