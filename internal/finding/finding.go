// Package finding is the product's vocabulary: causes, roots, thresholds and
// the findings that every output renders.
package finding

import "time"

// The kinds of finding that are not a watched resource's own kind.
const (
	KindPod       = "Pod"
	KindNamespace = "Namespace"
	KindDrain     = "Drain"
	KindPruner    = "Pruner"
)

// Ref identifies a finding. A drain has its node's name, and a pruner its failed pod's.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Object locates an API object. Resource is the plural with its group, as
// kubectl takes it: "pods", "machines.machine.openshift.io".
type Object struct {
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Finding is one thing that is going away, or failing to.
type Finding struct {
	Ref
	Subject Subject
	// Cause and Root are empty while nothing is overdue, blocked or failed.
	Cause Cause
	Root  Root
	// OtherRoots are further roots that the object waits on.
	OtherRoots []Root
	// Age is the time since deletion was asked for. For a drain it is the duration.
	Age time.Duration
	// Overdue is the time past the deadline. For a drain it is the stalled or idle time.
	Overdue time.Duration
	// Stuck is true past the default threshold of an alert that warns for it.
	Stuck bool
	// Ignored is true where the ignore annotation silences it. It is then never Stuck.
	Ignored bool
	// Inferred is true where the cause is reached by elimination and not seen.
	Inferred bool
	// Runbook is the alert whose runbook has a section for Cause.
	Runbook Alert

	// Explanation is filled in only where the diagnosis was asked to explain.
	Explanation
}

// Explanation is a finding in words. Its text quotes the cluster, so every
// output escapes it. Commands are already quoted for a POSIX shell.
type Explanation struct {
	Summary  string
	Evidence []string
	// Steps are ordered by risk.
	Steps []Step
	// WaitsFor are the next links of the chain. Each is a finding in the same report.
	WaitsFor []Ref
	// Objects are the API objects, this one included, from which the same cause
	// and root can be diagnosed again, together with those of WaitsFor.
	Objects []Object
}

// Risk says what a step can cost.
type Risk string

// The risks, from least to most.
const (
	RiskNone       Risk = "none"
	RiskDisruptive Risk = "disruptive"
	RiskDataLoss   Risk = "data_loss"
)

// Step is one piece of advice. The product prints commands and never runs them.
type Step struct {
	Text    string `json:"text"`
	Command string `json:"command"`
	Risk    Risk   `json:"risk"`
}

// Pod is a pod that is being deleted.
type Pod struct {
	Finding
	Node     string
	Workload string
}

// Namespace is a namespace that is being deleted.
type Namespace struct {
	Finding
	// RemainingObjects counts by resource, as kubectl takes it; RemainingFinalizers by name.
	RemainingObjects    map[string]int
	RemainingFinalizers map[string]int
}

// Resource is a claim, volume, attachment, CRD or other watched object that is going away.
type Resource struct {
	Finding
	Resource string
}

// Stranded is the objects of one resource whose namespace no longer exists.
// Its name is that of the first of them.
type Stranded struct {
	Finding
	Resource string
	Count    int
}

// Pruner is one pruner's record on one node. Node is empty for a CronJob.
type Pruner struct {
	Namespace, Name, Node string
	ConsecutiveFailures   int
	// LastSuccess is zero where none is known.
	LastSuccess time.Time
	// FailedRuns are newest first.
	FailedRuns []FailedRun
}

// FailedRun is a pruner's run that failed. Age counts from the failure.
type FailedRun struct {
	Finding
	// Pod is empty where the run's pod is gone; the finding then has the Job's or CronJob's name.
	Pod string
	// ExitCode is empty where the container never ended.
	ExitCode   string
	Superseded bool
	// Deleted is true where not even the run's Job is left, and only the CronJob shows the failure.
	Deleted bool
}
