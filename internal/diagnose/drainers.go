package diagnose

import (
	"slices"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

// drainer is how one drainer behaves.
type drainer struct {
	name finding.Drainer
	// recognise returns its mark on a node, or nil.
	recognise func(*drainCase) *mark
	// skips is true for the pods that it neither evicts nor waits for.
	skips func(*drainCase, *cluster.Pod) bool
	// optOut returns the pod's opt-out where this drainer honours one, or "".
	optOut func(*drainCase, *cluster.Pod) string
	// wave orders its pods. Later waves wait for earlier ones, and so block nothing yet.
	wave func(*cluster.Pod) int
	// tolerance is what lets a replacement land on a node that it is draining.
	tolerance cluster.Trait
	// comesBack is how long after it gave up a new attempt is still the same drain.
	comesBack time.Duration
	// skipAnnotation, on its Machine, makes it delete the node without a drain.
	skipAnnotation string
	// idleAdvice says why it might be doing nothing.
	idleAdvice string
}

// drainers are tried in order; the first that recognises a node names its drainer.
// Those that delete the node come first, since they override whatever else was draining it.
var drainers = []*drainer{
	{
		name: finding.MachineAPI, recognise: machineAPIMark, skips: machineAPISkips, tolerance: cluster.ToleratesCordon,
		skipAnnotation: "machine.openshift.io/exclude-node-draining",
		idleAdvice:     "The machine controller backs off for up to 17 minutes between attempts, and drains one control-plane node at a time. Read its log.",
	},
	{
		name: finding.ClusterAPI, recognise: clusterAPIMark, skips: clusterAPISkips, optOut: waitsForCompletion, tolerance: cluster.ToleratesCordon,
		skipAnnotation: "machine.cluster.x-k8s.io/exclude-node-draining",
		idleAdvice:     "Cluster API retries every 20 seconds. Read the Machine's Deleting condition, and check for a pause or a MachineDrainRule.",
	},
	{
		name: finding.Karpenter, recognise: karpenterMark, skips: karpenterSkips, optOut: doNotDisrupt, wave: karpenterWave, tolerance: cluster.ToleratesKarpenter,
		idleAdvice: "Karpenter retries within seconds. Check that it is running, and read its log.",
	},
	{
		name: finding.Autoscaler, recognise: autoscalerMark, skips: autoscalerSkips, optOut: notSafeToEvict, tolerance: cluster.ToleratesAutoscaler,
		comesBack:  30 * time.Minute,
		idleAdvice: "The autoscaler retries every 10 seconds while its taint is on. If it restarted in mid-drain the taint may be left over. Read its log.",
	},
	{
		name: finding.MCO, recognise: mcoMark, skips: kubectlSkips, tolerance: cluster.ToleratesCordon,
		idleAdvice: "The machine-config controller pauses for 1 minute between attempts, and for 5 once a drain is 10 minutes old. If it stays idle for longer, read that controller's log.",
	},
	{
		name: finding.NodeMaintenance, recognise: maintenanceMark, skips: kubectlSkips, tolerance: cluster.ToleratesCordon,
		idleAdvice: "The node maintenance operator retries every 5 seconds. Read the NodeMaintenance's status and the operator's log.",
	},
	{
		name: finding.SystemUpgrade, recognise: upgradeMark, skips: upgradeSkips, tolerance: cluster.ToleratesCordon,
		idleAdvice: "Read the log of the drain container in the upgrade's pod on this node.",
	},
	{
		name: finding.Kured, recognise: kuredMark, skips: kuredSkips, tolerance: cluster.ToleratesCordon,
		comesBack:  90 * time.Minute,
		idleAdvice: "Read the log of kured's pod on this node.",
	},
	{
		name: finding.AKS, recognise: aksMark, skips: kubectlSkips, tolerance: cluster.ToleratesCordon,
		idleAdvice: "AKS gives up after its drain timeout. Check the node pool's provisioning state, and start the upgrade again.",
	},
	{
		name: finding.AWSHandler, recognise: awsMark, skips: kubectlSkips, tolerance: cluster.ToleratesCordon,
		idleAdvice: "The termination handler gives up after 2 minutes, and only cordons in cordon-only mode. Read its log.",
	},
	{
		name: finding.Other, recognise: conditionMark, skips: kubectlSkips, tolerance: cluster.ToleratesCordon,
		idleAdvice: "Whoever began the drain has probably stopped. Run it again, or uncordon the node.",
	},
}

func drainerNamed(name finding.Drainer) *drainer {
	return drainers[slices.IndexFunc(drainers, func(d *drainer) bool { return d.name == name })]
}

func inDaemonSet(p *cluster.Pod) bool {
	kind, _ := p.Controller()
	return kind == "DaemonSet"
}

// skippedByKubectl is the filter of kubectl's library, with --ignore-daemonsets. It evicts finished pods of any owner.
func skippedByKubectl(p *cluster.Pod) bool {
	return p.Is(cluster.Mirror) || (inDaemonSet(p) && !p.Terminal())
}

func kubectlSkips(_ *drainCase, p *cluster.Pod) bool { return skippedByKubectl(p) }

func (c *drainCase) unreachable() bool { return c.node.Ready.Status == "Unknown" }

func (c *drainCase) pastDeadline(p *cluster.Pod, by time.Duration) bool {
	return p.Deleting() && history.Elapsed(p.Detail.Deletion.At, c.now) > by
}
