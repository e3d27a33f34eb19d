// Package heap sets how far the heap may grow between collections. GOGC overrides it, and GOMEMLIMIT applies as ever.
package heap

import (
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// gcPercent trades a little CPU for memory. Nearly all of the heap is records
	// that live long, and Go's default would let it grow to twice their size.
	gcPercent = 15
	// A page makes garbage so fast that collecting it would then take most of its time. So
	// while someone waits for one, the heap may grow by roomBytes, up to Go's default.
	roomBytes, mostPercent = 20 << 20, 100
	// A rehearsal's model is larger than the records. So the heap may grow that far while they are read, and a collection
	// before the model is built would free little. After that, a core is free to collect the little garbage that the runs make.
	modelPercent, rehearsalPercent = 190, 30
)

// TuneForWatching is for a process that watches a cluster.
func TuneForWatching() { setGCPercent(gcPercent) }

// TuneForReading is for a command that reads a cluster, and then rehearses its drain.
func TuneForReading() { setGCPercent(modelPercent) }

// TuneForRehearsal is for that command once it has read the cluster.
func TuneForRehearsal() {
	// The heap is smallest now, and the room for the model is counted from here.
	runtime.GC()
	// Nothing refers to this, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*byte), setGCPercent, rehearsalPercent)
}

func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// WithRoom lets the heap grow further for as long as a handler has requests.
func WithRoom(next http.Handler) http.Handler {
	var mu sync.Mutex
	requests := 0
	count := func(change int) {
		mu.Lock()
		defer mu.Unlock()
		requests += change
		if requests == 0 {
			TuneForWatching()
			return
		}
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		setGCPercent(max(gcPercent, int(min(100*roomBytes/(1+live[0].Value.Uint64()), mostPercent))))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		count(1)
		defer count(-1)
		next.ServeHTTP(w, r)
	})
}
