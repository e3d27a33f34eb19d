package cluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

const (
	csiPlugin = "kubernetes.io~csi"
	nfsPlugin = "kubernetes.io~nfs"
)

// Claim is the record of a PersistentVolumeClaim.
type Claim struct {
	Meta
	Volume string
}

func newClaim(o *corev1.PersistentVolumeClaim) Record {
	return &Claim{Meta: newMeta(&o.ObjectMeta), Volume: o.Spec.VolumeName}
}

// Volume is the record of a PersistentVolume.
type Volume struct {
	Meta
	Claim Key
	// Plugin is the kubelet's directory for it, where known. Driver and Handle are a CSI volume's.
	Plugin, Driver, Handle string
	Phase                  corev1.PersistentVolumePhase
	// PhaseSince is zero on servers that do not record it.
	PhaseSince time.Time
	Message    string
	// Reclaiming is true for a volume that is Released or Failed and whose policy is Delete.
	Reclaiming bool
}

func (v *Volume) troubled() bool { return v.Deleting() || v.Reclaiming }

func newVolume(o *corev1.PersistentVolume) Record {
	v := &Volume{
		Meta:       newMeta(&o.ObjectMeta),
		Phase:      o.Status.Phase,
		PhaseSince: timeOf(o.Status.LastPhaseTransitionTime),
		Message:    clip(o.Status.Message),
		Reclaiming: o.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete &&
			(o.Status.Phase == corev1.VolumeReleased || o.Status.Phase == corev1.VolumeFailed),
	}
	if ref := o.Spec.ClaimRef; ref != nil {
		v.Claim = Key{ref.Namespace, ref.Name}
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

// Attachment is the record of a VolumeAttachment.
type Attachment struct {
	Meta
	Node, Volume, Driver string
}

func (a *Attachment) link() Key { return Key{Name: a.Node} }

func newAttachment(o *storagev1.VolumeAttachment) Record {
	a := &Attachment{Meta: newMeta(&o.ObjectMeta), Node: o.Spec.NodeName, Driver: o.Spec.Attacher}
	if volume := o.Spec.Source.PersistentVolumeName; volume != nil {
		a.Volume = *volume
	}
	if failure := o.Status.DetachError; failure != nil {
		a.Meta = a.withProblem(failure.Message)
	}
	return a
}
