package diagnose

import (
	"strings"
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
	// idleAdvice says why it might be doing nothing.
	idleAdvice string
}

// drainers are tried in order; the first that recognises a node names its drainer.
// Those that delete the node come first, since they override whatever else was draining it.
var drainers = []*drainer{
	{
		name: finding.MachineAPI, recognise: machineAPIMark, skips: machineAPISkips, tolerance: cluster.ToleratesCordon,
		idleAdvice: "The machine controller backs off for up to 17 minutes between attempts, and drains one control-plane node at a time. Read its log.",
	},
	{
		name: finding.ClusterAPI, recognise: clusterAPIMark, skips: clusterAPISkips, optOut: waitsForCompletion, tolerance: cluster.ToleratesCordon,
		idleAdvice: "Cluster API retries every 20 seconds. Read the Machine's Deleting condition, and check for a pause or a MachineDrainRule.",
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
	otherDrainer,
}

var otherDrainer = &drainer{
	name: finding.Other, recognise: conditionMark, skips: kubectlSkips, tolerance: cluster.ToleratesCordon,
	idleAdvice: "Whoever began the drain has probably stopped. Run it again, or uncordon the node.",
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

// machineAPISkips leaves overdue pods on a dead node behind, as OpenShift has
// since 4.4, unless the Machine's failed attempts show that it is waiting for them.
func machineAPISkips(c *drainCase, p *cluster.Pod) bool {
	return skippedByKubectl(p) || (c.unreachable() && c.pastDeadline(p, time.Second) && !c.mark.failing)
}

const clusterAPIDrainLabel = "cluster.x-k8s.io/drain"

func clusterAPISkips(c *drainCase, p *cluster.Pod) bool {
	return skippedByKubectl(p) || strings.EqualFold(p.Labels().Get(clusterAPIDrainLabel), "skip") ||
		(p.Terminal() && waitsForCompletion(c, p) != "") || (c.unreachable() && c.pastDeadline(p, time.Second))
}

func waitsForCompletion(_ *drainCase, p *cluster.Pod) string {
	if !strings.EqualFold(p.Labels().Get(clusterAPIDrainLabel), "wait-completed") {
		return ""
	}
	return "label " + clusterAPIDrainLabel
}

func karpenterSkips(c *drainCase, p *cluster.Pod) bool {
	return p.Is(cluster.Mirror) || p.Terminal() || p.Is(cluster.ToleratesKarpenter) || c.pastDeadline(p, time.Minute)
}

func karpenterWave(p *cluster.Pod) int {
	wave := 0
	if p.Is(cluster.Critical) {
		wave += 2
	}
	if inDaemonSet(p) {
		wave++
	}
	return wave
}

// doNotDisrupt reads Karpenter's annotation, which is "true" or a time counted from the pod's start.
func doNotDisrupt(c *drainCase, p *cluster.Pod) string {
	protected, err := time.ParseDuration(p.DoNotDisrupt())
	if p.DoNotDisrupt() != "true" && (err != nil || history.Elapsed(p.Created(), c.now) >= protected) {
		return ""
	}
	return "annotation karpenter.sh/do-not-disrupt"
}

// autoscalerSkips leaves DaemonSet pods, which it evicts but does not wait for, and pods that finished by themselves.
func autoscalerSkips(_ *drainCase, p *cluster.Pod) bool {
	return p.Is(cluster.Mirror) || inDaemonSet(p) || (p.Terminal() && !p.Deleting())
}

func notSafeToEvict(_ *drainCase, p *cluster.Pod) string {
	if !p.Is(cluster.NotSafeToEvict) {
		return ""
	}
	return "annotation cluster-autoscaler.kubernetes.io/safe-to-evict"
}

// kuredSkips leaves replacements alone: kured lists the pods once, and reboots when those have gone.
func kuredSkips(c *drainCase, p *cluster.Pod) bool {
	listed := history.Latest(c.cordonedAt(), c.mark.start).Add(-watchLag)
	return skippedByKubectl(p) || (c.marks.Cordoned && p.Is(cluster.ToleratesCordon) && p.Created().After(listed))
}

func upgradeSkips(_ *drainCase, p *cluster.Pod) bool {
	return skippedByKubectl(p) || p.Labels().Has("upgrade.cattle.io/controller")
}
