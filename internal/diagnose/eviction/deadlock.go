package eviction

import (
	"fmt"
	"slices"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

// homeless finds the first pod that a PDB waits for and that only a closed node would take. Both results may be nil.
func (c *Checker) homeless(pdb *cluster.PDB) (*cluster.Pod, *home) {
	if p := c.firstsUnder(pdb).homeless; p != nil {
		return p, c.homeOf(p)
	}
	return nil, nil
}

// AwaitedNodes names the closed nodes of which any would take the pod that the PDB waits for. It is empty if the pod is tied to one, or waits for something else.
func (r *Refusal) AwaitedNodes() string {
	if _, h := r.checker.homeless(r.PDBs[0]); h != nil && !h.tied {
		return h.names()
	}
	return ""
}

// isDeadlocked is true if the PDB cannot allow an eviction without pods whose only nodes wait for such pods themselves.
func (c *Checker) isDeadlocked(pdb *cluster.PDB) bool {
	possible := pdb.Expected
	for _, p := range c.PodsUnder(pdb).Unhealthy {
		if h := c.homeOf(p); h != nil && c.allWait(h) && (h.tied || !c.getsNewNode(p)) {
			possible--
		}
	}
	return possible < pdb.Expected && possible <= pdb.Desired
}

// allWait is true if none of the nodes will finish its drain and come back.
func (c *Checker) allWait(h *home) bool {
	return !slices.ContainsFunc(h.nodes, func(node *cluster.Node) bool { return !c.waitsForHomeless(node) })
}

func (c *Checker) waitsForHomeless(node *cluster.Node) bool {
	waits, known := c.waitingNodes[node]
	if known {
		return waits
	}
	for p := range cluster.OnNode[*cluster.Pod](c.snap, cluster.Pods, node.Name) {
		if pdbs := c.refusingPDBs(p); len(pdbs) == 1 && !waits {
			_, h := c.homeless(pdbs[0])
			waits = h != nil
		}
	}
	c.waitingNodes[node] = waits
	return waits
}

// getsNewNode is true if an autoscaler says that it adds a node for the pod, or if a node has joined since and is still starting.
func (c *Checker) getsNewNode(p *cluster.Pod) bool {
	if e := c.lastEvent(p); e != nil && (e.Reason == cluster.TriggeredScaleUp || e.Reason == cluster.Nominated) {
		return true
	}
	for node := range cluster.All[*cluster.Node](c.snap, cluster.Nodes) {
		if node.Created.After(p.Created()) && !node.Ready.True() {
			return true
		}
	}
	return false
}

func (h *home) names() string {
	names := make([]string, len(h.nodes))
	for i, node := range h.nodes {
		names[i] = node.Name
	}
	return advice.List(names)
}

// describeHome says where a pod could run that the PDB waits for, as whole sentences.
func (r *Refusal) describeHome(p *cluster.Pod, h *home) string {
	why := ""
	switch {
	case h.localPV:
		why = ", since it has a local volume there"
	case h.tied:
		why = ", since it is pinned to that node"
	}
	if len(h.nodes) == 1 && h.nodes[0].Name == r.Pod.Node() {
		return fmt.Sprintf("Pod %s is Pending, and can run only on this node%s. So the drain waits for itself.", p.Key(), why)
	}
	text := fmt.Sprintf("Pod %s is Pending, and can run only on a node that is cordoned or being drained: %s%s.", p.Key(), h.names(), why)
	if r.checker.allWait(h) {
		text += " Each of those waits for a Pending pod too, so the drains wait for each other."
	}
	return text
}

// offerHome gives the ways to a node for the pod, and returns the smallest.
func (r *Refusal) offerHome(b *advice.Builder, p *cluster.Pod, h *home) finding.Step {
	// Another node is better, since this one's drain can then go on.
	node := h.nodes[max(slices.IndexFunc(h.nodes, func(n *cluster.Node) bool { return n.Name != r.Pod.Node() }), 0)]
	r.checker.basedOnHome(b, p, h)
	var first finding.Step
	if !h.tied {
		first = b.SafeStep(fmt.Sprintf("Add a node like %s, with the same labels and in the same zone. Pod %s then starts there, and the drain goes on.", node.Name, p.Key()), "")
	}
	if node.Cordoned() && !node.Deleting() {
		text := fmt.Sprintf("Stop the drain of node %s and uncordon it, so that pod %s can start. Then drain one node at a time.", node.Name, p.Key())
		switch {
		case !r.checker.waitsForHomeless(node):
			text = fmt.Sprintf("Let the maintenance of node %s finish. If nobody needs its cordon any more, uncordon it, so that pod %s can start.", node.Name, p.Key())
		case node.Name == r.Pod.Node():
			text = fmt.Sprintf("Stop the drain and uncordon this node, so that pod %s can start. Another drain will block in the same way until that pod can run elsewhere.", p.Key())
		}
		if uncordon := b.DisruptiveStep(text, advice.KubectlOn("uncordon", "node", node.Key)); h.tied {
			first = uncordon
		}
	}
	// An operator decides itself where its pods run.
	operated := r.checker.catalog.OperatorOf(r.PDBs[0]) != nil || r.downStandby() == p
	if !h.tied || (first.Text != "" && (operated || !r.checker.waitsForHomeless(node))) {
		return first
	}
	move := b.DisruptiveStep(fmt.Sprintf("Move pod %s to another node. If it has data on node %s, use the application's own way to move or rebuild a member.", p.Key(), node.Name), "")
	if pdb := r.PDBs[0]; !operated {
		b.DisruptiveStep("Or, if its owner agrees to have both pods down until the node is back, let the PDB allow that. This can lose quorum.", Relax(pdb, pdb.Healthy-1))
	}
	if first.Text == "" {
		return move
	}
	return first
}

func (c *Checker) basedOnHome(b *advice.Builder, p *cluster.Pod, h *home) {
	for _, node := range advice.FirstN(h.nodes) {
		b.BasedOn(cluster.Nodes, node.Key)
	}
	for name := range p.PVCs() {
		if pvc := cluster.Get[*cluster.PVC](c.snap, cluster.PVCs, cluster.Key{Namespace: p.Namespace(), Name: name}); pvc != nil {
			b.BasedOn(cluster.PVCs, pvc.Key)
			b.BasedOn(cluster.PVs, cluster.Key{Name: pvc.PV})
		}
	}
}
