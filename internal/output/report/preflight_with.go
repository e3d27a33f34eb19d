package report

import (
	"fmt"
	"io"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/support/prose"
)

// PreflightWith is what some manifests make worse in a rolling drain.
type PreflightWith struct {
	Time time.Time
	// Cluster, Origin and Gaps are like a Preflight's.
	Cluster, Origin string
	Gaps            []finding.Gap
	finding.Comparison
}

// worse is the plan with the manifests, narrowed to what they add.
func (c *PreflightWith) worse() *Preflight {
	return &Preflight{Plan: c.After, Nodes: c.Nodes, Owners: c.Owners, Gaps: c.Gaps}
}

// whyUnknown says why finding nothing worse would prove nothing, or returns "".
func (c *PreflightWith) whyUnknown() string {
	for _, change := range c.Changes {
		if change.Problem != "" {
			return change.Object() + " could not be rehearsed in full"
		}
	}
	return c.worse().whyUnknown()
}

func (c *PreflightWith) outcome() finding.Forecast {
	if c.whyUnknown() != "" {
		return c.Outcome().Worse(finding.NotRehearsed)
	}
	return c.Outcome()
}

// skipped names the kinds that are not modelled, and that may or may not matter to a drain.
func (c *PreflightWith) skipped(mayMatter bool) string {
	kinds := keep(c.Skipped, func(k finding.SkippedKind) bool { return k.MayMatter == mayMatter })
	return prose.ListOf(kinds, len(kinds), func(k finding.SkippedKind) string { return k.Resource })
}

// Standing has the outcome of what gets worse, whatever that of the whole plan is.
func (c *PreflightWith) Standing() Standing {
	s := c.worse().Standing()
	standing := forecastStanding(c.Cluster, c.outcome(), c.Headline())
	standing.Risky = s.Risky
	standing.Partial = s.Partial
	standing.Unknown = c.whyUnknown()
	if kinds := c.skipped(true); kinds != "" {
		standing.Partial = "--with does not model " + kinds
	}
	return standing
}

// Headline is the answer in a sentence or two.
func (c *PreflightWith) Headline() string {
	worse := c.worse()
	var answer string
	switch blocked, risky, down := worse.Blocked(), worse.Count(finding.AtRisk), worse.Count(finding.WouldOutage); {
	case blocked > 0:
		answer = "The change would keep " + c.some(blocked) + " from draining."
	case c.Outcome().Fails():
		answer = "With the change, one node or another would hang."
	case risky > 0:
		answer = "With the change, " + c.some(risky) + " may not drain, or not without an outage."
	case down > 0:
		answer = "The change would add an outage to the drain of " + c.some(down) + "."
	case c.whyUnknown() != "":
		return "It is unknown whether the change makes a drain worse: " + c.whyUnknown() + "."
	case len(worse.Tables().Down) > 0:
		answer = "The change would hold up no drain, but a drain would disturb more than it does now."
	default:
		answer = "The change makes no drain worse."
	}
	if kinds := c.skipped(true); kinds != "" {
		answer += " Not rehearsed: " + kinds + "."
	}
	if unread := worse.unread(); unread != "" && worse.Blocked() == 0 {
		answer += " " + notChecked + unread + "."
	}
	return answer
}

func (c *PreflightWith) some(n int) string {
	if len(c.Nodes) == 1 {
		return "node " + c.Nodes[0].Node
	}
	return fmt.Sprintf("%d of %d nodes", n, len(c.Nodes))
}

// WriteText writes the comparison for a terminal or a pipe.
func (c *PreflightWith) WriteText(w io.Writer, terminal Terminal) error {
	return c.write(w, &text{Terminal: terminal}, mostEntries)
}

// WriteMarkdown writes the comparison for a pull request.
func (c *PreflightWith) WriteMarkdown(w io.Writer) error {
	return c.write(w, &markdown{}, mostInATicket)
}

func (c *PreflightWith) write(w io.Writer, f format, most int) error {
	f.title(c.Headline(), toneOfForecast(c.outcome()))
	f.paragraph("Outcome of the whole drain: " + string(c.Before.Outcome) + " now, and " + string(c.After.Outcome) + " with the change.")
	f.note(provenance(c.Cluster, c.Time, c.Origin))
	c.worse().Tables().write(f, most)
	c.writeChanges(f, most)
	listGaps(f, c.Gaps)
	_, err := io.WriteString(w, f.String())
	return err
}

func (c *PreflightWith) writeChanges(f format, most int) {
	var rows [][]string
	var problems []string
	for _, change := range c.Changes {
		rows = append(rows, []string{change.Object(), change.Summary})
		if change.Problem != "" {
			problems = append(problems, change.Object()+": "+change.Problem)
		}
	}
	if len(problems) > 0 {
		shown, rest := capped(problems, most, "object")
		f.heading("What could not be rehearsed", worrying)
		f.bullets(shown)
		noteMore(f, rest)
	}
	f.heading("What the manifests change", plain)
	if len(rows) > 0 {
		shown, rest := capped(rows, most, "object")
		f.table([]string{"Object", "Change"}, shown)
		noteMore(f, rest)
	}
	var notes []string
	if c.Unchanged > 0 {
		notes = append(notes, "No change that matters to a drain: "+prose.Count(c.Unchanged, "object")+".")
	}
	if kinds := c.skipped(true); kinds != "" {
		notes = append(notes, "Not modelled, and may matter to a drain: "+kinds+".")
	}
	if kinds := c.skipped(false); kinds != "" {
		notes = append(notes, "Skipped: "+kinds+".")
	}
	if len(notes) > 0 {
		f.bullets(notes)
	}
}

type preflightWithJSON struct {
	Version  int                   `json:"version"`
	Time     time.Time             `json:"time"`
	Cluster  string                `json:"cluster"`
	Origin   string                `json:"origin,omitempty"`
	Outcome  finding.Forecast      `json:"outcome"`
	Summary  string                `json:"summary"`
	Before   finding.Plan          `json:"before"`
	Plan     finding.Plan          `json:"plan"`
	Concerns []*finding.Concern    `json:"concerns"`
	Changes  []finding.Change      `json:"changes"`
	Skipped  []finding.SkippedKind `json:"skipped"`
	Gaps     []finding.Gap         `json:"gaps"`
}

// WriteJSON writes the concerns that are new or worse, and both plans.
func (c *PreflightWith) WriteJSON(w io.Writer) error {
	out := preflightWithJSON{
		jsonVersion, c.Time.UTC().Truncate(time.Second), c.Cluster, c.Origin, c.outcome(), c.Headline(),
		c.Before, c.After, list(c.worse().Concerns()), list(c.Changes), list(c.Skipped), list(c.Gaps),
	}
	out.Before.Slowest = list(out.Before.Slowest)
	out.Plan.Slowest = list(out.Plan.Slowest)
	return writeJSON(w, out)
}
