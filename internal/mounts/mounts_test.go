package mounts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	uid       = "5f0c3a52-7c1e-4b7a-9d55-0a1b2c3d4e5f"
	otherUID  = "11111111-2222-3333-4444-555555555555"
	container = "3f2a9c1b7d4e5000000000000000000000000000000000000000000000000000"
	secret    = "/var/lib/kubelet/pods/" + uid + "/volumes/kubernetes.io~secret/tls"
	claim     = "/var/lib/kubelet/pods/" + uid + "/volumes/kubernetes.io~nfs/data"
	nodeTable = "20 1 8:1 / / rw shared:1 - xfs /dev/sda1 rw\n" +
		"21 20 0:50 / " + secret + " rw shared:9 - tmpfs tmpfs rw\n" +
		"22 20 0:51 / " + claim + " rw shared:10 - nfs4 nas:/data rw\n" +
		"23 20 0:51 / /var/lib/kubelet/pods/" + otherUID + "/volumes/kubernetes.io~nfs/data rw shared:11 - nfs4 nas:/data rw\n"
)

// node writes a proc file system in which PID 900 is the kubelet. A value that starts with "-> " is a link.
func node(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	files["900/comm"], files["900/mountinfo"] = "kubelet\n", nodeTable
	for name, content := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(content, "-> "); err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func find(t *testing.T, dir string) *Result {
	t.Helper()
	r, err := Find(dir, uid)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestMountNamespaces(t *testing.T) {
	const root = "30 2 0:90 / / rw - overlay overlay rw\n"
	const private = root + "31 30 8:1 / /host rw - xfs /dev/sda1 rw\n32 31 0:50 / /host" + secret + " rw - tmpfs tmpfs rw\n"
	const slave = root + "31 30 8:1 / /host rw master:1 - xfs /dev/sda1 rw\n32 31 0:50 / /host" + secret + " rw master:9 - tmpfs tmpfs rw\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  []Holder
	}{
		"a private copy holds, and its processes are named once": {
			map[string]string{"7/mountinfo": private, "8/mountinfo": private},
			[]Holder{{PID: 7, Holds: []Hold{{MountCopy, "/host" + secret}}, Sharers: []int{8}}},
		},
		"a copy that follows the node's unmount does not hold": {map[string]string{"7/mountinfo": slave}, nil},
		"a file open in such a copy does": {
			map[string]string{"7/mountinfo": slave, "7/fd/3": "-> /host" + secret + "/key"},
			[]Holder{{PID: 7, Holds: []Hold{{OpenFile, "/host" + secret + "/key"}}}},
		},
		"a copy under another name is known by its device": {
			map[string]string{"7/mountinfo": root + `31 30 0:50 / /etc/my\040tls ro - tmpfs tmpfs rw` + "\n", "7/cwd": "-> /etc/my tls", "7/fd/3": "-> /etc/my tls2"},
			[]Holder{{PID: 7, Holds: []Hold{{WorkingDir, "/etc/my tls"}, {MountCopy, "/etc/my tls"}}}},
		},
		"a volume that is a plain directory is known by its source": {
			map[string]string{"7/mountinfo": root + "31 30 8:1 /var/lib/kubelet/pods/" + uid + "/volumes/kubernetes.io~empty-dir/tmp /tmp rw - xfs /dev/sda1 rw\n"},
			[]Holder{{PID: 7, Holds: []Hold{{MountCopy, "/tmp"}}}},
		},
		"another pod that uses the same claim does not hold": {
			map[string]string{"7/mountinfo": root + "31 30 0:51 / /data rw - nfs4 nas:/data rw\n", "7/cwd": "-> /data"}, nil,
		},
		"the debug container that this runs in does not hold": {
			map[string]string{"7/mountinfo": private, "8/mountinfo": private, "self": "-> 8"}, nil,
		},
		"another pod's files do not hold": {
			map[string]string{"7/mountinfo": nodeTable, "7/cwd": "-> /var/lib/kubelet/pods/" + uid + "0", "7/fd/1": "-> /var/log/pods/ns_name_" + uid + "/0.log"}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := find(t, node(t, c.files))
			if diff := cmp.Diff(c.want, r.Holders); diff != "" {
				t.Errorf("holders (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff([]Mount{{secret, "tmpfs"}, {claim, "nfs4"}}, r.Mounts); diff != "" {
				t.Errorf("mounts (-want +got):\n%s", diff)
			}
		})
	}
}

func TestOwners(t *testing.T) {
	slice := "kubepods-burstable-pod" + strings.ReplaceAll(otherUID, "-", "_") + ".slice"
	inPod := Owner{ContainerID: container, ContainerName: "agent", PodUID: otherUID}
	for cgroup, want := range map[string]Owner{
		"0::/kubepods.slice/kubepods-burstable.slice/" + slice + "/crio-" + container + ".scope/container": inPod,
		"0::/../../" + slice + "/cri-containerd-" + container + ".scope":                                   inPod,
		"4:memory:/kubepods/burstable/pod" + otherUID + "/" + container + "\n0::/":                         inPod,
		"0::/system.slice/falcon-sensor.service":                                                           {Unit: "falcon-sensor.service"},
		"0::/user.slice/user-0.slice/user@0.service/app.slice/backup.scope":                                {Unit: "backup.scope"},
		"0::/": {},
	} {
		r := find(t, node(t, map[string]string{
			"7/cgroup": cgroup + "\n", "7/cwd": "-> " + secret,
			"7/mountinfo": "31 30 8:1 /var/lib/kubelet/pods/" + otherUID + "/containers/agent/4c1d /dev/termination-log rw - xfs /dev/sda1 rw\n",
		}))
		if got := r.Holders[0].Owner; got != want {
			t.Errorf("%s: got %+v, want %+v", cgroup, got, want)
		}
	}
}

func TestHiddenProcessesAreNotTakenForNone(t *testing.T) {
	r := find(t, node(t, map[string]string{"self": "-> 8", "8/mountinfo": "25 20 0:5 / /proc rw - proc proc rw,hidepid=invisible\n"}))
	if !r.Blind() {
		t.Error("the search counts as complete")
	}
}

func TestBadInput(t *testing.T) {
	for _, c := range []struct{ dir, uid, want string }{
		{node(t, map[string]string{}), "web-0", `"web-0" is not a pod's UID`},
		{node(t, map[string]string{}), "", `"" is not a pod's UID`},
		{t.TempDir(), uid, "lists no process"},
		{filepath.Join(t.TempDir(), "absent"), uid, "no such file"},
	} {
		if _, err := Find(c.dir, c.uid); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Find(%q, %q): got %v, want %q", c.dir, c.uid, err, c.want)
		}
	}
}
