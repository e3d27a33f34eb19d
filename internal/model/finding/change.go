package finding

// Change is what applying one manifest does to the cluster.
type Change struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Summary says what changes, such as "3 to 5 replicas".
	Summary string `json:"summary"`
	// Problem says why it could not be rehearsed in full. It is usually empty.
	Problem string `json:"problem,omitempty"`
}

// Object names what is changed, in a sentence.
func (c Change) Object() string { return c.Kind + " " + c.Namespace + "/" + c.Name }

// Comparison is what some manifests do to a rolling drain.
type Comparison struct {
	// Before and After are the whole plan, without the manifests and with them.
	Before, After Plan
	// Nodes have only the problems and effects that are new or worse, and the outcomes of those.
	Nodes  []NodePreflight
	Owners Owners
	// Changes leaves out the objects that would stay as they are. Unchanged counts those.
	Changes   []Change
	Unchanged int
	Skipped   []SkippedKind
}

// SkippedKind is a kind in the manifests that is not modelled.
type SkippedKind struct {
	// Resource is the kind with its API group, such as DaemonSet.apps.
	Resource string `json:"resource"`
	// MayMatter is false if its objects cannot change how a drain ends.
	MayMatter bool `json:"mayMatter"`
}

// Outcome is the worst of what the manifests add.
func (c *Comparison) Outcome() Forecast {
	outcome := WouldDrain
	for i := range c.Nodes {
		outcome = outcome.Worse(c.Nodes[i].PlanOutcome())
	}
	return outcome
}
