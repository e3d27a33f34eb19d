package placement

// Like the scheduler, Options looks at every node only in a small cluster. In a large one it stops
// at enoughOptions, or after smallCluster nodes if it has any.
const (
	smallCluster  = 100
	enoughOptions = 4
)

// Option is a node that takes a pod. If Preempts is true, it does so once its Victims are gone.
type Option struct {
	Node     *Node
	Preempts bool
}

// Options appends the places where a pod can go. They preempt only if it fits nowhere without.
// The hints are nodes that a sample of a large cluster should include.
func (c *Cluster) Options(found []Option, class *Class, hints []*Node) []Option {
	nodes := c.nodesIn(class.reach)
	freed, holds := c.freedSinceFailure(class)
	c.refusedByOthers = false
	switch {
	case holds && len(freed) == 0:
		return found
	case holds && len(freed) <= len(nodes):
		nodes = nil
		hints = freed
		c.refusedByOthers = class.failure.byOthers
	case len(nodes) <= smallCluster:
		hints = nil
	}
	if c.mayHaveRoom(class) {
		found = c.search(found, class, nodes, hints, false)
		// After a look at most nodes, a look at all costs little, and may save the next pod its own.
		if len(found) == 0 && !c.refusedByOthers && 2*len(nodes) > len(c.Nodes) {
			c.measureRoom()
		}
	}
	if len(found) == 0 && class.preempts && class.Priority > c.lowestPriority {
		c.victims = c.victims[:0]
		found = c.search(found, class, nodes, hints, true)
	}
	if len(found) == 0 {
		c.noteFailure(class)
	}
	return found
}

func (c *Cluster) search(found []Option, class *Class, nodes []int32, hints []*Node, preempting bool) []Option {
	c.searches++
	for _, n := range hints {
		if len(found) < smallCluster && c.isIn(class.reach, n) {
			found = c.try(found, class, n, preempting)
		}
	}
	if len(nodes) == 0 {
		return found
	}
	c.bounds = c.bounds[:0]
	for i := 0; i < len(class.spread) && !preempting; i++ {
		c.bounds = append(c.bounds, class.spread[i].bound())
	}
	at := c.cursor % len(nodes)
	for i := range nodes {
		if len(nodes) > smallCluster && (len(found) >= enoughOptions || (len(found) > 0 && i > smallCluster)) {
			break
		}
		c.cursor++
		at++
		if at == len(nodes) {
			at = 0
		}
		if c.isOutOfBounds(nodes[at]) {
			c.refusedByOthers = true
		} else {
			found = c.try(found, class, c.Nodes[nodes[at]], preempting)
		}
	}
	return found
}

// isOutOfBounds does not read the node, since a strict spread rules out nearly all of them.
func (c *Cluster) isOutOfBounds(id int32) bool {
	for i := range c.bounds {
		if c.bounds[i].excludes(int(id)) {
			return true
		}
	}
	return false
}

func (c *Cluster) try(found []Option, class *Class, n *Node, preempting bool) []Option {
	if n.triedIn == c.searches {
		return found
	}
	n.triedIn = c.searches
	switch {
	case !class.checkState(n).passes():
	case preempting:
		if c.mayPreempt(class, n) {
			return append(found, Option{Node: n, Preempts: true})
		}
	case class.lacks(n) != nil:
	case class.checkOthers(n).passes():
		return append(found, Option{Node: n})
	default:
		c.refusedByOthers = true
	}
	return found
}
