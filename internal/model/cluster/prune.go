package cluster

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
)

// Pods and nodes are most of what is ever decoded, and their records need little of them.
// These fields are cut from the protobuf first, which saves most of the time and the garbage.
var (
	neverReadOfPod = []string{
		"ObjectMeta.ManagedFields", "ObjectMeta.GenerateName",
		"Spec.EphemeralContainers", "Spec.ImagePullSecrets",
		"Spec.DNSPolicy",
		"Spec.Volumes.VolumeSource.Projected.Sources",
		"Status.HostIP", "Status.HostIPs", "Status.PodIP", "Status.PodIPs", "Status.QOSClass",
		"Status.ContainerStatuses.Image", "Status.ContainerStatuses.ImageID", "Status.ContainerStatuses.ContainerID",
		"Status.ContainerStatuses.VolumeMounts", "Status.ContainerStatuses.User",
		"Status.ContainerStatuses.Resources", "Status.ContainerStatuses.AllocatedResources",
	}
	onlyForPlacement = []string{
		"Spec.Containers", "Spec.InitContainers", "Spec.Affinity", "Spec.NodeSelector", "Spec.TopologySpreadConstraints", "Spec.SchedulerName",
		"Spec.SecurityContext", "Spec.ServiceAccountName", "Spec.DeprecatedServiceAccount",
	}
	unreadOfPod        = fieldsOf[corev1.Pod](slices.Concat(neverReadOfPod, onlyForPlacement)...)
	neverReadOfNode    = []string{"Status.Images", "Status.Capacity", "Status.Addresses", "Status.VolumesInUse", "Status.VolumesAttached"}
	unreadOfNode       = fieldsOf[corev1.Node](append(neverReadOfNode, "Status.Allocatable")...)
	unreadOfPlacedNode = fieldsOf[corev1.Node](neverReadOfNode...)
)

// fieldTree says, by field number, what to cut from a message. Nil cuts nothing from a field, and an empty tree all of it.
type fieldTree []fieldTree

// fieldsOf takes paths of Go field names. It panics on one that the type lacks.
func fieldsOf[T any](paths ...string) fieldTree {
	var tree fieldTree
	for _, path := range paths {
		tree = tree.with(reflect.TypeFor[T](), strings.Split(path, "."))
	}
	return tree
}

func (t fieldTree) with(message reflect.Type, path []string) fieldTree {
	if len(path) == 0 {
		return fieldTree{}
	}
	if message.Kind() != reflect.Struct {
		message = message.Elem()
	}
	field, _ := message.FieldByName(path[0])
	_, tag, _ := strings.Cut(field.Tag.Get("protobuf"), ",")
	tag, _, _ = strings.Cut(tag, ",")
	number, err := strconv.Atoi(tag)
	if err != nil {
		panic(message.Name() + " has no protobuf field " + path[0])
	}
	t = append(t, make(fieldTree, max(0, number+1-len(t)))...)
	t[number] = t[number].with(field.Type, path[1:])
	return t
}

// prune appends to out what is left of a message. From where that is malformed it is copied, for Unmarshal to refuse.
func (t fieldTree) prune(out, message []byte) []byte {
	// The fields from kept to at are copied together.
	kept := 0
	for at := 0; at < len(message); {
		number, wireType, tagSize := protowire.ConsumeTag(message[at:])
		if tagSize < 0 {
			break
		}
		value := at + tagSize
		var inner []byte
		var size int
		if wireType == protowire.BytesType {
			inner, size = protowire.ConsumeBytes(message[value:])
		} else {
			size = protowire.ConsumeFieldValue(number, wireType, message[value:])
		}
		if size < 0 {
			break
		}
		switch {
		case int(number) >= len(t) || t[number] == nil || wireType != protowire.BytesType:
		case len(t[number]) > 0:
			out = t[number].pruneField(append(out, message[kept:value]...), inner)
			kept = value + size
		default:
			out = append(out, message[kept:at]...)
			kept = value + size
		}
		at = value + size
	}
	return append(out, message[kept:]...)
}

// pruneField appends a pruned message after its size, which is known only afterwards.
func (t fieldTree) pruneField(out, message []byte) []byte {
	// Most sizes take one byte.
	start := len(out)
	out = t.prune(append(out, 0), message)
	var room [binary.MaxVarintLen64]byte
	return slices.Replace(out, start, start+1, protowire.AppendVarint(room[:0], uint64(len(out[start+1:])))...)
}

// prunedDecoder is protoDecoder for a kind that is worth the trouble. It decodes every
// message into the same few objects, which reset must empty; shrink must keep nothing that reset reuses.
func prunedDecoder[T any, P message[T]](shrink func(P) Record, unread fieldTree, reset func(P)) decoder {
	type scratch struct {
		object T
		pruned []byte
	}
	pool := sync.Pool{New: func() any { return new(scratch) }}
	d := protoDecoder(shrink)
	whole := d.proto
	d.proto = func(data []byte) (Item, error) {
		s, _ := pool.Get().(*scratch)
		defer pool.Put(s)
		o := P(&s.object)
		reset(o)
		s.pruned = unread.prune(s.pruned[:0], data)
		if err := o.Unmarshal(s.pruned); err != nil {
			return Item{}, err
		}
		record := shrink(o)
		if pod, ok := record.(*Pod); ok && pod.needsWhole() {
			return whole(data)
		}
		return itemOf(o, record), nil
	}
	return d
}

func resetPod(o *corev1.Pod) {
	labels, annotations, owners := o.Labels, o.Annotations, o.OwnerReferences
	clear(labels)
	clear(annotations)
	*o = corev1.Pod{
		Spec:   corev1.PodSpec{Volumes: o.Spec.Volumes[:0], Tolerations: o.Spec.Tolerations[:0]},
		Status: corev1.PodStatus{Conditions: o.Status.Conditions[:0], ContainerStatuses: o.Status.ContainerStatuses[:0]},
	}
	o.Labels, o.Annotations, o.OwnerReferences = labels, annotations, owners[:0]
}
