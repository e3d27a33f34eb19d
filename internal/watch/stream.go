package watch

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

// stream is the answer to a watch request.
type stream struct {
	*response
	resource resource
	// Only the one for the response's format is set.
	wire *wireReader
	json *json.Decoder
}

// event is a watch event, with its object shrunk. A bookmark has only a resource version.
type event struct {
	Type apiwatch.EventType
	cluster.Item
	// endsList marks the bookmark that ends a streamed list.
	endsList bool
}

func (c *Client) openStream(ctx context.Context, r resource, query url.Values, patience time.Duration) (*stream, error) {
	query.Set("watch", "true")
	query.Set("allowWatchBookmarks", "true")
	req := r.request(query)
	req.patience = patience
	answer, err := c.open(ctx, req)
	if err != nil {
		return nil, err
	}
	s := &stream{response: answer, resource: r}
	if answer.protobuf {
		s.wire = newWireReader(answer)
	} else {
		s.json = json.NewDecoder(answer)
	}
	return s, nil
}

// next returns io.EOF where the server ended the watch, and an API status for an error event.
func (s *stream) next() (event, error) {
	read := s.nextJSON
	if s.protobuf {
		read = s.nextProtobuf
	}
	what, object, err := read()
	if err != nil {
		return event{}, err
	}
	switch what {
	case apiwatch.Error:
		return event{}, statusError(http.StatusInternalServerError, object, s.protobuf)
	case apiwatch.Bookmark:
		return s.bookmark(object)
	default:
		item, err := s.resource.decode(object, s.protobuf)
		if err != nil {
			// Watching again would only meet the same object, so this has to end in a new list.
			err = apierrors.NewInternalError(err)
		}
		return event{Type: what, Item: item}, err
	}
}

func (s *stream) nextJSON() (apiwatch.EventType, []byte, error) {
	var e struct {
		Type   apiwatch.EventType
		Object json.RawMessage
	}
	err := s.json.Decode(&e)
	return e.Type, e.Object, err
}

func (s *stream) nextProtobuf() (apiwatch.EventType, []byte, error) {
	frame, err := s.wire.frame()
	if err != nil {
		return "", nil, err
	}
	what, err := field(frame, eventType)
	if err != nil {
		return "", nil, err
	}
	object, err := field(frame, eventObject)
	if err == nil {
		object, err = field(object, extensionRaw)
	}
	if err == nil {
		object, err = unwrap(object)
	}
	return apiwatch.EventType(what), object, err
}

func (s *stream) bookmark(data []byte) (event, error) {
	var o metav1.PartialObjectMetadata
	var err error
	if s.protobuf {
		err = o.Unmarshal(data)
	} else {
		err = json.Unmarshal(data, &o)
	}
	return event{
		Type:     apiwatch.Bookmark,
		Item:     cluster.Item{ResourceVersion: o.ResourceVersion},
		endsList: o.Annotations[metav1.InitialEventsAnnotationKey] == "true",
	}, err
}
