package rehearsal

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// allowance is one resource of a ResourceQuota. A pod uses it from its creation until it is gone, so also while it terminates.
type allowance struct {
	quota *cluster.Quota
	name  corev1.ResourceName
	// leaving is what the terminating pods will give back.
	left, leaving int64
}

// charge is what a real pod takes of an allowance, and what each of its successors does.
type charge struct {
	*allowance
	real, next int64
}

func (p *pod) charge(sign int64) {
	for _, c := range p.charges {
		amount := sign * c.next
		if p == &p.original {
			amount = sign * c.real
		}
		c.left -= amount
		if p.phase == terminating {
			c.leaving += amount
		}
	}
}

// quotas are those of one namespace.
type quotas struct {
	allowances []*allowance
	charges    map[chargeKey][]charge
}

type chargeKey struct {
	real, next cluster.Admission
	counted    bool
}

func (m *model) quotasOf(namespace string) *quotas {
	q := &quotas{charges: map[chargeKey][]charge{}}
	for record := range cluster.In[*cluster.Quota](m.Snapshot.Clues(), cluster.QuotaClues, namespace) {
		for _, name := range slices.Sorted(maps.Keys(record.Hard)) {
			q.allowances = append(q.allowances, &allowance{quota: record, name: name, left: amountOf(name, record.Hard[name]) - amountOf(name, record.Used[name])})
		}
	}
	return q
}

// chargesOf also gives a real pod's share back, since the quota has counted it and the model is about to.
// Quotas stop counting a pod that is overdue by its own grace period.
func (m *model) chargesOf(q *quotas, p, next *cluster.Pod) []charge {
	if len(q.allowances) == 0 {
		return nil
	}
	key := chargeKey{p.Admission(), next.Admission(), !p.Deleting() || m.Now.Before(p.Detail.Deletion.At.Add(p.Scheduling().Grace))}
	charges, known := q.charges[key]
	if !known {
		charges = q.chargesFor(key)
		q.charges[key] = charges
	}
	for _, c := range charges {
		c.left += c.real
	}
	return charges
}

func (q *quotas) chargesFor(key chargeKey) (charges []charge) {
	ofReal, ofNext := key.real.Usage(), key.next.Usage()
	for _, a := range q.allowances {
		c := charge{allowance: a}
		if key.counted && a.quota.Counts(key.real) {
			c.real = amountOf(a.name, ofReal[a.name])
		}
		if a.quota.Counts(key.next) {
			c.next = amountOf(a.name, ofNext[a.name])
		}
		if c.real+c.next > 0 {
			charges = append(charges, c)
		}
	}
	return charges
}

func amountOf(name corev1.ResourceName, q resource.Quantity) int64 {
	if strings.HasSuffix(string(name), string(corev1.ResourceCPU)) {
		return q.MilliValue()
	}
	return q.Value()
}

// refusingQuota returns a quota that has no room for one more pod like this one, or nil.
func (r *replica) refusingQuota() *cluster.Quota {
	for _, c := range r.charges {
		if c.next > max(c.left, 0) {
			return c.quota
		}
	}
	return nil
}
