package main

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/grafana-tools/sdk"
)

// object is JSON in Grafana's own shapes, for which the SDK has no types.
type object = map[string]any

// newBoard is a literal because sdk.NewBoard takes an id from a global counter.
func newBoard(d dashboard) *sdk.Board {
	return &sdk.Board{
		UID: uid(d.name), Title: "Teardown / " + d.title, Tags: []string{tag}, Timezone: "browser",
		Time: sdk.Time{From: "now-6h", To: "now"}, Refresh: &sdk.BoolString{Value: "1m"}, GraphTooltip: 1, Version: 1,
	}
}

func targets(p panel) []sdk.Target {
	var list []sdk.Target
	for i, v := range p.values {
		t := sdk.Target{RefID: refID(i), Expr: v.expr}
		switch p.kind {
		case statPanel:
			t.Instant = true
		case tablePanel:
			t.Instant, t.Format = true, "table"
		case graphPanel, timelinePanel:
			t.LegendFormat = v.title
		}
		list = append(list, t)
	}
	return list
}

// encode writes a board with the description that the SDK has no field for,
// and without the keys listed for each path.
func encode(board *sdk.Board, description string, drop map[string][]string) ([]byte, error) {
	raw, err := json.Marshal(board)
	if err != nil {
		return nil, err
	}
	var tree object
	if err := json.Unmarshal(raw, &tree); err != nil {
		return nil, err
	}
	tree["description"] = description
	prune(tree, "", drop)

	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(tree)
	return out.Bytes(), err
}

func prune(node any, path string, drop map[string][]string) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			prune(item, path, drop)
		}
	case object:
		for key, child := range node {
			// The SDK writes nil slices as null. Only a threshold's null value means something.
			if child == nil && key != "value" || slices.Contains(drop[path], key) {
				delete(node, key)
			}
			prune(child, path+"."+key, drop)
		}
	}
}
