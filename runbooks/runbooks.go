// Package runbooks holds a Markdown page for each alert, and serves them as HTML.
package runbooks

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
	"sync"
)

const (
	prefix = "/runbooks/"
	// indexFile has the name under which Git hosts show a folder's front page.
	indexFile = "README.md"
	// policy lets a page use its own style and nothing else.
	policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
)

var (
	//go:embed *.md
	sources embed.FS
	//go:embed page.html
	layout string
)

// pages are rendered on the first request, since most runs never serve one.
var pages = sync.OnceValues(renderAll)

// Handler serves the index at /runbooks/ and each runbook at /runbooks/ALERT.
// The section for a cause has that cause as its anchor.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+prefix+"{name...}", serve)
	return mux
}

func serve(w http.ResponseWriter, r *http.Request) {
	all, err := pages()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	page, ok := all[r.PathValue("name")]
	if !ok {
		http.Error(w, "There is no such runbook. The list is at "+prefix, http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = w.Write(page) // a client that has left needs no answer
}

// renderAll returns every page by the name in its address. The index has none.
func renderAll() (map[string][]byte, error) {
	frame, err := template.New("page").Parse(layout)
	if err != nil {
		return nil, fmt.Errorf("parse the runbooks' layout: %w", err)
	}
	files, err := fs.Glob(sources, "*.md")
	if err != nil {
		return nil, fmt.Errorf("list the runbooks: %w", err)
	}
	all := make(map[string][]byte, len(files))
	for _, file := range files {
		if all[pageName(file)], err = renderFile(frame, file); err != nil {
			return nil, fmt.Errorf("render runbook %s: %w", file, err)
		}
	}
	return all, nil
}

func renderFile(frame *template.Template, file string) ([]byte, error) {
	source, err := sources.ReadFile(file)
	if err != nil {
		return nil, err
	}
	page, err := convert(source)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = frame.Execute(&out, page)
	return out.Bytes(), err
}

func pageName(file string) string {
	if file == indexFile {
		return ""
	}
	return strings.TrimSuffix(file, ".md")
}
