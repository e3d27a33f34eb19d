package cluster

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A clue is an object that only makes an explanation more exact, such as the Deployment behind a finalizer.
// Clues never change a root, and never make something stuck. So they are not watched, a kind that cannot be read is no gap,
// and they are kept in a snapshot of their own, which is read only while something overdue needs it.

// The kinds of clue. They are not among Kinds, and are other values than the same resources have there.
var (
	DeploymentClues         = clueKind("apps", "deployments", "Deployment", true, protoDecoder(newDeployment))
	StatefulSetClues        = clueKind("apps", "statefulsets", "StatefulSet", true, protoDecoder(newStatefulSet))
	DaemonSetClues          = clueKind("apps", "daemonsets", "DaemonSet", true, protoDecoder(newDaemonSetWorkload))
	ServiceClues            = clueKind("", "services", "Service", true, protoDecoder(newServiceSelector))
	RoleClues               = clueKind(rbacGroup, "roles", "Role", true, protoDecoder(newRole))
	ClusterRoleClues        = clueKind(rbacGroup, "clusterroles", "ClusterRole", false, protoDecoder(newClusterRole))
	RoleBindingClues        = clueKind(rbacGroup, "rolebindings", "RoleBinding", true, protoDecoder(newRoleBinding))
	ClusterRoleBindingClues = clueKind(rbacGroup, "clusterrolebindings", "ClusterRoleBinding", false, protoDecoder(newClusterRoleBinding))
	CSINodeClues            = clueKind("storage.k8s.io", "csinodes", "CSINode", false, protoDecoder(newCSINode))
	SnapshotContentClues    = clueKind("snapshot.storage.k8s.io", "volumesnapshotcontents", "VolumeSnapshotContent", false, jsonDecoder(newSnapshotContent))
	ServiceAccountClues     = nameClueKind("", "serviceaccounts", "ServiceAccount", true)
	PriorityClassClues      = nameClueKind("scheduling.k8s.io", "priorityclasses", "PriorityClass", false)
)

const rbacGroup = "rbac.authorization.k8s.io"

// WorkloadClues are the kinds whose records are Workloads.
var WorkloadClues = []*Kind{DeploymentClues, StatefulSetClues, DaemonSetClues}

// ClueKinds lists the kinds of clue.
var ClueKinds = []*Kind{
	DeploymentClues, StatefulSetClues, DaemonSetClues, ServiceClues,
	RoleClues, ClusterRoleClues, RoleBindingClues, ClusterRoleBindingClues, CSINodeClues, SnapshotContentClues,
	PolicyClues, PolicyBindingClues, HPAClues, QuotaClues, LimitRangeClues, JobClues, VirtualMachineClues, ServiceAccountClues, PriorityClassClues,
}

func clueKind(group, plural, name string, namespaced bool, d decoder) *Kind {
	return &Kind{Name: name, Group: group, Plural: plural, Versions: v1, Namespaced: namespaced, decoder: d}
}

// nameClueKind is for objects of which it matters only that they exist.
func nameClueKind(group, plural, name string, namespaced bool) *Kind {
	kind := clueKind(group, plural, name, namespaced, protoDecoder(func(o *metav1.PartialObjectMetadata) Record {
		return &Object{Meta: Meta{Key: Key{o.Namespace, o.Name}}}
	}))
	kind.MetadataOnly = true
	return kind
}

// ClueKind finds one of ClueKinds by its group and the API's name for it. It returns nil for any other.
func ClueKind(group, name string) *Kind {
	for _, k := range ClueKinds {
		if k.Group == group && k.Name == name {
			return k
		}
	}
	return nil
}

// ClueRequest says which clues to read. The zero value asks for none.
type ClueRequest struct {
	// Kinds are some of ClueKinds.
	Kinds []*Kind
	// Pods are read whole, for the field managers that a list of pods drops.
	Pods []Key
	// EventsAbout name the objects, of any kind, whose events are read. Owners are read whole, for their status.
	EventsAbout []Key
	Owners      []ClueObject
	// Reasons name what the clues are for, such as a finalizer. A new one is worth a new reading.
	Reasons []string
}

// ClueObject names one object.
type ClueObject struct {
	Kind *Kind
	Key
}

// IsEmpty reports whether it asks for nothing.
func (r ClueRequest) IsEmpty() bool { return len(r.Kinds)+len(r.EventsAbout)+len(r.Owners) == 0 }

var noClues = &Snapshot{}

// Clues is the snapshot of ClueKinds, with their coverage. It never changes, and is empty if none was read.
func (s *Snapshot) Clues() *Snapshot {
	if s.clues == nil {
		return noClues
	}
	return s.clues
}

// SetClues replaces the clues. Nil frees them.
func (s *Store) SetClues(clues *Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.snapshot.clues != clues {
		s.snapshot.clues, s.copied = clues, nil
	}
}
