package report

import (
	"strings"
	"testing"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

func TestAPlanThatHangsAtOneNodeOrAnotherFails(t *testing.T) {
	nodes := []finding.NodePreflight{{Node: "n1", Outcome: finding.AtRisk, Drainable: true}, {Node: "n2", Outcome: finding.AtRisk, Drainable: true}}
	hangs := finding.Plan{Outcome: finding.WouldDeadlock}
	with := func(before finding.Forecast) Standing {
		return (&PreflightWith{Comparison: finding.Comparison{Before: finding.Plan{Outcome: before}, After: hangs, Nodes: nodes}}).Standing()
	}
	for name, s := range map[string]Standing{"the plan": (&Preflight{Plan: hangs, Nodes: nodes}).Standing(), "a change": with(finding.WouldDrain)} {
		if !s.Fails || !strings.Contains(s.summary, "one node or another would hang") {
			t.Errorf("%s: %+v", name, s)
		}
	}
	if s := with(finding.WouldDeadlock); s.Fails {
		t.Errorf("the plan hung before the change too: %+v", s)
	}
}
