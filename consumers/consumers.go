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
	"syscall"
	"time"

	"github.com/patchtrace/patchtrace/internal/index"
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

	// Attempts is how often work is tried before its advisory is answered without it.
	Attempts int
	// RetryDelay follows a first failure; each later wait is three times longer.
	RetryDelay time.Duration
	// FollowFor is how long after its last change an advisory is ranked again.
	FollowFor time.Duration
}

// Workers are one process's consumers.
type Workers struct {
	o Options
	// level maps a repository's key to the State that this process's index has.
	level sync.Map
}

// New returns workers that do nothing until one of their methods runs.
func New(o Options) *Workers { return &Workers{o: o} }

type handler func(context.Context, bus.Message) error

// crew runs workers on queues, and waits for them.
type crew struct {
	*Workers
	sync.WaitGroup
}

func (c *crew) start(ctx context.Context, stage string, q *bus.Queue, workers int, handle handler) {
	// An outage fails every message in the same way, which is said once a minute.
	var mu sync.Mutex
	var said time.Time
	report := func(err error) {
		c.o.Metrics.Failures.WithLabelValues(stage).Inc()
		if bus.Poison(err) {
			c.o.Metrics.Poison.Inc()
			c.o.Logger.Error("dropped a message that can never be handled", append([]any{"stage", stage}, errorAttrs(err)...)...)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if time.Since(said) > time.Minute {
			said = time.Now()
			c.o.Logger.Error("work is held up; it will be tried again", "stage", stage, "error", err)
		}
	}
	for range workers {
		c.Go(func() { q.Work(ctx, handle, report) })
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

// blameless reports whether an error says nothing about the work that met it,
// and so uses up none of its attempts.
func blameless(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, index.ErrLocked)
}

// hopeless reports whether trying again soon cannot mend an error.
func hopeless(err error) bool { return tracer.Permanent(err) || bus.Poison(err) }
