package cluster

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
)

// KindRecord is a record with its kind.
type KindRecord struct {
	Kind *Kind
	Record
}

// Snapshot is the indexed picture of a cluster at one moment.
type Snapshot struct {
	tables map[*Kind]*table
	// related is replaced, never changed.
	related map[*Kind]*table
	// stranded are the namespaces that hold objects and have no Namespace record.
	stranded map[string]struct{}
	// skipped are the served kinds that are not read. It is nil without discovery, as in a dump. It is replaced, never changed.
	skipped []KindStatus
	// clues and marks may be nil. They are replaced, never changed.
	clues, marks *Snapshot
}

var noTable = newTable()

func (s *Snapshot) table(kind *Kind) *table { return cmp.Or(s.tables[kind], noTable) }

// Coverage says how much of a kind is known.
func (s *Snapshot) Coverage(kind *Kind) Coverage { return s.table(kind).coverage }

// IsComplete reports whether every object of a kind in a namespace is there. With "", it asks about the whole cluster.
func (s *Snapshot) IsComplete(kind *Kind, namespace string) bool {
	coverage := &s.table(kind).coverage
	return (coverage.All && !coverage.DeletingOnly) || (namespace != "" && slices.Contains(coverage.Namespaces, namespace))
}

// AsOf is now, or the moment at which the watch of one of these kinds went down.
// Clocks stop there, so that an outage neither ends a finding nor makes one.
func (s *Snapshot) AsOf(now time.Time, kinds ...*Kind) time.Time {
	for _, kind := range kinds {
		if asOf := s.table(kind).coverage.AsOf; !asOf.IsZero() && asOf.Before(now) {
			now = asOf
		}
	}
	return now
}

// AbsenceIsCertain reports whether an object that is not in the snapshot is really gone.
// referredTo is the time since which something has referred to it.
func (s *Snapshot) AbsenceIsCertain(kind *Kind, referredTo time.Time) bool {
	coverage := &s.table(kind).coverage
	return coverage.All && !coverage.DeletingOnly && (coverage.AsOf.IsZero() || referredTo.Before(coverage.AsOf))
}

// Has reports whether anything at all is known of a kind.
func (s *Snapshot) Has(kind *Kind) bool {
	t := s.table(kind)
	return (t.coverage.All && !t.coverage.DeletingOnly) || len(t.coverage.Namespaces) > 0 || len(t.rows.of) > 0
}

// Kinds lists the kinds that a source has read or tried to, by resource.
func (s *Snapshot) Kinds() []*Kind {
	return slices.SortedFunc(maps.Keys(s.tables), func(a, b *Kind) int {
		return cmp.Or(strings.Compare(a.Plural, b.Plural), strings.Compare(a.Group, b.Group))
	})
}

// KindOf finds a kind by its resource, as kubectl takes it. It returns nil for one that no source has read.
func (s *Snapshot) KindOf(resource string) *Kind {
	plural, group, _ := strings.Cut(resource, ".")
	for kind := range s.tables {
		if kind.Plural == plural && kind.Group == group {
			return kind
		}
	}
	return nil
}

// Follows reports whether the resource collector reports on a kind. Pods and namespaces have collectors of their own.
func (*Snapshot) Follows(kind *Kind) bool {
	return kind != Pods && kind != Namespaces && kind != Events
}

// HasAllDeleting reports whether every object of a kind in a namespace that is being deleted is there.
// Unlike IsComplete, it says nothing of healthy objects.
func (s *Snapshot) HasAllDeleting(kind *Kind, namespace string) bool {
	return s.table(kind).coverage.All || s.IsComplete(kind, namespace)
}

// StrandedNamespaces lists the namespaces that hold objects and have no Namespace record.
func (s *Snapshot) StrandedNamespaces() []string { return slices.Sorted(maps.Keys(s.stranded)) }

func (s *Snapshot) isStranded(namespace string) bool {
	_, is := s.stranded[namespace]
	return is
}

func (s *Snapshot) updateStranded(namespace string) {
	if namespace != "" && s.Namespace(namespace) == nil {
		for kind, t := range s.tables {
			if kind != Events && len(t.rows.of[namespace]) > 0 {
				s.stranded[namespace] = struct{}{}
				return
			}
		}
	}
	delete(s.stranded, namespace)
}

// Occupied yields the namespaces that hold a kind, in no order.
func (s *Snapshot) Occupied(kind *Kind) iter.Seq[string] { return maps.Keys(s.table(kind).rows.of) }

// Count is the number of a kind's records in a namespace.
func (s *Snapshot) Count(kind *Kind, namespace string) int {
	return len(s.table(kind).rows.of[namespace])
}

// CountAll is the number of a kind's records in all namespaces.
func (s *Snapshot) CountAll(kind *Kind) (n int) {
	for _, rows := range s.table(kind).rows.of {
		n += len(rows)
	}
	return n
}

// Get finds a record. R is the kind's record type, or Record. It returns nil where there is none.
func Get[R Record](s *Snapshot, kind *Kind, key Key) R {
	record, found := s.table(kind).get(key).(R)
	if !found {
		record, _ = s.relatedTable(kind).get(key).(R)
	}
	return record
}

// In yields a kind's records in one namespace, by name.
func In[R Record](s *Snapshot, kind *Kind, namespace string) iter.Seq[R] {
	return as[R](slices.Values(s.table(kind).rows.of[namespace]))
}

// All yields every record of a kind, in no order.
func All[R Record](s *Snapshot, kind *Kind) iter.Seq[R] {
	return as[R](func(yield func(Record) bool) {
		for _, rows := range s.table(kind).rows.of {
			for _, record := range rows {
				if !yield(record) {
					return
				}
			}
		}
	})
}

// NeedingDiagnosis yields a kind's records that are being deleted or otherwise need a diagnosis, by namespace and name.
func NeedingDiagnosis[R Record](s *Snapshot, kind *Kind) iter.Seq[R] {
	return as[R](s.table(kind).needingDiagnosis.sorted())
}

// CountNeedingDiagnosis is the number of records that NeedingDiagnosis yields.
func (s *Snapshot) CountNeedingDiagnosis(kind *Kind) (n int) {
	for _, records := range s.table(kind).needingDiagnosis.of {
		n += len(records)
	}
	return n
}

// OnNode yields the pods, VolumeAttachments, Machines, NodeClaims or NodeMaintenances of a node, in no order.
func OnNode[R Record](s *Snapshot, kind *Kind, node string) iter.Seq[R] {
	return linked[R](s, kind, Key{Name: node})
}

// CountOnNode is the number of records that OnNode yields.
func (s *Snapshot) CountOnNode(kind *Kind, node string) int {
	return len(s.table(kind).linked.of[Key{Name: node}])
}

func linked[R Record](s *Snapshot, kind *Kind, link Key) iter.Seq[R] {
	return as[R](slices.Values(s.table(kind).linked.of[link]))
}

func as[R Record](records iter.Seq[Record]) iter.Seq[R] {
	return func(yield func(R) bool) {
		for record := range records {
			if r, ok := record.(R); ok && !yield(r) {
				return
			}
		}
	}
}

// NodeOf names the node that a record is, is on, or is an event about. It is "" for any other record.
func NodeOf(record Record) string {
	switch r := record.(type) {
	case *Node, *ConfigNode:
		return r.key().Name
	case *Pod, *VolumeAttachment, *Machine, *NodeClaim, *Maintenance:
		return r.link().Name
	case *Job:
		return r.DrainsNode
	case *Event:
		if r.AboutKind == Nodes.Name {
			return r.About.Name
		}
	}
	return ""
}

// Sorted collects records by namespace and name.
func Sorted[R Record](records iter.Seq[R]) []R {
	return slices.SortedFunc(records, func(a, b R) int { return a.key().Compare(b.key()) })
}

// Compare orders keys by namespace, then name.
func (k Key) Compare(other Key) int {
	return cmp.Or(strings.Compare(k.Namespace, other.Namespace), strings.Compare(k.Name, other.Name))
}

// Pod finds a pod, or returns nil.
func (s *Snapshot) Pod(key Key) *Pod { return Get[*Pod](s, Pods, key) }

// Node finds a node, or returns nil.
func (s *Snapshot) Node(name string) *Node { return Get[*Node](s, Nodes, Key{Name: name}) }

// Namespace finds a namespace, or returns nil.
func (s *Snapshot) Namespace(name string) *Namespace {
	return Get[*Namespace](s, Namespaces, Key{Name: name})
}

// EventsAbout lists the events about an object of this API kind, newest first. Incidental ones are left out.
func (s *Snapshot) EventsAbout(kind string, about Key) []*Event {
	events := slices.SortedFunc(linked[*Event](s, Events, eventLink(kind, about)), newestFirst)
	return slices.DeleteFunc(events, func(e *Event) bool { return e.Incidental })
}

// SlicesOf yields a Service's endpoint slices.
func (s *Snapshot) SlicesOf(service Key) iter.Seq[*EndpointSlice] {
	return linked[*EndpointSlice](s, EndpointSlices, service)
}

// JobsOf yields a CronJob's Jobs.
func (s *Snapshot) JobsOf(cronJob Key) iter.Seq[*Job] { return linked[*Job](s, Jobs, cronJob) }

// CRDFor finds the CRD of an API kind, or returns nil.
func (s *Snapshot) CRDFor(group, kind string) *CRD {
	for crd := range linked[*CRD](s, CRDs, Key{group, kind}) {
		return crd
	}
	return nil
}
