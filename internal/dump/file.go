package dump

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/bundle"
)

// file turns one file's pieces into objects and listings. The scanner calls
// item, document, stray, fail and close; the other methods run from the queue.
type file struct {
	*collector
	source
	// list has the items since the last document, and loose the objects that are documents of their own.
	list, loose *listing
	// untyped are items that wait to be told their kind by their list.
	untyped      []piece
	untypedBytes int
	documents    int
	// firstStray is the first line that is neither YAML nor JSON, or 0.
	firstStray int
	advised    bool
}

func (c *collector) newFile(s source) *file {
	f := &file{collector: c, source: s, list: newListing(s.name), loose: newListing(s.name)}
	f.loose.loose = true
	return f
}

func (f *file) item(p piece) { f.decode(p, f.addItem) }

func (f *file) document(p piece) {
	f.documents++
	f.decode(p, f.addDocument)
}

// decode calls add with a nil object where the piece is broken.
func (f *file) decode(p piece, add func(o *object, p piece)) {
	f.queue.add(len(p.data), func() func() {
		var o *object
		data, err := p.toJSON()
		if err == nil {
			o, err = decode(data, typeMeta{})
		}
		return func() {
			if err != nil {
				f.problem(p.locate(err))
			}
			p.data = data
			add(o, p)
		}
	})
}

func (f *file) stray(line int, text []byte) {
	if f.firstStray == 0 {
		f.firstStray = line
	}
	if f.advised {
		return
	}
	if advice := printedForPeople(string(text)); advice != "" {
		f.advised = true
		f.queue.then(func() { f.report(Problem{f.name, line, advice}) })
	}
}

func (f *file) fail(line int, text string) {
	f.advised = true
	f.queue.then(func() { f.problem(line, text) })
}

func (f *file) close() {
	if f.documents == 0 && f.firstStray > 0 && !f.advised {
		f.fail(f.firstStray, "this is neither YAML nor JSON")
	}
	f.queue.then(func() {
		if f.loose.objects == 1 {
			f.single(f.name)
		} else if f.loose.objects > 1 {
			f.listed(f.loose)
		}
	})
}

// problem also takes away the list's claim to be whole, since what was lost may be the very object that is looked for.
func (f *file) problem(line int, text string) {
	f.list.partial, f.loose.partial = true, true
	f.damagedDirs[path.Dir(f.name)] = true
	f.report(Problem{f.name, line, text})
}

func (f *file) addItem(o *object, p piece) {
	switch {
	case o == nil:
	case o.kind != groupKind{}:
		f.add(o, p, f.list)
	case o.Metadata.Name != "":
		f.untyped = append(f.untyped, p)
		if f.untypedBytes += len(p.data); f.untypedBytes > f.limits.inMemory {
			f.refuse(f.name, "%d MiB of list items with no kind", f.limits.inMemory>>20)
		}
	case o.Kind != "" && o.Items != nil:
		f.problem(p.line, "a list inside a list is not read; save each list as a document of its own")
	case o.APIVersion != "":
		f.problem(p.line, "this item has no metadata.name")
	}
}

func (f *file) add(o *object, p piece, to *listing) {
	if o.doubt != "" {
		f.report(Problem{f.name, p.line, o.doubt})
	}
	f.keep(o)
	if f.objects > f.limits.objects {
		f.refuse(f.name, "%d objects", f.limits.objects)
	}
	f.clock.see(o, f.source)
	to.add(o)
}

func (f *file) addDocument(o *object, p piece) {
	switch {
	case o == nil:
	case strings.HasSuffix(o.Kind, "List") && o.Metadata.Name == "":
		f.endList(o, p)
	case o.kind != groupKind{}:
		f.add(o, p, f.loose)
	case p.gapAt > 0 && o.Kind == "" && o.APIVersion != "", f.list.objects > 0:
		f.problem(max(p.line, p.lastLine), "the list has no kind; it may have been cut short")
	case o.APIVersion != "" && o.Kind == "":
		f.problem(p.line, "this object has no kind")
	}
	f.list, f.untyped, f.untypedBytes = newListing(f.name), nil, 0
}

func (f *file) endList(list *object, p piece) {
	var inline []json.RawMessage
	if bytes.HasPrefix(list.Items, []byte("[")) && json.Unmarshal(list.Items, &inline) == nil {
		for _, data := range inline {
			f.untyped = append(f.untyped, piece{data: data, line: p.line})
		}
	}
	var itemType typeMeta
	if kind := strings.TrimSuffix(list.Kind, "List"); kind != "" {
		itemType = typeMeta{list.APIVersion, kind}
		f.list.of, _ = itemType.resolve()
	}
	for _, item := range f.untyped {
		f.addTyped(item, itemType)
	}
	if list.TeardownEvidence != nil {
		f.addBundle(list.TeardownEvidence)
		return
	}
	if list.Metadata.Continue != "" {
		f.problem(p.line, "this is one page of a longer list")
	}
	f.listed(f.list)
}

func (f *file) addTyped(item piece, t typeMeta) {
	switch o, err := decode(item.data, t); {
	case err != nil:
		f.problem(item.line, err.Error())
	case o.kind == groupKind{}:
		f.problem(item.line, fmt.Sprintf("neither item %q nor its list says what kind it is", o.Metadata.Name))
	default:
		f.add(o, item, f.list)
	}
}

func (f *file) addBundle(manifest []byte) {
	m, err := bundle.ParseManifest(manifest)
	if err != nil {
		f.refusal = fmt.Errorf("%s: %w", f.name, err)
		return
	}
	f.bundles = append(f.bundles, m)
	f.bundledObjects += f.list.objects
}
