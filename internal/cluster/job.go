package cluster

import (
	"cmp"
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
	// Finished is zero while it runs.
	Finished          time.Time
	Succeeded, Failed bool
	Suspended         bool
	// Failure is the reason and message of a Job that failed.
	Failure string
}

func (j *Job) link() Key { return Key{j.Namespace, j.CronJob} }

func newJob(o *batchv1.Job) Record {
	j := &Job{Meta: newMeta(&o.ObjectMeta), Suspended: o.Spec.Suspend != nil && *o.Spec.Suspend}
	if owner := metav1.GetControllerOfNoCopy(o); owner != nil && owner.Kind == "CronJob" {
		j.CronJob = owner.Name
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

// CronJob is the record of a CronJob.
type CronJob struct {
	Meta
	Labels                    Labels
	Schedule, TimeZone        string
	LastSchedule, LastSuccess time.Time
	Active                    int
	Suspended                 bool
	// OneAtATime is the Forbid policy, under which a run that hangs holds back all later ones.
	OneAtATime bool
}

func newCronJob(o *batchv1.CronJob) Record {
	c := &CronJob{
		Meta:         newMeta(&o.ObjectMeta),
		Labels:       NewLabels(o.Labels),
		Schedule:     o.Spec.Schedule,
		LastSchedule: timeOf(o.Status.LastScheduleTime),
		LastSuccess:  timeOf(o.Status.LastSuccessfulTime),
		Active:       len(o.Status.Active),
		Suspended:    o.Spec.Suspend != nil && *o.Spec.Suspend,
		OneAtATime:   o.Spec.ConcurrencyPolicy == batchv1.ForbidConcurrent,
	}
	if o.Spec.TimeZone != nil {
		c.TimeZone = *o.Spec.TimeZone
	}
	return c
}
