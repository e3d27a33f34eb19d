package runbooks

import (
	"bytes"
	"html/template"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// page is what the layout draws.
type page struct {
	Title    string
	Sections []section
	Body     template.HTML
}

// section is an entry in a page's table of contents.
type section struct {
	ID, Title string
	Nested    bool
}

func convert(source []byte) (page, error) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table))
	doc := markdown.Parser().Parse(text.NewReader(source))

	var p page
	err := ast.Walk(doc, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			p.addHeading(node, string(node.Lines().Value(source)))
		case *ast.Link:
			node.Destination = []byte(servedLink(string(node.Destination)))
		}
		return ast.WalkContinue, nil
	})
	if err != nil {
		return page{}, err
	}

	var body bytes.Buffer
	if err := markdown.Renderer().Render(&body, source, doc); err != nil {
		return page{}, err
	}
	p.Body = template.HTML(body.String()) //nolint:gosec // goldmark escapes text and leaves raw HTML out
	return p, nil
}

func (p *page) addHeading(heading *ast.Heading, title string) {
	id := anchor(title)
	heading.SetAttributeString("id", id)
	if heading.Level == 1 {
		p.Title = title
		return
	}
	p.Sections = append(p.Sections, section{ID: id, Title: title, Nested: heading.Level > 2})
}

var punctuation = regexp.MustCompile(`[^\w -]`)

// anchor names a heading as Git hosts do, so a link works on either copy.
// goldmark's own ids would turn a cause's underscores into dashes.
func anchor(title string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

// servedLink turns a link to another Markdown file into one to its page. It
// stays relative, so the pages work under any path that a proxy gives them.
func servedLink(link string) string {
	file, _, _ := strings.Cut(link, "#")
	if !strings.HasSuffix(file, ".md") || strings.Contains(file, "/") {
		return link
	}
	return "./" + pageName(file) + link[len(file):]
}
