package heap

import (
	"net/http"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

func currentGCPercent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestTheHeapHasRoomOnlyDuringRequests(t *testing.T) {
	const own = 333
	defer debug.SetGCPercent(debug.SetGCPercent(own))
	runtime.GC()
	var handler http.Handler
	var during uint64
	// The first request has a second within it, which ends first.
	handler = WithRoom(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r != nil {
			handler.ServeHTTP(nil, nil)
			during = currentGCPercent()
		}
	}))

	t.Setenv("GOGC", "333")
	handler.ServeHTTP(nil, &http.Request{})
	if after := currentGCPercent(); during != own || after != own {
		t.Errorf("with GOGC, the percent is %d and then %d", during, after)
	}

	t.Setenv("GOGC", "")
	handler.ServeHTTP(nil, &http.Request{})
	if after := currentGCPercent(); during <= gcPercent || during > mostPercent || after != gcPercent {
		t.Errorf("the percent is %d and then %d", during, after)
	}
}

func TestARehearsalHasRoomUntilTheNextCollection(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	t.Setenv("GOGC", "")
	TuneForReading()
	TuneForRehearsal()
	if got := currentGCPercent(); got != modelPercent {
		t.Errorf("the percent is %d at first", got)
	}
	for deadline := time.Now().Add(time.Minute); currentGCPercent() != rehearsalPercent; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("the percent stays at %d", currentGCPercent())
		}
	}
}
