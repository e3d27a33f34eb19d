package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/target"
	"github.com/teardown-exporter/teardown-exporter/internal/output/anonymize"
	"github.com/teardown-exporter/teardown-exporter/internal/output/report"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight"
	"github.com/teardown-exporter/teardown-exporter/internal/run/look"
	"github.com/teardown-exporter/teardown-exporter/internal/source/watch"
	"github.com/teardown-exporter/teardown-exporter/internal/support/heap"
)

type preflightFlags struct {
	*sourceFlags
	request                     preflight.Request
	selector, output, namespace *string
	deletion                    deletionFlags
	with                        withFlags
	team                        preflight.Team
	owner                       string
	noPDBs, ownerSet            bool
}

// longestDowntime keeps the plan's times from overflowing.
const longestDowntime = 30 * 24 * time.Hour

func addPreflight(app *kingpin.Application, g *globals) command {
	cmd := app.Command("preflight", "Rehearse a rolling drain or a deletion, and say what would hang. Exits 2 if something would.")
	f := &preflightFlags{}
	cmd.Arg("NODE", "The nodes to drain, in this order; by default all. Or objects as KIND/NAME, to ask about deleting them together.").StringsVar(&f.request.Nodes)
	f.selector = addShortFlag(cmd.Flag("selector", "Only the nodes with these labels, as for kubectl."), 'l')
	f.namespace = addShortFlag(cmd.Flag("namespace", "Only this namespace's part of the plan. For a deletion or --with, the namespace of the objects that name none."), 'n')
	cmd.Flag("owner", "Only the part of the plan for the namespaces with this label. The whole cluster is still rehearsed.").
		PlaceHolder("KEY=VALUE").IsSetByUser(&f.ownerSet).StringVar(&f.owner)
	f.with.add(cmd)
	f.deletion.add(cmd)
	cmd.Flag("parallel", "How many nodes are drained at once.").Default("1").IntVar(&f.request.Parallel)
	cmd.Flag("surge", "How many new nodes join ahead of the nodes that they replace.").Default("0").IntVar(&f.request.Surge)
	cmd.Flag("downtime", "How long a drained node is away.").Default("0s").DurationVar(&f.request.Downtime)
	cmd.Flag("timeout", "How long the drainer gives a node. By default the limit of the node's platform; 0 is none.").
		PlaceHolder("DURATION").IsSetByUser(&f.request.HasTimeout).DurationVar(&f.request.Timeout)
	cmd.Flag("assume-no-pdbs", "Take a dump without PodDisruptionBudgets to be of a cluster that has none.").BoolVar(&f.noPDBs)
	f.output = addOutputFlag(cmd, "text", "json", "markdown")
	f.sourceFlags = addSourceFlags(cmd)
	cmd.Flag("strict", "Also exit 2 on at_risk or outage, and 1 if anything that it needs was not read.").BoolVar(&f.strict)
	return command{cmd, func(ctx context.Context) error { return runPreflight(ctx, g, f) }}
}

func (f *preflightFlags) check(g *globals) (err error) {
	switch r := f.request; {
	case r.Parallel < 1:
		return fmt.Errorf("--parallel must be at least 1, not %d", r.Parallel)
	case r.Surge < 0:
		return fmt.Errorf("--surge must be at least 0, not %d", r.Surge)
	case r.Downtime < 0 || r.Downtime > longestDowntime:
		return fmt.Errorf("--downtime must be between 0 and %s, not %s", longestDowntime, r.Downtime)
	case r.Timeout < 0 || (r.Timeout > 0 && r.Timeout < time.Second):
		return fmt.Errorf("--timeout must be 0 or at least 1s, not %s", r.Timeout)
	case f.noPDBs && g.severalClusters():
		return errors.New("--assume-no-pdbs is for a dump; use it with --from")
	}
	if f.request.Selector, err = labels.Parse(*f.selector); err != nil {
		return fmt.Errorf("--selector %q is not valid: %w", *f.selector, err)
	}
	if f.ownerSet {
		if f.team, err = preflight.ParseTeam(f.owner); err != nil {
			return fmt.Errorf("--owner %w", err)
		}
	}
	f.team.Namespace = *f.namespace
	if err := f.sortTargets(); err != nil {
		return err
	}
	if err := f.checkWith(); err != nil {
		return err
	}
	return f.sourceFlags.check(g)
}

// sortTargets tells the deletions from the nodes. A node is always drained.
func (f *preflightFlags) sortTargets() error {
	var nodes []string
	f.deletion.Namespace = *f.namespace
	for _, text := range f.request.Nodes {
		if !strings.Contains(text, "/") {
			nodes = append(nodes, text)
			continue
		}
		asked, err := target.Parse(text, *f.namespace)
		switch {
		case err != nil:
			return err
		case asked.Resource == cluster.Nodes.Resource():
			nodes = append(nodes, asked.Name)
		default:
			f.deletion.Targets = append(f.deletion.Targets, asked)
		}
	}
	f.request.Nodes = nodes
	switch {
	case f.deletion.asked() && (len(nodes) > 0 || *f.selector != ""):
		return errors.New("preflight takes nodes or deletions, not both")
	case f.deletion.asked() && f.ownerSet:
		return errors.New("--owner is for a drain; a deletion concerns the objects that you name")
	}
	return f.deletion.check(f.sourceFlags)
}

func runPreflight(ctx context.Context, g *globals, f *preflightFlags) error {
	if err := f.check(g); err != nil {
		return err
	}
	question, rehearse := report.WouldItDrain, f.rehearseDrain
	if f.deletion.asked() {
		question, rehearse = report.WouldItDelete, f.rehearseDeletion
	}
	if f.with.pathSet {
		question, rehearse = report.WouldItGetWorse, f.rehearseWith
	}
	if err := errors.Join(f.deletion.readManifests(ctx, g), f.with.readManifests(ctx, g, *f.namespace)); err != nil {
		return err
	}
	return f.printAnswers(ctx, g, *f.output, question, func(ctx context.Context, open opener) (answer, error) { return rehearse(ctx, g, open) })
}

func (f *preflightFlags) rehearseDrain(ctx context.Context, g *globals, open opener) (answer, error) {
	heap.TuneForReading()
	s, err := open(ctx, watch.LoadOptions{Kinds: preflight.Kinds(), Clues: preflight.Clues(), Needs: cluster.NeedPlacement})
	if err != nil {
		return answer{}, err
	}
	heap.TuneForRehearsal()
	result, err := s.Preflight(ctx, diagnose.Options{Catalog: g.catalog}, f.request, f.team, f.noPDBs)
	if err != nil {
		return answer{}, err
	}
	result.Cluster = cmp.Or(g.clusterName, result.Cluster)
	if result, err = anonymizeIf(f.anonymize, s, result); err != nil {
		return answer{}, err
	}
	return answer{result, s.DamageError()}, nil
}

func anonymizeIf[T *report.Preflight | *report.Deletions](wanted bool, s *look.Source, result T) (T, error) {
	if !wanted {
		return result, nil
	}
	return anonymize.Answer(s.Names(), result)
}
