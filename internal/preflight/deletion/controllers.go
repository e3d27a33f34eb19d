package deletion

import (
	"slices"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/ownership"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

// diskFinalizer stands for whoever deletes a CSI volume's disk. Older provisioners do that without it.
const diskFinalizer = "external-provisioner.volume.kubernetes.io/finalizer"

// cleanupsOf lists, as finalizers, the work that controllers have to do once an object is deleted.
func (f *forecast) cleanupsOf(o *object) []string {
	names := o.Finalizers
	if o.is(cluster.PVs) && !slices.Contains(names, diskFinalizer) {
		pv := cluster.Get[*cluster.PV](f.Snapshot, cluster.PVs, o.Key)
		if pv != nil && pv.Driver != "" && !pv.Retained {
			names = append(slices.Clone(names), diskFinalizer)
		}
	}
	if o.is(cluster.Namespaces) && f.Snapshot.Namespace(o.Name) != nil {
		names = slices.Concat(names, f.Snapshot.Namespace(o.Name).OtherFinalizers)
	}
	return names
}

// finalizersOf is cleanupsOf without what an earlier step has removed.
func (t *trial) finalizersOf(o *object) []string {
	names := t.cleanupsOf(o)
	if t.within.keeps(o) {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return t.keepingRemoves(o, name) })
	}
	return names
}

// held is the objects whose finalizers have one trouble.
type held struct {
	finalizers []string
	// inside are in the set, and outside are not.
	inside, outside []*object
	// why is a whole sentence about the controller.
	why string
}

func (h *held) add(finalizer string, o *object, inside bool) {
	if !slices.Contains(h.finalizers, finalizer) {
		h.finalizers = append(h.finalizers, finalizer)
	}
	if inside {
		h.inside = append(h.inside, o)
	} else {
		h.outside = append(h.outside, o)
	}
}

func (h *held) summary() string {
	subject := "Finalizer " + h.finalizers[0] + " is on "
	if len(h.finalizers) > 1 {
		subject = "Finalizers " + advice.List(h.finalizers) + " are on "
	}
	if slices.Equal(h.finalizers, []string{diskFinalizer}) {
		// The PVs need not have it.
		subject = "A CSI provisioner has to delete the disks of "
	}
	words := []string{subject + describe(slices.Concat(h.inside, h.outside)) + ".", h.why}
	if len(h.outside) > 0 {
		words = append(words, "Nobody could then delete what is not a part of this deletion: "+describe(h.outside)+".")
	}
	return strings.Join(words, " ")
}

// controllerCheck asks the model of controllers about each finalizer.
type controllerCheck struct {
	*trial
	held map[*trouble]*held
}

func (t *trial) checkControllers() {
	c := controllerCheck{t, map[*trouble]*held{}}
	for _, m := range t.members {
		for _, name := range t.finalizersOf(m.object) {
			c.checkState(m, name)
			c.checkLoss(m.object, name)
		}
	}
	if slices.ContainsFunc(t.members, func(m *member) bool { return mayServeController(m.object) }) {
		for _, o := range t.all {
			if t.has(o) || t.within.gone[o] {
				continue
			}
			for _, name := range t.finalizersOf(o) {
				c.checkLoss(o, name)
			}
		}
	}
	for r, h := range c.held {
		r.Summary = h.summary()
		r.Race = r.Cause == finding.ControllerDeletedFirst && len(h.inside) > 0
		if r.Race {
			r.Summary += " It is a race: the deletion finishes only if the controller is done before it stops."
		}
	}
}

// mayServeController reports whether some controller may need an object of this kind.
func mayServeController(o *object) bool {
	return cluster.ClueKind(o.kind.Group, o.kind.Name) != nil || o.is(cluster.Pods) || o.is(cluster.CRDs) || o.is(cluster.Namespaces)
}

func (c controllerCheck) hold(cause finding.Cause, thing, finalizer string, o *object, why func() string) (found *trouble, isNew bool) {
	r, isNew := c.trouble(cause, thing, finding.NewRoot(finding.RootFinalizer, "", finalizer))
	if isNew {
		c.held[r] = &held{why: why()}
	}
	c.held[r].add(finalizer, o, c.has(o))
	return r, isNew
}

// checkState finds a finalizer that nothing would remove, even if its controller lost nothing.
func (c controllerCheck) checkState(m *member, name string) {
	if m.stuck {
		return
	}
	if entry := c.Catalog.FinalizerOn(name, m.resource); entry != nil && entry.OnPurpose {
		r, _ := c.hold(finding.Finalizer, name, name, m.object, func() string { return "It holds on purpose, and waits for " + entry.WaitsFor + "." })
		r.Steps = []finding.Step{{Text: "Find out what finalizer " + name + " protects, and leave it in place. It is removed by " + entry.RemovedBy + ".", Risk: finding.RiskNone}}
		r.repair = r.Steps
		r.concerns(m, c.ifHeld(m, true))
		return
	}
	answer := c.Owners().Find(m.question(name))
	state, owner := answer.State(), answer.Owner
	if state.Works() && (owner == nil || !owner.Unauthorized) {
		return
	}
	cause, thing := finding.Finalizer, name
	if owner != nil && !state.Works() {
		cause = finding.ControllerGone
	}
	if owner != nil && owner.Name != "" {
		thing = owner.Name
	}
	if m.is(cluster.Namespaces) && owner == nil && !slices.Contains(m.Finalizers, name) {
		cause = finding.NamespaceFinalizer
	}
	r, isNew := c.hold(cause, thing, name, m.object, func() string {
		if state.Works() {
			return answer.Sentence() + " But no role lets it update them."
		}
		return answer.Sentence()
	})
	if isNew {
		r.Steps = []finding.Step{restore(name, answer)}
		r.repair = r.Steps
	}
	r.concerns(m, c.ifHeld(m, state.Stopped()))
}

func restore(finalizer string, answer ownership.Answer) finding.Step {
	who := "the controller of finalizer " + finalizer
	if finalizer == diskFinalizer {
		who = "the CSI provisioner"
	}
	step := finding.Step{Text: "Bring back " + who + ", or install it again, so that it can clean up.", Risk: finding.RiskNone}
	switch o := answer.Owner; {
	case o == nil:
		step.Text = "Check that " + who + " is running."
	case o.Workload != nil && o.State == ownership.ScaledToZero:
		step.Text = "Start " + o.Name + " again, unless it was stopped on purpose."
		step.Risk = finding.RiskDisruptive
		step.Command = advice.KubectlOn("scale", strings.ToLower(o.Workload.Kind), o.Workload.Key, "--replicas=1")
	case o.State.Works():
		step.Text = "Restore the role and binding of " + o.Name + ". Without them it cannot remove finalizer " + finalizer + "."
	case o.Namespace != "":
		step.Command = advice.Kubectl("get", "deployments,statefulsets,pods", "-n", o.Namespace)
	}
	return step
}

// checkLoss finds a finalizer whose controller the deletion stops too early.
func (c controllerCheck) checkLoss(o *object, name string) {
	q, m := o.question(name), c.of[o]
	loss := c.removal.Loss(q)
	if loss != nil && m != nil && c.memberAt(c.set, loss.Ref).outlasts(m, 0) {
		loss = c.Owners().Removing(func(ref ownership.Ref) bool {
			need := c.memberAt(c.set, ref)
			return need != nil && !need.outlasts(m, 0)
		}).Loss(q)
	}
	if loss == nil {
		return
	}
	need := c.memberAt(c.set, loss.Ref)
	r, _ := c.hold(finding.ControllerDeletedFirst, loss.Owner.Name, name, o, loss.String)
	certain := loss.Certain && need.certain
	if m == nil {
		r.concerns(need, c.ifBroken(certain))
	} else {
		r.concerns(m, c.ifHeld(m, certain))
		r.concerns(need, c.ifHeld(m, certain))
	}
	switch {
	case m == nil && !certain:
		r.doubtful = append(r.doubtful, o)
	case m == nil:
		r.first = append(r.first, c.topUnless(o, c.has))
	case m.takes(need, 0):
		r.selfServed = append(r.selfServed, o)
	default:
		r.first = append(r.first, topInside(m, need))
	}
}

// topInside is the object to delete so that a member goes and is not made again, while another member stays.
func topInside(m, stays *member) *object {
	for range longestChain {
		i := slices.IndexFunc(m.in, func(l *link) bool {
			return (l.means == byCollector || l.means == withClaim) && !l.from.takes(stays, 0)
		})
		if i < 0 {
			break
		}
		m = m.in[i].from
	}
	return m.object
}

func pick(n int, one, several string) string {
	if n == 1 {
		return one
	}
	return several
}
