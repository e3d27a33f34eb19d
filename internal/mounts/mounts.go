// Package mounts finds the processes that hold a pod's volumes, from /proc alone.
// It never touches the volumes themselves, so a hung file system cannot hang it.
package mounts

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

// Result is what one look at a node found.
type Result struct {
	UID string
	// Mounts are the pod's mounts that remain in the kubelet's mount namespace.
	Mounts  []Mount
	Holders []Holder
	// Examined counts the processes. Denied lists those that could not be looked into.
	Examined int
	Denied   []int
	// Hidden is true where /proc does not even list other users' processes.
	Hidden bool
	// KubeletSeen is false on a machine that is no node, and outside the node's PID namespace.
	KubeletSeen bool
}

// Mount is one mounted file system.
type Mount struct{ Path, Type string }

// Holder is a process that holds a volume.
type Holder struct {
	PID     int
	Command string
	Owner   Owner
	Holds   []Hold
	// Sharers are further processes that hold nothing but the same copies, in the same mount namespace.
	Sharers []int
}

// Hold is one way in which a process holds a path, as that process sees it.
type Hold struct {
	Way  Way
	Path string
}

// Way is how a path is held.
type Way string

// The ways.
const (
	OpenFile   Way = "open file"
	WorkingDir Way = "working directory"
	RootDir    Way = "root directory"
	MappedFile Way = "mapped file"
	MountCopy  Way = "copy of the mount in another mount namespace"
)

// Blind reports whether most processes could not be looked into, so that finding no holder
// means nothing. A few may be closed even to root, by a security module.
func (r *Result) Blind() bool { return r.Hidden || 2*len(r.Denied) > r.Examined }

// A static pod's directory is named after its config hash, which has no dashes.
var uidPattern = regexp.MustCompile(`^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32})$`)

// kubelets are the names of the processes that are, or embed, a kubelet.
var kubelets = []string{"kubelet", "hyperkube", "kubelite", "microshift", "k3s", "k3s-server", "k3s-agent"}

// Find looks through the proc file system at dir for what holds the pod's volumes.
func Find(dir, uid string) (*Result, error) {
	s, err := newSearch(dir, strings.ToLower(uid))
	if err != nil {
		return nil, err
	}
	r := s.run()
	if len(r.Mounts) == 0 && len(r.Holders) == 0 && !uidPattern.MatchString(r.UID) {
		return nil, fmt.Errorf("%q is not a pod's UID; get it with: kubectl get pod NAME -o jsonpath='{.metadata.uid}'", uid)
	}
	return r, nil
}

// search is one pass over the processes.
type search struct {
	pod       podDir
	processes []process
	// self is this program, where dir lists it.
	self process
	// home is the kubelet's mount table.
	home   table
	result Result
}

func newSearch(dir, uid string) (*search, error) {
	fs, err := procfs.NewFS(dir)
	if err != nil {
		return nil, fmt.Errorf("open the proc file system (name it with --proc): %w", err)
	}
	all, err := fs.AllProcs()
	if err != nil {
		return nil, fmt.Errorf("list the processes: %w", err)
	}
	if len(all) == 0 {
		return nil, errors.New(dir + " lists no process; give --proc the node's proc file system")
	}
	s := &search{pod: podDir(uid), result: Result{UID: uid}}
	self, selfErr := fs.Self()
	for _, p := range all {
		if selfErr == nil && p.PID == self.PID {
			s.self = newProcess(dir, p)
		} else {
			s.processes = append(s.processes, newProcess(dir, p))
		}
	}
	slices.SortFunc(s.processes, func(a, b process) int { return a.PID - b.PID })
	s.findHome()
	return s, nil
}

// findHome prefers the kubelet's table to init's, since OpenShift can give the kubelet a mount namespace of its own.
func (s *search) findHome() {
	own, _ := s.self.table() // empty where dir is not this machine's
	i := slices.IndexFunc(s.processes, func(p process) bool { return slices.Contains(kubelets, p.command) })
	s.result.KubeletSeen = i >= 0
	if len(s.processes) > 0 {
		s.home, _ = s.processes[max(i, 0)].table() // a refusal is counted when the process has its turn
	}
	if !s.result.KubeletSeen && len(s.home.under(s.pod)) == 0 && len(own.under(s.pod)) > 0 {
		s.home = own
	}
	s.result.Hidden = own.hidesProcesses() && (len(s.processes) == 0 || s.processes[0].PID != 1) && s.self.PID != 1
}

func (s *search) run() *Result {
	for _, m := range s.home.under(s.pod) {
		s.result.Mounts = append(s.result.Mounts, Mount{m.MountPoint, m.FSType})
	}
	views := newViews(s.pod, s.home)
	// A debug container gets copies of every mount as it starts. They go when it ends.
	own, _ := views.of(s.self)
	firstHolder := map[int]int{} // by view, as an index into Holders
	for _, p := range s.processes {
		s.result.Examined++
		v, viewErr := views.of(p)
		holds, err := p.holds(v.covers)
		if viewErr != nil || err != nil {
			s.result.Denied = append(s.result.Denied, p.PID)
		}
		if len(v.pinned) > 0 && v.id() != own.id() {
			first, seen := firstHolder[v.id()]
			if !seen {
				firstHolder[v.id()] = len(s.result.Holders)
				holds = append(holds, v.holds()...)
			} else if len(holds) == 0 {
				s.result.Holders[first].Sharers = append(s.result.Holders[first].Sharers, p.PID)
			}
		}
		if len(holds) > 0 {
			s.result.Holders = append(s.result.Holders, Holder{PID: p.PID, Command: p.command, Owner: p.owner(), Holds: holds})
		}
	}
	return &s.result
}
