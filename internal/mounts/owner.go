package mounts

import (
	"regexp"
	"strings"
)

// Owner is the container or systemd unit that a process belongs to. Any field may be empty.
type Owner struct {
	ContainerID, ContainerName, PodUID string
	Unit                               string
}

var (
	containerPattern = regexp.MustCompile(`[/:-]([0-9a-f]{64})(\.scope)?(/|$)`)
	// The systemd cgroup driver writes a UID's dashes as underscores.
	podPattern  = regexp.MustCompile(`[/-]pod([0-9a-f_-]{32,36})(\.slice|/)`)
	unitPattern = regexp.MustCompile(`.*/([^/]+\.(service|scope))(/|$)`)
	// The kubelet mounts a termination log into each container, from a path that has the container's name.
	namePattern = regexp.MustCompile(`/pods/[^/]+/containers/([^/]+)/`)
)

func (p process) owner() Owner {
	var o Owner
	groups, _ := p.Cgroups() // without them, the process is still named by its id and command
	for _, group := range groups {
		capture(&o.ContainerID, containerPattern, group.Path)
		capture(&o.PodUID, podPattern, group.Path)
		capture(&o.Unit, unitPattern, group.Path)
	}
	if o.ContainerID == "" {
		return o
	}
	o.Unit, o.PodUID = "", strings.ReplaceAll(o.PodUID, "_", "-")
	mounts, _ := p.table()
	for _, m := range mounts {
		capture(&o.ContainerName, namePattern, m.Root)
	}
	return o
}

// capture keeps the first match that it is shown.
func capture(into *string, pattern *regexp.Regexp, text string) {
	if match := pattern.FindStringSubmatch(text); match != nil && *into == "" {
		*into = match[1]
	}
}
