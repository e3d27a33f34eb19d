package mounts

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
)

// process is one directory of /proc. The zero value has no mounts.
type process struct {
	procfs.Proc
	dir, command string
}

func newProcess(procDir string, p procfs.Proc) process {
	command, _ := p.Comm() // one that has just ended has no name, and holds nothing
	return process{p, filepath.Join(procDir, strconv.Itoa(p.PID)), command}
}

// unlessGone drops the errors of a process that has ended or is a zombie, since it holds nothing.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}

func (p process) table() (table, error) {
	if p.dir == "" {
		return nil, nil
	}
	t, err := p.MountInfo()
	for _, m := range t {
		m.MountPoint, m.Root = unescape(m.MountPoint), unescape(m.Root)
	}
	return t, unlessGone(err)
}

// viewKey is the same for processes that see the same mounts. It is empty where that cannot be told.
func (p process) viewKey() string {
	namespace, namespaceErr := os.Readlink(filepath.Join(p.dir, "ns", "mnt"))
	root, rootErr := os.Readlink(filepath.Join(p.dir, "root"))
	if p.dir == "" || namespaceErr != nil || rootErr != nil {
		return ""
	}
	return namespace + root
}

var ways = []struct {
	way   Way
	paths func(process) ([]string, error)
}{
	{OpenFile, process.openFiles},
	{WorkingDir, func(p process) ([]string, error) { return p.links("cwd") }},
	{RootDir, func(p process) ([]string, error) { return p.links("root") }},
	{MappedFile, process.mappedFiles},
}

// holds lists what the process holds among the covered paths. With an error, the list may be short.
func (p process) holds(covers func(path string) bool) ([]Hold, error) {
	var holds []Hold
	var failure error
	seen := map[Hold]bool{}
	for _, w := range ways {
		paths, err := w.paths(p)
		failure = errors.Join(failure, unlessGone(err))
		for _, path := range paths {
			if hold := (Hold{w.way, path}); covers(strings.TrimSuffix(path, " (deleted)")) && !seen[hold] {
				seen[hold] = true
				holds = append(holds, hold)
			}
		}
	}
	return holds, failure
}

func (p process) links(names ...string) ([]string, error) {
	var targets []string
	for _, name := range names {
		target, err := os.Readlink(filepath.Join(p.dir, name))
		if unlessGone(err) != nil {
			return targets, err
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func (p process) openFiles() ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(p.dir, "fd"))
	if err != nil {
		return nil, err
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = filepath.Join("fd", entry.Name())
	}
	return p.links(names...)
}

func (p process) mappedFiles() ([]string, error) {
	maps, err := os.ReadFile(filepath.Join(p.dir, "maps"))
	var paths []string
	for line := range strings.Lines(string(maps)) {
		if i := strings.IndexByte(line, '/'); i >= 0 {
			paths = append(paths, strings.TrimSuffix(line[i:], "\n"))
		}
	}
	return paths, err
}
