package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/teardown-exporter/teardown-exporter/internal/catalog"
	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

// longestStreak bounds the walk through a schedule.
const longestStreak = 1000

func (d *diagnosis) cronJobPruners(pruner *catalog.Pruner) []*prunerCase {
	var keys []cluster.Key
	for cronJob := range cluster.All[*cluster.CronJob](d.snap, cluster.CronJobs) {
		if (len(pruner.Namespaces) == 0 || slices.Contains(pruner.Namespaces, cronJob.Namespace)) && pruner.CronJob.Matches(cronJob.Name) {
			keys = append(keys, cronJob.Key)
		}
	}
	slices.SortFunc(keys, cluster.Key.Compare)
	cases := make([]*prunerCase, len(keys))
	for i, key := range keys {
		cases[i] = d.cronJobCase(pruner, key)
	}
	// Several CronJobs of one pruner share a series, and the first that has run takes it. Let that be the worst.
	slices.SortStableFunc(cases, func(a, b *prunerCase) int { return cmp.Compare(b.streakBySchedule(), a.streakBySchedule()) })
	return cases
}

func (d *diagnosis) jobOf(p *cluster.Pod) *cluster.Job {
	if kind, name := p.Controller(); kind == "Job" {
		return cluster.Get[*cluster.Job](d.snap, cluster.Jobs, cluster.Key{Namespace: p.Namespace(), Name: name})
	}
	return nil
}

func (d *diagnosis) cronJobCase(pruner *catalog.Pruner, key cluster.Key) *prunerCase {
	c := &prunerCase{d: d, pruner: pruner, namespace: key.Namespace, scheduled: true, cronJob: cluster.Get[*cluster.CronJob](d.snap, cluster.CronJobs, key)}
	newest := map[*cluster.Job]*cluster.Pod{}
	for p := range cluster.In[*cluster.Pod](d.snap, cluster.Pods, key.Namespace) {
		job := d.jobOf(p)
		if job == nil || job.CronJob != key.Name {
			continue
		}
		if other := newest[job]; other == nil || cmp.Or(p.Created().Compare(other.Created()), cmp.Compare(p.Name, other.Name)) > 0 {
			newest[job] = p
		}
	}
	for job := range d.snap.JobsOf(key) {
		c.runs = append(c.runs, d.runOfJob(job, newest[job]))
	}
	return c
}

// runOfJob lets the Job say whether the run failed, since it may still retry, and its newest pod say why.
func (d *diagnosis) runOfJob(job *cluster.Job, pod *cluster.Pod) run {
	var r run
	if pod != nil {
		r = d.runOfPod(pod)
	}
	r.job, r.created = job, job.Created
	switch {
	case job.Succeeded:
		r.succeeded, r.cause, r.ended = true, "", job.Finished
	case job.Failed && strings.HasPrefix(job.Failure, "DeadlineExceeded"):
		r.succeeded, r.cause, r.ended = false, finding.RunningTooLong, job.Finished
	case job.Failed:
		r.succeeded, r.cause, r.ended = false, cmp.Or(r.cause, finding.Error), job.Finished
	case job.Suspended || (pod != nil && pod.Phase == cluster.Failed):
		r.cause = ""
	case pod == nil && d.snap.Knows(cluster.Pods, job.Namespace) && history.Elapsed(job.Created, d.asOf(cluster.Jobs, cluster.Pods)) >= neverStartedAfter:
		r.cause, r.ended = finding.NeverStarted, job.Created.Add(neverStartedAfter)
	}
	return r
}

// streakBySchedule counts the failures that no Job is left to show, and the runs that a hung one holds back.
func (c *prunerCase) streakBySchedule() int {
	job := c.cronJob
	var succeeded, underWay, hung, overdue bool
	var lastSuccess time.Time
	for _, r := range c.runs {
		unfinished := r.job.Finished.IsZero()
		succeeded, underWay = succeeded || r.succeeded, underWay || (unfinished && r.cause == "" && !r.succeeded)
		hung = hung || (unfinished && r.cause != "")
		if r.succeeded {
			lastSuccess = history.Latest(lastSuccess, r.ended)
		}
	}
	overdue = hung && job.OneAtATime && !job.Suspended
	switch since := history.Latest(job.Created, job.LastSuccess, lastSuccess); {
	case overdue:
		return 1 + runsBetween(job, job.LastSchedule, c.d.asOf(cluster.CronJobs, cluster.Jobs))
	case succeeded:
		// Jobs are kept here, so they tell the whole story. The schedule would count a suspension as failures.
		return 0
	case underWay || (job.Active > 0 && !hung):
		return max(runsBetween(job, since, job.LastSchedule)-1, 0)
	default:
		return runsBetween(job, since, job.LastSchedule)
	}
}

// runsBetween counts the scheduled times after one moment and up to another. It is 0 for a schedule that does not parse.
func runsBetween(job *cluster.CronJob, after, until time.Time) int {
	spec := job.Schedule
	if !strings.Contains(spec, "TZ=") {
		spec = "TZ=" + cmp.Or(job.TimeZone, "UTC") + " " + spec
	}
	// The parser panics on a time zone that nothing follows.
	if after.IsZero() || !strings.Contains(spec, " ") {
		return 0
	}
	schedule, err := cron.ParseStandard(spec)
	if err != nil {
		return 0
	}
	runs := 0
	for next := schedule.Next(after); !next.IsZero() && !next.After(until) && runs < longestStreak; next = schedule.Next(next) {
		runs++
	}
	return runs
}

// deletedRun stands for the latest run where only the CronJob shows that it failed.
func (c *prunerCase) deletedRun() finding.FailedRun {
	f := finding.FailedRun{Finding: c.failure(c.cronJob.Name, finding.Unknown, c.cronJob.LastSchedule), Deleted: true}
	f.Root, f.Inferred = ownRoot(cluster.CronJobs, c.cronJob.Key), true
	return f
}
