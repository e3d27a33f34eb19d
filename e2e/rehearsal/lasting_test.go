//go:build servers

package rehearsal

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// mostRounds is how often the fixes are printed and applied, since one fix may bring the next problem to light.
const mostRounds = 6

// fix applies the first change of each problem until preflight has none left. It returns the commands.
func (w *world) fix(p *pool) (applied []string, err error) {
	for range mostRounds {
		if _, err := w.awaitRest(p, 2*time.Second); err != nil {
			return applied, err
		}
		a, err := w.preflight("-l", "pool="+p.name)
		if err != nil {
			return applied, err
		}
		before := len(applied)
		for _, node := range a.Nodes {
			for _, problem := range node.Problems {
				i := slices.IndexFunc(problem.Steps, isChange)
				if i >= 0 && !slices.Contains(applied, problem.Steps[i].Command) {
					applied = append(applied, problem.Steps[i].Command)
					err = errors.Join(err, w.run(problem.Steps[i].Command))
				}
			}
		}
		if err != nil || (len(applied) == before && !a.Plan.Outcome.Fails()) {
			return applied, err
		}
	}
	return applied, errors.New("preflight still finds problems")
}

// fixAndDrainTwice changes nothing between the two rounds.
func (w *world) fixAndDrainTwice(p *pool) (applied []string, err error) {
	defer w.remove(p)
	if err := w.create(p); err != nil {
		return nil, err
	}
	if applied, err = w.fix(p); err == nil {
		err = await("no policy refuses", func() bool { return !w.policyRefuses(p) })
	}
	for i := 0; i < 2*len(p.nodes) && err == nil; i++ {
		node := p.nodes[i%len(p.nodes)]
		err = errors.Join(w.cordon(node, true), w.awaitDrain(node.Name), w.cordon(node, false), second(w.awaitRest(p, time.Second)))
		if err != nil {
			err = fmt.Errorf("round %d, node %s: %w", 1+i/len(p.nodes), node.Name, err)
		}
	}
	if err != nil {
		return applied, fmt.Errorf("pool %s, after %q: %w", p.name, applied, err)
	}
	return applied, nil
}

// refusals are the rules that stop every drain of a workload under a PDB.
var refusals = map[string]func(*pool){
	"quota":     func(p *pool) { p.withQuota(-1) },
	"defaults":  (*pool).withDefaultsOverQuota,
	"security":  func(p *pool) { p.withPodSecurity("restricted") },
	"creations": func(p *pool) { p.withPolicy("pods") },
	"evictions": func(p *pool) { p.withPolicy("pods/eviction") },
}

func (w *world) tryLastingFix(name string) error {
	p := &pool{name: name}
	p.addNode("0", 4000)
	p.addNode("1", 4000)
	p.addWorkload("Deployment", "app", 2, 500, maxUnavailable("1"))
	refusals[name](p)
	applied, err := w.fixAndDrainTwice(p)
	if err == nil && (len(applied) != 1 || strings.Contains(applied[0], " pdb ")) {
		return fmt.Errorf("want one fix, which leaves the PDB alone, got %q", applied)
	}
	return err
}

// BenchmarkFixedPools fails if a random pool does not drain twice in a row after its printed fixes.
func BenchmarkFixedPools(b *testing.B) {
	const pools = 26
	w, fixes := newWorld(b), make([]int, pools)
	var group errgroup.Group
	for seed := range pools {
		group.Go(func() error {
			applied, err := w.fixAndDrainTwice(randomPool(seed))
			if err != nil {
				b.Error(err)
			}
			fixes[seed] = len(applied)
			return nil
		})
	}
	_ = group.Wait()
	fmt.Println("Fixes for each pool:", fixes)
	if slices.Max(fixes) == 0 {
		b.Error("no pool needed a fix")
	}
}
