package cluster

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	autoscalerTaint = "ToBeDeletedByClusterAutoscaler"
	karpenterTaint  = "karpenter.sh/disrupted"
	mcoPrefix       = "machineconfiguration.openshift.io/"
)

// Node is the record of a node.
type Node struct {
	Meta
	Labels                    Labels
	Ready                     Condition
	Kubelet, Runtime, OSImage string
	ProviderID                string
	// Marks is nil unless the node is cordoned or something hints at a drain.
	Marks                 *DrainMarks
	Ignored, OutOfService bool
}

// DrainMarks is what cordons and drainers leave on a node.
type DrainMarks struct {
	Cordoned bool
	// CordonedAt is the taint's time; without one, the latest that the cordon can have been. It may be zero.
	CordonedAt time.Time
	// CordonTainted is true where CordonedAt is the taint's, and so exact.
	CordonTainted bool
	// CordonedBy is the field manager that set it.
	CordonedBy string

	// MCORequest is the drain that the machine-config daemon asked for, and MCODone says that it was applied.
	MCORequest string
	MCODone    bool
	// MCOAskedBy and MCODoneBy are the latest that it can have been asked for and applied. They may be zero.
	MCOAskedBy, MCODoneBy time.Time
	MCOReason             string

	Autoscaler bool
	// AutoscalerSince is the value of its taint. It is zero where that does not parse.
	AutoscalerSince time.Time
	KuredRebooting  bool
	// AWSTaint is the key of the termination handler's taint.
	AWSTaint       string
	AKSQuarantined bool
	// MaintenanceTaint is the node maintenance operator's.
	MaintenanceTaint bool
	// DrainInProgress and Drained are set only while they are true.
	DrainInProgress, Drained Condition
}

// Cordoned reports whether the node is unschedulable.
func (n *Node) Cordoned() bool { return n.Marks != nil && n.Marks.Cordoned }

func (n *Node) troubled() bool { return n.Marks != nil }

func newNode(o *corev1.Node) Record {
	info := &o.Status.NodeInfo
	n := &Node{
		Meta:    newMeta(&o.ObjectMeta),
		Labels:  NewLabels(o.Labels),
		Ready:   nodeCondition(o, corev1.NodeReady),
		Kubelet: info.KubeletVersion, Runtime: info.ContainerRuntimeVersion, OSImage: info.OSImage,
		Ignored: ignored(&o.ObjectMeta), ProviderID: o.Spec.ProviderID,
	}
	if n.Ready.True() {
		n.Ready.Reason, n.Ready.Message = "", ""
	}
	for _, taint := range o.Spec.Taints {
		n.OutOfService = n.OutOfService || taint.Key == corev1.TaintNodeOutOfService
	}
	if marks := marksOf(o); marks != (DrainMarks{}) || n.Deleting() {
		n.Marks = new(marks)
	}
	return n
}

func marksOf(o *corev1.Node) DrainMarks {
	var m DrainMarks
	if o.Spec.Unschedulable {
		m.Cordoned = true
		m.CordonedBy, m.CordonedAt = managerOf(o, `"f:unschedulable"`)
		_, m.KuredRebooting = o.Annotations["weave.works/kured-reboot-in-progress"]
		m.AKSQuarantined = o.Labels["kubernetes.azure.com/upgrade-status"] == "Quarantined"
	}
	for i := range o.Spec.Taints {
		m.readTaint(&o.Spec.Taints[i])
	}
	if request := o.Annotations[mcoPrefix+"desiredDrain"]; strings.HasPrefix(request, "drain-") {
		m.MCORequest, m.MCOReason = request, clip(o.Annotations[mcoPrefix+"reason"])
		_, m.MCOAskedBy = managerOf(o, `"f:`+mcoPrefix+`desiredDrain"`)
		if m.MCODone = request == o.Annotations[mcoPrefix+"lastAppliedDrain"]; m.MCODone {
			_, m.MCODoneBy = managerOf(o, `"f:`+mcoPrefix+`lastAppliedDrain"`)
		}
	}
	if c := nodeCondition(o, "DrainInProgress"); c.True() {
		m.DrainInProgress = c
	}
	if c := nodeCondition(o, "Drained"); c.True() {
		m.Drained = c
	}
	return m
}

func (m *DrainMarks) readTaint(taint *corev1.Taint) {
	switch {
	case taint.Key == corev1.TaintNodeUnschedulable:
		if added := timeOf(taint.TimeAdded); m.Cordoned && !added.IsZero() {
			m.CordonedAt, m.CordonTainted = added, true
		}
	case taint.Key == autoscalerTaint:
		m.Autoscaler = true
		if seconds, err := strconv.ParseUint(taint.Value, 10, 32); err == nil {
			m.AutoscalerSince = fromUnix(uint32(seconds))
		}
	case taint.Key == "medik8s.io/drain":
		m.MaintenanceTaint = true
	case strings.HasPrefix(taint.Key, "aws-node-termination-handler/"):
		m.AWSTaint = taint.Key
	}
}

// managerOf finds who set a field. The time moves whenever that manager changes anything, so it is an upper bound.
func managerOf(o *corev1.Node, field string) (string, time.Time) {
	for _, entry := range o.ManagedFields {
		if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(field)) {
			return entry.Manager, timeOf(entry.Time)
		}
	}
	return "", time.Time{}
}

func nodeCondition(o *corev1.Node, conditionType corev1.NodeConditionType) Condition {
	for i := range o.Status.Conditions {
		if c := &o.Status.Conditions[i]; c.Type == conditionType {
			return Condition{string(c.Status), c.Reason, clip(c.Message), timeOf(&c.LastTransitionTime)}
		}
	}
	return Condition{}
}
