package cluster

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file has the fields that records have only with NeedPlacement.

// Scheduling is what decides where a pod's replacement can run, and how long the pod takes to stop. A workload's pods share one.
type Scheduling struct {
	spec string
	// Unmodelled names a feature of the pod that affects its placement and is not in Spec, or is "".
	Unmodelled string
	// Finalizer is one of the pod's finalizers that Kubernetes itself does not remove, or "".
	Finalizer string
	// FromDRA names the extended resources that a DRA driver gives it, with a space after each.
	FromDRA string
	// Changed is true if its spec was changed after it was created, as a resize does.
	Changed bool
	// PreStop is how long its preStop hooks sleep.
	Grace, PreStop time.Duration
}

// Spec has the pod's hard scheduling rules. Its one container has the requests and host ports of the whole pod.
func (s Scheduling) Spec() *corev1.PodSpec {
	spec := &corev1.PodSpec{}
	if spec.Unmarshal([]byte(s.spec)) != nil || len(spec.Containers) == 0 {
		return &corev1.PodSpec{Containers: []corev1.Container{{}}}
	}
	return spec
}

// Scheduling is the zero value unless the pod was read with NeedPlacement, or is unschedulable.
func (p *Pod) Scheduling() Scheduling {
	if handle := p.shape.Value().rules.Value().scheduling; handle != (unique.Handle[Scheduling]{}) {
		return handle.Value()
	}
	return Scheduling{}
}

// Startup is how long the pod took from being scheduled to being Ready, if that is known.
func (p *Pod) Startup() (took time.Duration, known bool) {
	return time.Duration(p.startup-1) * time.Second, p.startup > 0
}

func newPlacedPod(o *corev1.Pod) Record {
	return placedPod(o, unique.Make(podRules{
		packTolerations(o.Spec.Tolerations), unique.Make(schedulingOf(o)), unique.Make(admissionOf(o)), o.Annotations[defaultedAnnotation],
	}))
}

func placedPod(o *corev1.Pod, rules unique.Handle[podRules]) *Pod {
	p := podWithRules(o, rules)
	p.startup = startupOf(o)
	return p
}

func schedulingOf(o *corev1.Pod) Scheduling {
	s := Scheduling{Unmodelled: unmodelledIn(&o.Spec), Grace: corev1.DefaultTerminationGracePeriodSeconds * time.Second}
	if grace := o.Spec.TerminationGracePeriodSeconds; grace != nil {
		s.Grace = time.Duration(min(max(*grace, 0), longestSeconds)) * time.Second
	}
	if i := slices.IndexFunc(o.Finalizers, func(name string) bool { return name != batchv1.JobTrackingFinalizer }); i >= 0 {
		s.Finalizer = o.Finalizers[i]
	}
	whole := corev1.Container{Resources: corev1.ResourceRequirements{Requests: s.readRequests(o)}}
	running := func(c *corev1.Container) {
		s.PreStop = max(s.PreStop, preStopSleep(c))
		for _, port := range c.Ports {
			if port.HostPort > 0 {
				whole.Ports = append(whole.Ports, corev1.ContainerPort{HostPort: port.HostPort, HostIP: port.HostIP, Protocol: port.Protocol})
			}
		}
	}
	for i := range o.Spec.Containers {
		running(&o.Spec.Containers[i])
	}
	for i := range o.Spec.InitContainers {
		if c := &o.Spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			running(c)
		}
	}
	spec := corev1.PodSpec{
		Containers: []corev1.Container{whole}, NodeSelector: o.Spec.NodeSelector, Affinity: o.Spec.Affinity, Tolerations: o.Spec.Tolerations,
		TopologySpreadConstraints: o.Spec.TopologySpreadConstraints, Priority: o.Spec.Priority, PreemptionPolicy: o.Spec.PreemptionPolicy,
	}
	owner := metav1.GetControllerOfNoCopy(o)
	if a := spec.Affinity; a != nil && owner != nil && owner.Kind == "DaemonSet" && o.Spec.NodeName != "" {
		// Each pod of a DaemonSet has an affinity for its own node, which would keep them from sharing.
		spec.Affinity = &corev1.Affinity{PodAffinity: a.PodAffinity, PodAntiAffinity: a.PodAntiAffinity}
	}
	s.spec = marshalSpec(&spec)
	return s
}

func marshalSpec(spec *corev1.PodSpec) string {
	data, _ := spec.Marshal() // A spec always encodes.
	return string(data)
}

// gkeScheduler is a profile of the default scheduler. It has other scores, and the same filters.
const gkeScheduler = "gke.io/optimize-utilization-scheduler"

func unmodelledIn(spec *corev1.PodSpec) string {
	switch {
	case spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName && spec.SchedulerName != gkeScheduler:
		return "the scheduler " + spec.SchedulerName
	case len(spec.ResourceClaims) > 0:
		return "ResourceClaims"
	case len(spec.SchedulingGates) > 0:
		return "scheduling gates"
	case spec.SchedulingGroup != nil:
		return "a scheduling group"
	}
	for i := range spec.Volumes {
		switch v := &spec.Volumes[i]; {
		case v.Ephemeral != nil:
			return "a generic ephemeral volume"
		case v.GCEPersistentDisk != nil, v.AWSElasticBlockStore != nil, v.AzureDisk != nil, v.RBD != nil, v.ISCSI != nil:
			return "a disk without a PVC"
		}
	}
	return ""
}

// longestSeconds is a year. It keeps sums of times from overflowing.
const longestSeconds = 365 * 24 * 3600

var sleepCommand = regexp.MustCompile(`\bsleep (\d{1,6})s?(?:$|[ ;&])`)

func preStopSleep(c *corev1.Container) time.Duration {
	if c.Lifecycle == nil || c.Lifecycle.PreStop == nil {
		return 0
	}
	var seconds int64
	if hook := c.Lifecycle.PreStop; hook.Sleep != nil {
		seconds = hook.Sleep.Seconds
	} else if hook.Exec != nil {
		// A sleep in a loop is only the time between two checks.
		command := strings.Join(hook.Exec.Command, " ")
		if m := sleepCommand.FindStringSubmatch(command); m != nil && !strings.Contains(command, "done") {
			seconds, _ = strconv.ParseInt(m[1], 10, 64)
		}
	}
	return time.Duration(min(max(seconds, 0), longestSeconds)) * time.Second
}

// longestStartup tells a slow start from a pod that stopped being Ready later and recovered.
const longestStartup = time.Hour

// startupOf returns seconds plus one, or 0 if the time is not known.
func startupOf(o *corev1.Pod) uint16 {
	ready, scheduled := podCondition(o, corev1.PodReady), podCondition(o, corev1.PodScheduled).Since
	if scheduled.IsZero() {
		scheduled = timeOf(&o.CreationTimestamp)
	}
	took := ready.Since.Sub(scheduled)
	if !ready.True() || scheduled.IsZero() || took < 0 || took > longestStartup {
		return 0
	}
	return uint16(took/time.Second) + 1 //nolint:gosec // It is at most an hour.
}

func newPlacedNode(o *corev1.Node) Record {
	n, _ := newNode(o).(*Node)
	n.Allocatable = o.Status.Allocatable
	return n
}

func newPlacedPVC(o *corev1.PersistentVolumeClaim) Record {
	c, _ := newPVC(o).(*PVC)
	c.OneNode = !slices.Contains(o.Spec.AccessModes, corev1.ReadWriteMany) && !slices.Contains(o.Spec.AccessModes, corev1.ReadOnlyMany)
	return c
}

func newPlacedEndpointSlice(o *discoveryv1.EndpointSlice) Record {
	s, _ := newEndpointSlice(o).(*EndpointSlice)
	for i := range o.Endpoints {
		if e := &o.Endpoints[i]; e.TargetRef != nil && e.TargetRef.Kind == Pods.Name && (e.Conditions.Ready == nil || *e.Conditions.Ready) {
			s.Pods += packLabel(e.TargetRef.Name, "")
		}
	}
	return s
}
