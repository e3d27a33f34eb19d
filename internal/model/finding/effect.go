package finding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/support/prose"
)

// Effect is what a node's drain does to a workload, even if the drain finishes.
type Effect struct {
	Cause     Cause  `json:"cause"`
	Namespace string `json:"namespace"`
	// Workload is KIND/NAME, and Pod/NAME for a pod that has no controller.
	Workload string `json:"workload"`
	// Note has the figures of a cause that has any.
	Note string `json:"note,omitempty"`
}

// The causes of an effect.
const (
	LocalPVLost  Cause = "local_pv_lost"
	NotRecreated Cause = "not_recreated"
	BrieflyDown  Cause = "briefly_down"
	Preempted    Cause = "preempted"
	EmptyDirLost Cause = "empty_dir_lost"
	LongGrace    Cause = "long_grace_period"
	PacedByPDB   Cause = "paced_by_pdb"
	QuotaFull    Cause = "quota_full"
	MayReturn    Cause = "may_return"
)

type effectWords struct {
	cause  Cause
	impact Impact
	// short completes "The workload ...". warning takes a list of workloads.
	short, warning string
}

// effectTable has the worst first.
var effectTable = []effectWords{
	{LocalPVLost, GoesDown, "loses its local PVs", "A surge replaces the node, so these workloads lose the data of their local PVs, and those pods stay Pending: %s."},
	{NotRecreated, GoesDown, "is not created again", "kubectl needs --force for pods that have no controller, and nothing creates them again: %s."},
	{BrieflyDown, GoesDown, "is down while it moves", "These workloads have no Ready pod while their replacements start: %s."},
	{Preempted, GoesDown, "is preempted", "Replacements would preempt pods of a lower priority: %s."},
	{EmptyDirLost, GoesDown, "loses its emptyDir data", "kubectl needs --delete-emptydir-data for pods with emptyDir volumes, whose data is lost: %s."},
	{LongGrace, Slows, "has a long grace period", "These workloads have a long grace period, and the drain waits if they use it: %s."},
	{QuotaFull, Slows, "may wait for its quota", "A full ResourceQuota refuses a replacement until the old pod is gone, and its ReplicaSet may take 17 minutes to try again: %s."},
	{PacedByPDB, Slows, "moves only some pods at once", "A PDB lets only some of a node's pods go at once, and the rest wait for the replacements: %s."},
	{MayReturn, Slows, "tolerates the cordon", "These workloads tolerate the cordon, so a replacement may land on a drained node: %s."},
}

// effectRank is -1 for a cause that is no effect's.
func effectRank(cause Cause) int {
	return slices.IndexFunc(effectTable, func(w effectWords) bool { return w.cause == cause })
}

// Happens says what an effect does, in a few words that follow the workload's name. It is empty for any other cause.
func (c Cause) Happens() string {
	if i := effectRank(c); i >= 0 {
		return effectTable[i].short
	}
	return ""
}

// NameWorkload names a workload, which is KIND/NAME, in a sentence.
func NameWorkload(namespace, workload string) string {
	return strings.Replace(workload, "/", " "+namespace+"/", 1)
}

// WorkloadRoot is the root for a workload, which is KIND/NAME.
func WorkloadRoot(namespace, workload string) Root {
	kind, name, _ := strings.Cut(workload, "/")
	return NewRoot(strings.ToLower(kind), namespace, name)
}

// mostWarned is how many workloads a warning names.
const mostWarned = 5

// Warn has one sentence for each cause among the effects that have one of these impacts.
func Warn(effects []Effect, impacts ...Impact) (warnings []string) {
	for _, words := range effectTable {
		if !slices.Contains(impacts, words.impact) {
			continue
		}
		var names []string
		seen := map[[2]string]bool{}
		for _, e := range effects {
			if key := [2]string{e.Namespace, e.Workload}; e.Cause == words.cause && !seen[key] {
				seen[key] = true
				names = append(names, e.named())
			}
		}
		if len(names) > 0 {
			slices.Sort(names)
			warnings = append(warnings, fmt.Sprintf(words.warning, prose.List(names, mostWarned)))
		}
	}
	return warnings
}

func (e Effect) named() string {
	if e.Note == "" {
		return NameWorkload(e.Namespace, e.Workload)
	}
	return NameWorkload(e.Namespace, e.Workload) + " (" + e.Note + ")"
}

// AllWarnings are the node's effects in sentences, and then its other warnings.
func (n NodePreflight) AllWarnings() []string {
	return append(Warn(n.Effects, GoesDown, Slows), n.Warnings...)
}
