package placement

import "slices"

// This file puts pods on nodes and takes them off, so that every count follows.

// Move puts a pod on a node, or with nil takes it off. It checks nothing.
func (c *Cluster) Move(p *Pod, to *Node, terminating bool) {
	if p.Node == to {
		p.setTerminating(terminating)
	} else {
		c.relocate(p, to, terminating)
	}
	for _, t := range p.Class.countedBy {
		c.change(&t.watched)
	}
	for _, t := range p.Class.antiAffinity {
		c.change(&t.watched)
	}
	for _, d := range p.Class.disks {
		c.change(&d.watched)
	}
}

// Clear takes every pod off its node. If most are to move, that is quicker than a Move of each.
func (c *Cluster) Clear() {
	for _, n := range c.Nodes {
		for _, p := range n.Pods {
			p.Node = nil
		}
		n.Pods = n.Pods[:0]
		n.workloads = n.workloads[:0]
		n.ranked = n.ranked[:0]
		n.ports = n.ports[:0]
		n.Volumes = 0
		clear(n.used)
		clear(n.attached)
	}
	for _, t := range c.tallies {
		t.matching.clear()
		t.owners.clear()
		if t.evenness != nil {
			clear(t.evenness.having)
		}
	}
	for _, d := range c.disks {
		clear(d.users)
	}
	c.Restart()
}

func (c *Cluster) relocate(p *Pod, to *Node, terminating bool) {
	if from := p.Node; from != nil {
		from.link(p, -1)
		from.remove(p)
		c.free(from)
	}
	p.Node = to
	p.Terminating = terminating
	if to != nil {
		to.add(p)
		to.link(p, 1)
	}
}

// setTerminating leaves a pod in all counts but those of the topology spreads.
func (p *Pod) setTerminating(terminating bool) {
	if p.Node == nil {
		p.Terminating = terminating
		return
	}
	p.countInSpreads(-1)
	p.Terminating = terminating
	p.countInSpreads(1)
	p.Node.workloads[p.place] = p.activeWorkload()
}

func (p *Pod) countInSpreads(sign int32) {
	for _, t := range p.Class.countedBy {
		if t.evenness != nil {
			t.count(p, p.Node, sign)
		}
	}
}

func (p *Pod) activeWorkload() int32 {
	if p.Terminating {
		return noWorkload
	}
	return p.Workload
}

func (n *Node) add(p *Pod) {
	p.place = int32(len(n.Pods)) //nolint:gosec // A count of pods.
	n.Pods = append(n.Pods, p)
	n.workloads = append(n.workloads, p.activeWorkload())
	n.addRanked(p)
	n.use(p.Class, 1)
}

func (n *Node) remove(p *Pod) {
	last := len(n.Pods) - 1
	n.swap(int(p.place), last)
	n.Pods = n.Pods[:last]
	n.workloads = n.workloads[:last]
	n.removeRanked(p)
	n.use(p.Class, -1)
}

func (n *Node) swap(i, j int) {
	a, b := n.Pods[i], n.Pods[j]
	n.Pods[i], n.Pods[j] = b, a
	a.place, b.place = int32(j), int32(i) //nolint:gosec // A count of pods.
	n.workloads[i], n.workloads[j] = n.workloads[j], n.workloads[i]
}

func (n *Node) use(class *Class, sign int) {
	for _, r := range class.requests {
		n.used[r.resource] += int64(sign) * r.amount
	}
	n.Volumes += sign * class.Volumes
}

// link adds a pod to all that checkOthers reads, or with -1 takes it out.
func (n *Node) link(p *Pod, sign int32) {
	class := p.Class
	for _, t := range class.countedBy {
		t.count(p, n, sign)
	}
	for _, t := range class.antiAffinity {
		t.owners.add(t.topology, n, sign)
	}
	for _, d := range class.disks {
		d.count(n, sign)
	}
	for _, port := range class.ports {
		if sign > 0 {
			n.ports = append(n.ports, port)
		} else {
			i := slices.Index(n.ports, port)
			n.ports = slices.Delete(n.ports, i, i+1)
		}
	}
}
