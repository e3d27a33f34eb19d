package report

import "testing"

func TestACodeSpanHasOnlyWhatSomeoneWouldCopy(t *testing.T) {
	for raw, want := range map[string]string{
		"It needs --force.":     "It needs ` --force `.",
		"The largest is 1.":     "The largest is 1.",
		"1. is no list":         "` 1. ` is no list",
		"Ask @team, or www.":    "Ask ` @team `, or ` www. `",
		"It ended at 10:00:00.": "It ended at 10:00:00.",
	} {
		if got := inline(raw); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
