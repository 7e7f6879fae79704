package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/bus"
)

const (
	// serveGCPercent is how far the heap may outgrow what is in use. With the whole CVE
	// list, the NATS server's and the listing's tables take 200 MB, which Go would double.
	serveGCPercent = 60

	// The daemon is busy while it allocates busyBytes between two looks, and burstBytes of that make a burst.
	lookInterval = 5 * time.Second
	busyBytes    = 32 << 20
	burstBytes   = 512 << 20
	// NATS keeps a buffer of 4 MB for each file that it has read. The first collection
	// puts those in a pool, and two more empty it: four minutes or more, for an idle Go program.
	collections = 3
)

// keepMemoryLow tunes the collector for a daemon, unless GOGC does, until stop is called.
func keepMemoryLow(ctx context.Context) (stop func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	usual := debug.SetGCPercent(serveGCPercent)
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { releaseAfterBursts(ctx) })
	return func() {
		cancel()
		watcher.Wait()
		debug.SetGCPercent(usual)
	}
}

// releaseAfterBursts gives the system back what a backfill or an index took, once that is over.
func releaseAfterBursts(ctx context.Context) {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var watch burstWatch
	for bus.Sleep(ctx, lookInterval) {
		metrics.Read(allocated)
		if !watch.ended(allocated[0].Value.Uint64()) {
			continue
		}
		for range collections {
			debug.FreeOSMemory()
		}
	}
}

// burstWatch follows how much the process has allocated.
type burstWatch struct{ total, whileBusy uint64 }

// ended takes the total at one look, and reports whether that is the first quiet one after a burst.
func (w *burstWatch) ended(total uint64) bool {
	added := total - w.total
	w.total = total
	if added >= busyBytes {
		w.whileBusy += added
		return false
	}
	if w.whileBusy < burstBytes {
		return false
	}
	w.whileBusy = 0
	return true
}
