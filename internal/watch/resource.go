package watch

import (
	"net/url"
	"path"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

// resource is a kind as one server serves it.
type resource struct {
	kind    *cluster.Kind
	version string
	// namespace is empty for the whole cluster.
	namespace string
	// whole asks for full objects of a kind that is otherwise read as metadata.
	whole    bool
	compress bool
}

// preferred is a kind at the first version that the product reads.
func preferred(kind *cluster.Kind) resource { return resource{kind: kind, version: kind.Versions[0]} }

func (r resource) in(namespace string) resource {
	if r.kind.Namespaced {
		r.namespace = namespace
	}
	return r
}

func groupPath(group, version string) string {
	if group == "" {
		return path.Join("api", version)
	}
	return path.Join("apis", group, version)
}

func (r resource) path() string {
	if r.namespace == "" {
		return path.Join(groupPath(r.kind.Group, r.version), r.kind.Plural)
	}
	return path.Join(groupPath(r.kind.Group, r.version), "namespaces", url.PathEscape(r.namespace), r.kind.Plural)
}

func (r resource) pathOf(key cluster.Key) string {
	return path.Join(r.in(key.Namespace).path(), url.PathEscape(key.Name))
}

// request asks for the collection in the cheapest form that its record can be made from.
func (r resource) request(query url.Values) request {
	if r.kind.FieldSelector != "" {
		query.Set("fieldSelector", r.kind.FieldSelector)
	}
	accept := runtime.ContentTypeJSON
	switch {
	case r.whole:
	case r.kind.MetadataOnly:
		as := ";g=meta.k8s.io;v=v1;as=PartialObjectMetadata"
		if !query.Has("watch") {
			as += "List"
		}
		accept = runtime.ContentTypeProtobuf + as + "," + runtime.ContentTypeJSON + as + "," + accept
	case r.kind.HasProtobuf():
		accept = runtime.ContentTypeProtobuf + "," + accept
	}
	return request{path: r.path(), query: query, accept: accept, compress: r.compress}
}

func (r resource) decode(data []byte, protobuf bool) (cluster.Item, error) {
	if protobuf {
		return r.kind.FromProtobuf(data)
	}
	return r.kind.FromJSON(data)
}

func isSecret(kind *cluster.Kind) bool { return kind.Group == "" && kind.Plural == "secrets" }
