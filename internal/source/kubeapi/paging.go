package kubeapi

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// listTimeout is just over the server's own limit for a request. A page of
// filtered events can take that long, since it may scan them all.
const listTimeout = 65 * time.Second

// pagesAtOnce is more than one because the server encodes each page on one core.
const pagesAtOnce = 2

// pageSize is small for CRDs, whose schemas can each take a megabyte. It grows as a long
// list of pods goes on, because the server's cache walks all that is left for every page.
func pageSize(kind *cluster.Kind, asked int) int {
	switch kind {
	case cluster.CRDs:
		return 20
	case cluster.Pods:
		return min(max(500, asked/4), 5000)
	default:
		return 500
	}
}

// ListPages lists without a resource version, since a list at version 0 ignores its limit.
func (c *Client) ListPages(ctx context.Context, r Resource, keep Keep) (List, error) {
	group, ctx := errgroup.WithContext(ctx)
	atOnce := pagesAtOnce
	if r.InOrder {
		atOnce = 1
	}
	p := &pager{client: c, resource: r, keep: keep, group: group, slots: make(chan struct{}, atOnce)}
	p.start(ctx, "")
	if err := group.Wait(); err != nil {
		return List{}, err
	}
	records := make([][]cluster.Record, len(p.pages))
	for i, page := range p.pages {
		records[i] = page.Records
	}
	return List{Records: slices.Concat(records...), ResourceVersion: p.pages[len(p.pages)-1].ResourceVersion}, nil
}

// pager reads the pages of one list. It starts on the next as soon as it has the token, which comes before the objects.
type pager struct {
	client   *Client
	resource Resource
	group    *errgroup.Group
	slots    chan struct{}

	mu    sync.Mutex
	keep  Keep
	pages []*List
	// asked is the sum of the pages' limits.
	asked int
}

func (p *pager) start(ctx context.Context, token string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	limit := pageSize(p.resource.Kind, p.asked)
	p.asked += limit
	query := url.Values{"limit": {strconv.Itoa(limit)}}
	if token != "" {
		query.Set("continue", token)
	} else if p.resource.Cached {
		query.Set("resourceVersion", "0")
	}
	page := new(List)
	p.pages = append(p.pages, page)
	p.group.Go(func() error { return p.read(ctx, query, page) })
}

func (p *pager) read(ctx context.Context, query url.Values, page *List) error {
	p.slots <- struct{}{}
	defer func() { <-p.slots }()
	req := p.resource.request(query)
	req.timeout = cmp.Or(p.resource.Timeout, listTimeout)
	answer, err := p.client.open(ctx, req)
	if err != nil {
		return err
	}
	defer answer.Close()
	return pageReader{
		metadata: func(metadata metav1.ListMeta) {
			page.ResourceVersion = metadata.ResourceVersion
			if metadata.Continue != "" {
				p.start(ctx, metadata.Continue)
			}
		},
		object: func(data []byte) error {
			item, err := p.resource.decode(data, answer.protobuf)
			p.mu.Lock()
			defer p.mu.Unlock()
			page.add(item, p.keep)
			return err
		},
	}.read(answer)
}
