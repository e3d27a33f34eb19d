package report

import (
	"slices"
	"strings"
)

// Query is the words that a reader filters by. With none, it finds everything.
type Query []string

// ParseQuery splits what was typed into words.
func ParseQuery(text string) Query { return strings.Fields(strings.ToLower(text)) }

// Finds reports whether every word is somewhere in the fields, in any case.
func (q Query) Finds(fields ...string) bool {
	text := strings.ToLower(strings.Join(fields, "\n"))
	return !slices.ContainsFunc(q, func(word string) bool { return !strings.Contains(text, word) })
}
