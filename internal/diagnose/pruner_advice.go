package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/catalog"
	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
)

// prunerOutcomes complete "Its run ...", and say what to check.
var prunerOutcomes = map[finding.Cause]struct{ what, check string }{
	finding.Error:          {"ended with an error", "Read its log, while it is still there."},
	finding.OOMKilled:      {"ran out of memory", "Read its log to see how far it got. It has more to prune than its memory limit allows."},
	finding.ContainerLost:  {"was lost by the container runtime", "Check whether its node restarted while it ran."},
	finding.Evicted:        {"was evicted", "Check its node for disk or memory pressure."},
	finding.NeverStarted:   {"has not started", "See what keeps it from starting: scheduling, a quota, its image or its network."},
	finding.RunningTooLong: {"ran for too long", "Read its log to see whether it is still getting anywhere."},
	finding.Unknown:        {"did not succeed, and its Job is deleted or could not be read", "Catch the next run's log before it is deleted too."},
}

// failurePoints are the four places where the revision pruner can fail, by the errors that each gives.
var failurePoints = []struct {
	pattern *regexp.Regexp
	point   string
}{
	{regexp.MustCompile(`--[a-z-]+ is required|unknown flag|invalid argument .* for "--`), "checking its flags"},
	{regexp.MustCompile(`strconv\.Atoi: parsing`), "parsing a revision number from a directory's name"},
	{regexp.MustCompile(`\b(unlinkat|openfdat|readdirnames|remove) /`), "removing a revision's directory"},
	{regexp.MustCompile(`\b(open|readdirent|fdopendir) /`), "reading the resource directory"},
}

// explain takes a nil run for one that is deleted.
func (c *prunerCase) explain(f *finding.FailedRun, r *run) finding.Explanation {
	n := &notes{}
	outcome, where := prunerOutcomes[f.Cause], "in "+c.namespace
	if c.node != "" {
		where += " on node " + c.node
	}
	n.sum("A run of %s %s %s.", c.pruner.Name, where, outcome.what)
	c.restRuns(n)
	if r != nil {
		c.seeRun(n, r)
	}
	if f.Superseded {
		n.Summary += " A later run succeeded, so there is nothing to do."
		return n.done()
	}
	if streak := c.record.ConsecutiveFailures; streak > 1 {
		n.see("%d runs in a row have failed or been held back.", streak)
	}
	switch {
	case r == nil:
		n.look(outcome.check, kubectlOn("describe", "cronjob", c.cronJob.Key))
	case r.pod == nil:
		n.look("Read the Job's events. It has no pod.", kubectlOn("describe", "job", r.job.Key))
	case f.Cause == finding.Error || f.Cause == finding.OOMKilled || f.Cause == finding.RunningTooLong:
		n.look(outcome.check, kubectlOn("logs", "pod", r.pod.Key(), "--all-containers", "--tail=100"))
	default:
		n.look(outcome.check, kubectlOn("describe", "pod", r.pod.Key()))
	}
	c.offerRerun(n, r)
	return n.done()
}

func (c *prunerCase) restRuns(n *notes) {
	if c.cronJob != nil {
		n.rests(cluster.CronJobs, c.cronJob.Key)
	}
	for _, r := range slices.Backward(c.runs) {
		if r.pod != nil {
			n.rests(cluster.Pods, r.pod.Key())
		}
		if r.job != nil {
			n.rests(cluster.Jobs, r.job.Key)
		}
	}
}

func (c *prunerCase) seeRun(n *notes, r *run) {
	if r.job != nil && r.job.Failure != "" {
		n.see("Job %s failed: %s", r.job.Name, r.job.Failure)
	}
	if r.pod == nil || r.pod.Detail == nil {
		return
	}
	pod := r.pod.Detail
	if pod.Message != "" {
		n.see("The pod's status says: %s", pod.Message)
	}
	if pod.Scheduled.False() {
		n.see("It is not scheduled: %s", pod.Scheduled.Message)
	}
	for _, container := range pod.Containers {
		if container.State == cluster.ContainerTerminated && container.ExitCode == 0 {
			continue
		}
		n.see("%s.", describeContainer(container))
		if container.Message != "" {
			n.see("Its last words: %s", strings.TrimSpace(container.Message))
		}
	}
	if c.pruner.Name == catalog.RevisionPruner && r.cause == finding.Error {
		n.Summary += " " + failurePoint(r.container)
	}
}

// failurePoint reads the log tail from its end, since the lines before the error print the pruner's options.
func failurePoint(container *cluster.Container) string {
	if container != nil {
		for _, line := range slices.Backward(strings.Split(container.Message, "\n")) {
			for _, known := range failurePoints {
				if known.pattern.MatchString(line) {
					return fmt.Sprintf("It failed while %s.", known.point)
				}
			}
		}
	}
	return "Its message does not show at which point it failed."
}

func (c *prunerCase) offerRerun(n *notes, r *run) {
	switch {
	case c.pruner.Name == catalog.RevisionPruner && !c.scheduled:
		n.disrupt("It is never retried. Once the fault is mended, delete the pod: its operator runs the latest revision's again, and the log goes with the old pod.",
			kubectlOn("delete", "pod", r.pod.Key()))
	case c.cronJob != nil && r != nil && r.job.Finished.IsZero():
		n.disrupt("If it is hung, delete the Job so that the next run can start. Its log goes with it.", kubectlOn("delete", "job", r.job.Key))
	case c.cronJob != nil:
		n.look("Once the fault is mended, the next scheduled run that succeeds clears this.", kubectlOn("get", "cronjob", c.cronJob.Key))
	}
}
