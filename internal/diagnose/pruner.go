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
	for _, c := range cases {
		taken := slices.ContainsFunc(found, func(p finding.Pruner) bool {
			return p.Name == c.pruner.Name && p.Namespace == c.namespace && p.Node == c.node
		})
		if taken {
			continue
		}
		if p, ok := c.finding(); ok {
			found = append(found, p)
		}
	}
	return found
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
			if job := d.jobOf(p); job != nil && job.CronJob != "" {
				cronJobs[job.CronJob] = true
				continue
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

// finding returns false for a pruner that has not finished any run.
func (c *prunerCase) finding() (finding.Pruner, bool) {
	slices.SortFunc(c.runs, func(a, b run) int {
		return cmp.Or(cmp.Compare(a.revision, b.revision), cmp.Compare(a.retry, b.retry), a.created.Compare(b.created), cmp.Compare(a.name(), b.name()))
	})
	p := finding.Pruner{Namespace: c.namespace, Name: c.pruner.Name, Node: c.node}
	if c.cronJob != nil {
		p.LastSuccess = c.cronJob.LastSuccess
	}
	var failed []*run
	superseded := false
	for i := range slices.Backward(c.runs) {
		r := &c.runs[i]
		if r.succeeded {
			superseded, p.LastSuccess = true, history.Latest(p.LastSuccess, r.ended)
		}
		if r.cause == "" {
			continue
		}
		f := c.failedRun(r)
		if f.Superseded = superseded || (c.cronJob != nil && r.ended.Before(c.cronJob.LastSuccess)); !f.Superseded {
			p.ConsecutiveFailures++
		}
		failed, p.FailedRuns = append(failed, r), append(p.FailedRuns, f)
	}
	if c.cronJob != nil {
		unlisted := p.ConsecutiveFailures == 0
		if p.ConsecutiveFailures = max(p.ConsecutiveFailures, c.streakBySchedule()); unlisted && p.ConsecutiveFailures > 0 {
			failed, p.FailedRuns = slices.Insert(failed, 0, nil), slices.Insert(p.FailedRuns, 0, c.deletedRun())
		}
	}
	for i := range p.FailedRuns {
		c.settle(&p, &p.FailedRuns[i], failed[i], i == 0)
	}
	return p, len(p.FailedRuns) > 0 || !p.LastSuccess.IsZero()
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
func (c *prunerCase) settle(p *finding.Pruner, f *finding.FailedRun, r *run, latest bool) {
	if latest && !f.Superseded {
		f.Overdue = f.Age
		f.Stuck = p.ConsecutiveFailures >= thresholds.PrunerFailures || (!c.scheduled && f.Age >= thresholds.PrunerFailed)
		c.d.roots.enter(&f.Finding, &verdict{}, 1)
	}
	if c.d.Explain {
		f.Explanation = c.explain(p, f, r)
	}
}
