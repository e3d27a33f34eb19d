package evidence

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/bundle"
)

// A bundle is written under a hidden name and then renamed, so that a kill never leaves half of one.
const tempPrefix = ".teardown-writing-"

var (
	unsafeInName = regexp.MustCompile(`[^A-Za-z0-9.-]+`)
	// ownName matches fileName. No other file in the directory is ever touched.
	ownName = regexp.MustCompile(`^\d{8}T\d{6}Z-[\w.-]*-[0-9a-f]{8}` + regexp.QuoteMeta(bundle.Extension) + `$`)
)

// fileName sorts by time and shows the root. The hash keeps two bundles from ever sharing a name.
func fileName(m *bundle.Manifest, data []byte) string {
	root := unsafeInName.ReplaceAllString(string(m.Root.Name), "_")
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%s-%.120s-%x%s", m.Time.UTC().Format("20060102T150405Z"), root, sum[:4], bundle.Extension)
}

// load takes over the directory. It writes to it once, so that a wrong one shows now and not in the first incident.
func (s *shelf) load() {
	if s.options.Dir == "" {
		return
	}
	files, _ := os.ReadDir(s.options.Dir) // The write below meets the same error.
	for _, file := range files {
		// If another replica is writing it just now, that one tries again.
		if strings.HasPrefix(file.Name(), tempPrefix) {
			_ = os.Remove(filepath.Join(s.options.Dir, file.Name()))
		}
	}
	probe, err := writeTemp(s.options.Dir, []byte("probe"))
	if err != nil {
		s.fail("Cannot write to the evidence directory; evidence stays in memory until that is fixed", "dir", s.options.Dir, "err", err)
	} else {
		_ = os.Remove(probe)
	}
	s.scan()
}

// scan makes the shelf agree with the directory, which a person or another replica may have changed.
func (s *shelf) scan() {
	if s.options.Dir == "" {
		return
	}
	files, err := os.ReadDir(s.options.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return
	}
	unseen := map[string]bool{}
	for _, file := range files {
		if ownName.MatchString(file.Name()) && file.Type().IsRegular() && !s.unreadable[file.Name()] {
			unseen[file.Name()] = true
		}
	}
	for _, e := range s.entries() {
		if e.data == nil && !unseen[e.Name] {
			s.drop(e)
		}
		delete(unseen, e.Name)
	}
	for name := range unseen {
		if err := s.adopt(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.unreadable[name] = true
			s.options.Logger.Warn("Leaving alone a file that does not read as evidence", "file", name, "err", err)
		}
	}
}

func (s *shelf) adopt(name string) error {
	f, err := os.Open(filepath.Join(s.options.Dir, name))
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	m, err := bundle.DecodeManifest(f)
	if err != nil {
		return err
	}
	s.put(newEntry(m, name, info.Size()))
	return nil
}

// write moves a bundle from memory to the directory, and reports whether it did.
func (s *shelf) write(e *entry) bool {
	if s.options.Dir == "" {
		return false
	}
	temp, err := writeTemp(s.options.Dir, e.data)
	if err == nil {
		if err = os.Rename(temp, filepath.Join(s.options.Dir, e.Name)); err != nil {
			_ = os.Remove(temp)
		}
	}
	if err != nil {
		s.fail("Could not write evidence; it stays in memory, and is tried again", "bundle", e.Name, "err", err)
		return false
	}
	// The new name must be on the disk before the bundle that it replaces is removed. Not every file system can say.
	if dir, err := os.Open(s.options.Dir); err == nil {
		_ = errors.Join(dir.Sync(), dir.Close())
	}
	s.put(&entry{Bundle: e.Bundle, contents: e.contents})
	return true
}

// writeTemp makes a file that only its owner can read.
func writeTemp(dir string, data []byte) (path string, err error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(dir, tempPrefix)
	if err != nil {
		return "", err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		_ = os.Remove(f.Name())
		return "", err
	}
	return f.Name(), nil
}

func (s *shelf) remove(e *entry) {
	s.drop(e)
	if e.data != nil {
		return
	}
	if err := os.Remove(filepath.Join(s.options.Dir, e.Name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.options.Logger.Warn("Could not remove old evidence", "bundle", e.Name, "err", err)
	}
}
