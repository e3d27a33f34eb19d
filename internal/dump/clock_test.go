package dump

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTaken(t *testing.T) {
	t.Parallel()
	// Its deadline is a day ahead, and must not be taken for the present.
	patient := deletedPod("a", "p", "n1", 24*time.Hour)
	heartbeat := `{"kind":"Node","metadata":{"name":"n1"},"status":{"conditions":[{"type":"Ready","status":"True","lastHeartbeatTime":"` + at(0) + `"}]}}`
	event := `{"kind":"Event","metadata":{"name":"e"},"lastTimestamp":"` + at(0) + `"}`
	certificate := `{"apiVersion":"cert-manager.io/v1","kind":"Certificate","metadata":{"name":"c"},"status":{"notAfter":"` + at(time.Hour) + `"}}`
	const year = 365 * 24 * time.Hour
	for name, c := range map[string]struct {
		text           string
		modified, want time.Duration
		from           string
	}{
		"fresh file":            {list(patient, heartbeat), 3 * time.Minute, 3 * time.Minute, "modification time"},
		"copied later":          {list(patient, heartbeat, certificate), time.Hour, 0, "newest timestamp"},
		"events, a while later": {list(patient, event), time.Hour, time.Hour, "modification time"},
		"events, copied later":  {list(patient, event), year, 0, "newest timestamp"},
		"nothing that ticks":    {patient, year, year, "modification time"},
		"file time reset":       {patient, -year, -time.Hour, "newest timestamp"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(files{"d.json": c.text}.dir(t), "d.json")
			must(0, os.Chtimes(path, noon, noon.Add(c.modified)))
			if d := mustOpen(t, path); !d.Taken.Equal(noon.Add(c.want)) || !strings.Contains(d.TakenFrom, c.from) {
				t.Errorf("taken %v going by %s, want %v by %s", d.Taken, d.TakenFrom, noon.Add(c.want), c.from)
			}
		})
	}
	if d := pipe(t, mustGather.zip()); !d.Taken.Equal(noon) || d.TakenFrom != "its timestamp file" {
		t.Errorf("must-gather taken %v going by %s, want noon", d.Taken, d.TakenFrom)
	}
	before := time.Now()
	if d := pipe(t, node("n1")); d.Taken.Before(before) || !strings.Contains(d.TakenFrom, "piped") {
		t.Errorf("a pipe was taken %v going by %s, want now", d.Taken, d.TakenFrom)
	}
}
