package cluster

import (
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

const (
	csiPlugin = "kubernetes.io~csi"
	nfsPlugin = "kubernetes.io~nfs"
)

// PVC is the record of a PersistentVolumeClaim.
type PVC struct {
	Meta
	PV string
	// OneNode is true if only one node can use it at a time. It is set only with NeedPlacement.
	OneNode bool
}

func newPVC(o *corev1.PersistentVolumeClaim) Record {
	return &PVC{Meta: newMeta(&o.ObjectMeta), PV: o.Spec.VolumeName}
}

// PV is the record of a PersistentVolume.
type PV struct {
	Meta
	PVC Key
	// Plugin is the kubelet's directory for it, where known. Driver and Handle are a CSI volume's.
	Plugin, Driver, Handle string
	Phase                  corev1.PersistentVolumePhase
	// PhaseSince is zero on servers that do not record it.
	PhaseSince time.Time
	Message    string
	// Reclaiming is true for a volume that is Released or Failed and whose policy is Delete.
	Reclaiming bool
	// Retained is true if its policy keeps the data when its PVC is deleted.
	Retained bool
	// Hostname is the only node that can reach the volume. It is kept only for a PV that is going away.
	Hostname string

	topology unique.Handle[Topology]
}

func (v *PV) needsDiagnosis() bool { return v.Deleting() || v.Reclaiming }

func newPV(o *corev1.PersistentVolume) Record {
	v := &PV{
		Meta:       newMeta(&o.ObjectMeta),
		topology:   topologyOf(o),
		Phase:      o.Status.Phase,
		PhaseSince: timeOf(o.Status.LastPhaseTransitionTime),
		Message:    clip(o.Status.Message),
		Retained:   o.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain,
		Reclaiming: o.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete &&
			(o.Status.Phase == corev1.VolumeReleased || o.Status.Phase == corev1.VolumeFailed),
	}
	if ref := o.Spec.ClaimRef; ref != nil {
		v.PVC = Key{ref.Namespace, ref.Name}
	}
	if v.needsDiagnosis() {
		v.Hostname = hostnameOf(o.Spec.NodeAffinity)
	}
	switch {
	case o.Spec.CSI != nil:
		v.Plugin, v.Driver, v.Handle = csiPlugin, o.Spec.CSI.Driver, o.Spec.CSI.VolumeHandle
	case o.Spec.NFS != nil:
		v.Plugin = nfsPlugin
	case o.Spec.Local != nil:
		v.Plugin = "kubernetes.io~local-volume"
	}
	return v
}

func hostnameOf(affinity *corev1.VolumeNodeAffinity) string {
	if affinity == nil || affinity.Required == nil || len(affinity.Required.NodeSelectorTerms) != 1 {
		return ""
	}
	for _, e := range affinity.Required.NodeSelectorTerms[0].MatchExpressions {
		if e.Key == corev1.LabelHostname && e.Operator == corev1.NodeSelectorOpIn && len(e.Values) == 1 {
			return e.Values[0]
		}
	}
	return ""
}

// VolumeAttachment is the record of a VolumeAttachment.
type VolumeAttachment struct {
	Meta
	Node, PV, Driver string
	// AttachError is set only while the volume is not attached.
	AttachError string
}

func (a *VolumeAttachment) link() Key { return Key{Name: a.Node} }

func newVolumeAttachment(o *storagev1.VolumeAttachment) Record {
	a := &VolumeAttachment{Meta: newMeta(&o.ObjectMeta), Node: o.Spec.NodeName, Driver: o.Spec.Attacher}
	if volume := o.Spec.Source.PersistentVolumeName; volume != nil {
		a.PV = *volume
	}
	if failure := o.Status.AttachError; failure != nil && !o.Status.Attached {
		a.AttachError = clip(failure.Message)
	}
	if failure := o.Status.DetachError; failure != nil {
		a.Meta = a.withProblem(failure.Message)
	}
	return a
}

// CSINode is the record of a CSINode as a clue. It has its node's name.
type CSINode struct {
	Meta
	// Drivers are those that are registered with the kubelet.
	Drivers []string
	// Limits are the most volumes that a driver can attach to the node, for the drivers that say so.
	Limits map[string]int32
}

func newCSINode(o *storagev1.CSINode) Record {
	n := &CSINode{Meta: newMeta(&o.ObjectMeta)}
	for _, driver := range o.Spec.Drivers {
		n.Drivers = append(n.Drivers, driver.Name)
		if driver.Allocatable == nil || driver.Allocatable.Count == nil {
			continue
		}
		if n.Limits == nil {
			n.Limits = map[string]int32{}
		}
		n.Limits[driver.Name] = *driver.Allocatable.Count
	}
	return n
}
