package consumers

import (
	"context"
	"sync"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/exposure/inventory"
	"github.com/patchtrace/patchtrace/internal/output/chat"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

const (
	// notifyFor is how long a message that a service will not take is tried.
	notifyFor = 24 * time.Hour
	// maxNotifyDelay caps the wait between two tries, unless the service asks for more.
	maxNotifyDelay = 5 * time.Minute
)

// notifier is the state of one sink's worker.
type notifier struct {
	*Workers
	sink *chat.Sink
	// since is when the sink was first added.
	since time.Time

	// mu is held while a result is considered, sent and remembered.
	mu sync.Mutex
	// failures counts failed sends in a row, and retryAt is the earliest next one.
	failures int
	retryAt  time.Time
}

// Notify tells a sink about results until ctx ends. One process at a time does
// so, which keeps the service's pace and the order of messages.
func (w *Workers) Notify(ctx context.Context, sink *chat.Sink, q *bus.Queue) {
	for _, outcome := range []string{"sent", "dropped"} {
		w.o.Metrics.Notifications.WithLabelValues(sink.Kind(), outcome)
	}
	n := &notifier{Workers: w, sink: sink, since: q.Created()}
	w.o.Ledger.Lead(ctx, ledger.Notify+"."+sink.Name(), func(ctx context.Context) {
		group := workerGroup{Workers: w}
		group.start(ctx, ledger.Notify, q, 1, n.handle)
		group.Go(func() { w.onInventoryChange(ctx, sink.Name(), n.tellSpared) })
		group.Wait()
	})
}

func (n *notifier) handle(ctx context.Context, m bus.Message) error {
	if ledger.IsRestored(m) {
		return nil
	}
	r, err := ledger.DecodeResult(m)
	if err != nil {
		return err
	}
	stake, err := n.stakeIn(ctx, r)
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	memory, err := n.recall(ctx, m, r, stake)
	if err != nil {
		return err
	}
	return n.tell(ctx, r, memory, stake, m.Time)
}

// tell sends the news in a result, if it has any, which has been due since a time.
func (n *notifier) tell(ctx context.Context, r result.Result, memory chat.Memory, stake inventory.Stake, due time.Time) error {
	news, next := n.sink.Consider(memory, r, stake)
	if news != nil {
		sent, err := n.send(ctx, due, *news)
		if err != nil {
			return err
		}
		if !sent {
			next = memory
			next.Revision = r.Revision
		}
	}
	// What was sent is remembered even during a shutdown, or it would be sent again.
	return n.o.Ledger.Remember(context.WithoutCancel(ctx), n.sink.Name(), r.ID, next)
}

// recall finds what the sink knows of an advisory, under any of its ids. An
// answer that is older than the sink counts as known: otherwise each new tag
// would announce an old fix.
func (n *notifier) recall(ctx context.Context, m bus.Message, r result.Result, stake inventory.Stake) (memory chat.Memory, err error) {
	for i, id := range append([]string{r.ID}, r.Aliases...) {
		if i > 0 && (advisory.IsCVE(id) || r.Revision == 1) {
			continue
		}
		if known, err := n.o.Ledger.Memory(ctx, n.sink.Name(), id, &memory); known || err != nil {
			return memory, err
		}
	}
	if previous, ok := ledger.PreviousOf(m); ok && (previous.Backfill || previous.Stored.Before(n.since)) {
		old := r
		old.Revision = r.Revision - 1
		old.Status = previous.Status
		old.Backfill = true
		old.Candidates = nil
		if previous.Commit != "" {
			old.Candidates = []result.Candidate{{Commit: previous.Commit}}
		}
		_, memory = n.sink.Consider(memory, old, stake)
	}
	return memory, nil
}

// send reports false if the message is given up on.
func (n *notifier) send(ctx context.Context, due time.Time, news chat.News) (bool, error) {
	// While the service is down, one message at a time finds out whether it is back.
	if wait := time.Until(n.retryAt); wait > 0 {
		return false, bus.Later(wait)
	}
	err := n.sink.Send(ctx, news)
	if err == nil {
		n.failures = 0
		n.o.Metrics.Notifications.WithLabelValues(n.sink.Kind(), "sent").Inc()
		return true, nil
	}
	if ctx.Err() != nil {
		return false, err
	}
	n.o.Metrics.Failures.WithLabelValues(ledger.Notify).Inc()
	if chat.Permanent(err) || time.Since(due) > notifyFor {
		n.o.Metrics.Notifications.WithLabelValues(n.sink.Kind(), "dropped").Inc()
		n.o.Logger.Error("dropped a chat message", "sink", n.sink.Name(), "id", news.Result.ID, "error", err)
		return false, nil
	}
	n.failures++
	if n.failures == 1 {
		n.o.Logger.Warn("could not send a chat message; trying again", "sink", n.sink.Name(), "id", news.Result.ID, "error", err)
	}
	wait := max(min(n.delay(n.failures), maxNotifyDelay), chat.RetryAfter(err))
	n.retryAt = time.Now().Add(wait)
	// The others go first, in case the fault lies with this message.
	return false, bus.Later(wait + n.o.RetryDelay)
}
