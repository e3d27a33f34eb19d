package dump

import (
	"bytes"
	"strings"
	"testing"
	"time"
)

func FuzzOpen(f *testing.F) {
	objects := list(node("n1"), deletedPod("a", "p", "n1", time.Minute), named("example.com/v1", "Widget", "a", "w"))
	for _, text := range []string{pretty(objects), asYAML(objects)} {
		for _, save := range savedAs {
			f.Add([]byte(save(text)))
		}
	}
	f.Add([]byte(mustGather.tar()))
	f.Add([]byte(asYAML(typedList("v1", "Pod", runningPod("a", "p", "n1"))) + "==== START logs for container c\n{\n==== END logs for container c\n"))
	f.Add([]byte("items:\n- &a {kind: Node, metadata: {name: m}}\n- *a\nkind: List\n"))
	f.Add([]byte(`{"kind":"List","teardownEvidence":{"version":1,"time":"2026-03-10T12:00:00Z","findings":[{"subject":"drain"}]},"items":[]}`))

	small := limits{piece: 1 << 20, inMemory: 1 << 20, unpacked: 4 << 20, nesting: 3, files: 100, objects: 1000, problems: 10}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := open("-", bytes.NewReader(data), small)
		if err != nil {
			return
		}
		if d.Objects == 0 && !d.IsEvidence() {
			t.Error("no object, and no error")
		}
		for _, p := range d.Problems {
			if !strings.HasPrefix(p.File, stdinName) || p.Text == "" || p.Line < 0 {
				t.Errorf("problem %+v does not say where or what", p)
			}
		}
		for resource, p := range pictures(d.Store) {
			for _, record := range p.records {
				if record.Metadata().Name == "" {
					t.Errorf("one of %s has no name", resource)
				}
			}
		}
	})
}
