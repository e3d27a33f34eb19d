package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced      = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// anchors are those that GitHub gives a page's headings.
func anchors(page string) []string {
	headings := firstGroups(`(?m)^#+ (.+)$`, fenced.ReplaceAllString(page, ""))
	for i, heading := range headings {
		headings[i] = strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	}
	return headings
}

func pages(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob("*.md")
	if err != nil || len(names) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	return names
}

func TestNoLinkIsDead(t *testing.T) {
	for _, page := range append(pages(t), "../README.md", "../CONTRIBUTING.md") {
		for _, link := range firstGroups(`\]\(([^):]+)\)`, fenced.ReplaceAllString(read(t, page), "")) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, link)
			}
		}
	}
}

func TestReadmeLinksToEveryPage(t *testing.T) {
	readme := read(t, "../README.md")
	for _, page := range pages(t) {
		if !strings.Contains(readme, "(docs/"+page+")") {
			t.Errorf("the README does not link to %s", page)
		}
	}
}
