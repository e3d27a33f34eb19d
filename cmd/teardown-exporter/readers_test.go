package main

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/model/catalog"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/output/evidence"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/fixture"
)

// BenchmarkReaders measures what each reader adds to an evaluation of 30,000 overdue pods. No reply is shared.
func BenchmarkReaders(b *testing.B) {
	flags := &exporterFlags{collectors: map[string]*bool{}, seriesLimit: 5000, evidenceSize: 1, evidence: evidence.Options{MaxAge: time.Hour}}
	for _, name := range cluster.Collectors {
		flags.collectors[name] = new(true)
	}
	e, err := newExporter(&globals{logger: slog.New(slog.DiscardHandler), catalog: catalog.Builtin()}, flags, func() time.Time { return fixture.Now })
	if err != nil {
		b.Fatal(err)
	}
	c := fixture.New()
	for n := range 1000 {
		node := fmt.Sprint("worker-", n)
		c.Node(node, fixture.Unreachable)
		for p := range 30 {
			c.Pod(fmt.Sprint("team-", p), fmt.Sprintf("web-%d-%d", n, p), fixture.On(node), fixture.Overdue(time.Hour+time.Duration(n*p)*time.Second))
		}
	}
	c.Load(e.monitor.Store())
	e.ready = func() bool { return true }
	e.keepEvidence(evidence.Memory(nil))
	e.monitor.Evaluate()
	for _, path := range []string{"/metrics", "/", "/?q=ns/team-7", "/api/v1/findings"} {
		b.Run(path, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				handler := e.uiHandler()
				if path == "/metrics" {
					if handler, err = e.metricsHandler(); err != nil {
						b.Fatal(err)
					}
				}
				request, answer := httptest.NewRequestWithContext(b.Context(), http.MethodGet, path, nil), httptest.NewRecorder()
				request.Header.Set("Accept-Encoding", "gzip")
				if handler.ServeHTTP(answer, request); answer.Code != http.StatusOK {
					b.Fatalf("status %d", answer.Code)
				}
				b.ReportMetric(float64(answer.Body.Len()>>10), "KiB/reply")
			}
		})
	}
}
