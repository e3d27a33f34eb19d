package watch

import (
	"context"
	"errors"
	"io"
	"math"
	"net/url"
	"strconv"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/features"
	"k8s.io/client-go/tools/cache"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

const (
	// A quiet watch looks like a dead one, and outlives the right to it. So the server
	// is asked to end each within shortWatch, and is silent if it has not after watchSlack.
	shortWatch = 30 * time.Second
	watchSlack = 10 * time.Second
	// resumeTrial is how long a watch that follows a failure must last to count.
	// The server accepts one from an expired version, and only then says so.
	resumeTrial = time.Second
	// Waking up for an event costs more than decoding it. So a watch that had to wait for
	// one lets the next few gather. One that is behind never waits, and so never pauses.
	hadToWait, gatherFor = 2 * time.Millisecond, 100 * time.Millisecond
)

// retries are at most 10 s apart, so that recovery shows soon.
var retries = wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 1, Cap: 5 * time.Second, Steps: math.MaxInt}

// source keeps one kind current.
type source struct {
	resource
	client *Client
	store  *cluster.Store
	// sink is the store, or stands before it.
	sink   sink
	health *health
	// rediscover says that the kinds that the server has may have changed.
	rediscover func()
}

func (s *source) run(ctx context.Context) {
	lw := listWatch{&cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}}
	options := cache.ReflectorOptions{Name: s.kind.Source(), Backoff: new(retries)}
	cache.NewReflectorWithOptions(lw, &parcel{}, unpacker{s}, options).RunWithContext(ctx)
}

// list ignores the reflector's options, and always reads the latest state.
func (s *source) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	l, err := s.listBest(ctx)
	if err != nil {
		s.fail(ctx, err)
		return nil, err
	}
	return listParcel(l), nil
}

// listBest streams where the server can, and otherwise reads pages.
func (s *source) listBest(ctx context.Context) (*listing, error) {
	reuse := func(record cluster.Record) cluster.Record { return s.store.Reuse(s.kind, record) }
	if features.FeatureGates().Enabled(features.WatchListClient) {
		l := &listing{each: reuse}
		err := s.client.listStream(ctx, s.resource, l)
		// The server is "busy" while it fills a cache. Pages would then come from etcd, which is too much for pods.
		// But a custom resource's cache is first filled now, or never if its conversion fails, and only a page says why.
		if err == nil || isUnreachable(err) || apierrors.IsForbidden(err) || (isBusy(err) && !s.kind.Optional) {
			return l, err
		}
		if errors.Is(err, errSilent) {
			s.health.failed(err)
		}
	}
	l := &listing{each: reuse}
	return l, s.client.listPages(ctx, s.resource, l)
}

func (s *source) watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	length := wait.Jitter(shortWatch*2/3, 0.5)
	if s.kind == cluster.Events {
		// Events have no watch cache, so each new watch has etcd replay its history.
		length = time.Duration(*options.TimeoutSeconds) * time.Second
	}
	query := url.Values{"resourceVersion": {options.ResourceVersion}, "timeoutSeconds": {strconv.Itoa(int(length.Seconds()))}}
	events, err := s.client.openStream(ctx, s.resource, query, length+watchSlack)
	if err != nil {
		s.fail(ctx, err)
		return nil, err
	}
	s.health.watching()
	changes := make(chan apiwatch.Event)
	go func() {
		defer close(changes)
		defer events.Close()
		s.relay(ctx, events, position{options.ResourceVersion, options.ResourceVersion}, changes)
	}()
	return apiwatch.NewProxyWatcher(changes), nil
}

// relay hands a stream to the reflector. That lists again after an error event, and resumes after any other end.
func (s *source) relay(ctx context.Context, events *stream, at position, changes chan<- apiwatch.Event) {
	send := func(what apiwatch.EventType, object runtime.Object) {
		select {
		case changes <- apiwatch.Event{Type: what, Object: object}:
		case <-ctx.Done():
		}
	}
	trial := time.AfterFunc(resumeTrial, s.health.heard)
	for {
		asked := time.Now()
		e, err := events.next()
		waited := time.Since(asked)
		trial.Stop()
		if err != nil {
			s.watchEnded(ctx, err)
			if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
				send(apiwatch.Error, &status.ErrStatus)
			}
			return
		}
		at.advance(e)
		send(e.Type, eventParcel(e.Item, at.done))
		s.health.heard()
		if e.Type != apiwatch.Bookmark && (s.kind == cluster.CRDs || s.kind == cluster.APIServices) {
			s.rediscover()
		}
		if waited > hadToWait {
			sleep(ctx, gatherFor)
		}
	}
}

func (s *source) watchEnded(ctx context.Context, err error) {
	inOrder := errors.Is(err, io.EOF)
	if inOrder || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) {
		s.health.ended()
	}
	if !inOrder {
		s.fail(ctx, err)
	}
}

func (s *source) fail(ctx context.Context, err error) {
	// An expired version is routine: a new list follows, and that says how things stand.
	if ctx.Err() != nil || isExpired(err) {
		return
	}
	s.health.failed(err)
	if apierrors.IsNotFound(err) {
		s.rediscover()
	}
	// The other watches are likely as dead, and so are the idle connections. An optional kind may have a dead server of its own.
	if errors.Is(err, errSilent) && !s.kind.Optional {
		s.client.dialer.CloseAll()
	}
}
