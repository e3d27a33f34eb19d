package watch

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

// parcel takes records through a reflector, which carries only API objects.
// It holds one event's item, or a whole list's.
type parcel struct {
	metav1.PartialObjectMetadata
	items []cluster.Item
}

func newParcel(resourceVersion string, items ...cluster.Item) *parcel {
	p := &parcel{items: items}
	p.ResourceVersion = resourceVersion
	return p
}

// asList is a list of the one parcel.
func (p *parcel) asList() runtime.Object {
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: p.ResourceVersion}, Items: []runtime.RawExtension{{Object: p}}}
}

// sink is where a source's records go.
type sink interface {
	Put(kind *cluster.Kind, item cluster.Item)
	Replace(kind *cluster.Kind, items []cluster.Item)
}

// unpacker stands where an informer has its cache, and hands each parcel's records straight on.
type unpacker struct{ *source }

var _ cache.ReflectorStore = unpacker{}

func itemsOf(object any) []cluster.Item {
	p, _ := object.(*parcel)
	return p.items
}

func (u unpacker) Add(object any) error { return u.Update(object) }

func (u unpacker) Update(object any) error {
	u.sink.Put(u.kind, itemsOf(object)[0])
	return nil
}

func (u unpacker) Delete(object any) error {
	u.sink.Put(u.kind, cluster.Item{Key: itemsOf(object)[0].Key})
	return nil
}

func (u unpacker) Replace(list []any, _ string) error {
	u.sink.Replace(u.kind, itemsOf(list[0]))
	u.health.listed()
	return nil
}

func (unpacker) Resync() error { return nil }

// listWatch keeps the reflector from streaming lists itself, since its List does that.
type listWatch struct{ *cache.ListWatch }

func (listWatch) IsWatchListSemanticsUnSupported() bool { return true }
