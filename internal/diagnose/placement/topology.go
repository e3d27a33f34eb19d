package placement

import "slices"

// topology numbers the values that nodes have for one label. Each value is a domain.
type topology struct {
	key     string
	domains map[string]int32
	// of is by node ID. Its last place is for the node that FitsOnCopy makes up.
	of []int32
	// shared is true if some domain has several nodes.
	shared bool
}

const noDomain = -1

func (c *Cluster) topologyOf(key string) *topology {
	if t := c.topologies[key]; t != nil {
		return t
	}
	t := &topology{key: key, domains: map[string]int32{}, of: make([]int32, len(c.Nodes)+1)}
	for _, n := range c.Nodes {
		t.place(n)
		if t.of[n.ID] == t.size() {
			t.domains[n.api.Labels[key]] = t.of[n.ID]
		} else if t.of[n.ID] != noDomain {
			t.shared = true
		}
	}
	c.topologies[key] = t
	return t
}

func (t *topology) size() int32 { return int32(len(t.domains)) } //nolint:gosec // A count of nodes.

// place finds a node's domain. One that no node had before gets the next number.
func (t *topology) place(n *Node) {
	value, has := n.api.Labels[t.key]
	domain, known := t.domains[value]
	switch {
	case !has:
		domain = noDomain
	case !known:
		domain = t.size()
	}
	t.of[n.ID] = domain
}

// counts has a number for each domain of a topology. With many domains, most of them empty, it keeps only those that are not 0.
type counts struct {
	dense []int32
	// sparse is sorted by domain.
	sparse []count
	// occupied is how many are not 0.
	occupied int
}

type count struct{ domain, sum int32 }

// dense is used for up to fewDomains, or once one domain in sparseShare is occupied.
const fewDomains, sparseShare = 128, 16

// at is 0 for noDomain.
func (c *counts) at(domain int32) int32 {
	if uint(domain) < uint(len(c.dense)) { //nolint:gosec // noDomain is meant to be out of range.
		return c.dense[domain]
	}
	return c.sparseAt(domain)
}

func (c *counts) sparseAt(domain int32) int32 {
	if i, found := c.find(domain); found {
		return c.sparse[i].sum
	}
	return 0
}

func (c *counts) clear() {
	clear(c.dense)
	c.sparse = c.sparse[:0]
	c.occupied = 0
}

func (c *counts) find(domain int32) (int, bool) {
	return slices.BinarySearchFunc(c.sparse, domain, func(have count, domain int32) int { return int(have.domain - domain) })
}

// add changes the count of a node's domain by 1 or -1, and returns the new count. It ignores a node that is in none.
func (c *counts) add(t *topology, n *Node, sign int32) int32 {
	domain := t.of[n.ID]
	if domain == noDomain {
		return 0
	}
	sum := c.at(domain) + sign
	if c.dense == nil && (t.size() <= fewDomains || c.occupied*sparseShare > len(t.domains)) {
		c.dense = make([]int32, t.size())
		for _, have := range c.sparse {
			c.dense[have.domain] = have.sum
		}
		c.sparse = nil
	}
	switch i, found := c.find(domain); {
	case c.dense != nil:
		c.dense[domain] = sum
	case sum == 0:
		c.sparse = slices.Delete(c.sparse, i, i+1)
	case found:
		c.sparse[i].sum = sum
	default:
		c.sparse = slices.Insert(c.sparse, i, count{domain, sum})
	}
	if sum == 0 || sum == sign {
		c.occupied += int(sign)
	}
	return sum
}
