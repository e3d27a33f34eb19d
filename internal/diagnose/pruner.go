package diagnose

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/catalog"
	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/history"
)

const (
	neverStartedAfter   = 15 * time.Minute
	runningTooLongAfter = time.Hour
)

// prunerCase is one pruner's runs on one node, or those of its CronJob.
type prunerCase struct {
	d               *diagnosis
	pruner          *catalog.Pruner
	namespace, node string
	cronJob         *cluster.CronJob
	// scheduled is true where its runs are a CronJob's, even one that could not be read.
	scheduled bool
	// runs are oldest first.
	runs []run
	// record is the finding, and failed has the run behind each of its FailedRuns, or nil for one that is deleted.
	record finding.Pruner
	failed []*run
}

// run is one run of a pruner. One that has neither succeeded nor a cause is still under way.
type run struct {
	// pod and job may each be nil.
	pod             *cluster.Pod
	job             *cluster.Job
	revision, retry int
	created         time.Time
	succeeded       bool
	cause           finding.Cause
	// ended is when it succeeded, or began to count as failed.
	ended time.Time
	// container is the one that failed, or nil.
	container *cluster.Container
}

func (d *diagnosis) prunerFindings() []finding.Pruner {
	var cases []*prunerCase
	for i := range d.Catalog.Pruners {
		if pruner := &d.Catalog.Pruners[i]; pruner.Pods != nil {
			cases = append(cases, d.podPruners(pruner)...)
		} else {
			cases = append(cases, d.cronJobPruners(pruner)...)
		}
	}
	var found []finding.Pruner
	for _, c := range oneForEachSeries(cases) {
		for i, r := range c.failed {
			c.settle(&c.record.FailedRuns[i], r, i == 0)
		}
		found = append(found, c.record)
	}
	return found
}

// oneForEachSeries leaves out the pruners that have not finished a run. Of the
// CronJobs that share a series it keeps the worst, and of the catalogue's entries the first.
func oneForEachSeries(cases []*prunerCase) []*prunerCase {
	var kept []*prunerCase
	for _, c := range cases {
		c.tally()
		i := slices.IndexFunc(kept, func(k *prunerCase) bool {
			return k.pruner.Name == c.pruner.Name && k.namespace == c.namespace && k.node == c.node
		})
		switch {
		case len(c.failed) == 0 && c.record.LastSuccess.IsZero():
		case i < 0:
			kept = append(kept, c)
		case kept[i].pruner == c.pruner && c.record.ConsecutiveFailures > kept[i].record.ConsecutiveFailures:
			kept[i] = c
		}
	}
	return kept
}

// podPruners groups a pruner's pods by node, except those that a CronJob runs wherever it likes.
func (d *diagnosis) podPruners(pruner *catalog.Pruner) []*prunerCase {
	var cases []*prunerCase
	for _, namespace := range pruner.Namespaces {
		byNode, cronJobs := map[string]*prunerCase{}, map[string]bool{}
		for p := range cluster.In[*cluster.Pod](d.snap, cluster.Pods, namespace) {
			if !pruner.Owns(p) {
				continue
			}
			job := cmp.Or(d.jobOf(p), &cluster.Job{})
			if job.CronJob != "" {
				cronJobs[job.CronJob] = true
				continue
			}
			if job.Succeeded && p.Phase == cluster.Failed {
				continue // Its Job tried again, maybe on another node.
			}
			if byNode[p.Node()] == nil {
				byNode[p.Node()] = &prunerCase{d: d, pruner: pruner, namespace: namespace, node: p.Node()}
			}
			r := d.runOfPod(p)
			if pruner.Revisioned {
				r.revision, r.retry = revisionOf(p.Name)
			}
			byNode[p.Node()].runs = append(byNode[p.Node()].runs, r)
		}
		for _, name := range slices.Sorted(maps.Keys(cronJobs)) {
			cases = append(cases, d.cronJobCase(pruner, cluster.Key{Namespace: namespace, Name: name}))
		}
		for _, node := range slices.Sorted(maps.Keys(byNode)) {
			cases = append(cases, byNode[node])
		}
	}
	return cases
}

// revisionPattern reads only the first numbers, since a node's name may hold more.
var revisionPattern = regexp.MustCompile(`^[a-z-]+?-(\d+)(?:-retry-(\d+))?-`)

func revisionOf(name string) (revision, retry int) {
	if m := revisionPattern.FindStringSubmatch(name); m != nil {
		revision, _ = strconv.Atoi(m[1])
		retry, _ = strconv.Atoi(m[2])
	}
	return revision, retry
}

func (d *diagnosis) runOfPod(p *cluster.Pod) run {
	r := run{pod: p, created: p.Created()}
	age := history.Elapsed(r.created, d.asOf(cluster.Pods))
	switch {
	case p.Phase == cluster.Succeeded:
		r.succeeded, r.ended = true, cmp.Or(p.Finished(), r.created)
	case p.Deleting():
		// Whoever deleted it, as a drain does, is what ended it.
	case p.Phase == cluster.Failed:
		r.cause, r.container = failureOf(p.Detail)
		r.ended = cmp.Or(p.Finished(), p.Detail.Disruption.Since, p.Detail.Started, r.created)
	case p.Phase != cluster.Running && age >= neverStartedAfter:
		r.cause, r.ended = finding.NeverStarted, r.created.Add(neverStartedAfter)
	case age >= runningTooLongAfter:
		r.cause, r.ended = finding.RunningTooLong, r.created.Add(runningTooLongAfter)
	}
	return r
}

// failureOf puts eviction first, because the kubelet marks an evicted pod's containers as failed or lost too.
func failureOf(pod *cluster.PodDetail) (finding.Cause, *cluster.Container) {
	var failed *cluster.Container
	if i := slices.IndexFunc(pod.Containers, func(c cluster.Container) bool { return c.ExitCode != 0 || isLost(c) }); i >= 0 {
		failed = &pod.Containers[i]
	}
	switch {
	case pod.Reason == "Evicted" || pod.Disruption.True():
		return finding.Evicted, failed
	case pod.Reason == "DeadlineExceeded":
		return finding.RunningTooLong, failed
	case failed != nil && failed.Reason == "OOMKilled":
		return finding.OOMKilled, failed
	case failed != nil && isLost(*failed):
		return finding.ContainerLost, failed
	}
	return finding.Error, failed
}

func (r *run) name() string {
	if r.pod != nil {
		return r.pod.Name
	}
	return r.job.Name
}

// tally works out the streak and the failed runs.
func (c *prunerCase) tally() {
	slices.SortFunc(c.runs, func(a, b run) int {
		return cmp.Or(cmp.Compare(a.revision, b.revision), cmp.Compare(a.retry, b.retry), a.created.Compare(b.created), cmp.Compare(a.name(), b.name()))
	})
	c.record = finding.Pruner{Namespace: c.namespace, Name: c.pruner.Name, Node: c.node}
	p := &c.record
	if c.cronJob != nil {
		p.LastSuccess = c.cronJob.LastSuccess
	}
	var later []run
	superseded := false
	for i := range slices.Backward(c.runs) {
		r := &c.runs[i]
		if r.succeeded {
			superseded, p.LastSuccess = true, history.Latest(p.LastSuccess, r.ended)
		}
		over := superseded || (c.cronJob != nil && cmp.Or(r.ended, r.created).Before(c.cronJob.LastSuccess))
		if !over {
			later = slices.Insert(later, 0, *r)
		}
		if r.cause == "" {
			continue
		}
		f := c.failedRun(r)
		if f.Superseded = over; !over {
			p.ConsecutiveFailures++
		}
		c.failed, p.FailedRuns = append(c.failed, r), append(p.FailedRuns, f)
	}
	if c.cronJob == nil {
		return
	}
	unlisted := c.unlistedFailures(later)
	if unlisted > 0 && p.ConsecutiveFailures == 0 {
		c.failed, p.FailedRuns = slices.Insert(c.failed, 0, nil), slices.Insert(p.FailedRuns, 0, c.deletedRun())
	}
	p.ConsecutiveFailures += unlisted
}

func (c *prunerCase) failedRun(r *run) finding.FailedRun {
	f := finding.FailedRun{Finding: c.failure(r.name(), r.cause, r.ended)}
	if r.pod != nil {
		f.Pod, f.Root = r.pod.Name, podRoot(r.pod)
	} else {
		f.Root = ownRoot(cluster.Jobs, r.job.Key)
	}
	if r.container != nil && r.container.State == cluster.ContainerTerminated {
		f.ExitCode = strconv.Itoa(int(r.container.ExitCode))
	}
	return f
}

func (c *prunerCase) failure(name string, cause finding.Cause, at time.Time) finding.Finding {
	return finding.Finding{
		Ref: finding.Ref{Kind: finding.KindPruner, Namespace: c.namespace, Name: name}, Subject: finding.Pruners, Runbook: finding.AlertPrunerFailing,
		Cause: cause, Age: history.Elapsed(at, c.d.now),
	}
}

// settle has the latest failure speak for the streak.
func (c *prunerCase) settle(f *finding.FailedRun, r *run, latest bool) {
	if latest && !f.Superseded {
		f.Overdue = f.Age
		f.Stuck = c.record.ConsecutiveFailures >= thresholds.PrunerFailures || (!c.scheduled && f.Age >= thresholds.PrunerFailed)
		c.d.roots.enter(&f.Finding, &verdict{}, 1)
	}
	if c.d.Explain {
		f.Explanation = c.explain(f, r)
	}
}
