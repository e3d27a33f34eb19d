package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

type typeMeta struct{ APIVersion, Kind string }

type groupKind struct{ group, kind string }

func groupKindOf(k *cluster.Kind) groupKind { return groupKind{k.Group, k.Name} }

// aliases are other APIs' views of a kind that the product knows.
var aliases = map[groupKind]*cluster.Kind{
	{"events.k8s.io", "Event"}:          cluster.Events,
	{"project.openshift.io", "Project"}: cluster.Namespaces,
}

// resolve also returns the kind where the product knows it.
func (t typeMeta) resolve() (groupKind, *cluster.Kind) {
	gk := groupKind{kind: t.Kind}
	if group, _, ok := strings.Cut(t.APIVersion, "/"); ok {
		gk.group = group
	}
	known := cmp.Or(aliases[gk], cluster.KnownKind(gk.group, gk.kind))
	for _, k := range cluster.Kinds {
		if known == nil && t.APIVersion == "" && k.Name == t.Kind && !k.Optional {
			known = k
		}
	}
	if known != nil {
		gk = groupKindOf(known)
	}
	return gk, known
}

// header is what the reader itself needs of an object or a list.
type header struct {
	typeMeta
	Metadata struct {
		Name, Continue             string
		ResourceVersion            json.RawMessage
		CreationTimestamp          stamp
		DeletionTimestamp          *time.Time
		DeletionGracePeriodSeconds int32
		ManagedFields              []struct{ Time stamp }
	}
	Spec struct {
		Containers present
		RenewTime  stamp
	}
	Status struct {
		Phase                        string
		NodeInfo, DisruptionsAllowed present
		Conditions                   []conditionStamps
		ContainerStatuses            []containerStamps
	}
	InvolvedObject present
	LastTimestamp  stamp
	Series         struct{ LastObservedTime stamp }

	// Items has entries only where they were not cut out, as in YAML's "items: [...]".
	Items            json.RawMessage
	TeardownEvidence json.RawMessage
}

// present is true where a field is there, whatever it holds.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// guessKind knows the kinds that make long lists. YAML names a list's kind
// after its items, so this also spares holding them until then.
func (h *header) guessKind() *cluster.Kind {
	switch {
	case bool(h.Spec.Containers):
		return cluster.Pods
	case bool(h.Status.NodeInfo):
		return cluster.Nodes
	case bool(h.InvolvedObject):
		return cluster.Events
	case bool(h.Status.DisruptionsAllowed):
		return cluster.Budgets
	case h.Status.Phase == "Active" || h.Status.Phase == "Terminating":
		return cluster.Namespaces
	}
	return nil
}

// object is one decoded piece. Its kind is zero where it is not a Kubernetes object, or does not say which.
type object struct {
	header
	kind groupKind
	item cluster.Item
	// version orders two copies of one object. It is 0 where it is not a number.
	version uint64
}

// anyKind decodes the kinds that the product does not know. It keeps metadata, and never a Secret's or ConfigMap's data.
var anyKind = cluster.NewKind("", "", "", "", true)

// decode reads an object. listed is the type that its list gives to its items, if any.
func decode(data []byte, listed typeMeta) (*object, error) {
	o := &object{}
	err := json.Unmarshal(data, &o.header)
	// Any kind may have a field of these names with another type, but metadata is the same everywhere.
	wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case ok && strings.HasPrefix(wrongType.Field, "Metadata.") && o.Kind != "":
		return nil, fmt.Errorf("%s %q: %s cannot be a %s", o.Kind, o.Metadata.Name, lowerFirsts(wrongType.Field), wrongType.Value)
	case err != nil && !ok:
		return nil, err
	}
	o.APIVersion, o.Kind = cmp.Or(o.APIVersion, listed.APIVersion), cmp.Or(o.Kind, listed.Kind)
	if o.Kind == "" {
		if guess := o.guessKind(); guess != nil {
			o.typeMeta = typeMeta{Kind: guess.Name}
		}
	}
	gk, known := o.resolve()
	if known != nil && o.Metadata.Name == "" {
		return nil, fmt.Errorf("this %s has no metadata.name", o.Kind)
	}
	if o.Kind == "" || o.Metadata.Name == "" {
		return o, nil
	}
	if o.item, err = cmp.Or(known, anyKind).FromJSON(data); err != nil {
		return nil, fmt.Errorf("%s %q: %w", o.Kind, o.Metadata.Name, err)
	}
	o.kind = gk
	o.version, _ = strconv.ParseUint(strings.Trim(string(o.Metadata.ResourceVersion), `"`), 10, 64)
	return o, nil
}

// lowerFirsts turns a path of Go fields into the API's spelling.
func lowerFirsts(fields string) string {
	parts := strings.Split(fields, ".")
	for i, part := range parts {
		parts[i] = strings.ToLower(part[:1]) + part[1:]
	}
	return strings.Join(parts, ".")
}
