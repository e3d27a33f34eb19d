package watch

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

// parcel takes records through a reflector, which carries only API objects.
// It holds one event's item, or a whole list's records.
type parcel struct {
	metav1.PartialObjectMetadata
	item    cluster.Item
	records []cluster.Record
}

// eventParcel also tells the reflector which version to resume from.
func eventParcel(item cluster.Item, resumeFrom string) *parcel {
	p := &parcel{item: item}
	p.ResourceVersion = resumeFrom
	return p
}

// position is how far a watch has come. Objects that reach etcd in one transaction share a version,
// and the server may end a watch between two of them, so a version is done only once another follows.
type position struct{ done, latest string }

func (p *position) advance(e event) {
	if e.ResourceVersion != p.latest {
		p.done, p.latest = p.latest, e.ResourceVersion
	}
	if e.Type == apiwatch.Bookmark {
		p.done = p.latest
	}
}

func listParcel(l *listing) runtime.Object {
	items := []runtime.RawExtension{{Object: &parcel{records: l.records}}}
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: l.resourceVersion}, Items: items}
}

// sink is where a source's records go.
type sink interface {
	Put(kind *cluster.Kind, item cluster.Item)
	ReplaceRecords(kind *cluster.Kind, records []cluster.Record)
}

// unpacker stands where an informer has its cache, and hands each parcel's records straight on.
type unpacker struct{ *source }

var _ cache.ReflectorStore = unpacker{}

func unpack(object any) *parcel {
	p, _ := object.(*parcel)
	return p
}

func (u unpacker) Add(object any) error { return u.Update(object) }

func (u unpacker) Update(object any) error {
	u.sink.Put(u.kind, unpack(object).item)
	return nil
}

func (u unpacker) Delete(object any) error {
	u.sink.Put(u.kind, cluster.Item{Key: unpack(object).item.Key})
	return nil
}

func (u unpacker) Replace(list []any, _ string) error {
	u.sink.ReplaceRecords(u.kind, unpack(list[0]).records)
	u.health.listed()
	return nil
}

func (unpacker) Resync() error { return nil }

// listWatch keeps the reflector from streaming lists itself, since its List does that.
type listWatch struct{ *cache.ListWatch }

func (listWatch) IsWatchListSemanticsUnSupported() bool { return true }
