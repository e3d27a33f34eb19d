package cluster

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/resource"
)

// LimitRangeClues give new pods their default resources, and refuse some.
var LimitRangeClues = clueKind("", "limitranges", "LimitRange", true, protoDecoder(newLimitRange))

// LimitRange is the record of a LimitRange.
type LimitRange struct {
	Meta
	edited time.Time
	items  []corev1.LimitRangeItem
}

func newLimitRange(o *corev1.LimitRange) Record {
	if o.Spec.Limits == nil {
		// Only its metadata was saved.
		return nil
	}
	// A manifest lacks what the API server fills in.
	for i := range o.Spec.Limits {
		item := &o.Spec.Limits[i]
		if item.Type == corev1.LimitTypeContainer {
			item.Default = withDefaults(item.Default, item.Max)
			item.DefaultRequest = withDefaults(withDefaults(item.DefaultRequest, item.Default), item.Min)
		}
	}
	return &LimitRange{newMeta(&o.ObjectMeta), lastEdit(&o.ObjectMeta), o.Spec.Limits}
}

// AddDefaults gives each container the requests and limits that it does not name.
func (r *LimitRange) AddDefaults(pod *corev1.Pod) {
	for _, item := range r.items {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		for c := range containersOf(&pod.Spec) {
			c.Resources.Requests = withDefaults(c.Resources.Requests, item.DefaultRequest)
			c.Resources.Limits = withDefaults(c.Resources.Limits, item.Default)
		}
	}
}

func withDefaults(own, defaults corev1.ResourceList) corev1.ResourceList {
	all := corev1.ResourceList{}
	maps.Copy(all, defaults)
	maps.Copy(all, own)
	return all
}

// Violation says why the API server refuses a pod that has its defaults, or returns "".
func (r *LimitRange) Violation(pod *corev1.Pod) string {
	for _, item := range r.items {
		if item.Type == corev1.LimitTypePod {
			options := resource.PodResourcesOptions{ExcludeOverhead: true}
			if why := violation(item, resource.PodRequests(pod, options), resource.PodLimits(pod, options)); why != "" {
				return "the pod has " + why
			}
		}
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		for c := range containersOf(&pod.Spec) {
			if why := violation(item, c.Resources.Requests, c.Resources.Limits); why != "" {
				return "container " + c.Name + " has " + why
			}
		}
	}
	return ""
}

func violation(item corev1.LimitRangeItem, requests, limits corev1.ResourceList) string {
	names := slices.Sorted(maps.Keys(withDefaults(withDefaults(item.Min, item.Max), withDefaults(item.MaxLimitRequestRatio, item.Default))))
	for _, name := range names {
		request, hasRequest := requests[name]
		limit, hasLimit := limits[name]
		least, hasLeast := item.Min[name]
		most, hasMost := item.Max[name]
		ratio, hasRatio := item.MaxLimitRequestRatio[name]
		usual, hasDefault := item.Default[name]
		switch {
		case (hasLeast && !hasRequest) || (hasRatio && request.IsZero()):
			return fmt.Sprintf("no %s request", name)
		case (hasMost && !hasLimit) || (hasRatio && limit.IsZero()):
			return fmt.Sprintf("no %s limit", name)
		case hasLeast && request.Cmp(least) < 0:
			return fmt.Sprintf("a %s request of %s, and the minimum is %s", name, &request, &least)
		case hasLeast && hasLimit && limit.Cmp(least) < 0:
			return fmt.Sprintf("a %s limit of %s, and the minimum is %s", name, &limit, &least)
		case hasDefault && limit.Cmp(usual) == 0 && request.Cmp(limit) > 0:
			return fmt.Sprintf("a %s request of %s, and the default limit is %s", name, &request, &limit)
		case hasMost && limit.Cmp(most) > 0:
			return fmt.Sprintf("a %s limit of %s, and the maximum is %s", name, &limit, &most)
		case hasMost && request.Cmp(most) > 0:
			return fmt.Sprintf("a %s request of %s, and the maximum is %s", name, &request, &most)
		case hasRatio && float64(limit.MilliValue())/float64(request.MilliValue())*1000 > float64(ratio.MilliValue()):
			return fmt.Sprintf("a %s limit of more than %s times its request", name, &ratio)
		}
	}
	return ""
}

// defaultedAnnotation is where the API server notes what a LimitRange has given a pod, in the form that defaulted matches.
const defaultedAnnotation = "kubernetes.io/limit-ranger"

var defaulted = regexp.MustCompile(`([^:;]+) (request|limit) for (?:init )?container ([^;]+)`)

// Submitted is a pod's replacement as admission will check it: with the defaults of today's LimitRanges, and not of those that the pod met.
func (s *Snapshot) Submitted(p *Pod) *corev1.Pod {
	pod := p.Admission().Pod()
	if s.limitsChanged(p, pod) {
		for _, m := range defaulted.FindAllStringSubmatch(p.shape.Value().rules.Value().defaulted, -1) {
			removeResources(pod, m[3], m[2] == "limit", strings.Split(strings.TrimSpace(m[1]), ", "))
		}
	}
	for r := range In[*LimitRange](s.Clues(), LimitRangeClues, p.Namespace()) {
		r.AddDefaults(pod)
	}
	return pod
}

// limitsChanged is false if a pod met today's LimitRanges, as far as is known. Where it differs from their defaults, a webhook has changed it.
func (s *Snapshot) limitsChanged(p *Pod, asItIs *corev1.Pod) bool {
	ranges := slices.Collect(In[*LimitRange](s.Clues(), LimitRangeClues, p.Namespace()))
	return s.Clues().IsComplete(LimitRangeClues, p.Namespace()) && (len(ranges) == 0 || slices.ContainsFunc(ranges, func(r *LimitRange) bool {
		return r.Created.IsZero() || !p.Created().After(r.Created) || !p.Created().After(r.edited) || r.Violation(asItIs) != ""
	}))
}

func removeResources(pod *corev1.Pod, container string, limits bool, names []string) {
	for c := range containersOf(&pod.Spec) {
		list := c.Resources.Requests
		if limits {
			list = c.Resources.Limits
		}
		maps.DeleteFunc(list, func(name corev1.ResourceName, _ apiresource.Quantity) bool {
			return c.Name == container && slices.Contains(names, string(name))
		})
	}
}

// Successor is a pod with the resources that today's LimitRanges would add to its replacement. It is usually the pod itself.
// A default that has fallen counts as before, since a mutating webhook may have set the pod's value.
func (s *Snapshot) Successor(p *Pod) *Pod {
	if s.Clues().Count(LimitRangeClues, p.Namespace()) == 0 {
		return p
	}
	pod, submitted := p.Admission().Pod(), slices.Collect(containersOf(&s.Submitted(p).Spec))
	grew := false
	for i, c := range slices.Collect(containersOf(&pod.Spec)) {
		grew = raise(&c.Resources.Requests, submitted[i].Resources.Requests) || grew
		grew = raise(&c.Resources.Limits, submitted[i].Resources.Limits) || grew
	}
	if !grew {
		return p
	}
	admission, scheduling := p.Admission(), p.Scheduling()
	admission.spec = marshalSpec(&pod.Spec)
	admission.bestEffort = isBestEffort(&pod.Spec)
	spec := scheduling.Spec()
	spec.Containers[0].Resources.Requests = resource.PodRequests(pod, resource.PodResourcesOptions{})
	scheduling.spec = marshalSpec(spec)

	shape := p.shape.Value()
	rules := shape.rules.Value()
	rules.admission = unique.Make(admission)
	rules.scheduling = unique.Make(scheduling)
	shape.rules = unique.Make(rules)
	next := *p
	next.shape = unique.Make(shape)
	return &next
}

// raise makes each amount of a list at least that of another, and reports whether any was less.
func raise(list *corev1.ResourceList, to corev1.ResourceList) (raised bool) {
	*list = withDefaults(*list, nil)
	for name, amount := range to {
		if amount.Cmp((*list)[name]) > 0 {
			(*list)[name] = amount
			raised = true
		}
	}
	return raised
}
