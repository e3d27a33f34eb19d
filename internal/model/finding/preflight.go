package finding

import (
	"slices"
	"time"
)

// PodVerdict is what a drain would do with a pod now.
type PodVerdict string

// The verdicts.
const (
	VerdictEvict   PodVerdict = "evict"
	VerdictSkip    PodVerdict = "skip"
	VerdictBlocked PodVerdict = "blocked"
)

// Rehearsal is the answer for a rolling drain of some nodes.
type Rehearsal struct {
	Time time.Time
	Plan Plan
	// Nodes are in the order in which they are drained.
	Nodes  []NodePreflight
	Owners Owners
}

// FastestPace is the most nodes at once that are tried, unless the plan asks for more. A rehearsal slows down as most of a cluster is cordoned.
const FastestPace = 100

// Plan is how the nodes are drained, and how that ends. The times are 0 if placement was not checked.
type Plan struct {
	Outcome         Forecast `json:"outcome"`
	Parallel        int      `json:"parallel"`
	Surge           int      `json:"surge"`
	DowntimeSeconds int      `json:"downtimeSeconds"`
	// MaxParallel is the most nodes at once with which none ends worse than alone. It is 0 if no pace is known to be safe.
	MaxParallel     int `json:"maxParallel"`
	ExpectedSeconds int `json:"expectedSeconds"`
	WorstSeconds    int `json:"worstSeconds"`
	// Slowest are the workloads that the drains wait for longest.
	Slowest []WorkloadTime `json:"slowest"`
	// Unchecked says why placement was not checked, or is "".
	Unchecked string `json:"unchecked,omitempty"`
	// Problem, if it is not empty, says which kind that could block a node is down. No node is then said to drain.
	Problem string `json:"problem,omitempty"`
	// Unread are the kinds, such as webhook configurations, that could not be read and may still block a node.
	Unread []string `json:"unread,omitempty"`
}

// WorkloadTime is the time of the drains in which a workload's pod is the last to leave.
type WorkloadTime struct {
	Namespace string `json:"namespace"`
	Workload  string `json:"workload"`
	Seconds   int    `json:"seconds"`
}

// NodePreflight says how one node's drain would end.
type NodePreflight struct {
	Node      string   `json:"node"`
	Drainable bool     `json:"drainable"`
	Outcome   Forecast `json:"outcome"`
	// Drainer is the one that the node's platform uses, or "other" for kubectl.
	Drainer Drainer `json:"drainer"`
	// TimeoutSeconds is how long the drainer gives the node, or 0. AtTimeout says what it does then, and completes "After 15m it ...".
	TimeoutSeconds int    `json:"timeoutSeconds,omitempty"`
	AtTimeout      string `json:"atTimeout,omitempty"`
	// StartSeconds is when its drain is expected to start, counted from the start of the plan.
	StartSeconds    int            `json:"startSeconds"`
	ExpectedSeconds int            `json:"expectedSeconds"`
	WorstSeconds    int            `json:"worstSeconds"`
	Pods            []PodPreflight `json:"pods"`
	// Problems are everything that is in the way.
	Problems []Problem `json:"problems"`
	// Effects are what the drain does to workloads even if it finishes. JSON has them among the warnings and the concerns.
	Effects []Effect `json:"effects,omitempty"`
	// Warnings are anything else that the reader should know. AllWarnings has the effects too.
	Warnings []string `json:"warnings,omitempty"`
}

// PodPreflight is one pod's verdict. The other fields are set only if it is blocked.
type PodPreflight struct {
	Namespace string     `json:"namespace"`
	Name      string     `json:"name"`
	Verdict   PodVerdict `json:"verdict"`
	Cause     Cause      `json:"cause,omitempty"`
	Root      Root       `json:"root,omitempty"`
	Summary   string     `json:"summary,omitempty"`
	// Fix is the smallest change that would let the pod be evicted.
	Fix *Step `json:"fix,omitempty"`
}

// BlockedNodes counts the nodes that one root would keep from draining.
type BlockedNodes struct {
	Namespace string
	Cause     Cause
	Root      Root
	Nodes     int
}

// Forecast is how a drain or a deletion would end.
type Forecast string

// The forecasts of a drain.
const (
	WouldDrain    Forecast = "drains"
	WouldOutage   Forecast = "outage"
	NotRehearsed  Forecast = "unknown"
	AtRisk        Forecast = "at_risk"
	WouldTimeOut  Forecast = "timeout"
	WouldDeadlock Forecast = "deadlock"
	WouldBlock    Forecast = "blocked"
)

// The forecasts of a deletion, besides AtRisk.
const (
	WouldComplete Forecast = "completes"
	// WouldBreak finishes, and something else then cannot be created or deleted.
	WouldBreak Forecast = "breaks"
	WouldHang  Forecast = "hangs"
)

var bestToWorst = []Forecast{WouldDrain, WouldComplete, WouldOutage, NotRehearsed, AtRisk, WouldTimeOut, WouldBreak, WouldDeadlock, WouldBlock, WouldHang}

// Rank is higher for a worse forecast.
func (f Forecast) Rank() int { return slices.Index(bestToWorst, f) }

// Worse returns the worse of two forecasts.
func (f Forecast) Worse(other Forecast) Forecast {
	if other.Rank() > f.Rank() {
		return other
	}
	return f
}

// Fails reports whether it is certain not to finish, or to break something.
func (f Forecast) Fails() bool { return f.Rank() > AtRisk.Rank() }

// Problem is one thing that is in the way of a drain or a deletion.
type Problem struct {
	// Outcome is what this problem alone would lead to.
	Outcome   Forecast `json:"outcome"`
	Cause     Cause    `json:"cause"`
	Root      Root     `json:"root,omitempty"`
	Namespace string   `json:"namespace,omitempty"`
	Workload  string   `json:"workload,omitempty"`
	Summary   string   `json:"summary"`
	// OtherWorkloads are those in the same namespace that have the problem too, as under one PDB.
	OtherWorkloads []string `json:"otherWorkloads,omitempty"`
	// Accepted is true if its owner accepts it with the ignore annotation. It then does not count toward its node's outcome.
	Accepted bool `json:"accepted,omitempty"`
	// HangsPlan is true of a risk to its node that is certain for the plan: this node or another would hang.
	HangsPlan bool `json:"hangsPlan,omitempty"`
	// Race is true if a deletion finishes after all where a controller or a backend is quick enough.
	Race bool `json:"race,omitempty"`
	// Steps are the changes that would remove it, the safest first.
	Steps []Step `json:"steps"`
	// ManagedBy is what would undo the commands of the steps.
	ManagedBy []Manager `json:"managedBy,omitempty"`
	// Pods are those that it concerns, as NAMESPACE/NAME.
	Pods []string `json:"pods,omitempty"`
}

// The causes that only a prediction has. They are not metric labels.
const (
	// OperatorDecides is a PDB that its operator may release.
	OperatorDecides Cause = "operator_decides"
	// NoPlacement is a replacement that fits on no node, and NoReplacement one that is not created or never Ready.
	NoPlacement      Cause = "no_placement"
	NoReplacement    Cause = "no_replacement"
	NotModelled      Cause = "not_modelled"
	PlacementUnknown Cause = "placement_unknown"
	// TooSlow is a drain that takes longer than its drainer waits.
	TooSlow Cause = "too_slow"
	// ReturnsToNode is a replacement that is scheduled on the node that is being drained, whose drainer waits for it too.
	ReturnsToNode Cause = "returns_to_node"
	// HPAMinimum is a PDB that allows no eviction once an HPA has scaled down.
	HPAMinimum Cause = "hpa_minimum"
	// QuotaRefuses and PodSecurityRefuses are replacements that the API server does not admit.
	QuotaRefuses       Cause = "quota_refuses"
	PodSecurityRefuses Cause = "pod_security_refuses"
	// NextDrain is a PDB that lets this drain finish, and may stop a second one.
	NextDrain Cause = "next_drain"
	// JobFails is a Job that has no retry left for an evicted pod.
	JobFails Cause = "job_fails"
)
