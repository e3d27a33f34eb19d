package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/prose"
	"github.com/teardown-exporter/teardown-exporter/internal/report"
)

type explainFlags struct {
	*sourceFlags
	target, resources []string
	namespace, output *string
}

func addExplain(app *kingpin.Application, g *globals) command {
	cmd := app.Command("explain", "Say what is stuck, why, and what to do. Exits 2 if anything is.")
	f := &explainFlags{}
	cmd.Arg("KIND/NAME", "One object or root, such as po/web-0, ns/ci, no/n1 or finalizer/example.com/cleanup.").StringsVar(&f.target)
	f.namespace = addShortFlag(cmd.Flag("namespace", "Only this namespace, and what it waits for. By default all that may be read."), 'n')
	// That is the default here, but fingers that know kubectl type it.
	cmd.Flag("all-namespaces", "").Short('A').Hidden().Bool()
	f.output = addOutputFlag(cmd, "text", "json", "markdown")
	f.sourceFlags = addSourceFlags(cmd)
	cmd.Flag("resources", "More kinds to read from the cluster: widgets.example.com, or *.example.com. Repeatable.").StringsVar(&f.resources)
	return command{cmd, func(ctx context.Context) error { return explain(ctx, g, f) }}
}

func explain(ctx context.Context, g *globals, f *explainFlags) error {
	if len(f.target) > 2 || (len(f.target) == 2 && strings.Contains(f.target[0], "/")) {
		return errors.New("explain takes one object or root at a time")
	}
	target, err := report.ParseTarget(strings.Join(f.target, "/"), *f.namespace)
	if err != nil {
		return err
	}
	s, err := f.open(ctx, g, cluster.Kinds, target.Namespace)
	if err != nil {
		return err
	}
	if s.client != nil {
		if err := s.readFurther(ctx, target, f.resources); err != nil {
			return err
		}
	}
	view, err := s.explain(g, target)
	if err != nil {
		return err
	}
	switch *f.output {
	case "json":
		err = view.WriteJSON(g.stdout)
	case "markdown":
		err = view.WriteMarkdown(g.stdout)
	default:
		err = view.WriteText(g.stdout, terminalOf(g.stdout))
	}
	switch {
	case err != nil:
		return err
	case view.AnyStuck():
		return errFound
	case view.Blind:
		return s.withoutPods(view, target)
	}
	return nil
}

// withoutPods is no error for a sound dump of other kinds, whose report says what it lacks.
func (s *source) withoutPods(view *report.View, target report.Target) error {
	switch {
	case s.dump == nil:
		return errors.New("pods could not be read, so something may still be stuck; name a namespace that you may read with -n")
	case len(s.dump.Problems) > 0, target.Name == "" && target.Namespace != "" && len(view.Entries) == 0:
		return errors.New("the dump lacks the pods, so something may still be stuck; add them with kubectl get pods -A -o yaml")
	}
	return nil
}

func (s *source) explain(g *globals, target report.Target) (view *report.View, err error) {
	s.store.Read(func(snapshot *cluster.Snapshot) {
		r := diagnose.Run(snapshot, nil, s.now, diagnose.Options{Catalog: g.catalog, Explain: true})
		if s.dump != nil {
			r = s.dump.Restore(r)
		}
		view = report.New(r)
		// A bundle about a claim or a budget lacks nothing for having no pod.
		view.Blind = view.Blind && (s.dump == nil || !s.dump.IsEvidence())
		view.Origin, view.Gaps = s.origin(), slices.Concat(view.Gaps, s.damage())
		view, err = view.Select(snapshot, target)
	})
	return view, err
}

// damage puts a dump's problems in the report too, since the warnings do not travel with it.
func (s *source) damage() []finding.Gap {
	if s.dump == nil || len(s.dump.Problems) == 0 {
		return nil
	}
	problems := s.dump.Problems
	return []finding.Gap{{Resource: "(damaged input)", Costs: "whatever it held", Reason: prose.Count(len(problems), "problem") + ", first in " + problems[0].File}}
}
