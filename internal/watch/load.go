package watch

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

// progressStep is how many objects are read between two reports of progress.
const progressStep = 500

// LoadOptions say what Load reads.
type LoadOptions struct {
	// Kinds are some of cluster.Kinds.
	Kinds []*cluster.Kind
	// Namespace is where to look for a kind that may not be listed across the cluster. It may be empty.
	Namespace string
	// Progress, where set, is told how many objects have been read so far, by one goroutine at a time.
	Progress func(objects int)
}

// loader is one reading of a cluster.
type loader struct {
	client *Client
	store  *cluster.Store

	mu       sync.Mutex
	objects  int
	progress func(objects int)
}

// Load reads the cluster once, with the verb list. A kind that cannot be read
// has the reason in its coverage; only a server that cannot be used at all is an error.
func (c *Client) Load(ctx context.Context, options LoadOptions) (*cluster.Store, error) {
	found, err := c.discover(ctx, optionalPatterns(options.Kinds), "list")
	if err != nil {
		return nil, c.cannotRead(err)
	}
	l := &loader{client: c, store: cluster.NewStore(nil), progress: options.Progress}
	err = each(ctx, options.Kinds, func(ctx context.Context, kind *cluster.Kind) error {
		r, ok, err := found.find(kind)
		switch {
		case ok:
			return l.loadWidest(ctx, r, options.Namespace)
		case err != nil:
			l.store.SetCoverage(kind, cluster.Coverage{Reason: reasonFor(err)})
		default:
			l.store.ReplaceRecords(kind, nil)
		}
		return nil
	})
	if err == nil && options.Namespace != "" {
		err = l.loadSingly(ctx, options.Namespace)
	}
	if err != nil {
		return nil, c.cannotRead(err)
	}
	return l.store, nil
}

// LoadResources adds resources, named as for --resources, to a loaded store: those in one
// namespace, or with "" all. It reads them whole, so that errors in their status are kept.
// One that cannot be listed has the reason in its coverage, and one that the cluster lacks is left out.
func (c *Client) LoadResources(ctx context.Context, store *cluster.Store, namespace string, resources []string) error {
	patterns, err := parsePatterns(resources)
	if err != nil || len(patterns) == 0 {
		return err
	}
	found, err := c.discover(ctx, patterns, "list")
	if err != nil {
		return c.cannotRead(err)
	}
	l := &loader{client: c, store: store}
	for _, p := range patterns {
		if _, err := found.matching(p); err != nil && p.plural != wildcard {
			kind := l.adopt(cluster.NewKind(p.group, "", p.plural, p.plural, true))
			l.fallShort(kind, err)
		}
	}
	var wanted []resource
	for _, r := range found.resources {
		r.kind = l.adopt(r.kind)
		r.whole = r.kind.Optional && !isSecret(r.kind)
		wanted = append(wanted, r.in(namespace))
		store.Follow(r.kind)
	}
	if err := each(ctx, wanted, l.load); err != nil {
		return c.cannotRead(err)
	}
	return nil
}

func (c *Client) cannotRead(err error) error {
	switch {
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the API server at %s does not accept the credentials: log in again, or pick another --context", c.Server())
	case isUnreachable(err):
		return fmt.Errorf("cannot reach the API server at %s: %w; check --kubeconfig and --context", c.Server(), err)
	default:
		return fmt.Errorf("cannot read from the API server at %s: %w; check --kubeconfig and --context", c.Server(), err)
	}
}

func each[T any](ctx context.Context, all []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, one := range all {
		group.Go(func() error { return do(ctx, one) })
	}
	return group.Wait()
}

// adopt returns the store's own kind for a resource, where it has one.
func (l *loader) adopt(kind *cluster.Kind) *cluster.Kind {
	l.store.Read(func(s *cluster.Snapshot) {
		if known := s.KindOf(kind.Resource()); known != nil {
			kind = known
		}
	})
	return kind
}

func (l *loader) coverage(kind *cluster.Kind) (coverage cluster.Coverage) {
	l.store.Read(func(s *cluster.Snapshot) { coverage = s.Coverage(kind) })
	return coverage
}

// loadWidest lists across the cluster, and where that is forbidden, in the namespace.
func (l *loader) loadWidest(ctx context.Context, r resource, namespace string) error {
	if err := l.load(ctx, r); err != nil || l.coverage(r.kind).Reason != forbidden || r.in(namespace) == r {
		return err
	}
	return l.load(ctx, r.in(namespace))
}

// load lists what the store does not yet cover.
func (l *loader) load(ctx context.Context, r resource) error {
	coverage := l.coverage(r.kind)
	if coverage.All || slices.Contains(coverage.Namespaces, r.namespace) {
		return nil
	}
	records, err := l.list(ctx, r)
	switch {
	case isFatal(ctx, err):
		return err
	case err != nil:
		l.fallShort(r.kind, err)
	case r.namespace == "":
		l.store.ReplaceRecords(r.kind, records)
	default:
		for _, record := range records {
			l.store.Put(r.kind, cluster.Item{Key: record.Metadata().Key, Record: record})
		}
		coverage.Namespaces = append(slices.Clone(coverage.Namespaces), r.namespace)
		l.store.SetCoverage(r.kind, coverage)
	}
	return nil
}

func isFatal(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || isUnreachable(err) || apierrors.IsUnauthorized(err))
}

func (l *loader) fallShort(kind *cluster.Kind, err error) {
	coverage := l.coverage(kind)
	coverage.Reason = reasonFor(err)
	l.store.SetCoverage(kind, coverage)
}

// list starts again, once, where it took so long that its place in the list expired.
func (l *loader) list(ctx context.Context, r resource) ([]cluster.Record, error) {
	r.compress = !net.ParseIP(l.client.base.Hostname()).IsLoopback()
	all := &listing{each: l.count}
	err := l.client.listPages(ctx, r, all)
	if isExpired(err) {
		all.records = nil
		err = l.client.listPages(ctx, r, all)
	}
	return all.records, err
}

func (l *loader) count(record cluster.Record) cluster.Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.objects++; l.progress != nil && l.objects%progressStep == 0 {
		l.progress(l.objects)
	}
	return record
}

// loadSingly gets what a user who may not list namespaces or nodes may still be
// allowed: the namespace, and its pods' nodes. Neither kind becomes covered.
func (l *loader) loadSingly(ctx context.Context, namespace string) error {
	names := map[*cluster.Kind][]string{cluster.Namespaces: {namespace}}
	l.store.Read(func(s *cluster.Snapshot) {
		for pod := range cluster.In[*cluster.Pod](s, cluster.Pods, namespace) {
			if pod.Node() != "" && !slices.Contains(names[cluster.Nodes], pod.Node()) {
				names[cluster.Nodes] = append(names[cluster.Nodes], pod.Node())
			}
		}
	})
	for kind, names := range names {
		if l.coverage(kind).Reason != forbidden {
			continue
		}
		if err := each(ctx, names, func(ctx context.Context, name string) error { return l.get(ctx, kind, name) }); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) get(ctx context.Context, kind *cluster.Kind, name string) error {
	data, err := getJSON[json.RawMessage](ctx, l.client, preferred(kind).pathOf(cluster.Key{Name: name}), nil)
	if isFatal(ctx, err) {
		return err
	}
	// Where it was refused or is missing, there is no data, and the object stays unknown.
	if item, err := kind.FromJSON(data); err == nil {
		l.store.Put(kind, item)
	}
	return nil
}
