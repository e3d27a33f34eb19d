package cluster

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/resource"
)

// Admission is what quotas and Pod Security read of a pod, and so of its replacement. A workload's pods share one.
type Admission struct {
	// spec has the security settings and resources.
	spec        string
	annotations Labels

	// serviceAccount is empty for the default one.
	priorityClass, serviceAccount              string
	hasDeadline, bestEffort, crossesNamespaces bool
}

// Admission is the zero value unless the pod was read with NeedPlacement.
func (p *Pod) Admission() Admission {
	if handle := p.shape.Value().rules.Value().admission; handle != (unique.Handle[Admission]{}) {
		return handle.Value()
	}
	return Admission{}
}

// Pod has the fields that Pod Security checks, and the resources.
func (a Admission) Pod() *corev1.Pod {
	pod := &corev1.Pod{}
	_ = pod.Spec.Unmarshal([]byte(a.spec)) // It was made by Marshal.
	pod.Annotations = map[string]string{}
	for key, value := range a.annotations.All() {
		pod.Annotations[key] = value
	}
	return pod
}

var uncheckedBySecurity = fieldsOf[corev1.PodSpec](
	"Containers.Name", "Containers.Resources", "InitContainers.Name", "InitContainers.Resources", "Overhead", "Resources",
)

// Security has only what Pod Security checks, which is the same for many workloads.
func (a Admission) Security() Admission {
	if a.annotations != "" {
		// They refer to containers by name.
		return a
	}
	var room [1024]byte
	return Admission{spec: string(uncheckedBySecurity.prune(make([]byte, 0, len(a.spec)), append(room[:0], a.spec...)))}
}

// Needs yields the objects without which the API server refuses a pod like this one. It leaves out those that Kubernetes itself makes.
func (p *Pod) Needs() iter.Seq[ClueObject] {
	return func(yield func(ClueObject) bool) {
		a := p.Admission()
		if a.priorityClass != "" && !p.Is(Critical) && !yield(ClueObject{PriorityClassClues, Key{Name: a.priorityClass}}) {
			return
		}
		if a.serviceAccount != "" {
			yield(ClueObject{ServiceAccountClues, Key{p.Namespace(), a.serviceAccount}})
		}
	}
}

// Usage is what the pod takes of a quota, under every name that a quota may use.
func (a Admission) Usage() corev1.ResourceList {
	pod := a.Pod()
	usage := corev1.ResourceList{corev1.ResourcePods: onePod, "count/pods": onePod}
	addUsage(usage, resource.PodRequests(pod, resource.PodResourcesOptions{}), resource.PodLimits(pod, resource.PodResourcesOptions{}))
	return usage
}

// UnsetResources lists the names that some container leaves out, although a quota that has them demands them of each.
func UnsetResources(pod *corev1.Pod) (unset []corev1.ResourceName) {
	if resource.IsPodLevelResourcesSet(pod) {
		return nil
	}
	for c := range containersOf(&pod.Spec) {
		set := corev1.ResourceList{}
		addUsage(set, c.Resources.Requests, c.Resources.Limits)
		for _, name := range demanded {
			if _, has := set[name]; !has && !slices.Contains(unset, name) {
				unset = append(unset, name)
			}
		}
	}
	return unset
}

var (
	onePod   = *apiresource.NewQuantity(1, apiresource.DecimalSI)
	demanded = []corev1.ResourceName{
		corev1.ResourceCPU, corev1.ResourceRequestsCPU, corev1.ResourceLimitsCPU, corev1.ResourceMemory, corev1.ResourceRequestsMemory, corev1.ResourceLimitsMemory,
	}
)

// addUsage counts an extended resource only under its requests, as a quota does.
func addUsage(usage, requests, limits corev1.ResourceList) {
	extended := func(name corev1.ResourceName) bool { return strings.Contains(string(name), "/") }
	for name, amount := range requests {
		if !extended(name) {
			usage[name] = amount
		}
		usage[corev1.DefaultResourceRequestsPrefix+name] = amount
	}
	for name, amount := range limits {
		if !extended(name) {
			usage["limits."+name] = amount
		}
	}
}

func containersOf(spec *corev1.PodSpec) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for _, list := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}

func admissionOf(o *corev1.Pod) Admission {
	from := &o.Spec
	spec := corev1.PodSpec{
		SecurityContext: from.SecurityContext, HostNetwork: from.HostNetwork, HostPID: from.HostPID, HostIPC: from.HostIPC, HostUsers: from.HostUsers, OS: from.OS,
		InitContainers: admittedContainers(from.InitContainers), Containers: admittedContainers(from.Containers), Volumes: volumeTypes(from.Volumes),
		Overhead: from.Overhead, Resources: from.Resources,
	}
	account := cmp.Or(from.ServiceAccountName, from.DeprecatedServiceAccount)
	if account == "default" {
		account = ""
	}
	return Admission{
		spec: marshalSpec(&spec), annotations: profilesOf(o), priorityClass: from.PriorityClassName, serviceAccount: account,
		hasDeadline: from.ActiveDeadlineSeconds != nil, bestEffort: isBestEffort(from), crossesNamespaces: crossesNamespaces(from.Affinity),
	}
}

// profilesOf returns the annotations that are the older form of AppArmor and seccomp profiles.
func profilesOf(o *corev1.Pod) Labels {
	var keys []string
	for key := range o.Annotations {
		if strings.HasPrefix(key, corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix) || strings.Contains(key, "seccomp.security.alpha.kubernetes.io/") {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return selectLabels(o.Annotations, keys)
}

func admittedContainers(all []corev1.Container) []corev1.Container {
	kept := make([]corev1.Container, len(all))
	for i := range all {
		c := &all[i]
		kept[i] = corev1.Container{Name: c.Name, SecurityContext: c.SecurityContext, Resources: c.Resources, RestartPolicy: c.RestartPolicy}
		for _, port := range c.Ports {
			if port.HostPort != 0 {
				kept[i].Ports = append(kept[i].Ports, corev1.ContainerPort{HostPort: port.HostPort})
			}
		}
		if host := probedHost(c); host != "" {
			kept[i].LivenessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Host: host}}}
		}
	}
	return kept
}

// probedHost finds a host that one of a container's probes or hooks names. Pod Security treats them all alike.
func probedHost(c *corev1.Container) (host string) {
	look := func(get *corev1.HTTPGetAction, socket *corev1.TCPSocketAction) {
		if get != nil && get.Host != "" {
			host = get.Host
		}
		if socket != nil && socket.Host != "" {
			host = socket.Host
		}
	}
	for _, probe := range [...]*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe != nil {
			look(probe.HTTPGet, probe.TCPSocket)
		}
	}
	if c.Lifecycle != nil {
		for _, hook := range [...]*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if hook != nil {
				look(hook.HTTPGet, hook.TCPSocket)
			}
		}
	}
	return host
}

// volumeTypes keeps each volume's name and type. It leaves out the common types that every level allows, whose names may differ from pod to pod.
func volumeTypes(all []corev1.Volume) (kept []corev1.Volume) {
	for i := range all {
		v := &all[i]
		if v.Projected != nil || v.PersistentVolumeClaim != nil || v.ConfigMap != nil || v.Secret != nil || v.EmptyDir != nil {
			continue
		}
		bare := corev1.Volume{Name: v.Name}
		from, to := reflect.ValueOf(&v.VolumeSource).Elem(), reflect.ValueOf(&bare.VolumeSource).Elem()
		for field := range from.NumField() {
			if source := from.Field(field); !source.IsNil() {
				to.Field(field).Set(reflect.New(source.Type().Elem()))
			}
		}
		kept = append(kept, bare)
	}
	return kept
}

func isBestEffort(spec *corev1.PodSpec) bool {
	asks := func(r *corev1.ResourceRequirements) bool {
		return !r.Requests.Cpu().IsZero() || !r.Requests.Memory().IsZero() || !r.Limits.Cpu().IsZero() || !r.Limits.Memory().IsZero()
	}
	for c := range containersOf(spec) {
		if asks(&c.Resources) {
			return false
		}
	}
	return spec.Resources == nil || !asks(spec.Resources)
}

func crossesNamespaces(a *corev1.Affinity) bool {
	crosses := func(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) bool {
		is := func(t corev1.PodAffinityTerm) bool { return len(t.Namespaces) > 0 || t.NamespaceSelector != nil }
		return slices.ContainsFunc(required, is) || slices.ContainsFunc(preferred, func(t corev1.WeightedPodAffinityTerm) bool { return is(t.PodAffinityTerm) })
	}
	if a == nil {
		return false
	}
	if with := a.PodAffinity; with != nil && crosses(with.RequiredDuringSchedulingIgnoredDuringExecution, with.PreferredDuringSchedulingIgnoredDuringExecution) {
		return true
	}
	apart := a.PodAntiAffinity
	return apart != nil && crosses(apart.RequiredDuringSchedulingIgnoredDuringExecution, apart.PreferredDuringSchedulingIgnoredDuringExecution)
}
