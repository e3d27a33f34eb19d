package watch

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

// listPatience is just over the server's own limit for a request. A page of
// filtered events can take that long, since it may scan them all.
const listPatience = 65 * time.Second

var errNoStreaming = errors.New("the server does not mark the end of a streamed list")

// listing is every object of a resource at one resource version.
type listing struct {
	records         []cluster.Record
	resourceVersion string
	// each sees every record that is read, and may put an equal one in its place.
	each func(cluster.Record) cluster.Record
}

func (l *listing) add(item cluster.Item) {
	if item.Record != nil {
		l.records = append(l.records, l.each(item.Record))
	}
}

// pageSize is small for CRDs, whose schemas can each take a megabyte. It grows as a long
// list of pods goes on, because the server's cache walks all that is left for every page.
func pageSize(kind *cluster.Kind, read int) int {
	switch kind {
	case cluster.CRDs:
		return 20
	case cluster.Pods:
		return min(max(500, read/10), 2500)
	default:
		return 500
	}
}

// listPages lists without a resource version, since a list at version 0 ignores its limit.
// It asks for the next page as soon as it has the token, which comes before the objects.
func (c *Client) listPages(ctx context.Context, r resource, into *listing) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	next := c.fetchPage(ctx, r, "", 0)
	for next != nil {
		page, err := next()
		if err != nil {
			return err
		}
		next = nil
		err = pageReader{
			metadata: func(metadata metav1.ListMeta) {
				into.resourceVersion = metadata.ResourceVersion
				if metadata.Continue != "" {
					next = c.fetchPage(ctx, r, metadata.Continue, len(into.records))
				}
			},
			object: func(data []byte) error {
				item, err := r.decode(data, page.protobuf)
				into.add(item)
				return err
			},
		}.read(page)
		page.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// fetchPage starts a request, and returns a function that waits for it. Ending the context frees one that is never read.
func (c *Client) fetchPage(ctx context.Context, r resource, token string, read int) func() (*response, error) {
	query := url.Values{"limit": {strconv.Itoa(pageSize(r.kind, read))}}
	if token != "" {
		query.Set("continue", token)
	}
	req := r.request(query)
	req.patience = listPatience

	var page *response
	done := make(chan error, 1)
	go func() {
		var err error
		page, err = c.openPatiently(ctx, req)
		done <- err
	}()
	return func() (*response, error) {
		err := <-done
		return page, err
	}
}

// listStream lists by a watch that starts with every object. client-go's reflector
// can too, but gathers the objects in a second cache as it goes.
func (c *Client) listStream(ctx context.Context, r resource, into *listing) error {
	query := url.Values{"sendInitialEvents": {"true"}, "resourceVersionMatch": {string(metav1.ResourceVersionMatchNotOlderThan)}}
	s, err := c.openStream(ctx, r, query, shortWatch+watchSlack)
	if err != nil {
		return err
	}
	defer s.Close()
	for {
		e, err := s.next()
		switch {
		case err != nil:
			return unexpected(err)
		case e.endsList:
			into.resourceVersion = e.ResourceVersion
			return nil
		case e.Type != apiwatch.Added:
			return errNoStreaming
		}
		into.add(e.Item)
	}
}
