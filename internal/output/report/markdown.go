package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/support/prose"
)

// markdown writes Markdown for GitHub.
type markdown struct{ strings.Builder }

var (
	// markup finds the words that could format, link, mention someone or start a block. An underscore inside a word cannot.
	markup    = regexp.MustCompile(`(?i)[\\*<>\[\]&~$@#|!` + "`" + `]|(^|[^a-z0-9])_|_($|[^a-z0-9])|:[^ ]|www\.|^[-+=]`)
	listStart = regexp.MustCompile(`^\d+[.)]$`)
	clock     = regexp.MustCompile(`^\d\d:\d\d:\d\d$`)
	backticks = regexp.MustCompile("`+")
)

// inline puts each such word in a code span. Backslashes would not do, since GitHub finds mentions after parsing.
func inline(raw string) string {
	words := strings.Fields(prose.Line(raw))
	for i, word := range words {
		switch bare := strings.TrimRight(word, ".,;"); {
		case clock.MatchString(bare):
		case markup.MatchString(bare):
			// The sentence's punctuation is no part of a flag or a name that someone may copy.
			words[i] = span(bare) + word[len(bare):]
		case markup.MatchString(word), i == 0 && listStart.MatchString(word):
			words[i] = span(word)
		}
	}
	return strings.Join(words, " ")
}

func span(word string) string {
	ticks := fence(word, 1)
	return ticks + " " + word + " " + ticks
}

// fence is a run of backticks that the text cannot close.
func fence(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func (m *markdown) block(safe string) { m.WriteString(safe + "\n\n") }

func (m *markdown) code(indent, language string, safe []string) {
	body := strings.Join(safe, "\n"+indent)
	ticks := fence(body, 3)
	m.block(indent + ticks + language + "\n" + indent + body + "\n" + indent + ticks)
}

func (m *markdown) title(raw string, _ tone)   { m.block("# " + inline(raw)) }
func (m *markdown) heading(raw string, _ tone) { m.block("## " + inline(raw)) }
func (m *markdown) label(raw string)           { m.block("### " + inline(raw)) }
func (m *markdown) paragraph(raw string)       { m.block(inline(raw)) }
func (m *markdown) note(raw string)            { m.paragraph(raw) }
func (m *markdown) tree(rows [][]string)       { m.code("", "text", align(rows)) }

func (m *markdown) table(header []string, rows [][]string) {
	m.row(header)
	m.WriteString(strings.Repeat("|---", len(header)) + "|\n")
	for _, row := range rows {
		m.row(row)
	}
	m.WriteString("\n")
}

func (m *markdown) row(cells []string) {
	for _, cell := range cells {
		// A dash stands for no value, and in a cell it starts no list.
		if cell != "-" {
			// A pipe ends a cell even in a code span.
			cell = strings.ReplaceAll(inline(cell), "|", `\|`)
		}
		m.WriteString("| " + cell + " ")
	}
	m.WriteString("|\n")
}

func (m *markdown) bullets(items []string) {
	for _, item := range items {
		m.WriteString("- " + inline(item) + "\n")
	}
	m.WriteString("\n")
}

func (m *markdown) quotes(items []string) {
	var lines []string
	for _, item := range items {
		lines = append(lines, "- "+strings.Join(prose.Lines(item), "\n  "))
	}
	m.code("", "text", lines)
}

func (m *markdown) steps(steps []finding.Step) {
	for i, step := range steps {
		number, warning := fmt.Sprintf("%d. ", i+1), ""
		if label := RiskLabel(step.Risk); label != "" {
			warning = "**(" + label + ")** "
		}
		m.block(number + warning + inline(step.Text))
		if step.Command != "" {
			m.code(strings.Repeat(" ", len(number)), "sh", []string{prose.Line(step.Command)})
		}
	}
}

func (m *markdown) String() string { return strings.TrimSuffix(m.Builder.String(), "\n") }
