package cluster

import (
	"strconv"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// Topology says from which nodes a PV can be used. The PVs of one zone or node share one.
type Topology struct {
	// Labels are the PV's own, in which older PVs have their zone.
	Labels Labels
	// Driver is the CSI driver whose limit it counts against, or "".
	Driver   string
	affinity string
}

// ZoneLabels are the labels that the scheduler compares between a PV and a node.
var ZoneLabels = []string{corev1.LabelFailureDomainBetaRegion, corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyRegion, corev1.LabelTopologyZone}

func topologyOf(o *corev1.PersistentVolume) unique.Handle[Topology] {
	t := Topology{Labels: selectLabels(o.Labels, ZoneLabels), Driver: attachingDriver(&o.Spec.PersistentVolumeSource)}
	if a := o.Spec.NodeAffinity; a != nil && a.Required != nil {
		data, _ := a.Required.Marshal() // A selector always encodes.
		t.affinity = string(data)
	}
	return unique.Make(t)
}

// Topology says from which nodes the PV can be used.
func (v *PV) Topology() Topology { return v.topology.Value() }

// Affinity is the PV's node affinity, or nil.
func (t Topology) Affinity() *corev1.NodeSelector {
	if t.affinity == "" {
		return nil
	}
	selector := &corev1.NodeSelector{}
	_ = selector.Unmarshal([]byte(t.affinity)) // It was encoded here.
	return selector
}

// ID is the same for PVs with the same affinity and labels. Several can be joined.
func (t Topology) ID() string { return strconv.Quote(t.affinity) + strconv.Quote(string(t.Labels)) }

// attachingDriver also knows the drivers that have taken over the volume types that were built in.
func attachingDriver(v *corev1.PersistentVolumeSource) string {
	switch {
	case v.CSI != nil:
		return v.CSI.Driver
	case v.AWSElasticBlockStore != nil:
		return "ebs.csi.aws.com"
	case v.GCEPersistentDisk != nil:
		return "pd.csi.storage.gke.io"
	case v.AzureDisk != nil:
		return "disk.csi.azure.com"
	case v.Cinder != nil:
		return "cinder.csi.openstack.org"
	case v.VsphereVolume != nil:
		return "csi.vsphere.vmware.com"
	}
	return ""
}
