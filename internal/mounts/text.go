package mounts

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/prose"
)

const (
	// shownHolds keeps a database with a thousand open files to a few lines.
	shownHolds = 10
	shownPIDs  = 5
	// shortID is as much of a container's id as crictl prints.
	shortID = 13
)

// Write prints the result for a person.
func (r *Result) Write(w io.Writer) error {
	var out strings.Builder
	for _, line := range r.lines() {
		out.WriteString(prose.Line(line) + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (r *Result) lines() []string {
	lines := []string{fmt.Sprintf("Pod %s has %s left.", r.UID, prose.Count(len(r.Mounts), "mount"))}
	for _, m := range r.Mounts {
		lines = append(lines, fmt.Sprintf("  %s (%s)", m.Path, m.Type))
	}
	for _, h := range r.Holders {
		lines = append(append(lines, ""), h.lines(r.UID)...)
	}
	lines = append(lines, "", r.verdict())
	if len(r.Denied) > 0 {
		lines = append(lines, fmt.Sprintf("No permission to look into %d of %s (PID %s). That takes root, on the node or in a privileged container.",
			len(r.Denied), prose.Count(r.Examined, "process"), pids(r.Denied)))
	}
	if r.Hidden {
		lines = append(lines, "No permission to list other users' processes (hidepid). Run it as root.")
	}
	if !r.KubeletSeen && len(r.Holders) == 0 {
		lines = append(lines, "No kubelet is among them. Check that this is the pod's node, and that a container shares its PID namespace.")
	}
	return lines
}

func (r *Result) verdict() string {
	switch {
	case len(r.Holders) > 0:
		return "Stop or restart what holds the volumes. The kubelet then finishes by itself."
	case r.Hidden || len(r.Denied) > 0:
		return "No holder was found, but not every process could be looked into."
	}
	return fmt.Sprintf("No process holds its volumes, of %d examined.", r.Examined)
}

func (h Holder) lines(uid string) []string {
	lines := []string{fmt.Sprintf("PID %d (%s)%s", h.PID, h.Command, h.Owner.describe(uid))}
	count := map[Way]int{}
	for _, hold := range h.Holds {
		if count[hold.Way]++; count[hold.Way] <= shownHolds {
			lines = append(lines, fmt.Sprintf("  %s: %s", hold.Way, hold.Path))
		}
	}
	if hidden := len(h.Holds) - (len(lines) - 1); hidden > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", hidden))
	}
	if len(h.Sharers) > 0 {
		lines = append(lines, "  that namespace is shared with PID "+pids(h.Sharers))
	}
	return lines
}

func (o Owner) describe(uid string) string {
	switch {
	case o.Unit != "":
		return " in unit " + o.Unit
	case o.ContainerID == "":
		return ""
	}
	text := " in container " + o.ContainerID[:shortID]
	if o.ContainerName != "" {
		text += " (" + o.ContainerName + ")"
	}
	switch o.PodUID {
	case "":
		return text
	case uid:
		return text + " of this pod"
	}
	return text + " of pod " + o.PodUID
}

func pids(list []int) string {
	words := make([]string, len(list))
	for i, pid := range list {
		words[i] = strconv.Itoa(pid)
	}
	return prose.List(words, shownPIDs)
}
