package mounts

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// podDir is a pod's UID, as the name of its directory under any kubelet root.
type podDir string

func (uid podDir) contains(path string) bool {
	if uid == "" {
		return false
	}
	// A raw block volume is published outside the pod's directory, under a file of the same name.
	return strings.Contains(path+"/", "/pods/"+string(uid)+"/") ||
		strings.Contains(path, "/volumeDevices/") && strings.HasSuffix(path, "/"+string(uid))
}

func within(path, dir string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}

// table is the mounts that one process sees.
type table []*procfs.MountInfo

var octalEscape = regexp.MustCompile(`\\[0-3][0-7]{2}`)

// unescape undoes the kernel's \040 for a space.
func unescape(path string) string {
	return octalEscape.ReplaceAllStringFunc(path, func(escape string) string {
		b, _ := strconv.ParseUint(escape[1:], 8, 8) // the pattern admits nothing else
		return string([]byte{byte(b)})
	})
}

func (t table) under(pod podDir) table {
	return slices.DeleteFunc(slices.Clone(t), func(m *procfs.MountInfo) bool { return !pod.contains(m.MountPoint) })
}

func (t table) byID() map[int]*procfs.MountInfo {
	index := make(map[int]*procfs.MountInfo, len(t))
	for _, m := range t {
		index[m.MountID] = m
	}
	return index
}

func (t table) hidesProcesses() bool {
	return slices.ContainsFunc(t, func(m *procfs.MountInfo) bool { return m.SuperOptions["hidepid"] != "" })
}

// shows reports whether m mounts all or part of what original mounts.
func shows(m, original *procfs.MountInfo) bool {
	return m.MajorMinorVer == original.MajorMinorVer && within(m.Root, original.Root)
}

// view is what one mount namespace has of the pod.
type view struct {
	pod podDir
	// copies are its copies of the pod's mounts. The pinned ones stay when the kubelet unmounts its own.
	copies, pinned table
}

// id tells namespaces apart without the right to read their links, since mount ids are unique on a machine.
func (v view) id() int {
	if len(v.pinned) == 0 {
		return -1
	}
	return v.pinned[0].MountID
}

func (v view) covers(path string) bool {
	return v.pod.contains(path) ||
		slices.ContainsFunc(v.copies, func(m *procfs.MountInfo) bool { return m.MountPoint != "/" && within(path, m.MountPoint) })
}

func (v view) holds() []Hold {
	holds := make([]Hold, len(v.pinned))
	for i, m := range v.pinned {
		holds[i] = Hold{MountCopy, m.MountPoint}
	}
	return holds
}

// views compares each mount namespace, once, with the kubelet's.
type views struct {
	pod  podDir
	home map[int]*procfs.MountInfo
	// originals are the pod's mounts at home. The exclusive ones are known by their device wherever they are mounted.
	originals, exclusive table
	seen                 map[string]view
}

func newViews(pod podDir, home table) *views {
	vs := &views{pod: pod, home: home.byID(), originals: home.under(pod), seen: map[string]view{}}
	for _, original := range vs.originals {
		// Another pod may use the same claim, and the node the same disk. CSI's staging mount is no such user.
		shared := slices.ContainsFunc(home, func(m *procfs.MountInfo) bool {
			return !pod.contains(m.MountPoint) && !strings.Contains(m.MountPoint, "/plugins/") && shows(original, m)
		})
		if !shared {
			vs.exclusive = append(vs.exclusive, original)
		}
	}
	return vs
}

func (vs *views) of(p process) (view, error) {
	key := p.viewKey()
	if v, ok := vs.seen[key]; ok {
		return v, nil
	}
	t, err := p.table()
	v := vs.compare(t)
	if key != "" && len(t) > 0 {
		vs.seen[key] = v
	}
	return v, err
}

func (vs *views) compare(t table) view {
	v := view{pod: vs.pod}
	index := t.byID()
	for _, m := range t {
		if vs.home[m.MountID] == nil && vs.isCopy(m) {
			v.copies = append(v.copies, m)
			if !vs.follows(m, index[m.ParentID]) {
				v.pinned = append(v.pinned, m)
			}
		}
	}
	return v
}

func (vs *views) isCopy(m *procfs.MountInfo) bool {
	return vs.pod.contains(m.MountPoint) || vs.pod.contains(m.Root) ||
		slices.ContainsFunc(vs.exclusive, func(original *procfs.MountInfo) bool { return shows(m, original) })
}

// follows reports whether the kubelet's unmount would reach a copy, as it does in CSI drivers and
// sandboxed systemd units. It does where the copy's parent is a peer or slave of the original's.
func (vs *views) follows(m, parent *procfs.MountInfo) bool {
	if parent == nil || !vs.pod.contains(m.MountPoint) {
		return false
	}
	return slices.ContainsFunc(vs.originals, func(original *procfs.MountInfo) bool {
		source := vs.home[original.ParentID]
		if source == nil || !shows(m, original) {
			return false
		}
		group := source.OptionalFields["shared"]
		fields := parent.OptionalFields
		return group != "" && (fields["shared"] == group || fields["master"] == group || fields["propagate_from"] == group)
	})
}
