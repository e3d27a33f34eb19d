package dump

import (
	"strings"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/bundle"
	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

// clock works out when a dump was taken.
type clock struct {
	// gatherStart and gatherEnd are those of the last run of oc that wrote a timestamp file.
	gatherStart, gatherEnd time.Time
	// newest is the latest moment that any object tells of, so the dump is no older.
	newest time.Time
	// slack is how long after newest the dump can have been taken. It is 0 where nothing bounds that.
	slack time.Duration
	// written is the file with objects that was changed last.
	written source
}

const (
	// A kubelet posts its node's status every five minutes.
	heartbeatSlack = 10 * time.Minute
	// Events expire after an hour, or three on OpenShift.
	eventSlack = 3 * time.Hour
)

// stamp is a time that is zero where it does not parse.
type stamp struct{ time.Time }

func (s *stamp) UnmarshalJSON(data []byte) error {
	s.Time, _ = time.Parse(`"`+time.RFC3339+`"`, string(data))
	return nil
}

type conditionStamps struct {
	Type, Status                          string
	LastTransitionTime, LastHeartbeatTime stamp
}

type containerStamps struct {
	State struct {
		Running, Terminated struct{ StartedAt, FinishedAt stamp }
	}
}

// see reads only the fields that lie in the past. Others, such as a pod's deletionTimestamp, are deadlines.
func (c *clock) see(o *object, from source) {
	if from.modified.After(c.written.modified) {
		c.written = from
	}
	c.passed(o.Metadata.CreationTimestamp, o.Spec.RenewTime, o.LastTimestamp, o.Series.LastObservedTime)
	if deadline := o.Metadata.DeletionTimestamp; deadline != nil {
		c.passed(stamp{deadline.Add(-time.Duration(o.Metadata.DeletionGracePeriodSeconds) * time.Second)})
	}
	for _, entry := range o.Metadata.ManagedFields {
		c.passed(entry.Time)
	}
	// Another kind's status may mean anything by these names.
	if cluster.KnownKind(o.kind.group, o.kind.kind) == nil {
		return
	}
	for _, container := range o.Status.ContainerStatuses {
		c.passed(container.State.Running.StartedAt, container.State.Terminated.FinishedAt)
	}
	for _, condition := range o.Status.Conditions {
		c.passed(condition.LastTransitionTime, condition.LastHeartbeatTime)
		if o.kind == groupKindOf(cluster.Nodes) && condition.Type == "Ready" && condition.Status == "True" && !condition.LastHeartbeatTime.IsZero() {
			c.slack = heartbeatSlack
		}
	}
	if o.kind == groupKindOf(cluster.Events) && c.slack == 0 {
		c.slack = eventSlack
	}
}

func (c *clock) passed(stamps ...stamp) {
	for _, s := range stamps {
		if s.After(c.newest) {
			c.newest = s.Time
		}
	}
}

// readTimestampFile reads the lines that oc appends as it starts and ends, such as
// "2026-01-02 15:04:05.9 +0100 CET m=+300.1", where m is how long it has run.
// The start counts: by the end, pods that were leaving normally would seem stuck.
func (c *clock) readTimestampFile(text string) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		t, err := time.Parse("2006-01-02 15:04:05 -0700", strings.Join(fields[:min(len(fields), 3)], " "))
		if err == nil && t.After(c.gatherEnd) {
			running, _ := time.ParseDuration(strings.TrimPrefix(fields[len(fields)-1], "m=") + "s")
			c.gatherStart, c.gatherEnd = t.Add(-running).Round(time.Second), t
		}
	}
}

// taken returns the time, and words that complete "going by ...".
func (c *clock) taken(bundles []*bundle.Manifest) (time.Time, string) {
	if len(bundles) > 0 {
		var last time.Time
		for _, m := range bundles {
			if m.Time.After(last) {
				last = m.Time
			}
		}
		return last, "the evidence bundle's own record"
	}
	// Copying a file moves its time, so that counts only where the objects do not speak against it.
	sinceNewest := c.written.modified.Sub(c.newest)
	switch {
	case !c.gatherStart.IsZero():
		return c.gatherStart.UTC(), "its timestamp file"
	case sinceNewest < 0 || (c.slack > 0 && sinceNewest > c.slack):
		return c.newest.UTC(), "the newest timestamp in its objects"
	case c.written.piped:
		return c.written.modified.UTC(), "the time at which it was piped in"
	}
	return c.written.modified.UTC(), "the file's modification time"
}
