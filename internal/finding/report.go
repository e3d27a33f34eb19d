package finding

import (
	"cmp"
	"slices"
	"time"
)

// Report is one diagnosis of a cluster. It is never changed once made. Pods,
// Namespaces, Drains and Resources are oldest first.
type Report struct {
	Time time.Time
	// Covered has the subjects that were diagnosed. One that is missing is turned
	// off or could not be read, and its empty list says nothing.
	Covered map[Subject]bool

	Pods       []Pod
	Namespaces []Namespace
	Drains     []Drain
	Pruners    []Pruner
	Resources  []Resource
	Stranded   []Stranded

	// Roots are worst first: stuck before slow, then by the longest wait, with stranded objects last.
	Roots []RootSummary
	// Nodes are those that are a root or are draining.
	Nodes []NodeInfo
	// Gaps are the kinds that could not be read.
	Gaps []Gap
}

// RootSummary is everything that waits on one root.
type RootSummary struct {
	Root Root
	// Cause and Longest are those of the longest wait directly on the root.
	Cause   Cause
	Longest time.Duration
	// Held is the longest wait that counts toward a shared root's own alert. A guess does not.
	Held  time.Duration
	Stuck bool
	// Objects counts what waits on it, by the finding's kind.
	Objects map[string]int
	// Lead is the finding that best explains the root.
	Lead Ref
}

// Total is the number of objects that wait on the root.
func (r RootSummary) Total() int {
	total := 0
	for _, n := range r.Objects {
		total += n
	}
	return total
}

// NodeInfo is the software on a node.
type NodeInfo struct {
	Name           string `json:"name"`
	KubeletVersion string `json:"kubeletVersion"`
	RuntimeVersion string `json:"runtimeVersion"`
	OSImage        string `json:"osImage"`
}

// Gap is a kind that could not be read, and what therefore cannot be told.
type Gap struct {
	Resource string `json:"resource"`
	Reason   string `json:"reason"`
	Costs    string `json:"costs"`
}

// Findings lists every finding of every subject: stuck first, then the longest overdue.
func (r *Report) Findings() []*Finding {
	var all []*Finding
	for i := range r.Pods {
		all = append(all, &r.Pods[i].Finding)
	}
	for i := range r.Resources {
		all = append(all, &r.Resources[i].Finding)
	}
	for i := range r.Namespaces {
		all = append(all, &r.Namespaces[i].Finding)
	}
	for i := range r.Drains {
		all = append(all, &r.Drains[i].Finding)
	}
	for _, pruner := range r.Pruners {
		for i := range pruner.FailedRuns {
			all = append(all, &pruner.FailedRuns[i].Finding)
		}
	}
	for i := range r.Stranded {
		all = append(all, &r.Stranded[i].Finding)
	}
	slices.SortStableFunc(all, func(a, b *Finding) int {
		return cmp.Or(TrueFirst(a.Stuck, b.Stuck), cmp.Compare(b.Overdue, a.Overdue))
	})
	return all
}

// TrueFirst compares two flags for a sort that puts true before false.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

// Source is the health of one watch.
type Source struct {
	Name string
	Up   bool
	// Synced is true once its first list has arrived.
	Synced bool
	// LastContact is zero until the API server has answered.
	LastContact time.Time
	// Problem says why it is not up.
	Problem string
}
