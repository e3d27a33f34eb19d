package cluster

import (
	"cmp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Job is the record of a Job.
type Job struct {
	Meta
	// CronJob is the name of its owner, if that is one.
	CronJob string
	// DrainsNode is the node that it drains for system-upgrade-controller, if any.
	DrainsNode string
	// Finished is zero while it runs.
	Finished          time.Time
	Succeeded, Failed bool
	Suspended         bool
	// Failure is the reason and message of a Job that failed.
	Failure string
	// TTL is its ttlSecondsAfterFinished, or nil.
	TTL *int32
	// edited is when its spec last changed, in Unix seconds. It is kept only with a TTL.
	edited uint32
}

// Expires is when the TTL controller should delete the Job. It is zero if the Job has no TTL or has not finished.
func (j *Job) Expires() time.Time {
	if j.TTL == nil || j.Finished.IsZero() {
		return time.Time{}
	}
	expires := j.Finished.Add(time.Duration(*j.TTL) * time.Second)
	// The TTL may have been set long after the Job finished.
	if edited := fromUnix(j.edited); edited.After(expires) {
		return edited
	}
	return expires
}

func (j *Job) link() Key {
	if j.DrainsNode != "" {
		return Key{Name: j.DrainsNode}
	}
	return Key{j.Namespace, j.CronJob}
}

func newJob(o *batchv1.Job) Record {
	j := &Job{Meta: newMeta(&o.ObjectMeta), Suspended: o.Spec.Suspend != nil && *o.Spec.Suspend}
	if owner := metav1.GetControllerOfNoCopy(o); owner != nil && owner.Kind == "CronJob" {
		j.CronJob = owner.Name
	} else if mayDrain(&o.Spec.Template.Spec) {
		j.DrainsNode = o.Labels[UpgradeNodeLabel]
	}
	if ttl := o.Spec.TTLSecondsAfterFinished; ttl != nil {
		j.TTL = ttl
		j.edited = toUnix(lastEdit(&o.ObjectMeta))
	}
	for _, c := range o.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue:
		case c.Type == batchv1.JobComplete:
			j.Succeeded, j.Finished = true, cmp.Or(timeOf(o.Status.CompletionTime), timeOf(&c.LastTransitionTime), j.Created)
		case c.Type == batchv1.JobFailed:
			j.Failed, j.Finished = true, cmp.Or(timeOf(&c.LastTransitionTime), j.Created)
			j.Failure = clip(c.Reason + ": " + c.Message)
		}
	}
	return j
}

// mayDrain is false for the pod of an upgrade plan that only cordons. A dump may have no pod template.
func mayDrain(pod *corev1.PodSpec) bool {
	return len(pod.Containers) == 0 || slices.ContainsFunc(pod.InitContainers, func(c corev1.Container) bool { return c.Name == "drain" })
}

// CronJob is the record of a CronJob.
type CronJob struct {
	Meta
	Schedule, TimeZone        string
	LastSchedule, LastSuccess time.Time
	// Edited is when its spec last changed, as when it was resumed. It is zero where that is not known.
	Edited    time.Time
	Active    int
	Suspended bool
	// OneAtATime is the Forbid policy, under which a run that hangs holds back all later ones.
	OneAtATime bool
	// FailuresKept is how many runs that did not succeed are sure to leave their Job behind.
	FailuresKept int
}

func newCronJob(o *batchv1.CronJob) Record {
	c := &CronJob{
		Meta:         newMeta(&o.ObjectMeta),
		Schedule:     o.Spec.Schedule,
		LastSchedule: timeOf(o.Status.LastScheduleTime),
		LastSuccess:  timeOf(o.Status.LastSuccessfulTime),
		Edited:       lastEdit(&o.ObjectMeta),
		Active:       len(o.Status.Active),
		Suspended:    o.Spec.Suspend != nil && *o.Spec.Suspend,
		OneAtATime:   o.Spec.ConcurrencyPolicy == batchv1.ForbidConcurrent,
	}
	// Under Replace, a run that hangs is deleted by the next one.
	if o.Spec.ConcurrencyPolicy != batchv1.ReplaceConcurrent {
		c.FailuresKept = int(*cmp.Or(o.Spec.FailedJobsHistoryLimit, new(int32(1))))
	}
	if o.Spec.TimeZone != nil {
		c.TimeZone = *o.Spec.TimeZone
	}
	return c
}

// lastEdit is an upper bound, since a manager's time moves with any of its fields. Some kinds have no generation.
func lastEdit(o *metav1.ObjectMeta) time.Time {
	var last time.Time
	for _, entry := range o.ManagedFields {
		if at := timeOf(entry.Time); o.Generation != 1 && at.After(last) && entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.GetRawString(), `"f:spec"`) {
			last = at
		}
	}
	return last
}
