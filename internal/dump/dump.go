// Package dump fills a cluster.Store from files: kubectl's output, cluster-info
// dumps, must-gathers and evidence bundles, loose or in archives.
//
// Files are found (files.go), cut into objects without being parsed (text.go,
// json.go, yaml.go), decoded on every core (object.go), and collected in order
// (collect.go). At the end, the lists that they came in say how much of each
// kind is there (coverage.go), and their timestamps say when (clock.go).
package dump

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/bundle"
	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
)

// Dump is what the files held.
type Dump struct {
	Store *cluster.Store
	// Taken is when the dump was made. TakenFrom completes "going by ...".
	Taken     time.Time
	TakenFrom string
	// Objects counts the objects that were read, each copy included.
	Objects int
	// Problems are what could not be read. The rest was.
	Problems []Problem

	// bundles is set only where the dump is nothing but evidence.
	bundles []*bundle.Manifest
	// byNamespace is true where a tool chose some namespaces, and listed each on its own.
	byNamespace bool
}

// Problem is a part of a dump that could not be read. Its text may quote the input.
type Problem struct {
	File string
	// Line is 0 where the problem is the file's as a whole.
	Line int
	Text string
}

func (p Problem) String() string {
	if p.Line == 0 {
		return p.File + ": " + p.Text
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Text)
}

// Open reads a file, a directory or an archive, or stdin where the path is "-".
// Input that holds no Kubernetes object is an error.
func Open(path string, stdin io.Reader) (*Dump, error) { return open(path, stdin, defaultLimits) }

func open(path string, stdin io.Reader, limits limits) (*Dump, error) {
	c := newCollector(limits)
	w := &walker{collector: c}
	err := w.start(path, stdin)
	c.queue.drain()
	if err = errors.Join(err, c.refusal); err != nil {
		return nil, err
	}
	if c.objects == 0 && len(c.bundles) == 0 {
		return nil, c.nothingFound(path)
	}
	d := &Dump{Store: cluster.NewStore(nil), Objects: c.objects, Problems: slices.DeleteFunc(c.problems, c.besideThePoint)}
	if c.objects == c.bundledObjects {
		d.bundles = c.bundles
	}
	d.byNamespace = c.inspected || c.typedLists[groupKindOf(cluster.Pods)] > 1
	d.Taken, d.TakenFrom = c.clock.taken(d.bundles)
	c.cover(d.Store, c.fill(d.Store), d.bundles)
	return d, nil
}

// IsEvidence reports whether the dump is made of evidence bundles. They hold only
// the chains of their roots, so they cannot say whether a node would drain.
func (d *Dump) IsEvidence() bool { return len(d.bundles) > 0 }

// Restore returns the findings that evidence recorded, in place of a diagnosis
// of its objects at the same moment, which would lack the exporter's history
// and totals. For any other dump or moment it returns r.
func (d *Dump) Restore(r *finding.Report) *finding.Report {
	if !d.IsEvidence() || !r.Time.Equal(d.Taken) {
		return r
	}
	return bundle.Replay(d.bundles)
}

// Load makes these objects, in JSON, the whole of a cluster.
func Load(store *cluster.Store, objects [][]byte) error {
	c := newCollector(defaultLimits)
	for i, data := range objects {
		o, err := decode(data, typeMeta{})
		if err == nil && o.kind == (groupKind{}) {
			err = errors.New("it has no kind or no name")
		}
		if err != nil {
			return fmt.Errorf("load object %d: %w", i, err)
		}
		c.keep(o)
	}
	for _, kind := range c.fill(store) {
		store.SetCoverage(kind, cluster.Coverage{All: true})
	}
	return nil
}

// besideThePoint is true of a problem in one of a must-gather's many files that are not meant to hold objects.
func (c *collector) besideThePoint(p Problem) bool {
	return slices.ContainsFunc(c.mustGathers, func(dir string) bool {
		inside, ok := strings.CutPrefix(p.File, dir+"/")
		if dir == "." {
			inside, ok = p.File, true
		}
		top, _, nested := strings.Cut(inside, "/")
		return ok && nested && top != "namespaces" && top != "cluster-scoped-resources"
	})
}

func (c *collector) nothingFound(path string) error {
	var text strings.Builder
	if path == "-" {
		path = stdinName
	}
	fmt.Fprintf(&text, "found no Kubernetes object in %s", path)
	switch {
	case len(c.problems) > 0:
		for _, p := range c.problems[:min(len(c.problems), 5)] {
			text.WriteString("; " + p.String())
		}
	case c.emptyLists > 0:
		text.WriteString(": its lists are empty; check the namespace, or use kubectl get -A")
	default:
		text.WriteString("; give it the output of kubectl get -o yaml, a cluster-info dump, a must-gather or an evidence bundle")
	}
	return errors.New(text.String())
}
