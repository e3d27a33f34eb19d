package dump

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	stdinName = "standard input"
	// sniffSize is how much of a file is looked at to tell what it is.
	sniffSize = 4096
)

// source is a file on disk or in an archive.
type source struct {
	// name has forward slashes, and runs through archives as if they were directories.
	name     string
	modified time.Time
	// piped is true where modified is only the time of reading.
	piped bool
	// nesting counts the archives around it.
	nesting int
	// named is true for the file that the user gave, which is read whatever it is called.
	named bool
}

func (s source) inner(name string, modified time.Time) source {
	return source{name: s.name + path.Clean("/"+strings.ReplaceAll(name, `\`, "/")), modified: modified, nesting: s.nesting + 1}
}

// walker finds the files of a dump. It never writes one.
type walker struct {
	*collector
	files    int
	unpacked int64
}

func (w *walker) start(name string, stdin io.Reader) error {
	if name == "-" {
		w.read(describe(stdinName, stdin), stdin)
		return nil
	}
	f, err := os.Open(name) //nolint:gosec // Reading the user's path is the point.
	if err != nil {
		return fmt.Errorf("read the dump: %w", err)
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return w.directory(name)
	}
	w.read(describe(filepath.ToSlash(name), f), f)
	return nil
}

func describe(name string, r io.Reader) source {
	if info := regularFile(r); info != nil {
		return source{name: name, modified: info.ModTime(), named: true}
	}
	return source{name: name, modified: time.Now(), piped: true, named: true}
}

// regularFile returns nil for a pipe, or anything else that cannot seek.
func regularFile(r io.Reader) fs.FileInfo {
	if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			return info
		}
	}
	return nil
}

func (w *walker) directory(root string) error {
	dir := os.DirFS(root)
	return fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		s := source{name: path.Join(filepath.ToSlash(root), name)}
		switch {
		case w.refusal != nil:
			return fs.SkipAll
		case err != nil:
			w.lose(s, err)
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && w.admit(s):
			// Stat follows a link to a file. Opening a pipe or a device could block for ever.
			if info, err := fs.Stat(dir, name); err != nil {
				w.lose(s, err)
			} else if info.Mode().IsRegular() {
				s.modified = info.ModTime()
				w.openAndRead(s, func() (io.ReadCloser, error) { return dir.Open(name) })
			}
		}
		return nil
	})
}

func (w *walker) openAndRead(s source, open func() (io.ReadCloser, error)) {
	f, err := open()
	if err != nil {
		w.lose(s, err)
		return
	}
	defer f.Close()
	w.read(s, f)
}

var (
	dataExtensions    = []string{".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".kyaml"}
	archiveExtensions = []string{".tar", ".tgz", ".zip"}
	// vagueExtensions are read only where the file starts like objects.
	vagueExtensions = []string{"", ".txt", ".out", ".dump"}
)

func extension(name string) string {
	return path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
}

// admit counts a file, and tells by its name whether it may hold objects. Most of a must-gather is logs.
func (w *walker) admit(s source) bool {
	if w.files++; w.files > w.limits.files {
		w.refuse(s.name, "%d files", w.limits.files)
	}
	base, ext := path.Base(s.name), extension(s.name)
	switch {
	case w.refusal != nil, strings.HasPrefix(base, "."), base == "logs.txt":
		return false
	case strings.Contains(s.name, "/insights-data/"):
		// The Insights operator's archives hold older, anonymised copies of objects.
		return false
	}
	return slices.Contains(dataExtensions, ext) || slices.Contains(archiveExtensions, ext) || slices.Contains(vagueExtensions, ext)
}

var otherPackings = map[string]string{
	"\xfd7zXZ\x00": "xz", "BZh91AY": "bzip2", "\x28\xb5\x2f\xfd": "zstd", "7z\xbc\xaf": "7z", "Rar!\x1a": "RAR",
}

// read goes by content and not by name, since downloads and pipes have no telling name.
func (w *walker) read(s source, r io.Reader) {
	in := bufio.NewReaderSize(r, sniffSize)
	if bytes.HasPrefix(peek(in), []byte("\x1f\x8b")) {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			w.lose(s, err)
			return
		}
		r = &metered{unzipped, w, s.name}
		in = bufio.NewReaderSize(r, sniffSize)
	}
	head := string(peek(in))
	for magic, packing := range otherPackings {
		if strings.HasPrefix(head, magic) {
			w.lose(s, fmt.Errorf("%s is not read; unpack it first, or use .tar.gz or .zip", packing))
			return
		}
	}
	isZip, isTar := strings.HasPrefix(head, "PK\x03\x04"), isTarHeader(head)
	switch {
	case (isZip || isTar) && s.nesting >= w.limits.nesting:
		w.refuse(s.name, "%d archives inside one another", w.limits.nesting)
	case isZip:
		w.lose(s, w.zip(s, r, in))
	case isTar:
		w.lose(s, w.tar(s, in))
	default:
		w.plain(s, in)
	}
}

// peek leaves an error for the read that follows, which meets it again.
func peek(in *bufio.Reader) []byte {
	head, _ := in.Peek(sniffSize)
	return head
}

func isTarHeader(head string) bool {
	const magicAt = 257
	return len(head) > magicAt && (strings.HasPrefix(head[magicAt:], "ustar\x00") || strings.HasPrefix(head[magicAt:], "ustar  \x00"))
}

func (w *walker) plain(s source, in *bufio.Reader) {
	// Without its zero bytes, UTF-16 reads as ASCII.
	head := strings.ReplaceAll(string(peek(in)), "\x00", "")
	switch {
	case s.named || slices.Contains(dataExtensions, extension(s.name)) || strings.Contains(head, "apiVersion"):
		w.scan(s, in)
	case path.Base(s.name) == "timestamp":
		w.clock.readTimestampFile(head)
	case path.Base(s.name) == "version" && strings.HasPrefix(head, "openshift/must-gather"):
		w.mustGathers = append(w.mustGathers, path.Dir(s.name))
	case printedForPeople(strings.Split(head, "\n")[0]) != "":
		w.scan(s, in)
	}
}

func (w *walker) tar(s source, in io.Reader) error {
	archive := tar.NewReader(in)
	for w.refusal == nil {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// gzip checks its sum only at its own end.
			_, err = io.Copy(io.Discard, in)
			return err
		}
		if err != nil {
			return err
		}
		if header.Size > w.limits.unpacked-w.unpacked {
			w.refuseSize(s.name)
		}
		if inner := s.inner(header.Name, header.ModTime); w.admit(inner) && header.Typeflag == tar.TypeReg {
			w.read(inner, archive)
		}
	}
	return nil
}

// zip needs to seek, since a zip's index is at its end. in is the buffered form of r.
func (w *walker) zip(s source, r, in io.Reader) error {
	at, _ := r.(io.ReaderAt)
	var size int64
	if info := regularFile(r); info != nil {
		size = info.Size()
	} else {
		data, err := io.ReadAll(io.LimitReader(in, int64(w.limits.inMemory)+1))
		if err != nil {
			return err
		}
		if len(data) > w.limits.inMemory {
			w.refuse(s.name, "%d MiB for a zip that is not a file of its own", w.limits.inMemory>>20)
			return nil
		}
		at, size = bytes.NewReader(data), int64(len(data))
	}
	archive, err := zip.NewReader(at, size)
	if err != nil {
		return err
	}
	for _, f := range archive.File {
		if inner := s.inner(f.Name, f.Modified); w.admit(inner) && f.Mode().IsRegular() {
			// The zip reader holds an entry to the size that it declares.
			if w.spend(inner.name, int64(min(f.UncompressedSize64, 1<<62))) {
				w.openAndRead(inner, f.Open)
			}
		}
	}
	return nil
}

// spend counts unpacked bytes, and reports whether reading may go on.
func (w *walker) spend(name string, n int64) bool {
	if w.unpacked += n; w.unpacked > w.limits.unpacked {
		w.refuseSize(name)
	}
	return w.refusal == nil
}

func (w *walker) refuseSize(name string) { w.refuse(name, "%d GiB unpacked", w.limits.unpacked>>30) }

type metered struct {
	io.Reader
	walker *walker
	name   string
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if !m.walker.spend(m.name, int64(n)) {
		return n, m.walker.refusal
	}
	return n, err
}

// lose reports a file or an archive that could not be read to its end. A nil error is none.
func (w *walker) lose(s source, err error) {
	if err == nil {
		return
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	w.queue.then(func() {
		w.lostFiles = true
		w.report(Problem{File: s.name, Text: err.Error()})
	})
}
