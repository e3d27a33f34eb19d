package preflight

import (
	"fmt"
	"slices"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/eviction"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/rehearsal"
)

// This file has the drains that a PDB stops in the rehearsal.

// isDeadlock is true of a stall in so many runs that only a rare order of events avoids it. Such luck is no reason to start an upgrade.
func isDeadlock(of rehearsal.Endings, stalls int) bool {
	const rare = 16
	return stalls > 0 && !of.Finishes && rare*(of.Runs-stalls) <= of.Runs
}

func (r reading) hasDoubtfulStall() bool {
	return slices.ContainsFunc(r.seen.Notes, func(n rehearsal.Note) bool { return n.Kind.IsStall() && r.doubtAbout(n, true) != "" })
}

// hangingPDBs are those that stall nearly every run, although perhaps not at the same node.
// If only several together do, and no node always stalls, all that stall count. Nil stands for a live migration.
func hangingPDBs(readings []reading, played *rehearsal.Result) map[*cluster.PDB]bool {
	doubtful := map[*cluster.PDB]bool{}
	together := isDeadlock(played.Endings, played.Stalls)
	for _, r := range readings {
		together = together && !isDeadlock(r.seen.Endings, r.seen.Stalls)
		for _, n := range r.seen.Notes {
			if n.Kind.IsStall() && r.doubtAbout(n, true) != "" {
				doubtful[n.PDB] = true
			}
		}
	}
	all, alone := map[*cluster.PDB]bool{}, map[*cluster.PDB]bool{}
	for pdb, endings := range played.ByPDB {
		all[pdb] = true
		if isDeadlock(endings, endings.Stalls) && !doubtful[pdb] {
			alone[pdb] = true
		}
	}
	if together && len(alone)+len(doubtful) == 0 {
		return all
	}
	return alone
}

func (r reading) stall(note rehearsal.Note) finding.Problem {
	// Different PDBs may stall the drain in different runs.
	always := isDeadlock(r.seen.Endings, note.Runs) || (isDeadlock(r.seen.Endings, r.seen.Stalls) && !r.hasDoubtfulStall())
	problem := r.describeStall(note)
	switch doubt := r.doubtAbout(note, always); {
	case doubt != "" && r.hanging[note.PDB]:
		problem.Outcome = finding.AtRisk
		problem.HangsPlan = true
		problem.Summary += " The plan would hang, but the scheduler's choices decide at which node."
	case doubt != "":
		problem.Outcome = finding.AtRisk
		problem.Summary += doubt
	case r.seen.Stalls < r.played.Runs:
		problem.Summary += fmt.Sprintf(" The drain hung in %d of %d rehearsals, and finished only with unusual timing.", r.seen.Stalls, r.played.Runs)
	}
	return problem
}

// stallNextTime does not count toward the outcome, since this drain finishes.
func (r reading) stallNextTime(note rehearsal.Note) finding.Problem {
	problem := r.describeStall(note)
	problem.Outcome, problem.Cause = finding.WouldDrain, finding.NextDrain
	problem.Summary = fmt.Sprintf("A second drain after this one hung in %d of %d rehearsals, because of where the first left the pods. %s%s",
		note.Runs, r.played.SecondRuns, problem.Summary, r.doubtAbout(note, true))
	first := finding.Step{Text: "This drain needs no change. Run preflight again before the next one. The steps below are only for that one.", Risk: finding.RiskNone}
	problem.Steps = slices.Insert(problem.Steps, 0, first)
	return problem
}

// describeStall takes it to be certain.
func (r reading) describeStall(note rehearsal.Note) finding.Problem {
	problem, b := finding.Problem{Outcome: finding.WouldDeadlock, Cause: finding.NoPlacement, Root: podRoot(note.Pod)}, &advice.Builder{}
	waiter := "A live migration"
	if note.PDB != nil {
		problem.Root = pdbRoot(note.PDB)
		waiter = "PodDisruptionBudget " + note.PDB.String()
	}
	refused := r.refusalIn(note)
	switch {
	case refused != nil:
		problem.Cause = refused.cause
		problem.Summary = fmt.Sprintf("%s would wait for a replacement of %s, and no new pod is created: %s", waiter, nameOf(note.Pod), refused.why)
	case note.PDB != nil && note.PDB.Desired >= note.PDB.Expected && !note.Pod.Ready:
		problem.Cause = finding.PDBImpossible
		problem.Summary = fmt.Sprintf("%s allows no eviction even when all its pods are healthy. It would keep a pod of %s that becomes Ready on this node.", waiter, nameOf(note.Pod))
	case note.Unplaced != nil:
		problem.Summary = fmt.Sprintf("%s would wait for a replacement of %s that has nowhere to run: %s.", waiter, nameOf(note.Unplaced), note.Detail)
		r.offerNode(b, note)
	default:
		problem.Cause = finding.NoReplacement
		problem.Summary = fmt.Sprintf("%s would wait for an evicted pod that nothing creates again, or whose replacement does not become Ready.", waiter)
	}
	switch {
	case refused != nil:
		// A relaxed PDB would let every pod go, and none come back.
		problem.Steps = refused.steps
		return problem
	case note.PDB == nil:
		b.DisruptiveStep(stopMachine, "")
	case r.losesPV(note.Pod):
		// The PDB is all that keeps the other replicas' data from going too.
		b.SafeStep(keepLocalPVs+" Do not relax the PDB.", "")
	case r.Catalog.OperatorOf(note.PDB) != nil:
		b.SafeStep("Have "+r.Catalog.OperatorOf(note.PDB).Operator+" move its pods and their data, so that the drain takes no more of them than the PDB allows. Do not change the PDB: it protects data or quorum.", "")
	default:
		healthy := r.played.Needs[note.PDB]
		b.DisruptiveStep(fmt.Sprintf("If its owner agrees, relax the PDB %s. The application may then be down to %s.%s",
			forTheMaintenance, advice.Count(healthy, "healthy pod"), quorumWarning(note.Pod, note.PDB, healthy)), eviction.Relax(note.PDB, healthy))
	}
	problem.Steps = b.Build().Steps
	return problem
}

// quorumWarning is for a StatefulSet that would lose its majority.
func quorumWarning(p *cluster.Pod, pdb *cluster.PDB, healthy int32) string {
	if kind, _ := p.Controller(); kind == cluster.StatefulSetClues.Name && pdb.Expected > 2 && 2*healthy <= pdb.Expected && 2*pdb.Desired > pdb.Expected {
		return " That is no majority. If its pods need a quorum, do not do this."
	}
	return ""
}

// unevictable is a Pending pod, whose eviction no PDB refuses yet.
func (r reading) unevictable(p *cluster.Pod) finding.Problem {
	pdbs := r.Evictions.PDBsOf(p)
	cause, why, fix := finding.PDBOverlap, "several PDBs cover it", "Change their selectors, so that only one PDB covers it."
	if len(pdbs) == 1 {
		cause, why, fix = finding.PDBSyncFailed, "its PDB cannot count its pods", "Correct the PDB. Its condition says what is wrong."
	}
	return finding.Problem{
		Outcome: finding.AtRisk, Cause: cause, Root: pdbRoot(pdbs[0]),
		Summary: fmt.Sprintf("%s has a Pending pod, and %s. If it becomes Ready on this node, its eviction is refused.", nameOf(p), why),
		Steps:   []finding.Step{{Text: fix, Risk: finding.RiskNone, Command: advice.Kubectl("describe", "pdb", "-n", p.Namespace())}},
	}
}
