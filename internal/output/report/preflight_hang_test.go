package report

import (
	"strings"
	"testing"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

func TestAPlanThatHangsAtOneNodeOrAnotherFails(t *testing.T) {
	problems := []finding.Problem{{Outcome: finding.AtRisk, HangsPlan: true, Cause: finding.NoPlacement, Root: "pdb/shop/db", Namespace: "shop"}}
	nodes := []finding.NodePreflight{
		{Node: "n1", Outcome: finding.AtRisk, Drainable: true, Problems: problems}, {Node: "n2", Outcome: finding.AtRisk, Drainable: true, Problems: problems},
	}
	plan := &Preflight{Plan: finding.Plan{Outcome: finding.WouldDeadlock}, Nodes: nodes}
	change := &PreflightWith{Comparison: finding.Comparison{After: plan.Plan, Nodes: nodes}}
	for name, s := range map[string]Standing{"the plan": plan.Standing(), "a change": change.Standing(), "its team": plan.PartFor(nil, []string{"shop"}).Standing()} {
		if !s.Fails || !strings.Contains(s.summary, "one node or another") {
			t.Errorf("%s: %+v", name, s)
		}
	}
	if s := plan.PartFor(nil, []string{"bank"}).Standing(); s.Fails {
		t.Errorf("another team: %+v", s)
	}
}
