package watch

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

const (
	maxEvents   = "200"
	logLines    = "100"
	maxLogBytes = 64 << 10
)

// newLimiter paces requests for single objects, so that a mass failure does not load the API server.
func newLimiter() *rate.Limiter { return rate.NewLimiter(5, 20) }

// Reader reads single objects whole, for evidence, at a limited rate.
type Reader struct {
	watcher *Watcher
	limiter *rate.Limiter
	// scans limits the requests for events in any namespace. For each, the server reads every event from etcd.
	scans *rate.Limiter
}

// Reader makes a reader with a rate limit of its own.
func (w *Watcher) Reader() *Reader {
	return &Reader{watcher: w, limiter: newLimiter(), scans: rate.NewLimiter(rate.Every(3*time.Second), 20)}
}

// Get returns an object as JSON, or nil where there is none. It refuses Secrets.
func (r *Reader) Get(ctx context.Context, kind *cluster.Kind, key cluster.Key) ([]byte, error) {
	if isSecret(kind) {
		return nil, errors.New("the exporter never reads a Secret")
	}
	if err := r.limiter.Wait(ctx); err != nil {
		return nil, err
	}
	data, err := getJSON[json.RawMessage](ctx, r.watcher.client, r.watcher.resourceOf(kind).pathOf(key), nil)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return data, err
}

// Events returns the events about an object, each as JSON with its kind.
// Those about a cluster-scoped object may be in any namespace.
func (r *Reader) Events(ctx context.Context, kind *cluster.Kind, key cluster.Key) ([][]byte, error) {
	limiter := r.limiter
	if key.Namespace == "" {
		limiter = r.scans
	}
	if err := limiter.Wait(ctx); err != nil {
		return nil, err
	}
	about := fields.AndSelectors(
		fields.OneTermEqualSelector("involvedObject.kind", kind.Name),
		fields.OneTermEqualSelector("involvedObject.name", key.Name),
	)
	query := url.Values{"fieldSelector": {about.String()}, "limit": {maxEvents}}
	list, err := getJSON[struct{ Items []json.RawMessage }](ctx, r.watcher.client, preferred(cluster.Events).in(key.Namespace).path(), query)
	if err != nil {
		return nil, err
	}
	events := make([][]byte, len(list.Items))
	for i, item := range list.Items {
		// A list's items come without their kind, and always with metadata.
		events[i] = append([]byte(`{"apiVersion":"v1","kind":"Event",`), item[1:]...)
	}
	return events, nil
}

// Log returns the end of a container's log.
func (r *Reader) Log(ctx context.Context, pod cluster.Key, container string) ([]byte, error) {
	if err := r.limiter.Wait(ctx); err != nil {
		return nil, err
	}
	log, err := r.watcher.client.open(ctx, request{
		path:     preferred(cluster.Pods).pathOf(pod) + "/log",
		query:    url.Values{"container": {container}, "tailLines": {logLines}},
		accept:   "*/*",
		patience: quickAnswer,
	})
	if err != nil {
		return nil, err
	}
	defer log.Close()
	// The server's own limit keeps the start of the lines, and it is their end that matters.
	text, err := io.ReadAll(io.LimitReader(log, 32*maxLogBytes))
	return text[max(0, len(text)-maxLogBytes):], err
}
