// Package daemon runs patchtrace as a service: it polls the feeds, keeps the
// streams, runs the consumers, and serves the page, the API and health checks.
//
// All state that matters is in JetStream, embedded or outside, so a daemon may
// be killed at any moment, and any number may share an outside server. Results
// are delivered at least once; see docs/results.md.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/patchtrace/patchtrace/consumers"
	"github.com/patchtrace/patchtrace/internal/output/metrics"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

// electionPatience is how long a start waits for a cluster to choose its leaders.
const electionPatience = 2 * time.Minute

// Daemon is a running service.
type Daemon struct {
	config  Config
	log     *slog.Logger
	metrics *metrics.Metrics

	server  *embedded // nil with an outside server
	natsURL string
	ledger  *ledger.Ledger
	queues  ledger.Queues
	workers *consumers.Workers
	lister  *lister // nil if no list is served
	addr    string
	health  health
	guard   *guard
	failed  chan error

	// jobs run from the end of Start until Close. closers then run, the last first.
	jobs    []func(context.Context)
	closers []func() error
	stop    context.CancelFunc
	running sync.WaitGroup
	close   func() error
}

// Start opens everything and starts the work of the configured roles, which
// goes on until Close. ctx bounds only the start.
func Start(ctx context.Context, c Config) (*Daemon, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	c = c.withDefaults()
	work, stop := context.WithCancel(context.WithoutCancel(ctx))
	d := &Daemon{config: c, log: c.Logger, metrics: metrics.New(), guard: new(guard), failed: make(chan error, 1), stop: stop}
	d.close = sync.OnceValue(d.shutDown)
	for _, step := range []func(context.Context) error{d.lockData, d.openLister, d.openLedger, d.openWorkers, d.openPollers, d.openHTTP} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, d.Close())
		}
	}
	d.check(ctx)
	attrs := []any{"roles", c.Roles, "nats", NATS{URL: d.natsURL}.public(), "data", c.Tracer.Data}
	if d.addr != "" {
		attrs = append(attrs, "http", "http://"+d.addr)
	}
	d.log.Info("serving", attrs...)
	for _, job := range append(d.jobs, d.watch) {
		d.running.Go(func() { job(work) })
	}
	return d, nil
}

// Addr is the HTTP server's HOST:PORT, or empty if it is off.
func (d *Daemon) Addr() string { return d.addr }

// NATSURL is where subscribers connect. It is empty if the embedded server opens no port.
func (d *Daemon) NATSURL() string { return d.natsURL }

// Client returns a client on the daemon's own connection.
func (d *Daemon) Client() *Client { return &Client{ledger: d.ledger} }

// Failed yields an error if the daemon cannot go on. Close it then.
func (d *Daemon) Failed() <-chan error { return d.failed }

// Close stops the daemon. Work under way goes back to its queue, and indexing
// keeps its progress. Later calls do nothing.
func (d *Daemon) Close() error { return d.close() }

func (d *Daemon) shutDown() error {
	d.stop()
	d.running.Wait()
	var errs []error
	for _, closer := range slices.Backward(d.closers) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}

func (d *Daemon) fail(err error) {
	select {
	case d.failed <- err:
	default:
	}
}

// lockData keeps a second daemon out of the folder, if this one writes to it.
func (d *Daemon) lockData(context.Context) error {
	c := d.config
	if c.NATS.URL != "" && !c.has(RoleIndex) && !c.has(RoleRank) {
		return nil
	}
	if err := os.MkdirAll(c.Tracer.Data, 0o700); err != nil {
		return fmt.Errorf("create the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(c.Tracer.Data, "serve.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return fmt.Errorf("the data folder %s is in use by another `patchtrace serve`; give each process its own --data", c.Tracer.Data)
	}
	d.closers = append(d.closers, lock.Close)
	d.guard = openGuard(c.Tracer.Data)
	return nil
}

func (d *Daemon) openLedger(ctx context.Context) (err error) {
	n := d.config.NATS
	// The health check reports an outage, once.
	options := []nats.Option{nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		d.log.Debug("the NATS connection reports an error", "error", err)
	})}
	symptoms := ledger.Symptoms{}
	d.natsURL = n.URL
	if n.URL == "" {
		store := storeDir(d.config)
		symptoms = d.guard.inspectBlocks(store)
		if d.server, err = startEmbedded(d.config); err != nil {
			return err
		}
		d.closers = append(d.closers, func() error {
			d.server.stop()
			d.guard.noteStop(store)
			return nil
		})
		d.natsURL = d.server.url()
		options = append(options, nats.InProcessServer(d.server))
	}
	conn, err := n.connect(options...)
	if err != nil {
		return err
	}
	d.closers = append(d.closers, func() error {
		_ = conn.FlushTimeout(2 * time.Second) // what is not acknowledged comes again
		conn.Close()
		return nil
	})
	return d.patiently(ctx, func() (err error) {
		if d.ledger, err = d.createLedger(ctx, conn); err != nil {
			return err
		}
		if err := d.guard.inspectAtStart(ctx, d.ledger, symptoms, d.server != nil); err != nil {
			return err
		}
		if d.queues, err = d.ledger.Queues(ctx); err != nil || d.server == nil {
			return err
		}
		// Their holder was this folder's last daemon, which is gone.
		return d.ledger.FreeLeases(ctx)
	})
}

func (d *Daemon) createLedger(ctx context.Context, conn *nats.Conn) (*ledger.Ledger, error) {
	return ledger.Create(ctx, conn, ledger.Options{Replicas: d.config.Replicas, LeaseTTL: d.config.LeaseTTL, Alone: d.server != nil})
}

// patiently repeats fn while a cluster may be choosing its leaders.
func (d *Daemon) patiently(ctx context.Context, fn func() error) error {
	const unavailable, noPeers jetstream.ErrorCode = 10008, 10005
	for began, said := time.Now(), false; ; said = true {
		err := fn()
		var refusal *jetstream.APIError
		passing := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrReconnectBufExceeded) ||
			errors.As(err, &refusal) && (refusal.ErrorCode == unavailable || refusal.ErrorCode == noPeers)
		if errors.Is(err, nats.ErrNoResponders) {
			return fmt.Errorf("%w; is JetStream enabled on the NATS server?", err)
		}
		if !passing || time.Since(began) > electionPatience || !bus.Sleep(ctx, 500*time.Millisecond) {
			return err
		}
		if !said {
			d.log.Warn("waiting for JetStream", "error", err)
		}
	}
}

func (d *Daemon) openWorkers(ctx context.Context) error {
	c := d.config
	o := consumers.Options{
		Ledger: d.ledger, Queues: d.queues, Board: new(consumers.Board), Metrics: d.metrics, Logger: d.log,
		Attempts: c.Attempts, RetryDelay: c.RetryDelay, FollowFor: c.FollowFor,
	}
	if err := d.openInventory(&c, &o); err != nil {
		return err
	}
	if c.has(RoleIndex) || c.has(RoleRank) {
		c.Tracer.Logger, c.Tracer.Progress = d.log, o.Board.Report
		c.Tracer.Clones.NoWait = true // the queue waits instead, and the worker goes on to other hosts
		var err error
		if o.Tracer, err = tracer.Open(ctx, c.Tracer); err != nil {
			return err
		}
		d.closers = append(d.closers, o.Tracer.Close)
	}
	w := consumers.New(o)
	d.workers = w
	if c.has(RoleIndex) {
		d.jobs = append(d.jobs, w.Merge, func(ctx context.Context) { w.Index(ctx, c.IndexWorkers) })
		// After a crash the files could not be checked, so what they hold is.
		atOnce := d.server != nil && d.guard.crashed
		d.jobs = append(d.jobs, func(ctx context.Context) { w.Sweep(ctx, atOnce) })
	}
	if c.has(RoleRank) {
		diffs, err := bus.Answer(d.ledger.Conn(), ledger.DiffCall, w.Diff)
		if err != nil {
			return err
		}
		inspections, err := bus.Answer(d.ledger.Conn(), ledger.InspectCall, w.Inspect)
		if err != nil {
			return err
		}
		if err := d.answerOnFixes(w); err != nil {
			return err
		}
		d.jobs = append(d.jobs, diffs, inspections, func(ctx context.Context) { w.Rank(ctx, c.RankWorkers) })
	}
	sinks, err := c.sinks()
	if err != nil || !c.has(RoleNotify) {
		return err
	}
	for _, sink := range sinks {
		// A new sink starts at the next result, so it must exist before any is ranked.
		var q *bus.Queue
		if err := d.patiently(ctx, func() (err error) {
			q, err = d.ledger.SinkQueue(ctx, sink.Name())
			return err
		}); err != nil {
			return err
		}
		d.jobs = append(d.jobs, func(ctx context.Context) { w.Notify(ctx, sink, q) })
	}
	return nil
}
