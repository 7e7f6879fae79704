// Package consumers holds the daemon's JetStream workers: they merge records,
// index repositories, rank advisories and tell chat sinks.
//
// A message may come twice, late, or to another process, so every handler reads
// the current state from the ledger, writes by compare-and-swap, and finishes
// its message last. The package serves package daemon alone; subscribers need
// only package result.
package consumers

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/patchtrace/patchtrace/internal/exposure/inventory"
	"github.com/patchtrace/patchtrace/internal/index"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/output/metrics"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

// maxDelay caps the wait between two attempts.
const maxDelay = time.Hour

// Options are what the workers share. Every field is required, but Tracer only
// for indexing and ranking.
type Options struct {
	Ledger  *ledger.Ledger
	Queues  ledger.Queues
	Tracer  *tracer.Tracer
	Board   *Board
	Metrics *metrics.Metrics
	Logger  *slog.Logger
	// Inventory is nil unless the operator has named packages.
	Inventory *inventory.Inventory

	// Attempts is how often work is tried before its advisory is answered without it.
	Attempts int
	// RetryDelay follows a first failure; each later wait is three times longer.
	RetryDelay time.Duration
	// FollowFor is how long after its last change an advisory is ranked again.
	FollowFor time.Duration
}

// Workers are one process's consumers.
type Workers struct {
	o      Options
	finder *locate.Finder
	// indexedState maps a repository's key to the State that this process's index has.
	indexedState sync.Map
	// ranking is true if this process publishes results.
	ranking atomic.Bool
	watched watchList
	stakes  stakeCache
}

// New returns workers that do nothing until one of their methods runs.
func New(o Options) *Workers {
	if o.Tracer == nil {
		return &Workers{o: o, finder: locate.Builtin()}
	}
	return &Workers{o: o, finder: o.Tracer.Finder()}
}

type handler func(context.Context, bus.Message) error

// workerGroup runs workers on queues, and waits for them.
type workerGroup struct {
	*Workers
	sync.WaitGroup
}

func (g *workerGroup) start(ctx context.Context, stage string, q *bus.Queue, workers int, handle handler) {
	// An outage fails every message in the same way, which is said once a minute.
	var mu sync.Mutex
	var said time.Time
	report := func(err error) {
		g.o.Metrics.Failures.WithLabelValues(stage).Inc()
		if bus.Poison(err) {
			g.o.Metrics.Poison.Inc()
			g.o.Logger.Error("dropped a message that can never be handled", append([]any{"stage", stage}, errorAttrs(err)...)...)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if time.Since(said) > time.Minute {
			said = time.Now()
			g.o.Logger.Error("work is held up; it will be tried again", "stage", stage, "error", err)
		}
	}
	for range workers {
		g.Go(func() { q.Work(ctx, handle, report) })
	}
}

func errorAttrs(err error) []any {
	if stack := bus.Stack(err); stack != "" {
		return []any{"error", err, "stack", stack}
	}
	return []any{"error", err}
}

// delay is the wait after that many failures in a row.
func (w *Workers) delay(failures int) time.Duration {
	d := w.o.RetryDelay
	for ; failures > 1 && d < maxDelay; failures-- {
		d *= 3
	}
	return min(d, maxDelay)
}

// isLocalTrouble reports whether an error comes of this process's state, says
// nothing about the work that met it, and so uses up none of its attempts.
func isLocalTrouble(ctx context.Context, err error) bool {
	diskFull := errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
	return ctx.Err() != nil || diskFull || errors.Is(err, index.ErrLocked)
}

// isPermanent reports whether trying again soon cannot mend an error.
func isPermanent(err error) bool { return tracer.Permanent(err) || bus.Poison(err) }
