package daemon

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

const checkInterval = 2 * time.Second

// health is the outcome of the last check.
type health struct {
	mu      sync.Mutex
	trouble error
}

func (h *health) get() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.trouble
}

func (h *health) swap(trouble error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	trouble, h.trouble = h.trouble, trouble
	return trouble
}

func (d *Daemon) watch(ctx context.Context) {
	for bus.Sleep(ctx, checkInterval) {
		d.check(ctx)
	}
}

// check finds out whether JetStream takes writes, and mends what it can.
func (d *Daemon) check(ctx context.Context) {
	err := d.probe(ctx)
	if ctx.Err() != nil {
		return
	}
	was := d.health.swap(err)
	switch {
	case err == nil && was != nil:
		d.log.Info("JetStream takes writes again")
	case err != nil && was == nil:
		d.log.Error("JetStream takes no writes; work waits until it does", "error", err)
	}
	d.announceLosses()
	if d.whyUnready() == "" {
		d.metrics.Ready.Set(1)
	} else {
		d.metrics.Ready.Set(0)
	}
}

// whyUnready is empty if the daemon is ready.
func (d *Daemon) whyUnready() string {
	if d.health.get() != nil || !d.ledger.Conn().IsConnected() {
		return "JetStream takes no writes; the log says why"
	}
	if loss, unmended := d.ledger.Losses().Unmended(); unmended {
		return "stored data was lost or restored, and the rest is being rebuilt: " + loss.What
	}
	return ""
}

func (d *Daemon) probe(ctx context.Context) error {
	conn := d.ledger.Conn()
	if d.server != nil && d.server.broken() {
		if err := d.server.restart(); err != nil {
			return err
		}
		d.log.Warn("restarted the embedded NATS server after a write error")
	}
	if conn.IsClosed() {
		err := errors.Join(errors.New("the NATS server closed the connection for good"), conn.LastError())
		d.fail(err)
		return err
	}
	if !conn.IsConnected() {
		return errors.New("not connected to NATS")
	}
	err := d.ledger.Probe(ctx)
	if err == nil {
		err = d.guard.inspect(ctx, d.ledger)
	}
	if errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, bus.ErrNotFound) {
		return d.recreateStreams(ctx)
	}
	return err
}

// recreateStreams serves a server that has come back without them. They are bound by name.
func (d *Daemon) recreateStreams(ctx context.Context) error {
	l, err := d.createLedger(ctx, d.ledger.Conn())
	if err != nil {
		return err
	}
	if err := d.guard.inspect(ctx, d.ledger); err != nil {
		return err
	}
	if _, err := l.Queues(ctx); err != nil {
		return err
	}
	return d.ledger.Probe(ctx)
}

// measure sets the gauges that are read from JetStream, and so agree across processes.
func (d *Daemon) measure(ctx context.Context, started time.Time) {
	if d.health.get() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	// A gauge that cannot be read keeps its value; patchtrace_ready tells of the outage.
	if backlog, err := d.ledger.Backlog(ctx); err == nil {
		for _, stage := range ledger.Stages() {
			d.metrics.Backlog.WithLabelValues(stage).Set(float64(backlog[stage]))
		}
	}
	if !d.config.has(RolePoll) {
		return
	}
	for name := range d.config.feeds() {
		feed, err := d.ledger.Feed(ctx, name)
		if err != nil {
			return
		}
		since, seconds := started, 0.0
		if !feed.LastSuccess.IsZero() {
			since, seconds = feed.LastSuccess, float64(feed.LastSuccess.Unix())
		}
		d.metrics.FeedLastSuccess.WithLabelValues(name).Set(seconds)
		d.metrics.FeedLag.WithLabelValues(name).Set(time.Since(since).Seconds())
	}
}
